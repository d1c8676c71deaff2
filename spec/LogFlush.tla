------------------------------ MODULE LogFlush ------------------------------
(***************************************************************************)
(* A write-ahead log with several durable writes in flight.                *)
(*                                                                         *)
(* Records are copied into a ring of bytes.  A flush seals all that has    *)
(* been appended, padded to a whole block, and takes a free slot.  A slot  *)
(* holds the range that its flush has yet to make durable, and the         *)
(* reference of its write, if one is in flight.  Whoever needs that range  *)
(* starts the write, or waits on the reference and then notes the result.  *)
(* So nobody depends on the committer that began a flush, which may give   *)
(* up and never call again.                                                *)
(*                                                                         *)
(* Writes through the kernel's cache share one error cursor, so a good one *)
(* can take the error of one that the disk refused, which then returns     *)
(* success.  A success is therefore settled before it is believed: its     *)
(* waiter waits for every write in flight, and then looks whether any has  *)
(* reported a loss.  A write that bypasses the cache gets its own error.   *)
(*                                                                         *)
(* Each action of a committer but Await and GiveUp is one section under    *)
(* the log's lock.  Await stands for a wait on a reference, which the main *)
(* protocol shows to end.  A crash may come in any state, so what survives *)
(* one is an invariant.  src/core/log_window.h has the same operators.     *)
(***************************************************************************)
EXTENDS Integers

CONSTANTS
    \* @type: Set(Str);
    Committers,
    \* @type: Int;
    BlockSize,
    \* @type: Int;
    RingSize,
    \* @type: Set(Int);
    Slots,
    \* @type: Set(Int);
    RecordLengths,
    \* The descriptor goes through the kernel's cache.
    \* @type: Bool;
    Cached,
    \* A call returns an error, which is not final, after this many writes in a row achieve nothing.
    \* @type: Int;
    Attempts

ASSUME /\ BlockSize >= 1 /\ Attempts >= 1
       /\ RingSize % BlockSize = 0
       /\ \A length \in RecordLengths: length \in 1..RingSize - BlockSize

\* @typeAlias: flush = { from: Int, to: Int, ref: Int };
\* @typeAlias: window = { appended: Int, sealed: Int, durable: Int, flushes: Int -> $flush };
\* @typeAlias: logWrite = { ref: Int, from: Int, to: Int, stage: Str, bytes: Int, doubted: Bool };
\* @typeAlias: committer = { at: Str, wants: Int, slot: Int, ref: Int, settles: Set(Int), vain: Int };
LogFlushAliases == TRUE

VARIABLES
    \* @type: $window;
    window,
    \* The log has failed for good.
    \* @type: Bool;
    failed,
    \* A write-back error is waiting in the kernel; an error is in the pool's record of losses.
    \* @type: { waiting: Bool, recorded: Bool };
    loss,
    \* Both of these hold, for each byte, the position whose contents are there.
    \* @type: Int -> Int;
    ring,
    \* @type: Set(<<Int, Int>>);
    disk,
    \* Started, and not yet noted.  A write is "running", or "dropped" by the disk though its call
    \* is still running, or "failing" from when it has an error until that is recorded.  It ends as
    \* "done" or "failed".  It is doubted if a loss has been recorded since it began.
    \* @type: Set($logWrite);
    writes,
    \* @type: Str -> $committer;
    committer

vars == <<window, failed, loss, ring, disk, writes, committer>>

NoRef == 0
StaleRef == -1
Nothing == -1
NoFlush == [from |-> 0, to |-> 0, ref |-> NoRef]

\* @type: Str => $committer;
Resting(at) == [at |-> at, wants |-> 0, slot |-> 0, ref |-> NoRef, settles |-> {}, vain |-> 0]

\* @type: $logWrite => Bool;
Ended(write) == write.stage \in {"done", "failed"}

InFlight == {write \in writes: ~Ended(write)}

(* ---- The window: what the lock protects ------------------------------- *)

RoundDown(position) == position - (position % BlockSize)
RoundUp(position) == RoundDown(position + BlockSize - 1)

\* @type: $window => Set(Int);
Unfinished(w) == {s \in Slots: w.flushes[s].from < w.flushes[s].to}

\* @type: ($window, Int) => Set(Int);
Needed(w, position) == {s \in Unfinished(w): w.flushes[s].from < position}

\* @type: ($window, Int) => Bool;
HasRoom(w, length) == w.appended + length <= w.durable + RingSize

\* The next record starts a block, so no block is ever written twice.
\* @type: ($window, Int) => $window;
WindowSeal(w, s) ==
    LET end == RoundUp(w.appended)
    IN [w EXCEPT !.appended = end, !.sealed = end,
                 !.flushes[s] = [from |-> w.sealed, to |-> end, ref |-> NoRef]]

\* @type: $window => Int;
DurablePoint(w) ==
    LET starts == {w.sealed} \cup {w.flushes[s].from: s \in Unfinished(w)}
    IN CHOOSE least \in starts: \A other \in starts: least <= other

\* What a short write left undone stays in the slot, for anybody to start.
\* @type: ($window, Int, Int) => $window;
WindowAdvance(w, s, bytes) ==
    LET rest == [w.flushes[s] EXCEPT !.from = @ + RoundDown(bytes), !.ref = NoRef]
        next == [w EXCEPT !.flushes[s] = IF rest.from = rest.to THEN NoFlush ELSE rest]
    IN [next EXCEPT !.durable = DurablePoint(next)]

(* ---- Committers ------------------------------------------------------- *)

Init ==
    /\ window = [appended |-> 0, sealed |-> 0, durable |-> 0, flushes |-> [s \in Slots |-> NoFlush]]
    /\ failed = FALSE
    /\ loss = [waiting |-> FALSE, recorded |-> FALSE]
    /\ ring = [i \in 0..RingSize - 1 |-> Nothing]
    /\ disk = {}
    /\ writes = {}
    /\ committer = [c \in Committers |-> Resting("idle")]

\* @type: (Int, Int) => (Int -> Int);
Filled(from, to) ==
    [i \in DOMAIN ring |->
        LET position == from + ((i - from) % RingSize)
        IN IF position < to THEN position ELSE ring[i]]

At(c, at) == committer[c].at = at
Plans(c) ==
    At(c, "plan") /\ ~failed /\ window.durable < committer[c].wants /\ committer[c].vain < Attempts

AppendRecord(c, length) ==
    /\ At(c, "idle") /\ ~failed /\ HasRoom(window, length)
    /\ window' = [window EXCEPT !.appended = @ + length]
    /\ ring' = Filled(window.appended, window.appended + length)
    /\ UNCHANGED <<failed, loss, disk, writes, committer>>

\* For a commit, for a page that is to be written, or for room in the ring.
CallFlush(c, position) ==
    /\ At(c, "idle") /\ window.durable < position /\ position <= window.appended
    /\ committer' = [committer EXCEPT ![c].at = "plan", ![c].wants = position]
    /\ UNCHANGED <<window, failed, loss, ring, disk, writes>>

Seal(c, s) ==
    /\ Plans(c) /\ window.sealed < committer[c].wants /\ s \notin Unfinished(window)
    /\ window' = WindowSeal(window, s)
    /\ ring' = Filled(window.appended, window'.appended)
    /\ UNCHANGED <<failed, loss, disk, writes, committer>>

\* @type: (Str, Int, Int) => (Str -> $committer);
WaitingOn(c, s, ref) == [committer EXCEPT ![c].at = "wait", ![c].slot = s, ![c].ref = ref]

\* A write stops at the end of the ring or of a file.  Its position names it until it is noted.
StartWrite(c, s, to) ==
    LET flush == window.flushes[s]
        ref == flush.from + 1
    IN /\ Plans(c) /\ s \in Needed(window, committer[c].wants) /\ flush.ref = NoRef
       /\ flush.from < to /\ to <= flush.to /\ (to = flush.to \/ to % BlockSize = 0)
       /\ window' = [window EXCEPT !.flushes[s].ref = ref]
       /\ writes' = writes \cup {[ref |-> ref, from |-> flush.from, to |-> to,
                                  stage |-> "running", bytes |-> 0, doubted |-> FALSE]}
       /\ disk' = {byte \in disk: byte[1] \notin RoundDown(flush.from)..RoundUp(to) - 1}
       /\ committer' = WaitingOn(c, s, ref)
       /\ UNCHANGED <<failed, loss, ring>>

\* It may do this although a slot is free: when another flush is worth starting is only policy.
Join(c, s) ==
    /\ Plans(c) /\ s \in Needed(window, committer[c].wants) /\ window.flushes[s].ref # NoRef
    /\ committer' = WaitingOn(c, s, window.flushes[s].ref)
    /\ UNCHANGED <<window, failed, loss, ring, disk, writes>>

\* The writes that may have taken the error of one that has returned success.
Suspects == IF Cached THEN {write.ref: write \in InFlight} ELSE {}

\* A write is entered in the pool's record of flushes after it is started, and before the kernel has
\* it.  So a waiter may miss one that has taken no error.
Await(c, missed) ==
    LET own == {write \in writes: write.ref = committer[c].ref}
    IN /\ At(c, "wait") /\ \A write \in own: Ended(write)
       /\ committer' = [committer EXCEPT
              ![c].at = "note",
              ![c].settles = IF \E write \in own: write.bytes > 0 THEN Suspects \ missed ELSE {}]
       /\ UNCHANGED <<window, failed, loss, ring, disk, writes>>

Blameless == {write.ref: write \in {other \in InFlight: other.stage # "failing"}}

\* The first of its waiters to get here; the slot may be another flush's by the time the rest do.
IsFirstToNote(c) == window.flushes[committer[c].slot].ref = committer[c].ref

\* A write that was cancelled or fell short is no failure: its range stays in the slot.
\* @type: $logWrite => Bool;
IsFailure(write) == write.stage = "failed" \/ write.doubted

\* Not only the first to note it, or a rival that calls again and again could keep the rest waiting.
CountsAttempt(waiter, first) == TRUE

\* A reference is never used twice, so a late waiter does not take the next attempt for its own.
\* @type: (Str, $logWrite) => (Str -> $committer);
AfterNoting(first, write) ==
    [c \in Committers |->
        IF committer[c].ref # write.ref THEN committer[c]
        ELSE [committer[c] EXCEPT
                 !.ref = StaleRef,
                 !.vain = IF write.bytes >= BlockSize \/ IsFailure(write) THEN 0
                          ELSE IF CountsAttempt(c, first) THEN @ + 1 ELSE @]]

\* @type: (Str -> $committer, Str) => (Str -> $committer);
Replanning(all, c) == [all EXCEPT ![c].at = "plan", ![c].slot = 0, ![c].ref = NoRef]

NoteResult(c) ==
    /\ At(c, "note") /\ committer[c].settles = {}
    /\ IF IsFirstToNote(c)
       THEN \E write \in writes:
                /\ write.ref = window.flushes[committer[c].slot].ref
                /\ writes' = writes \ {write}
                /\ window' = WindowAdvance(window, committer[c].slot,
                                           IF IsFailure(write) THEN 0 ELSE write.bytes)
                /\ failed' = (failed \/ IsFailure(write))
                /\ committer' = Replanning(AfterNoting(c, write), c)
       ELSE committer' = Replanning(committer, c) /\ UNCHANGED <<window, failed, writes>>
    /\ UNCHANGED <<loss, ring, disk>>

\* With success if the position is durable, and otherwise with the log's error or the last write's.
Return(c) ==
    /\ At(c, "plan") /\ ~Plans(c)
    /\ committer' = [committer EXCEPT ![c] = Resting("idle")]
    /\ UNCHANGED <<window, failed, loss, ring, disk, writes>>

(* ---- The environment -------------------------------------------------- *)

\* A deadline passes, or the host's locate hook fails.
GiveUp(c) ==
    /\ At(c, "wait") \/ At(c, "note") \/ Plans(c)
    /\ committer' = [committer EXCEPT ![c] = Resting("idle")]
    /\ UNCHANGED <<window, failed, loss, ring, disk, writes>>

\* @type: ($logWrite, Str, Int) => Set($logWrite);
Moved(write, stage, bytes) ==
    (writes \ {write}) \cup {[write EXCEPT !.stage = stage, !.bytes = bytes]}

\* @type: $logWrite => (Str -> $committer);
NoLongerAwaited(write) == [c \in Committers |-> [committer[c] EXCEPT !.settles = @ \ {write.ref}]]

\* The disk refuses a cached write's pages.  The kernel keeps the error for whoever asks first.
\* @type: $logWrite => Bool;
DropWrite(write) ==
    /\ Cached /\ write.stage = "running"
    /\ writes' = Moved(write, "dropped", 0)
    /\ loss' = [loss EXCEPT !.waiting = TRUE]
    /\ UNCHANGED <<window, failed, ring, disk, committer>>

\* With an error of its own, or with the one that was waiting, whichever write that was meant for.
\* @type: $logWrite => Bool;
FailWrite(write) ==
    /\ write.stage \in {"running", "dropped"}
    /\ writes' = Moved(write, "failing", 0)
    /\ \E left \in {FALSE, loss.waiting}: loss' = [loss EXCEPT !.waiting = left]
    /\ UNCHANGED <<window, failed, ring, disk, committer>>

\* The device reads the ring as late as it can.  A write of no bytes, such as one that was cancelled
\* untried, does not ask for the error.
\* @type: ($logWrite, Int) => Bool;
EndWrite(write, bytes) ==
    /\ IF bytes = 0 THEN write.stage = "running"
       ELSE write.stage \in {"running", "dropped"} /\ ~loss.waiting
    /\ writes' = Moved(write, "done", bytes)
    /\ disk' = IF write.stage = "dropped" THEN disk
               ELSE disk \cup {<<p, ring[p % RingSize]>>: p \in write.from..write.from + bytes - 1}
    /\ committer' = NoLongerAwaited(write)
    /\ UNCHANGED <<window, failed, loss, ring>>

Settled == {committer[c].ref: c \in {d \in Committers: At(d, "note") /\ committer[d].settles = {}}}

\* Whoever completes the write does this, in one section under the lock of the record of losses.
\* A waiter that has settled its own write may have read the record already, and have no doubt.
\* @type: $logWrite => Bool;
RecordLoss(write) ==
    /\ write.stage = "failing"
    /\ \E cleared \in SUBSET Settled:
          writes' = {[other EXCEPT !.doubted = @ \/ (Cached /\ other.ref \notin cleared)]:
                     other \in Moved(write, "failed", 0)}
    /\ loss' = [loss EXCEPT !.recorded = TRUE]
    /\ committer' = NoLongerAwaited(write)
    /\ UNCHANGED <<window, failed, ring, disk>>

AppendAny(c) == \E length \in RecordLengths: AppendRecord(c, length)
CallAnyFlush(c) == \E position \in 1..window.appended: CallFlush(c, position)
SealAny(c) == \E s \in Slots: Seal(c, s)
StartAnyWrite(c) == \E s \in Slots, to \in 1..window.sealed: StartWrite(c, s, to)
JoinAny(c) == \E s \in Slots: Join(c, s)
AwaitAny(c) == \E missed \in SUBSET Blameless: Await(c, missed)
DropAnyWrite == \E write \in writes: DropWrite(write)

\* Each write comes to an end, well or badly, however often another slot's is tried again meanwhile.
WriteMovesOn(s) ==
    \E write \in writes:
        /\ write.ref = window.flushes[s].ref
        /\ \/ \E bytes \in 0..write.to - write.from: EndWrite(write, bytes)
           \/ FailWrite(write)
           \/ RecordLoss(write)

InLibrary(c) ==
    SealAny(c) \/ StartAnyWrite(c) \/ JoinAny(c) \/ AwaitAny(c) \/ NoteResult(c) \/ Return(c)

Next ==
    \/ \E c \in Committers: AppendAny(c)
    \/ \E c \in Committers: CallAnyFlush(c)
    \/ \E c \in Committers: InLibrary(c)
    \/ \E c \in Committers: GiveUp(c)
    \/ DropAnyWrite
    \/ \E s \in Slots: WriteMovesOn(s)

Spec ==
    /\ Init /\ [][Next]_vars
    /\ \A c \in Committers: WF_vars(InLibrary(c))
    /\ \A s \in Slots: WF_vars(WriteMovesOn(s))

(* ---- Properties ------------------------------------------------------- *)

\* All that is called durable would survive a crash now, even one that ruins the blocks being written.
DurableSurvives == \A p \in 0..window.durable - 1: <<p, p>> \in disk

NoBlockInTwoWrites ==
    \A a, b \in writes:
        a # b => RoundUp(a.to) <= RoundDown(b.from) \/ RoundUp(b.to) <= RoundDown(a.from)

RingKeepsWhatIsNotDurable ==
    \A p \in window.durable..window.appended - 1: ring[p % RingSize] = p

\* Its outcome is read only after a wait on its own reference has ended.
NotedWritesHaveEnded ==
    [][\A write \in writes: (\A kept \in writes': kept.ref # write.ref) => Ended(write)]_vars

DurableOnlyRises == [][window'.durable >= window.durable]_vars

\* After an error the kernel may call a second attempt a success without having the data.
NoWriteAfterFailure ==
    [][\A write \in writes': (\A old \in writes: old.ref # write.ref) => ~failed]_vars

OnlyALossIsFinal == failed => loss.recorded

EveryFlushEnds == \A c \in Committers: ~At(c, "idle") ~> At(c, "idle")

=============================================================================
