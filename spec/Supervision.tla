---------------------------- MODULE Supervision -----------------------------
(***************************************************************************)
(* A process is killed.  Nothing that the dead held is ever released, and  *)
(* the kernel may never finish their IO.  But each wait has a time limit,  *)
(* after which the waiter looks for the dead, and poisons the pool.        *)
(* Or the machine crashes, and the host starts again with a new pool.      *)
(***************************************************************************)
EXTENDS GivingUp

\* @type: $channel;
ForEver == <<"for ever", "", 0>>

ProcessOf(p) == IF Method = "worker" THEN {a \in Actors: QueueOf[a] = QueueOf[p]} ELSE {p}

\* At any point, critical sections included.
\* Untraced: A killed process records nothing. The simulator tests kills without traces.
Kill(p) ==
    /\ "kill" \in Interruptions(p) /\ ~Dead(p)
    /\ actor' = [a \in Actors |->
                    IF a \in ProcessOf(p) THEN [actor[a] EXCEPT !.status = "killed", !.asleep = ForEver]
                    ELSE actor[a]]
    /\ UNCHANGED sharedVars

\* Untraced: It is a single store, which the simulator makes in runs that are not traced.
Poison(p) ==
    /\ actor[p].status = "killed"
    /\ actor' = [actor EXCEPT ![p].status = "missed"]
    /\ UNCHANGED sharedVars

\* A supervisor may poison the pool at any time, but only a waiter is sure to.
Notice(p) ==
    Poison(p) /\ \E q \in Backends: ~Dead(q) /\ (actor[q].asleep # NoChannel \/ At(q, "WaitInKernel") \/ AwaitsFileLock(q))

\* The two ways in which a time limit ends a wait, and the giving up that follows.
TimeLimit(p) == Poisoned /\ (WaitTimesOut(p) \/ WakeSpuriously(p))
HeedPoison(p) == NoticesPoison(p) /\ AbandonCall(p)

Recovery == \E p \in Backends: Notice(p) \/ TimeLimit(p) \/ HeedPoison(p)

\* The value of each variable but `durable` when a pool is made over a file with these pages.
\* @type: (Int -> $page, Int -> Int, Str) => $pool;
NewPool(pages, promised, status) ==
    [header |-> [buf \in Buffers |-> EmptyHeader],
     frame |-> [buf \in Buffers |-> EmptyFrame],
     lock |-> [buf \in Buffers \cup {CheckpointLock} |-> FreeLock],
     handle |-> [h \in Handles |-> FreshHandle],
     io |-> [h \in Handles |-> NoIo],
     ring |-> [p \in Backends |-> [held |-> FALSE, waiters |-> FALSE]],
     queue |-> [q \in Queues |-> [entries |-> <<>>, idle |-> {}]],
     epoch |-> 0,
     syncs |-> [cleaned |-> 0, synced |-> 0, failed |-> FALSE],
     file |-> FileOf(pages),
     actor |-> [a \in Actors |-> NewActor(When(a \in Workers, <<Do("Dequeue")>>), status)],
     history |-> NewHistory(pages, promised)]

\* @type: $pool => Bool;
StartsAs(s) ==
    /\ header = s.header /\ frame = s.frame /\ lock = s.lock /\ handle = s.handle /\ io = s.io /\ ring = s.ring
    /\ queue = s.queue /\ epoch = s.epoch /\ syncs = s.syncs /\ file = s.file /\ actor = s.actor /\ history = s.history

\* @type: $pool => Bool;
Becomes(s) ==
    /\ header' = s.header /\ frame' = s.frame /\ lock' = s.lock /\ handle' = s.handle /\ io' = s.io /\ ring' = s.ring
    /\ queue' = s.queue /\ epoch' = s.epoch /\ syncs' = s.syncs /\ file' = s.file /\ actor' = s.actor /\ history' = s.history

\* The kernel may have written any block back by itself.
\* Untraced: No code runs in a crash. The simulator works out what a crash would leave.
Crash ==
    /\ "crash" \in Faults
    /\ \E kept \in SUBSET {block \in Blocks: file.cache[block] # file.disk[block]}:
        Becomes(NewPool([block \in Blocks |-> IF block \in kept THEN file.cache[block] ELSE file.disk[block]],
                        history.promised, "restarted"))
    /\ UNCHANGED durable

=============================================================================
