------------------------------- MODULE Locking ------------------------------
(***************************************************************************)
(* Content locks, and changing a page under one.                           *)
(*                                                                         *)
(* Options of a lock:                                                      *)
(*   alone, wait  the inputs of LockAcquire                                *)
(*   new          the page is then zeroed and dirtied                      *)
(*   output       the page is then claimed for a write                     *)
(***************************************************************************)
EXTENDS Completion, Waiting

\* A window holds claims, and an evictor may hold locks, so neither waits for one.
\* @type: $task => Bool;
MayWait(t) == "wait" \in t.options

Attempt(p) == LockAcquire(lock[TaskBuffer(p)], Has(p, "alone"), MayWait(Task(p)))

\* @type: (Str, $actor, Seq($task)) => Bool;
TakeLock(p, me, tasks) ==
    /\ Attempt(p).outcome = "DONE"
    /\ lock' = [lock EXCEPT ![TaskBuffer(p)] = Attempt(p).word]
    /\ ThenAs(p, [me EXCEPT !.locks = @ \cup {TaskBuffer(p)}], tasks)
    /\ UNCHANGED <<bufferVars, aioVars, fileVars>>

\* The same task under another name, once any chance to poll has passed.
\* @type: (Str, Str) => $task;
Onward(p, op) == [Task(p) EXCEPT !.op = op, !.options = @ \ {"poll"}]

LockShared(p) ==
    At(p, "Lock") /\ ~Has(p, "alone") /\ TakeLock(p, actor[p], When(Has(p, "output"), <<Onward(p, "ClaimOutput")>>))

LockExclusive(p) ==
    At(p, "Lock") /\ Has(p, "alone") /\ TaskBuffer(p) # CheckpointLock /\ TakeLock(p, actor[p], <<Onward(p, "TakePage")>>)

\* It submits before it says that it will sleep, and then looks again.
FindLocked(p) ==
    /\ At(p, "Lock")
    /\ LET step == Attempt(p)
           buf == TaskBuffer(p)
       IN /\ step.outcome # "DONE"
          /\ IF step.outcome = "SLEEP" /\ actor[p].staged # <<>>
             THEN UNCHANGED lock /\ Then(p, SubmitFirst(p) \o <<Task(p)>>)
             ELSE /\ lock' = [lock EXCEPT ![buf] = step.word]
                  /\ Then(p, When(step.outcome = "SLEEP", <<SleepOn(LockChannel(buf)), Task(p)>>))
    /\ UNCHANGED <<bufferVars, aioVars, fileVars>>

\* `me` has the tasks that follow the wake-up.
\* @type: (Str, $actor, Int) => Bool;
DropLock(p, me, buf) ==
    LET step == LockRelease(lock[buf])
    IN /\ step.outcome = "DONE"
       /\ lock' = [lock EXCEPT ![buf] = step.word]
       /\ actor' = [actor EXCEPT ![p] = [me EXCEPT !.locks = @ \ {buf}, !.taken = @ \ {buf},
                                                   !.todo = WakeLock(buf, step.word) \o @]]
       /\ UNCHANGED <<bufferVars, aioVars, epoch, file, durable>>

Unlock(p) ==
    /\ At(p, "Unlock")
    /\ DropLock(p, [actor[p] EXCEPT !.todo = Tail(@)], TaskBuffer(p))
    /\ UNCHANGED <<syncs, history>>

\* Which rings a try for a lock, or a window, may look into first.  Nothing relies on it.
\* @type: Str => Set($id);
HandlesToPoll(p) == Handles

\* Traced at: CallPoll
PollFirst(p) ==
    /\ At(p, "Lock") \/ At(p, "Visit")
    /\ Has(p, "poll")
    /\ \E h \in HandlesToPoll(p): Then(p, Polling(p, h) \o <<Onward(p, Task(p).op)>>)
    /\ UNCHANGED sharedVars

-----------------------------------------------------------------------------
(* The exclusive lock is not enough: a write keeps the page still until it ends *)

UnderIo(buf) == header[buf].inProgress

\* No write can begin now, since its claim needs the lock.
TakePage(p) ==
    /\ At(p, "TakePage") /\ ~UnderIo(TaskBuffer(p))
    /\ ThenAs(p, [actor[p] EXCEPT !.taken = @ \cup {TaskBuffer(p)}], When(Has(p, "new"), <<Onward(p, "ClaimNew")>>))
    /\ UNCHANGED sharedVars

\* It waits without the lock, so that readers go on meanwhile.
FindBusy(p) ==
    /\ At(p, "TakePage") /\ UnderIo(TaskBuffer(p))
    /\ Then(p, <<On("Unlock", TaskBuffer(p))>>
                   \o When(MayWait(Task(p)), WaitOnBuffer(p, TaskBuffer(p), {}) \o <<Onward(p, "Lock")>>))
    /\ UNCHANGED sharedVars

-----------------------------------------------------------------------------
(* Changes *)

\* The host's change, whose record ends at the task's number, and its call of wr_mark_dirty.
MarkDirty(p) ==
    /\ At(p, "MarkDirty")
    /\ LET buf == TaskBuffer(p)
           step == HeaderMarkDirty(header[buf])
           version == history.latest[BlockIn(buf)] + 1
       IN IF step.outcome = "REFUSED" \/ frame[buf].tag.epoch # epoch THEN UNCHANGED <<bufferVars, history>>
          ELSE /\ header' = [header EXCEPT ![buf] = step.word]
               /\ frame' = [frame EXCEPT ![buf].position = Larger(@, Task(p).number), ![buf].page.version = version,
                                         ![buf].page.logged = Larger(@, Task(p).number)]
               /\ history' = [history EXCEPT !.latest[BlockIn(buf)] = version]
    /\ Then(p, <<>>)
    /\ UNCHANGED <<lock, aioVars, epoch, syncs, file, durable>>

\* A new page that is not valid yet is claimed like a read, so that none overwrites it.
\* A read needs no lock, so one that has begun can be waited for under this one.
\* Traced at: StartBufferIO
ClaimNew(p) ==
    /\ At(p, "ClaimNew")
    /\ LET buf == TaskBuffer(p)
           step == HeaderStartIo(header[buf], FALSE, TRUE, FALSE)
       IN /\ header' = [header EXCEPT ![buf] = step.word]
          /\ CASE step.outcome = "READY" ->
                      ThenAs(p, [actor[p] EXCEPT !.claims = <<buf>>], <<On("ZeroPage", buf), On("MarkDirty", buf)>>)
               [] step.outcome = "MUST_WAIT" -> Then(p, WaitOnBuffer(p, buf, {}) \o <<Task(p)>>)
               [] OTHER -> Then(p, <<On("MarkDirty", buf)>>)
    /\ UNCHANGED <<frame, handleVars, otherVars>>

ZeroPage(p) ==
    /\ At(p, "ZeroPage")
    /\ LET buf == TaskBuffer(p)
           Finally(me, wake) == ThenAs(p, me, wake)
       IN /\ EndOwnClaim(p, buf, TRUE, Finally)
          /\ frame' = [frame EXCEPT ![buf].page = Page(BlockIn(buf), history.latest[BlockIn(buf)] + 1),
                                    ![buf].filledIn = epoch]
          /\ history' = [history EXCEPT !.zeroed = @ \cup {BlockIn(buf)}]

LockingStep(p) ==
    \/ LockShared(p) \/ LockExclusive(p) \/ FindLocked(p) \/ Unlock(p) \/ PollFirst(p)
    \/ TakePage(p) \/ FindBusy(p) \/ MarkDirty(p) \/ ClaimNew(p) \/ ZeroPage(p)

=============================================================================
