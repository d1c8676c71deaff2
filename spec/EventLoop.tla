----------------------------- MODULE EventLoop ------------------------------
(***************************************************************************)
(* The promise of wr_poll_descriptor: a backend that gives a call up at    *)
(* its deadline, and then only polls its descriptor, is told to try again. *)
(* Every wake-up, and every completion in a ring, makes all descriptors    *)
(* readable.  This module watches Protocol, and adds no step to it.        *)
(***************************************************************************)
EXTENDS Protocol

VARIABLE
    \* "quiet", "readable", or "polled": quiet, with its backend waiting on it.
    \* @type: Str -> Str;
    descriptor

loopVars == <<header, frame, lock, handle, io, ring, queue, epoch, syncs, file, durable, history, actor, descriptor>>

WakesSomebody == \E a \in Actors: Wake(a)
PostsCompletion == \E h \in Handles: io[h].place = "kernel" /\ io'[h].place = "ring"

\* At the worst, wr_reap quietens the descriptor just as the next call begins.
Notify ==
    /\ \A p \in Backends: descriptor[p] = "polled" => actor'[p].calls = actor[p].calls
    /\ descriptor' = [p \in Backends |->
           IF WakesSomebody \/ PostsCompletion THEN "readable"
           ELSE IF actor'[p].calls # actor[p].calls THEN "quiet"
           ELSE IF descriptor[p] = "quiet" /\ DeadlinePasses(p) /\ AbandonCall(p) THEN "polled"
           ELSE descriptor[p]]

LoopSpec ==
    /\ Init /\ descriptor = [p \in Backends |-> "quiet"]
    /\ [][Next /\ Notify]_loopVars
    /\ \A a \in Actors: WF_loopVars(Runs(a) /\ Notify)
    /\ \A h \in Handles: WF_loopVars(DeviceIo(h) /\ Notify)
    /\ \A p \in Backends: WF_loopVars(Duty(p) /\ Notify)

EveryPollEnds == \A p \in Backends: []<>(descriptor[p] # "polled")

=============================================================================
