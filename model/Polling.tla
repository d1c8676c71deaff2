------------------------------ MODULE Polling -------------------------------
(* The instance of EventLoop, its witness and its known bug. *)
EXTENDS Scripts, EventLoop

Polls(p) == descriptor[p] = "polled"
PollsForClaim == \E p \in Backends, buf \in Buffers: Polls(p) /\ header[buf].waiters
PollsForRing == \E p, q \in Backends: Polls(p) /\ ring[q].waiters
PollsForIdleIssuer ==
    \E p \in Backends, h \in Handles: Polls(p) /\ io[h].place = "kernel" /\ Owner(h) # p /\ ~InCall(Owner(h))

\* Only the kernel writes to the descriptor.
NeverTold == FALSE

=============================================================================
