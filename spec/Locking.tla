------------------------------- MODULE Locking ------------------------------
(***************************************************************************)
(* Content locks, and changing a page under one.                           *)
(*                                                                         *)
(* Options of a lock:                                                      *)
(*   alone, wait  the inputs of LockAcquire                                *)
(*   new          the page is then zeroed and dirtied                      *)
(*   output       the page is then claimed for a write                     *)
(*   cleanup      it is kept only if the caller's pin is the only one      *)
(*   again        it has let go once, for a write in progress              *)
(*   queued       it stands in line; the task's number counts how often it *)
(*                has been turned away while first                         *)
(*   reserved     the lock's reservation is its own                        *)
(***************************************************************************)
EXTENDS Completion, Waiting

\* A window holds claims, and an evictor may hold locks, so neither waits for one.
\* @type: $task => Bool;
MayWait(t) == "wait" \in t.options

Passes(p) == MayWait(Task(p)) /\ (Has(p, "output") \/ Has(p, "survey"))

Attempt(p) ==
    IF Has(p, "reserved") THEN LockRedeem(lock[TaskBuffer(p)], Has(p, "alone"))
    ELSE LockAcquire(lock[TaskBuffer(p)], Has(p, "alone"), MayWait(Task(p)), Passes(p))

-----------------------------------------------------------------------------
(* The line.  Its first waiter may reserve the lock, and before long it must. *)

WaitsWith(p, buf, option) == \E t \in Elements(actor[p].todo): t.buffers = <<buf>> /\ option \in t.options
HasReserved(p, buf) ==
    WaitsWith(p, buf, "reserved") \/ \E t \in Elements(actor[p].todo): t.op = "Withdraw" /\ t.buffers = <<buf>>

AheadInLine(p) == IF Has(p, "queued") THEN actor[p].ahead ELSE {q \in Backends: WaitsWith(q, TaskBuffer(p), "queued")}

\* How often the first in line lets itself be turned away.  Any number will do.
Patience == 16

MayReserve(p) == AheadInLine(p) = {}
MustReserve(p) == MayReserve(p) /\ Task(p).number >= Patience /\ ~lock[TaskBuffer(p)].reserved

\* @type: (Str, Set(Str), Int) => $task;
InLine(p, options, refusals) == [Task(p) EXCEPT !.options = @ \cup {"queued"} \cup options, !.number = refusals]

\* p's private state becomes `me`, and it is ahead of nobody any more.
\* @type: (Str, $actor) => Bool;
LeaveLineAs(p, me) ==
    actor' = [a \in Actors |-> IF a = p THEN [me EXCEPT !.ahead = {}] ELSE [actor[a] EXCEPT !.ahead = @ \ {p}]]

\* The C may find it worth reserving sooner, by the clock.
Reserve(p) ==
    /\ At(p, "Lock") /\ MayWait(Task(p)) /\ actor[p].staged = <<>>
    /\ Attempt(p).outcome = "SLEEP" /\ MayReserve(p)
    /\ LET step == LockReserve(lock[TaskBuffer(p)])
       IN step.outcome = "DONE" /\ lock' = [lock EXCEPT ![TaskBuffer(p)] = step.word]
    /\ Then(p, <<InLine(p, {"reserved"}, 0)>>)
    /\ UNCHANGED <<bufferVars, aioVars, fileVars>>

\* It submits before it says that it will sleep, and then looks again.
FindLocked(p) ==
    /\ At(p, "Lock")
    /\ LET step == Attempt(p)
           buf == TaskBuffer(p)
           counts == MayReserve(p) /\ ~lock[buf].reserved
       IN /\ step.outcome # "DONE"
          /\ CASE step.outcome = "REFUSED" -> UNCHANGED lock /\ Then(p, <<>>)
               [] step.outcome = "SLEEP" /\ actor[p].staged # <<>> -> UNCHANGED lock /\ Then(p, SubmitFirst(p) \o <<Task(p)>>)
               [] OTHER ->
                    /\ ~MustReserve(p) /\ lock' = [lock EXCEPT ![buf] = step.word]
                    /\ ThenAs(p, [actor[p] EXCEPT !.ahead = AheadInLine(p)],
                              <<SleepOn(IF Has(p, "reserved") THEN DrainChannel(buf) ELSE LockChannel(buf)),
                                InLine(p, {}, Task(p).number + IF counts THEN 1 ELSE 0)>>)
    /\ UNCHANGED <<bufferVars, aioVars, fileVars>>

\* Its wait was abandoned.
Withdraw(p) ==
    /\ At(p, "Withdraw")
    /\ LET buf == TaskBuffer(p)
           step == LockWithdraw(lock[buf])
       IN step.outcome = "DONE" /\ lock' = [lock EXCEPT ![buf] = step.word] /\ Then(p, WakeLock(buf, step.word))
    /\ UNCHANGED <<bufferVars, aioVars, fileVars>>

-----------------------------------------------------------------------------
(* Taking a lock, and letting go *)

\* @type: (Str, $actor, Seq($task)) => Bool;
TakeLock(p, me, tasks) ==
    /\ Attempt(p).outcome = "DONE"
    /\ lock' = [lock EXCEPT ![TaskBuffer(p)] = Attempt(p).word]
    /\ LeaveLineAs(p, [me EXCEPT !.locks = @ \cup {TaskBuffer(p)},
                                 !.todo = WakeLock(TaskBuffer(p), Attempt(p).word) \o tasks \o Tail(@)])
    /\ UNCHANGED <<bufferVars, aioVars, fileVars>>

\* The same task under another name, once it is out of the line and any chance to poll has passed.
\* @type: (Str, Str) => $task;
Onward(p, op) == [Task(p) EXCEPT !.op = op, !.options = @ \ {"poll", "queued", "reserved"}, !.number = 0]

LockShared(p) ==
    /\ At(p, "Lock") /\ ~Has(p, "alone")
    /\ TakeLock(p, actor[p], When(Has(p, "output"), <<Onward(p, "ClaimOutput")>>)
                                 \o When(Has(p, "survey"), <<On("Unlock", TaskBuffer(p))>>))

LockExclusive(p) ==
    At(p, "Lock") /\ Has(p, "alone") /\ TaskBuffer(p) # CheckpointLock /\ TakeLock(p, actor[p], <<Onward(p, "TakePage")>>)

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

\* It is refused if anybody else shares the lock.
Upgrade(p) ==
    /\ At(p, "Upgrade")
    /\ LET step == LockUpgrade(lock[TaskBuffer(p)])
       IN /\ lock' = [lock EXCEPT ![TaskBuffer(p)] = step.word]
          /\ Then(p, When(step.outcome = "DONE", <<OnBuffers("TakePage", Task(p).buffers, {"upgrade"})>>))
    /\ UNCHANGED <<bufferVars, aioVars, fileVars>>

Downgrade(p) ==
    /\ At(p, "Downgrade")
    /\ LET buf == TaskBuffer(p)
           step == LockDowngrade(lock[buf])
       IN /\ step.outcome = "DONE" /\ lock' = [lock EXCEPT ![buf] = step.word]
          /\ ThenAs(p, [actor[p] EXCEPT !.taken = @ \ {buf}], WakeLock(buf, step.word))
    /\ UNCHANGED <<bufferVars, aioVars, fileVars>>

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
    /\ ThenAs(p, [actor[p] EXCEPT !.taken = @ \cup {TaskBuffer(p)}],
              When(Has(p, "new"), <<Onward(p, "ClaimNew")>>) \o When(Has(p, "cleanup"), <<On("CountPins", TaskBuffer(p))>>))
    /\ UNCHANGED sharedVars

\* It waits without the lock, so that readers go on meanwhile.  The second time it keeps it, so
\* that no third write can begin.
KeepsLock(p) == Has(p, "again")

FindBusy(p) ==
    /\ At(p, "TakePage") /\ UnderIo(TaskBuffer(p))
    /\ LET buf == TaskBuffer(p)
           again == [Onward(p, "Lock") EXCEPT !.options = @ \cup {"again"}]
       IN Then(p, IF Has(p, "upgrade") THEN <<On("Downgrade", buf)>>
                  ELSE IF KeepsLock(p) THEN WaitOnBuffer(p, buf, {}) \o <<Task(p)>>
                  ELSE <<On("Unlock", buf)>> \o When(MayWait(Task(p)), WaitOnBuffer(p, buf, {}) \o <<again>>))
    /\ UNCHANGED sharedVars

\* No host has a duty to unpin, so this waits for nobody.  wr_lock_for_cleanup calls again after a nap.
HasSolePin(p) == header[TaskBuffer(p)].pins = 1

CountPins(p) ==
    /\ At(p, "CountPins")
    /\ Then(p, When(~HasSolePin(p), <<On("Unlock", TaskBuffer(p))>>))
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
    \/ Reserve(p) \/ FindLocked(p) \/ Withdraw(p)
    \/ LockShared(p) \/ LockExclusive(p) \/ Unlock(p) \/ Upgrade(p) \/ Downgrade(p) \/ PollFirst(p)
    \/ TakePage(p) \/ FindBusy(p) \/ CountPins(p) \/ MarkDirty(p) \/ ClaimNew(p) \/ ZeroPage(p)

=============================================================================
