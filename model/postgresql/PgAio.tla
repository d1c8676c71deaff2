-------------------------------- MODULE PgAio -------------------------------
(***************************************************************************)
(* aio.c and method_io_uring.c: staging, submitting, waiting, reclaiming.  *)
(*                                                                         *)
(* A `waiters` flag is a condition variable's queue, and clearing it is a  *)
(* broadcast.  A handle's `inRing` says that it is SUBMITTED, that the     *)
(* method has a wait_one, and that it lacks PGAIO_HF_SYNCHRONOUS.          *)
(***************************************************************************)
EXTENDS PgWorker

\* The result slot of a ReadBuffersOperation: how many blocks were read, with 0 for an error.
Unknown == -1

\* The one of p's operations (see PgBufmgr) that issued this IO, unless an error has ended it.
Issuers(p, h) == {i \in DOMAIN actor[p].reads: actor[p].reads[i].ref = RefTo(h) /\ ~actor[p].reads[i].foreign}
ReportsTo(p, h) == Issuers(p, h)

-----------------------------------------------------------------------------
(* Staging and submitting *)

\* Handles are SUBMITTED before the kernel or a worker is told.
Submitting(staged) ==
    When(staged # <<>>,
         <<OnHandles("NoteSubmitted", staged, IF Method = "io_uring" THEN {"inRing"} ELSE {}), Do("SubmitStaged")>>)

PgSubmitFirst(p) == Submitting(actor[p].staged)

\* pgaio_io_prepare_submit broadcasts nothing.  The cure's second part does, under io_uring.
PgHandleSubmit(w, inRing) == HandleMove(w, "STAGED", [w EXCEPT !.state = "SUBMITTED", !.inRing = inRing])
SubmitAndBroadcast(w, inRing) == [PgHandleSubmit(w, inRing) EXCEPT !.word.waiters = @ /\ Method # "io_uring"]

\* An operation's first IO fixes its length.  A synchronous IO runs at once, even in a batch.
PgStage(p) ==
    /\ At(p, "Stage")
    /\ LET h == TaskHandle(p)
           Cut(i, read) == IF Has(p, "first") /\ i \in Issuers(p, h) THEN [read EXCEPT !.buffers = io[h].buffers] ELSE read
           me == [actor[p] EXCEPT !.handedOut = NoHandle, !.reads = [i \in DOMAIN @ |-> Cut(i, @[i])]]
           staged == Append(me.staged, h)
       IN /\ StepHandle(h, HandleStage(handle[h]))
          /\ IF Has(p, "synchronous") THEN ThenAs(p, me, RunInline(<<h>>, {}))
             ELSE ThenAs(p, [me EXCEPT !.staged = staged], When(~me.batch, Submitting(staged)))
    /\ UNCHANGED <<bufferVars, io, otherVars>>

\* The method takes `count` of the staged IOs, and the submitter reads the rest itself.
HandsOver(p, count, place, wake) ==
    LET staged == actor[p].staged
        rest == SubSeq(staged, count + 1, Len(staged))
    IN /\ io' = [h \in Handles |-> IF h \in Elements(SubSeq(staged, 1, count)) THEN [io[h] EXCEPT !.place = place] ELSE io[h]]
       /\ ThenAs(p, [actor[p] EXCEPT !.staged = <<>>], wake \o When(rest # <<>>, <<OnHandles("InlineIo", rest, {})>>))

\* The kernel takes all, since a refusal is a PANIC.  19 only tries the lock of the workers' queue.
PgSubmitStaged(p) ==
    /\ At(p, "SubmitStaged")
    /\ IF Method = "io_uring" THEN HandsOver(p, Len(actor[p].staged), "kernel", <<>>) /\ UNCHANGED queue
       ELSE \/ \E count \in MethodTakes(p):
                 LET Finally(wake) == HandsOver(p, count, "queue", wake)
                 IN Enqueue(p, SubSeq(actor[p].staged, 1, count), Finally)
            \/ Version = 19 /\ HandsOver(p, 0, "queue", <<>>) /\ UNCHANGED queue
    /\ UNCHANGED <<bufferVars, handle, lock, ring, fileVars>>

ExitBatchmode(p) ==
    /\ Free(p) /\ Calls(p, "EndBatch") # {}
    /\ EnterAs(p, [actor[p] EXCEPT !.batch = FALSE], SubmitFirst(p))
    /\ UNCHANGED sharedVars

-----------------------------------------------------------------------------
(* Completing and reclaiming *)

Reclaiming(h) == <<OnHandles("Reclaim", <<h>>, {})>>

\* The result stays in the handle.  An owner that completes its own IO reclaims it at once.
PgCompleteShared(a) ==
    /\ At(a, "CompleteShared")
    /\ LET h == TaskHandle(a)
           step == HandleCompleteShared(handle[h])
       IN /\ StepHandle(h, step)
          /\ io' = [io EXCEPT ![h] = [NoIo EXCEPT !.moved = io[h].moved]]
          /\ Then(a, WakeHandle(h, step.word) \o When(Owner(h) = a, Reclaiming(h)))
    /\ UNCHANGED <<bufferVars, otherVars>>

PgReclaim(p) ==
    /\ At(p, "Reclaim")
    /\ LET h == TaskHandle(p)
           Told(i, read) == IF i \in ReportsTo(p, h) THEN [read EXCEPT !.result = io[h].moved] ELSE read
       IN /\ StepHandle(h, HandleReclaim(handle[h]))
          /\ io' = [io EXCEPT ![h] = NoIo]
          /\ ThenAs(p, [actor[p] EXCEPT !.reads = [i \in DOMAIN @ |-> Told(i, @[i])]], <<>>)
    /\ UNCHANGED <<bufferVars, otherVars>>

\* Submitting can free a handle, so it comes before the choice of an IO to wait for.
PgAwaitFreeHandle(p) ==
    /\ At(p, "Acquire")
    /\ IdleHandles(p) = {}
    /\ IF actor[p].staged # <<>> THEN Then(p, SubmitFirst(p) \o <<Task(p)>>)
       ELSE \E h \in HandlesOf(p): Then(p, <<OnRef("AwaitHandle", RefTo(h)), Task(p)>>)
    /\ UNCHANGED sharedVars

\* The owner's wait reclaims the handle by itself.
PgWaitAndReclaim(p, h) == WaitOnRef(p, RefTo(h))

\* Workers have descriptors of their own, so only io_uring waits before a close.
PgCallCloseFile(p) ==
    /\ Free(p) /\ Calls(p, "CloseFile") # {}
    /\ Enter(p, IF Method = "io_uring" THEN BeforeClose(p) \o <<Do("CloseFile")>> ELSE SubmitFirst(p))
    /\ UNCHANGED sharedVars

-----------------------------------------------------------------------------
(* pgaio_io_wait *)

Look(p) == HandleAwait(handle[TaskHandle(p)], IsCurrent(Task(p))).outcome

\* The outer loop.  It submits nothing.
PgAwaitHandle(p) ==
    /\ At(p, "AwaitHandle")
    /\ Look(p) # "REFUSED"
    /\ LET t == Task(p)
       IN Then(p, CASE Look(p) = "SLEEP" -> <<[t EXCEPT !.op = "SleepOnHandle"], t>>
                    [] Look(p) = "REAP" -> <<[t EXCEPT !.op = "LockRing"], t>>
                    [] OTHER -> When(Owner(TaskHandle(p)) = p /\ IsCurrent(t), Reclaiming(TaskHandle(p))))
    /\ UNCHANGED sharedVars

\* Nothing but completion ends the inner loop.  With the cure's third part, submission to a ring does.
LeavesSleep(w) == FALSE
OnceInRing(w) == w.inRing

SleepOnHandle(p) ==
    /\ At(p, "SleepOnHandle")
    /\ LET h == TaskHandle(p)
       IN IF Look(p) = "FINISHED" \/ LeavesSleep(handle[h]) THEN UNCHANGED handle /\ Then(p, <<>>)
          ELSE /\ handle' = [handle EXCEPT ![h].waiters = TRUE]
               /\ Then(p, <<Numbered(SleepOn(HandleChannel(h)), Task(p).number), Task(p)>>)
    /\ UNCHANGED <<bufferVars, io, otherVars>>

-----------------------------------------------------------------------------
(* pgaio_uring_wait_one *)

Ready(owner) == {h \in HandlesOf(owner): io[h].place = "ring"}

\* Takes every completion that is ready, in any order, and gives Finally the tasks that process them.
DrainRing(owner, Finally(_)) ==
    LET n == Cardinality(Ready(owner))
    IN /\ n > 0
       /\ io' = [h \in Handles |-> IF h \in Ready(owner) THEN [io[h] EXCEPT !.place = "none"] ELSE io[h]]
       /\ \E order \in [1..n -> Ready(owner)]:
            Elements(order) = Ready(owner) /\ Finally([i \in 1..n |-> OnHandles("CompleteIo", <<order[i]>>, {})])

PgLockRing(p) ==
    /\ At(p, "LockRing") /\ ~ring[TaskRing(p)].held
    /\ ring' = [ring EXCEPT ![TaskRing(p)].held = TRUE]
    /\ Then(p, When(StillInRing(p), <<[Task(p) EXCEPT !.op = "WaitInKernel"]>>) \o <<[Task(p) EXCEPT !.op = "UnlockRing"]>>)
    /\ UNCHANGED <<bufferVars, handleVars, lock, queue, fileVars>>

\* LWLockAcquire sleeps, and then tries the lock again.
PgFindRingLocked(p) ==
    /\ At(p, "LockRing") /\ ring[TaskRing(p)].held
    /\ ring' = [ring EXCEPT ![TaskRing(p)].waiters = TRUE]
    /\ Then(p, <<SleepOn(RingChannel(TaskRing(p))), Task(p)>>)
    /\ UNCHANGED <<bufferVars, handleVars, lock, queue, fileVars>>

\* The lock is kept, and the wait goes on, until the wanted IO is among those taken.
PgTakeCompletion(p) ==
    /\ At(p, "WaitInKernel")
    /\ LET Finally(completing) == Then(p, completing \o When(TaskHandle(p) \notin Ready(TaskRing(p)), <<Task(p)>>))
       IN DrainRing(TaskRing(p), Finally)
    /\ UNCHANGED <<bufferVars, handle, otherVars>>

=============================================================================
