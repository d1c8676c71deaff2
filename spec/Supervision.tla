---------------------------- MODULE Supervision -----------------------------
(***************************************************************************)
(* A process is killed, and its supervisor poisons the pool.  Nothing that *)
(* the dead held is ever released, and the kernel may never finish their   *)
(* IO.  The survivors' waits end because each has a time limit.            *)
(***************************************************************************)
EXTENDS GivingUp

\* @type: $channel;
ForEver == <<"for ever", "", 0>>

ProcessOf(p) == IF Method = "worker" THEN {a \in Actors: QueueOf[a] = QueueOf[p]} ELSE {p}

\* At any point, critical sections included.
Kill(p) ==
    /\ "kill" \in Interruptions(p) /\ ~Dead(p)
    /\ actor' = [a \in Actors |->
                    IF a \in ProcessOf(p) THEN [actor[a] EXCEPT !.status = "killed", !.asleep = ForEver]
                    ELSE actor[a]]
    /\ UNCHANGED sharedVars

Poison(p) ==
    /\ actor[p].status = "killed"
    /\ actor' = [actor EXCEPT ![p].status = "missed"]
    /\ UNCHANGED sharedVars

\* The two ways in which a time limit ends a wait, and the giving up that follows.
TimeLimit(p) == Poisoned /\ (WaitTimesOut(p) \/ WakeSpuriously(p))
HeedPoison(p) == NoticesPoison(p) /\ AbandonCall(p)

Recovery == \E p \in Backends: Poison(p) \/ TimeLimit(p) \/ HeedPoison(p)

=============================================================================
