----------------------------- MODULE Dependence -----------------------------
(***************************************************************************)
(* Deadlock freedom for each waiter.  DeadlockFree asks only that some     *)
(* step be possible, and in a large pool one nearly always is.  Here the   *)
(* step must belong to somebody on whom the waiter depends.                *)
(***************************************************************************)
EXTENDS Properties

\* @type: (Str, Set(Str), $id) => Bool;
WorksOn(a, ops, h) == \E t \in Elements(actor[a].todo): t.op \in ops /\ h \in Elements(t.handles)
HoldsRing(a, p) == \E t \in Elements(actor[a].todo): t.op = "UnlockRing" /\ Owner(t.handles[1]) = p

\* An issuer counts only until it has submitted the IO.
\* @type: (Str, $id) => Bool;
CarriesOn(a, h) ==
    \/ Unsubmitted(h) /\ a = Owner(h)
    \/ WorksOn(a, {"InlineIo", "CompleteIo", "CompleteShared"}, h)
    \/ io[h].place = "queue" /\ a \in Workers /\ QueueOf[a] = QueueOf[Owner(h)]

\* @type: (Str, $channel) => Bool;
AnswersFor(a, c) ==
    CASE c[1] = "buffer" -> a \in Claimants(c[3])
      [] c[1] = "handle" -> CarriesOn(a, <<c[2], c[3]>>)
      [] c[1] \in {"lock", "drain"} -> c[3] \in actor[a].locks \/ HasReserved(a, c[3])
      [] c[1] = "ring" -> HoldsRing(a, c[2])
      [] OTHER -> FALSE

WaitsFor(a, other) ==
    LET c == actor[a].asleep
    IN IF c = NoChannel THEN AwaitsFileLock(a) /\ HasFileLock(other)
       ELSE AnswersFor(other, c) \/ WakeUp(FutexOf(c)) \in Elements(actor[other].todo)

\* A step of the library, a duty of the host, or the device's work on the IO that it waits for.
CanMove(a) ==
    ENABLED (\/ LibraryStep(a)
             \/ \E p \in {a} \cap Backends: Duty(p)
             \/ \E h \in Handles: At(a, "WaitInKernel") /\ h = TaskHandle(a) /\ DeviceIo(h))

\* It has a backend that is in a call, and everybody for whom a member waits.
\* @type: Set(Str) => Bool;
IsClosedGroup(group) ==
    /\ \E p \in group \cap Backends: InCall(p)
    /\ \A a \in group, other \in Actors: WaitsFor(a, other) => other \in group

NobodyIsDead == \A a \in Actors: ~Dead(a)

\* So from each backend in a call, a chain of waits leads to somebody who can move.  After a death,
\* DeadlockFree has the way out.
WaitsLeadToAStep == \A group \in SUBSET Actors: NobodyIsDead /\ IsClosedGroup(group) => \E a \in group: CanMove(a)

=============================================================================
