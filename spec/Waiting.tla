------------------------------- MODULE Waiting ------------------------------
(***************************************************************************)
(* Waiting for a buffer or a wait reference.  A waiter counts on nobody    *)
(* who is outside the library: if the IO is in a ring, it reaps that ring. *)
(***************************************************************************)
EXTENDS Sleeping

\* @type: (Str, $ref) => Seq($task);
WaitOnRef(p, ref) == SubmitFirst(p) \o <<OnRef("AwaitHandle", ref)>>

\* @type: (Str, Int, Set(Str)) => Seq($task);
WaitOnBuffer(p, buf, options) == SubmitFirst(p) \o <<OnBuffers("WaitIO", <<buf>>, options)>>

\* Whether the reference in a task still names the handle's present use.
\* @type: $task => Bool;
IsCurrent(t) == handle[Head(t.handles)].generation = t.number

\* One pass; the caller looks at the buffer again.  One that can join has no need to wait for an IO.
WaitIO(p) ==
    /\ At(p, "WaitIO")
    /\ LET buf == TaskBuffer(p)
           step == HeaderAwait(header[buf])
       IN /\ header' = [header EXCEPT ![buf] = step.word]
          /\ Then(p, CASE step.outcome = "SLEEP" -> <<SleepOn(BufferChannel(buf))>>
                       [] step.outcome = "JOINED" /\ "join" \notin Task(p).options ->
                              <<OnRef("AwaitHandle", frame[buf].ref)>>
                       [] OTHER -> <<>>)
    /\ UNCHANGED <<frame, handleVars, otherVars>>

AwaitHandle(p) ==
    /\ At(p, "AwaitHandle")
    /\ LET t == [Task(p) EXCEPT !.options = {}]
           h == TaskHandle(p)
           step == HandleAwait(handle[h], IsCurrent(t))
       IN /\ step.outcome # "REFUSED"
          /\ handle' = [handle EXCEPT ![h] = step.word]
          /\ Then(p, CASE step.outcome = "SLEEP" ->
                              <<[SleepOn(HandleChannel(h)) EXCEPT !.number = t.number], t>>
                       [] step.outcome = "REAP" ->
                              <<[t EXCEPT !.op = "LockRing", !.options = {"wait"}], t>>
                       [] OTHER -> <<>>)
    /\ UNCHANGED <<bufferVars, io, otherVars>>

-----------------------------------------------------------------------------
(* Reaping a ring: anybody may, under its lock *)

TaskRing(p) == Owner(TaskHandle(p))

\* The last holder may have completed the IO, and then no completion may ever
\* come.  So look again: only a holder takes an IO out of the ring.
StillInRing(p) == IsCurrent(Task(p)) /\ handle[TaskHandle(p)].inRing

LockRing(p) ==
    /\ At(p, "LockRing")
    /\ ~ring[TaskRing(p)].held
    /\ ring' = [ring EXCEPT ![TaskRing(p)].held = TRUE]
    /\ Then(p, When("wait" \in Task(p).options /\ StillInRing(p),
                    <<OnHandles("WaitInKernel", Task(p).handles, {})>>)
               \o <<OnHandles("UnlockRing", Task(p).handles, {})>>)
    /\ UNCHANGED <<bufferVars, handleVars, lock, queue, fileVars>>

\* A poll gives up.  A waiter sleeps, and then goes back to its handle, not to the lock.
FindRingLocked(p) ==
    /\ At(p, "LockRing")
    /\ ring[TaskRing(p)].held
    /\ LET wait == "wait" \in Task(p).options
       IN /\ ring' = [ring EXCEPT ![TaskRing(p)].waiters = @ \/ wait]
          /\ Then(p, When(wait, <<SleepOn(RingChannel(TaskRing(p)))>>))
    /\ UNCHANGED <<bufferVars, handleVars, lock, queue, fileVars>>

\* The first completion ends the wait in the kernel.  More may be taken before
\* unlocking, in any order and whoever wants them.
TakeCompletion(p) ==
    /\ At(p, "WaitInKernel") \/ At(p, "UnlockRing")
    /\ \E h \in HandlesOf(TaskRing(p)):
        /\ io[h].place = "ring"
        /\ io' = [io EXCEPT ![h].place = "none"]
        /\ Then(p, <<OnHandles("CompleteIo", <<h>>, {})>> \o When(At(p, "UnlockRing"), <<Task(p)>>))
    /\ UNCHANGED <<bufferVars, handle, otherVars>>

\* Wakes every waiter: each may be done, or be the next to reap.
UnlockRing(p) ==
    /\ At(p, "UnlockRing")
    /\ ring' = [ring EXCEPT ![TaskRing(p)] = [held |-> FALSE, waiters |-> FALSE]]
    /\ Then(p, When(ring[TaskRing(p)].waiters, <<WakeUp(RingChannel(TaskRing(p)))>>))
    /\ UNCHANGED <<bufferVars, handleVars, lock, queue, fileVars>>

\* @type: (Str, $id) => Seq($task);
Polling(p, h) == SubmitFirst(p) \o <<OnHandles("LockRing", <<h>>, {})>>

WaitingStep(p) ==
    \/ WaitIO(p) \/ AwaitHandle(p)
    \/ LockRing(p) \/ FindRingLocked(p) \/ TakeCompletion(p) \/ UnlockRing(p)

=============================================================================
