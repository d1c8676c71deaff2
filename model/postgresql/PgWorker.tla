------------------------------ MODULE PgWorker ------------------------------
(***************************************************************************)
(* method_worker.c: who is woken when work is queued, taken or left behind.*)
(* Each change to the queue is one section under its lock.                 *)
(***************************************************************************)
EXTENDS WriteScripts

\* 18 or 19.
Version == 19

WorkerId(w) == CHOOSE id \in 1..9: w = "W" \o ToString(id)
Lowest(workers, count) == {w \in workers: Cardinality({v \in workers: WorkerId(v) < WorkerId(w)}) < count}
Above(w, workers) == {v \in workers: WorkerId(v) > WorkerId(w)}

\* Sets a's queue, and gives Finally the tasks that set the latches of `woken`.
SetQueue(a, entries, idle, woken, Finally(_)) ==
    LET Nth(n) == CHOOSE w \in Lowest(woken, n): w \notin Lowest(woken, n - 1)
    IN /\ queue' = [queue EXCEPT ![QueueOf[a]] = [entries |-> entries, idle |-> idle \ woken]]
       /\ Finally([n \in 1..Cardinality(woken) |-> WakeUp(WorkerChannel(Nth(n)))])

\* A submitter wakes the lowest idle worker; in 18, only if it has queued something.
Enqueue(p, handles, Finally(_)) ==
    LET q == queue[QueueOf[p]]
    IN SetQueue(p, q.entries \o handles, q.idle, Lowest(q.idle, IF Version = 18 /\ handles = <<>> THEN 0 ELSE 1), Finally)

\* With `left` IOs still queued, 18 wakes up to two peers.  19 wakes a higher one or, by a heuristic, none.
PeersToWake(w, idle, left) ==
    IF Version = 18 THEN {Lowest(idle, IF left < 2 THEN left ELSE 2)}
    ELSE {{}, Lowest(Above(w, idle), IF left = 0 THEN 0 ELSE 1)}

PgDequeue(w) ==
    /\ At(w, "Dequeue")
    /\ LET q == queue[QueueOf[w]]
           h == Head(q.entries)
           Finally(wake) == Then(w, wake \o <<OnHandles("InlineIo", <<h>>, {}), Task(w)>>)
       IN /\ q.entries # <<>>
          /\ \E woken \in PeersToWake(w, q.idle \ {w}, Len(q.entries) - 1):
                SetQueue(w, Tail(q.entries), q.idle \ {w}, woken, Finally)
          /\ io' = [io EXCEPT ![h].place = "actor"]
    /\ UNCHANGED <<bufferVars, handle, lock, ring, fileVars>>

\* The pool shrinks, but never to nothing.  In 18 any worker may be the one to go: the postmaster
\* picks by its own numbering, which need not be the workers'.
PgMayRetire(w) == \E other \in Workers \ {w}: actor[other].status = "running"

\* In 19 a worker that exits wakes all the others.  In 18 it wakes nobody.
PgRetire(w) ==
    /\ At(w, "Dequeue") /\ MayRetire(w)
    /\ LET q == queue[QueueOf[w]]
           Finally(wake) == ThenAs(w, [actor[w] EXCEPT !.status = "exited"], wake)
       IN SetQueue(w, q.entries, q.idle \ {w}, IF Version = 18 THEN {} ELSE q.idle \ {w}, Finally)
    /\ UNCHANGED <<bufferVars, handleVars, lock, ring, fileVars>>

=============================================================================
