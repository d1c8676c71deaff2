----------------------------- MODULE PostgreSQL -----------------------------
(***************************************************************************)
(* Where PostgreSQL 18 and 19 differ from waitref.  Each Pg operator takes *)
(* the place of the one that it is named for; see checks.toml.  A `waiters`*)
(* flag here is a condition variable's queue, and clearing it a broadcast. *)
(***************************************************************************)
EXTENDS WriteScripts

-----------------------------------------------------------------------------
(* Hazard B1: three things that together strand a waiter *)

\* buffer_stage_common broadcasts nothing.
PgHeaderPublish(w) ==
    IF w.inProgress /\ ~w.published
    THEN HeaderStep("DONE", [w EXCEPT !.pins = @ + 1, !.published = TRUE])
    ELSE HeaderStep("REFUSED", w)

\* Nor does pgaio_io_prepare_submit.
PgHandleSubmit(w, inRing) ==
    HandleMove(w, "STAGED", [w EXCEPT !.state = "SUBMITTED", !.inRing = inRing])

\* Once pgaio_io_wait sleeps, it goes back to sleep until the IO has completed.
StaysAsleep == TRUE

PgAwaitHandle(p) ==
    /\ At(p, "AwaitHandle")
    /\ LET t == Task(p)
           h == TaskHandle(p)
           step == HandleAwait(handle[h], IsCurrent(t))
           sleeps == step.outcome = "SLEEP" \/ (step.outcome = "REAP" /\ "slept" \in t.options)
           again == IF StaysAsleep THEN [t EXCEPT !.options = {"slept"}] ELSE t
       IN /\ step.outcome # "REFUSED"
          /\ handle' = [handle EXCEPT ![h].waiters = @ \/ sleeps]
          /\ Then(p, CASE sleeps -> <<[SleepOn(HandleChannel(h)) EXCEPT !.number = t.number], again>>
                       [] step.outcome = "REAP" /\ ~sleeps ->
                              <<[t EXCEPT !.op = "LockRing", !.options = {"wait"}], t>>
                       [] OTHER -> When(Owner(h) = p /\ IsCurrent(t), <<OnHandles("Reclaim", <<h>>, {})>>))
    /\ UNCHANGED <<bufferVars, io, otherVars>>

\* The cure: these two, and StaysAsleep = FALSE.
PublishAndBroadcast(w) == [PgHeaderPublish(w) EXCEPT !.word.waiters = FALSE]
SubmitAndBroadcast(w, inRing) == [PgHandleSubmit(w, inRing) EXCEPT !.word.waiters = FALSE]

Stuck == ~ENABLED Progress
NoHangBeforePublication == ~(AsleepOn("buffer") /\ Stuck)
NoHangBeforeSubmission == ~(AsleepOn("handle") /\ Stuck)

-----------------------------------------------------------------------------
(* Starting *)

\* 18 has no way to hand back a wait reference.
Pg18HeaderStartIo(w, output, wait, join) ==
    IF w.inProgress THEN HeaderStep(IF wait THEN "MUST_WAIT" ELSE "IN_PROGRESS", w)
    ELSE IF (IF output THEN ~w.dirty ELSE w.valid) THEN HeaderStep("ALREADY_DONE", w)
    ELSE HeaderStep("READY", [w EXCEPT !.inProgress = TRUE])

\* The handle comes first, and is held during any wait.  The sync method reads inline.
PgAsyncReadBuffers(run) ==
    <<Do("Acquire"),
      OnBuffers("StartBufferIO", run, {"wait", "join", "keep"} \cup (IF Method = "sync" THEN {"retry"} ELSE {}))>>

PgCallStart(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Start"): IsPinnedRun(p, call.buffers) /\ Enter(p, PgAsyncReadBuffers(call.buffers))
    /\ UNCHANGED sharedVars

\* WaitIO returns only when the buffer has been seen free.
PgWaitIO(p) ==
    /\ At(p, "WaitIO")
    /\ LET buf == TaskBuffer(p)
           step == HeaderAwait(header[buf])
       IN /\ header' = [header EXCEPT ![buf] = step.word]
          /\ Then(p, CASE step.outcome = "SLEEP" -> <<SleepOn(BufferChannel(buf)), Task(p)>>
                       [] step.outcome = "JOINED" -> <<OnRef("AwaitHandle", frame[buf].ref), Task(p)>>
                       [] OTHER -> <<>>)
    /\ UNCHANGED <<frame, handleVars, otherVars>>

-----------------------------------------------------------------------------
(* Submitting and completing *)

\* Handles are SUBMITTED before the kernel or a worker is told.
PgPrepareSubmit(p) ==
    /\ At(p, "SubmitStaged")
    /\ Then(p, <<OnHandles("NoteSubmitted", actor[p].staged, IF Method = "io_uring" THEN {"inRing"} ELSE {}),
                 Do("TellMethod")>>)
    /\ UNCHANGED sharedVars

\* A refusal by the kernel is a PANIC, which ends the behaviour, so here it takes all.
PgTellMethod(p) ==
    /\ At(p, "TellMethod")
    /\ \E count \in MethodTakes(p):
        LET rest == SubSeq(actor[p].staged, count + 1, Len(actor[p].staged))
            Finally(wake) == ThenAs(p, [actor[p] EXCEPT !.staged = <<>>],
                                    wake \o When(rest # <<>>, <<OnHandles("InlineIo", rest, {})>>))
        IN HandOver(p, count, Finally)
    /\ UNCHANGED <<bufferVars, handle, lock, ring, fileVars>>

PgSubmitStaged(p) == PgPrepareSubmit(p) \/ PgTellMethod(p)

\* An owner that completes its own IO reclaims the handle at once.
PgCompleteShared(a) ==
    /\ At(a, "CompleteShared")
    /\ LET h == TaskHandle(a)
           step == HandleCompleteShared(handle[h])
       IN /\ StepHandle(h, step)
          /\ io' = [io EXCEPT ![h] = NoIo]
          /\ Then(a, WakeHandle(h, step.word) \o When(Owner(h) = a, <<OnHandles("Reclaim", <<h>>, {})>>))
    /\ UNCHANGED <<bufferVars, otherVars>>

\* So submitting can free a handle, and comes before the choice of an IO to wait for.
PgAwaitFreeHandle(p) ==
    /\ At(p, "Acquire")
    /\ IdleHandles(p) = {}
    /\ IF actor[p].staged # <<>> THEN Then(p, SubmitFirst(p) \o <<Task(p)>>)
       ELSE \E h \in HandlesOf(p): Then(p, WaitOnRef(p, RefTo(h)) \o <<Task(p)>>)
    /\ UNCHANGED sharedVars

PgWaitAndReclaim(p, h) == WaitOnRef(p, RefTo(h))

\* The lock is kept until the wanted IO has left the ring, and a sleeper goes back to the lock.
PgLockRing(p) ==
    /\ At(p, "LockRing")
    /\ "held" \in Task(p).options \/ ~ring[TaskRing(p)].held
    /\ ring' = [ring EXCEPT ![TaskRing(p)].held = TRUE]
    /\ Then(p, IF StillInRing(p)
               THEN <<OnHandles("WaitInKernel", Task(p).handles, {}), [Task(p) EXCEPT !.options = {"held"}]>>
               ELSE <<OnHandles("UnlockRing", Task(p).handles, {})>>)
    /\ UNCHANGED <<bufferVars, handleVars, lock, queue, fileVars>>

PgFindRingLocked(p) ==
    /\ At(p, "LockRing")
    /\ "held" \notin Task(p).options /\ ring[TaskRing(p)].held
    /\ ring' = [ring EXCEPT ![TaskRing(p)].waiters = TRUE]
    /\ Then(p, <<SleepOn(RingChannel(TaskRing(p))), Task(p)>>)
    /\ UNCHANGED <<bufferVars, handleVars, lock, queue, fileVars>>

-----------------------------------------------------------------------------
(* WaitReadBuffers goes by the operation's own reference *)

PgAwaitRead(p) ==
    /\ At(p, "WaitRead")
    /\ actor[p].ref # NoRef
    /\ ThenAs(p, [actor[p] EXCEPT !.ref = NoRef],
              WaitOnRef(p, actor[p].ref) \o
              <<[Task(p) EXCEPT !.options = IF Owner(actor[p].ref.handle) = p THEN {"own"} ELSE {}]>>)
    /\ UNCHANGED sharedVars

PgDeliver(p) ==
    /\ At(p, "WaitRead")
    /\ actor[p].ref = NoRef /\ header[TaskBuffer(p)].valid
    /\ ThenAs(p, [actor[p] EXCEPT !.delivered = @ \cup {TaskBuffer(p)}],
              NextBuffer([Task(p) EXCEPT !.options = {}]))
    /\ UNCHANGED sharedVars

\* An own IO that brought nothing raises an error.  After a short one, or a failed join, it starts again.
PgRetryRead(p) ==
    /\ At(p, "WaitRead")
    /\ actor[p].ref = NoRef /\ ~header[TaskBuffer(p)].valid
    /\ Then(p, When("own" \notin Task(p).options, PgAsyncReadBuffers(Task(p).buffers) \o <<Task(p)>>))
    /\ UNCHANGED sharedVars

=============================================================================
