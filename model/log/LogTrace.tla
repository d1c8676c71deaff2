------------------------------ MODULE LogTrace ------------------------------
(***************************************************************************)
(* Runs of src/log/, as tests/conformance/logged.c records them, must be   *)
(* behaviours of LogFlush.  TLC searches for the steps that no record      *)
(* shows, and prints how far each attempt gets.                            *)
(***************************************************************************)
EXTENDS LogFlush, Sequences, TLC

\* Each is a sequence of <<action, committer, subject, detail, state>>.  They are in a register,
\* since TLC would walk a definition's whole text for each action that leads to it.
Runs == TLCGet(1)

VARIABLES run, position, taken

Event == Runs[run][position]
Who == Event[2]
Subject == Event[3]
Detail == Event[4]

Ok == 0

Observed ==
    <<IF failed THEN 1 ELSE 0, window.appended, window.sealed, window.durable>>
    \o [i \in 1..8 |-> window.flushes[(i - 1) \div 2][IF i % 2 = 1 THEN "from" ELSE "to"]]

AsRecorded(state) == Observed' = state

As(name) == taken' = taken \cup {name}
Stutter == UNCHANGED <<vars, taken>>

TheWrite == {write \in writes: write.ref = window.flushes[Subject].ref}
IsFailing == \E write \in TheWrite: write.stage = "failing"

\* The C may leave at any time with an error.  Success must be true.
Leave ==
    /\ Subject = Ok => Detail <= window.durable
    /\ \/ At(Who, "idle") /\ Stutter
       \/ Return(Who) /\ As("Return")
       \/ Subject # Ok /\ GiveUp(Who) /\ As("GiveUp")

Recorded(name) ==
    CASE name = "AppendRecord" ->
             \* A record that stays within a block moves no position of ours.
             /\ AppendRecord(Who, Event[5][2] - window.appended) /\ As(name) /\ AsRecorded(Event[5])
      [] name = "CallFlush" ->
             \* It is recorded each time that the call plans.
             IF At(Who, "idle") THEN CallFlush(Who, Detail) /\ As(name) ELSE Plans(Who) /\ Stutter
      [] name = "Seal" -> Seal(Who, Subject) /\ As(name) /\ AsRecorded(Event[5])
      [] name = "StartWrite" -> StartWrite(Who, Subject, Detail) /\ As(name)
      [] name = "Join" -> Join(Who, Subject) /\ As(name)
      [] name = "Await" -> IF IsFailing THEN Stutter ELSE Await(Who, Blameless) /\ As(name)
      [] name = "NoteResult" -> NoteResult(Who) /\ As(name) /\ AsRecorded(Event[5])
      [] name = "Return" -> Leave
      [] name \in {"EndWrite", "EndDroppedWrite"} ->
             \E write \in TheWrite:
                 /\ (write.stage = "dropped") = (name = "EndDroppedWrite")
                 /\ EndWrite(write, Detail) /\ As("EndWrite")
      [] name = "FailWrite" -> IsFailing /\ Stutter
      [] name = "RecordLoss" -> (\E write \in writes: RecordLoss(write)) /\ As(name)

\* What the kernel did shows only when a write ends.  A failed write is recorded after the wait for
\* it, and a late waiter has nothing to note.
Unrecorded(name) ==
    CASE name \in {"EndDroppedWrite", "FailWrite"} ->
             \E write \in writes: (DropWrite(write) /\ As("DropWrite")) \/ (FailWrite(write) /\ As("FailWrite"))
      [] name \in {"NoteResult", "CallFlush", "Return"} ->
             \/ Await(Who, Blameless) /\ As("Await")
             \/ ~IsFirstToNote(Who) /\ NoteResult(Who) /\ As("NoteResult")
      [] OTHER -> FALSE

TraceInit == Init /\ run \in DOMAIN Runs /\ position = 1 /\ taken = {}

TraceNext ==
    /\ position <= Len(Runs[run]) /\ run' = run
    /\ \/ Recorded(Event[1]) /\ position' = position + 1
       \/ Unrecorded(Event[1]) /\ position' = position

TraceSpec == TraceInit /\ [][TraceNext]_<<vars, run, position, taken>>

Report == PrintT(<<run, position - 1, IF position > Len(Runs[run]) THEN taken ELSE {}>>)

=============================================================================
