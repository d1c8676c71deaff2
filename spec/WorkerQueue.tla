---------------------------- MODULE WorkerQueue -----------------------------
(***************************************************************************)
(* The worker method.  Each change to a queue is one section under its     *)
(* lock.  Whoever leaves work in a queue takes one worker out of the idle  *)
(* set, and wakes it.                                                      *)
(***************************************************************************)
EXTENDS Sleeping

\* Sets a's queue, and gives the wake-up that this owes to Finally.
\* @type: (Str, Seq($id), Set(Str), Seq($task) => Bool) => Bool;
LeaveQueue(a, entries, idle, Finally(_)) ==
    \E woken \in (IF entries = <<>> \/ idle = {} THEN {""} ELSE idle):
        /\ queue' = [queue EXCEPT ![QueueOf[a]] = [entries |-> entries, idle |-> idle \ {woken}]]
        /\ Finally(When(woken # "", <<WakeUp(WorkerChannel(woken))>>))

Dequeue(w) ==
    /\ At(w, "Dequeue")
    /\ LET q == queue[QueueOf[w]]
           h == Head(q.entries)
           Finally(wake) == Then(w, wake \o <<OnHandles("InlineIo", <<h>>, {}), Task(w)>>)
       IN /\ q.entries # <<>>
          /\ LeaveQueue(w, Tail(q.entries), q.idle \ {w}, Finally)
          /\ io' = [io EXCEPT ![h].place = "actor"]
    /\ UNCHANGED <<bufferVars, handle, lock, ring, fileVars>>

GoIdle(w) ==
    /\ At(w, "Dequeue")
    /\ queue[QueueOf[w]].entries = <<>>
    /\ queue' = [queue EXCEPT ![QueueOf[w]].idle = @ \cup {w}]
    /\ Then(w, <<SleepOn(WorkerChannel(w)), Task(w)>>)
    /\ UNCHANGED <<bufferVars, handleVars, lock, ring, fileVars>>

Drained(p) == actor[p].status = "exited" /\ \A h \in HandlesOf(p): handle[h].state = "IDLE"

\* The last worker of a queue stays until its backends have left.
MayRetire(w) ==
    \/ \E other \in Workers \ {w}: QueueOf[other] = QueueOf[w] /\ actor[other].status = "running"
    \/ \A p \in Backends: QueueOf[p] = QueueOf[w] => Drained(p)

\* This worker may have been the one chosen for a wake-up, so it passes one on.
Retire(w) ==
    /\ At(w, "Dequeue")
    /\ MayRetire(w)
    /\ LET q == queue[QueueOf[w]]
           Finally(wake) == ThenAs(w, [actor[w] EXCEPT !.status = "exited"], wake)
       IN LeaveQueue(w, q.entries, q.idle \ {w}, Finally)
    /\ UNCHANGED <<bufferVars, handleVars, lock, ring, fileVars>>

WorkerStep(w) == Dequeue(w) \/ GoIdle(w)

=============================================================================
