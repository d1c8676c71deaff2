---------------------------- MODULE HandleSupply ----------------------------
(***************************************************************************)
(* A backend's own handles: handing one out, and taking finished ones back.*)
(* At most one is handed out, so a backend that has run out always has an  *)
(* IO that it can finish unaided.                                          *)
(***************************************************************************)
EXTENDS Waiting

BusyHandles(p) == HandlesOf(p) \ IdleHandles(p)

\* Any will do.
HandlesToAcquire(p) == IdleHandles(p)

Acquire(p) ==
    /\ At(p, "Acquire")
    /\ \E h \in HandlesToAcquire(p):
        /\ StepHandle(h, HandleAcquire(handle[h]))
        /\ ThenAs(p, [actor[p] EXCEPT !.handedOut = h], <<>>)
    /\ UNCHANGED <<bufferVars, io, otherVars>>

WaitAndReclaim(p, h) == WaitOnRef(p, RefTo(h)) \o <<OnHandles("Reclaim", <<h>>, {})>>

\* A window of writes makes sure of a handle before its first page, and so may a write of one page.
WantsHandle(p) == At(p, "Acquire") \/ (At(p, "Visit") /\ (Has(p, "fresh") \/ (Has(p, "output") /\ ~Has(p, "window"))))

AwaitFreeHandle(p) ==
    /\ WantsHandle(p)
    /\ IdleHandles(p) = {}
    /\ \E h \in HandlesOf(p): Then(p, WaitAndReclaim(p, h) \o <<Task(p)>>)
    /\ UNCHANGED sharedVars

Reclaim(p) ==
    /\ At(p, "Reclaim")
    /\ StepHandle(TaskHandle(p), HandleReclaim(handle[TaskHandle(p)]))
    /\ Then(p, <<>>)
    /\ UNCHANGED <<bufferVars, io, otherVars>>

\* A backend that wants a handle, or has waited for a sync, may take back any that have finished.
\* Traced at: Reclaim
ReclaimFinished(p) ==
    /\ WantsHandle(p) \/ At(p, "EndSync")
    /\ \E h \in HandlesOf(p): StepHandle(h, HandleReclaim(handle[h]))
    /\ UNCHANGED <<bufferVars, io, otherVars, actor>>

Release(p) ==
    /\ At(p, "Release")
    /\ StepHandle(actor[p].handedOut, HandleRelease(handle[actor[p].handedOut]))
    /\ ThenAs(p, [actor[p] EXCEPT !.handedOut = NoHandle], <<>>)
    /\ UNCHANGED <<bufferVars, io, otherVars>>

ReleaseUnused(p) == When(actor[p].handedOut # NoHandle, <<Do("Release")>>)

\* Finishes all of the backend's IO, before it closes a descriptor or exits.
Drain(p) ==
    /\ At(p, "Drain")
    /\ IF BusyHandles(p) = {} THEN Then(p, <<>>)
       ELSE \E h \in BusyHandles(p): Then(p, WaitAndReclaim(p, h) \o <<Task(p)>>)
    /\ UNCHANGED sharedVars

HandleSupplyStep(p) ==
    Acquire(p) \/ AwaitFreeHandle(p) \/ Reclaim(p) \/ ReclaimFinished(p) \/ Release(p) \/ Drain(p)

=============================================================================
