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
    RecordLengths

ASSUME /\ BlockSize >= 1
       /\ RingSize % BlockSize = 0
       /\ \A length \in RecordLengths: length \in 1..RingSize - BlockSize

\* @typeAlias: flush = { from: Int, to: Int, ref: Int };
\* @typeAlias: window = { appended: Int, sealed: Int, durable: Int, flushes: Int -> $flush };
\* @typeAlias: logWrite = { ref: Int, from: Int, to: Int, ended: Bool, bytes: Int };
\* @typeAlias: committer = { at: Str, wants: Int, slot: Int, ref: Int };
LogFlushAliases == TRUE

VARIABLES
    \* @type: $window;
    window,
    \* A write has failed.
    \* @type: Bool;
    failed,
    \* Both of these hold, for each byte, the position whose contents are there.
    \* @type: Int -> Int;
    ring,
    \* @type: Set(<<Int, Int>>);
    disk,
    \* Started, and not yet noted.
    \* @type: Set($logWrite);
    writes,
    \* @type: Str -> $committer;
    committer

vars == <<window, failed, ring, disk, writes, committer>>

NoRef == 0
Nothing == -1
NoFlush == [from |-> 0, to |-> 0, ref |-> NoRef]

\* @type: Str => $committer;
Resting(at) == [at |-> at, wants |-> 0, slot |-> 0, ref |-> NoRef]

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
Plans(c) == At(c, "plan") /\ ~failed /\ window.durable < committer[c].wants

AppendRecord(c, length) ==
    /\ At(c, "idle") /\ ~failed /\ HasRoom(window, length)
    /\ window' = [window EXCEPT !.appended = @ + length]
    /\ ring' = Filled(window.appended, window.appended + length)
    /\ UNCHANGED <<failed, disk, writes, committer>>

\* For a commit, for a page that is to be written, or for room in the ring.
CallFlush(c, position) ==
    /\ At(c, "idle") /\ window.durable < position /\ position <= window.appended
    /\ committer' = [committer EXCEPT ![c].at = "plan", ![c].wants = position]
    /\ UNCHANGED <<window, failed, ring, disk, writes>>

Seal(c, s) ==
    /\ Plans(c) /\ window.sealed < committer[c].wants /\ s \notin Unfinished(window)
    /\ window' = WindowSeal(window, s)
    /\ ring' = Filled(window.appended, window'.appended)
    /\ UNCHANGED <<failed, disk, writes, committer>>

\* A write stops at the end of the ring or of a file.  A position names it, since none is tried twice.
StartWrite(c, s, to) ==
    LET flush == window.flushes[s]
        ref == flush.from + 1
    IN /\ Plans(c) /\ s \in Needed(window, committer[c].wants) /\ flush.ref = NoRef
       /\ flush.from < to /\ to <= flush.to /\ (to = flush.to \/ to % BlockSize = 0)
       /\ window' = [window EXCEPT !.flushes[s].ref = ref]
       /\ writes' = writes \cup
            {[ref |-> ref, from |-> flush.from, to |-> to, ended |-> FALSE, bytes |-> 0]}
       /\ disk' = {byte \in disk: byte[1] \notin RoundDown(flush.from)..RoundUp(to) - 1}
       /\ UNCHANGED <<failed, ring, committer>>

\* It may do this although a slot is free: when another flush is worth starting is only policy.
Join(c, s) ==
    /\ Plans(c) /\ s \in Needed(window, committer[c].wants) /\ window.flushes[s].ref # NoRef
    /\ committer' = [committer EXCEPT ![c].at = "wait", ![c].slot = s,
                                      ![c].ref = window.flushes[s].ref]
    /\ UNCHANGED <<window, failed, ring, disk, writes>>

Await(c) ==
    /\ At(c, "wait") /\ \A write \in writes: write.ref = committer[c].ref => write.ended
    /\ committer' = [committer EXCEPT ![c].at = "note"]
    /\ UNCHANGED <<window, failed, ring, disk, writes>>

\* The first of its waiters to get here; the slot may be another flush's by the time the rest do.
IsFirstToNote(c) == window.flushes[committer[c].slot].ref = committer[c].ref

\* @type: $logWrite => Bool;
IsFailure(write) == write.bytes < BlockSize /\ write.bytes < write.to - write.from

NoteResult(c) ==
    /\ At(c, "note")
    /\ IF IsFirstToNote(c)
       THEN \E write \in writes:
                /\ write.ref = window.flushes[committer[c].slot].ref
                /\ writes' = writes \ {write}
                /\ window' = WindowAdvance(window, committer[c].slot, write.bytes)
                /\ failed' = (failed \/ IsFailure(write))
       ELSE UNCHANGED <<window, failed, writes>>
    /\ committer' = [committer EXCEPT ![c].at = "plan", ![c].slot = 0, ![c].ref = NoRef]
    /\ UNCHANGED <<ring, disk>>

\* With success if the position is durable, and otherwise with the log's error.
Return(c) ==
    /\ At(c, "plan") /\ ~Plans(c)
    /\ committer' = [committer EXCEPT ![c] = Resting("idle")]
    /\ UNCHANGED <<window, failed, ring, disk, writes>>

(* ---- The environment -------------------------------------------------- *)

\* A deadline passes, or the host's locate hook fails.
GiveUp(c) ==
    /\ At(c, "wait") \/ Plans(c)
    /\ committer' = [committer EXCEPT ![c] = Resting("idle")]
    /\ UNCHANGED <<window, failed, ring, disk, writes>>

\* The device reads the ring as late as it can.  An error counts as no bytes.
\* @type: ($logWrite, Int) => Bool;
EndWrite(write, bytes) ==
    /\ ~write.ended
    /\ writes' = (writes \ {write}) \cup {[write EXCEPT !.ended = TRUE, !.bytes = bytes]}
    /\ disk' = disk \cup {<<p, ring[p % RingSize]>>: p \in write.from..write.from + bytes - 1}
    /\ UNCHANGED <<window, failed, ring, committer>>

AppendAny(c) == \E length \in RecordLengths: AppendRecord(c, length)
CallAnyFlush(c) == \E position \in 1..window.appended: CallFlush(c, position)
SealAny(c) == \E s \in Slots: Seal(c, s)
StartAnyWrite(c) == \E s \in Slots, to \in 1..window.sealed: StartWrite(c, s, to)
JoinAny(c) == \E s \in Slots: Join(c, s)
EndAnyWrite == \E write \in writes: \E bytes \in 0..write.to - write.from: EndWrite(write, bytes)

InLibrary(c) ==
    SealAny(c) \/ StartAnyWrite(c) \/ JoinAny(c) \/ Await(c) \/ NoteResult(c) \/ Return(c)

Next ==
    \/ \E c \in Committers: AppendAny(c)
    \/ \E c \in Committers: CallAnyFlush(c)
    \/ \E c \in Committers: InLibrary(c)
    \/ \E c \in Committers: GiveUp(c)
    \/ EndAnyWrite

Spec ==
    /\ Init /\ [][Next]_vars
    /\ \A c \in Committers: WF_vars(InLibrary(c))
    /\ WF_vars(EndAnyWrite)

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
    [][\A write \in writes: (\A kept \in writes': kept.ref # write.ref) => write.ended]_vars

DurableOnlyRises == [][window'.durable >= window.durable]_vars

\* After an error the kernel may call a second attempt a success without having the data.
NoWriteAfterFailure ==
    [][\A write \in writes': ~write.ended /\ write \notin writes => ~failed]_vars

EveryFlushEnds == \A c \in Committers: ~At(c, "idle") ~> At(c, "idle")

=============================================================================
