----------------------------- MODULE Starvation -----------------------------
(***************************************************************************)
(* Instances whose backends never stop: each repeats the last steps of its *)
(* script.  So EveryWaitEnds says that nobody starves.                     *)
(*                                                                         *)
(* Such runs have finitely many states only if nothing counts for ever.    *)
(* No wait looks at a version or at the count of cleaned pages, so these   *)
(* stay as they are, and a generation is any that no waiter has in hand.   *)
(***************************************************************************)
EXTENDS Bugs

CONSTANT Round  \* backend -> how many steps it repeats

Position(p) == IF actor[p].calls = Len(Script[p]) THEN Len(Script[p]) - Round[p] + 1 ELSE actor[p].calls + 1
EndlessCalls(p, name) == CallsOfStep(p, name, Script[p][Position(p)])

MarkUncounted(p) ==
    /\ At(p, "MarkDirty") /\ header' = [header EXCEPT ![TaskBuffer(p)] = HeaderMarkDirty(@).word]
    /\ Then(p, <<>>) /\ UNCHANGED <<frame, handleVars, otherVars>>
CleanUncounted(a) == At(a, "NoteCleaned") /\ Then(a, <<>>) /\ UNCHANGED sharedVars

GenerationsInHand == UNION {{t.number: t \in {t \in Elements(actor[a].todo): t.handles # <<>>}}: a \in Actors}
ReclaimUncounted(w) ==
    HandleMove(w, "COMPLETED_SHARED",
               [w EXCEPT !.state = "IDLE", !.generation = CHOOSE n \in 1..9: n \notin GenerationsInHand])

Cast(a, b, c) == [p \in Backends |-> CASE p = "A" -> a [] p = "B" -> b [] OTHER -> c]
OneStep == Cast(1, 1, 1)

Sharer == Take(0) \o Share(0)
Locker == Take(0) \o Own(0)

AmongReaders == Cast(Locker, Sharer, Sharer)
AmongWriters == Cast(Sharer, Locker, Locker)
Checkpointers == Cast(Checkpointer, Checkpointer, Checkpointer)
\* B changes the page and writes it, again and again.
Rewriter == Locker \o Mark(0, 0) \o About("Write", 0)
Rewriting == Cast(1, 3, 1)
LockingRewritten == Cast(Locker, Rewriter, <<>>)
WritingRewritten == Cast(Checkpointer, Rewriter, <<>>)

\* B looks under the lock of a page that stays dirty.
LockingSurveyed == Cast(Locker, Just("Checkpoint"), <<>>)

Overtaken == \E p \in Backends: At(p, "Lock") /\ Task(p).number > 0 /\ Attempt(p).outcome = "SLEEP"
SecondInLine == \E p \in Backends: actor[p].ahead # {}
KeptOutByReservation == \E p \in Backends: At(p, "Lock") /\ ~Has(p, "reserved") /\ HasRoomFor(lock[TaskBuffer(p)], Has(p, "alone"))
                                               /\ Attempt(p).outcome = "SLEEP"
WaitsUnderItsLock == \E p \in Backends: actor[p].locks # {} /\ Blocked(p) /\ Within(p, {"TakePage", "ClaimOutput"})

-----------------------------------------------------------------------------
(* Known bugs *)

\* Only the last holder to leave wakes anybody.
ReleaseQuietly(w) ==
    LET step == LockStep("DONE", [w EXCEPT !.exclusive = FALSE, !.sharers = IF w.exclusive THEN @ ELSE @ - 1])
    IN [step EXCEPT !.word.waiters = @ /\ step.word.sharers > 0, !.word.draining = @ /\ step.word.sharers > 0]

\* A write passes a reservation even when the lock is free.
AcquirePastAny(w, alone, wait, passes) ==
    IF HasRoomFor(w, alone) /\ (~w.reserved \/ passes) THEN LockStep("DONE", Entered(w, alone))
    ELSE IF wait THEN LockStep("SLEEP", [w EXCEPT !.waiters = TRUE]) ELSE LockStep("REFUSED", w)

=============================================================================
