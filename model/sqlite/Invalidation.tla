---------------------------- MODULE Invalidation ----------------------------
(* When the SQLite extension must forget what it has prefetched. One        *)
(* connection reads through it, while other processes commit and checkpoint *)
(* under SQLite's locking protocol. A page's content is the number of the   *)
(* commit that wrote it. The rule is in src/sqlite/file.c.                  *)
EXTENDS Integers, Sequences

\* @typeAlias: slot = { state: Str, content: Int };
Invalidation_aliases == TRUE

CONSTANTS
    \* @type: Set(Int);
    Pages,
    \* @type: Int;
    MaxCommits,
    \* @type: Set(Str);
    Modes

Header == 1 \* the page that holds the change counter
Torn == -1

ASSUME Header \in Pages /\ Modes \subseteq {"rollback", "wal"}

VARIABLES
    \* @type: Str;
    mode,
    \* @type: Int;
    commits,
    \* What a transaction that began now must see.
    \* @type: Int -> Int;
    committed,
    \* @type: Int -> Int;
    file,
    \* @type: Seq({ page: Int, content: Int });
    wal,
    \* How many frames of the WAL have been copied to the file.
    \* @type: Int;
    backfilled,
    \* The connection: "idle", "locked" or "reading". It takes a page from the WAL if that has it in
    \* frames floor + 1 .. mark. A mark of 0 ignores the WAL.
    \* @type: { phase: Str, mark: Int, floor: Int, snapshot: Int -> Int, counter: Int };
    reader,
    \* A read is "issued", then the device has "copied" the page, and then it is "valid".
    \* @type: Int -> $slot;
    pool,
    \* @type: Bool;
    wrongPageDelivered

vars == <<mode, commits, committed, file, wal, backfilled, reader, pool, wrongPageDelivered>>

\* @type: $slot;
Absent == [state |-> "absent", content |-> 0]
Empty == [p \in Pages |-> Absent]
Idle == [phase |-> "idle", mark |-> 0, floor |-> 0, snapshot |-> [p \in Pages |-> 0],
         counter |-> 0]

(* ---- The rule: what is left of the pool ---- *)

AfterLockCall == Empty
AtFirstRead == pool
AfterOwnWrite(p) == [pool EXCEPT ![p] = Absent]

(* ---- Known bugs ---- *)

KeepAll == pool
ForgetIfCounterMoved == IF file[Header] = reader.counter THEN pool ELSE Empty
KeepReadsInFlight == [p \in Pages |-> IF pool[p].state = "valid" THEN Absent ELSE pool[p]]
KeepWrittenPage(p) == pool

Init ==
    /\ mode \in Modes
    /\ commits = 0
    /\ committed = [p \in Pages |-> 0]
    /\ file = committed
    /\ wal = <<>>
    /\ backfilled = 0
    /\ reader = Idle
    /\ pool = Empty
    /\ wrongPageDelivered = FALSE

(* ---- Other processes ---- *)

\* A shared lock keeps this writer out. It always moves the change counter.
CommitToFile(p) ==
    /\ mode = "rollback" /\ reader.phase = "idle" /\ commits < MaxCommits
    /\ commits' = commits + 1
    /\ committed' = [committed EXCEPT ![p] = commits', ![Header] = commits']
    /\ file' = committed'
    /\ UNCHANGED <<mode, wal, backfilled, reader, pool, wrongPageDelivered>>

CommitToWal(p) ==
    /\ mode = "wal" /\ commits < MaxCommits
    /\ commits' = commits + 1
    /\ committed' = [committed EXCEPT ![p] = commits']
    /\ wal' = Append(wal, [page |-> p, content |-> commits'])
    /\ UNCHANGED <<mode, file, backfilled, reader, pool, wrongPageDelivered>>

NextFrame == wal[backfilled + 1]
Checkpointing == \E p \in Pages : file[p] = Torn

\* A checkpoint never passes a reader's mark.
StartBackfill ==
    /\ backfilled < Len(wal) /\ ~Checkpointing
    /\ reader.phase = "idle" \/ backfilled < reader.mark
    /\ file' = [file EXCEPT ![NextFrame.page] = Torn]
    /\ UNCHANGED <<mode, commits, committed, wal, backfilled, reader, pool, wrongPageDelivered>>

EndBackfill ==
    /\ Checkpointing
    /\ file' = [file EXCEPT ![NextFrame.page] = NextFrame.content]
    /\ backfilled' = backfilled + 1
    /\ UNCHANGED <<mode, commits, committed, wal, reader, pool, wrongPageDelivered>>

RestartWal ==
    /\ wal # <<>> /\ backfilled = Len(wal) /\ reader.mark = 0
    /\ wal' = <<>>
    /\ backfilled' = 0
    /\ UNCHANGED <<mode, commits, committed, file, reader, pool, wrongPageDelivered>>

(* ---- The connection ---- *)

Lock ==
    /\ reader.phase = "idle"
    /\ reader' = [reader EXCEPT !.phase = "locked", !.snapshot = committed,
                                !.mark = IF backfilled = Len(wal) THEN 0 ELSE Len(wal)]
    /\ pool' = AfterLockCall
    /\ UNCHANGED <<mode, commits, committed, file, wal, backfilled, wrongPageDelivered>>

\* SQLite looks at the checkpoint's progress only after the lock call has returned.
BeginReading ==
    /\ reader.phase = "locked"
    /\ reader' = [reader EXCEPT !.phase = "reading", !.floor = backfilled, !.counter = file[Header]]
    /\ pool' = AtFirstRead
    /\ UNCHANGED <<mode, commits, committed, file, wal, backfilled, wrongPageDelivered>>

\* Of any page, even one that this transaction takes from the WAL, but only from within a read.
Prefetch(p) ==
    /\ reader.phase = "reading" /\ pool[p].state = "absent"
    /\ pool' = [pool EXCEPT ![p].state = "issued"]
    /\ UNCHANGED <<mode, commits, committed, file, wal, backfilled, reader, wrongPageDelivered>>

InWal(p) == \E i \in DOMAIN wal : reader.floor < i /\ i <= reader.mark /\ wal[i].page = p

\* A read in flight is waited for.
Read(p) ==
    /\ reader.phase = "reading" /\ ~InWal(p) /\ pool[p].state \in {"absent", "valid"}
    /\ LET delivered == IF pool[p].state = "valid" THEN pool[p].content ELSE file[p]
       IN wrongPageDelivered' = (wrongPageDelivered \/ delivered # reader.snapshot[p])
    /\ UNCHANGED <<mode, commits, committed, file, wal, backfilled, reader, pool>>

\* With no lock call after it, as when a cache spills, or under locking_mode=EXCLUSIVE.
Write(p) ==
    /\ mode = "rollback" /\ reader.phase = "reading" /\ commits < MaxCommits
    /\ commits' = commits + 1
    /\ committed' = [committed EXCEPT ![p] = commits']
    /\ file' = committed'
    /\ reader' = [reader EXCEPT !.snapshot = committed']
    /\ pool' = AfterOwnWrite(p)
    /\ UNCHANGED <<mode, wal, backfilled, wrongPageDelivered>>

Unlock ==
    /\ reader.phase = "reading"
    /\ reader' = [Idle EXCEPT !.counter = reader.counter]
    /\ pool' = AfterLockCall
    /\ UNCHANGED <<mode, commits, committed, file, wal, backfilled, wrongPageDelivered>>

(* ---- The device, which holds no lock ---- *)

Copy(p) ==
    /\ pool[p].state = "issued"
    /\ pool' = [pool EXCEPT ![p] = [state |-> "copied", content |-> file[p]]]
    /\ UNCHANGED <<mode, commits, committed, file, wal, backfilled, reader, wrongPageDelivered>>

Complete(p) ==
    /\ pool[p].state = "copied"
    /\ pool' = [pool EXCEPT ![p].state = "valid"]
    /\ UNCHANGED <<mode, commits, committed, file, wal, backfilled, reader, wrongPageDelivered>>

Next ==
    \/ StartBackfill
    \/ EndBackfill
    \/ RestartWal
    \/ Lock
    \/ BeginReading
    \/ Unlock
    \/ \E p \in Pages : CommitToFile(p)
    \/ \E p \in Pages : CommitToWal(p)
    \/ \E p \in Pages : Prefetch(p)
    \/ \E p \in Pages : Read(p)
    \/ \E p \in Pages : Write(p)
    \/ \E p \in Pages : Copy(p)
    \/ \E p \in Pages : Complete(p)

Spec == Init /\ [][Next]_vars

ReadsSeeTheSnapshot == ~wrongPageDelivered

\* The reason that a prefetched page is no more than a hint to the parser.
PoolHoldsTornPage == \E p \in Pages : pool[p] = [state |-> "valid", content |-> Torn]
=============================================================================
