----------------------------- MODULE PostgreSQL -----------------------------
(***************************************************************************)
(* How PostgreSQL 18 and 19 read shared buffers.                           *)
(*                                                                         *)
(* This module lists every action.  Where PostgreSQL differs from waitref, *)
(* a Pg operator takes the place of the one that it is named for: see the  *)
(* profile postgresql-19 in checks.toml.  They are in postgresql/:         *)
(*                                                                         *)
(*   PgWorker   method_worker.c                                            *)
(*   PgAio      aio.c and method_io_uring.c                                *)
(*   PgAbort    errors, cancellation and exit                              *)
(*   PgBufmgr   bufmgr.c                                                   *)
(*                                                                         *)
(* docs/postgresql-model.md gives each action's C function, and each       *)
(* difference that remains.                                                *)
(***************************************************************************)
EXTENDS PgBufmgr

PgInit ==
    LET pool == NewPool(FirstPages, NoVersions, "running")
    IN StartsAs([pool EXCEPT !.actor = [a \in Actors |-> @[a] @@ [reads |-> <<>>]]]) /\ durable = 0

PgBackendStep(p) ==
    \/ Pin(p) \/ Miss(p) \/ Evict(p) \/ Install(p) \/ Unpin(p) \/ ReportPoolFull(p)
    \/ Acquire(p) \/ AwaitFreeHandle(p) \/ StartBufferIO(p) \/ ClaimNext(p) \/ Release(p)
    \/ Define(p) \/ Publish(p) \/ Stage(p) \/ NoteSubmitted(p) \/ SubmitStaged(p)
    \/ ConsumeBlock(p) \/ AwaitRead(p) \/ ProcessReadBuffersResult(p) \/ Reclaim(p)
    \/ WaitIO(p) \/ AwaitHandle(p) \/ SleepOnHandle(p)
    \/ LockRing(p) \/ FindRingLocked(p) \/ TakeCompletion(p) \/ UnlockRing(p)
    \/ AbortBufferIO(p) \/ DropPins(p) \/ Drain(p) \/ CloseFile(p)

PgLibraryStep(a) ==
    \/ Sleep(a) \/ Wake(a)
    \/ InlineIo(a) \/ CompleteIo(a) \/ TerminateBufferIO(a) \/ CompleteShared(a)
    \/ \E w \in {a} \cap Workers: WorkerStep(w)
    \/ \E b \in {a} \cap Backends: PgBackendStep(b)

PgApplicationStep(p) ==
    \/ CallPin(p) \/ CallUnpin(p) \/ CallStart(p) \/ CallWaitRead(p)
    \/ BeginBatch(p) \/ ExitBatchmode(p) \/ CallSubmit(p) \/ CallCloseFile(p)

PgNext ==
    \/ \E a \in Actors: PgLibraryStep(a)
    \/ \E h \in Handles: DeviceIo(h)
    \/ \E p \in Backends: EndBatch(p)
    \/ \E p \in Backends: PgApplicationStep(p)
    \/ \E p \in Backends: GiveUp(p)
    \/ \E p \in Backends: Exit(p)
    \/ \E a \in Actors: WakeSpuriously(a)
    \/ \E w \in Workers: Retire(w)

-----------------------------------------------------------------------------
(* Properties, beside those of the specification *)

\* A synchronous read needs nobody else, so a batch may have one.
PgBlocked(a) == actor[a].asleep # NoChannel \/ At(a, "Sleep") \/ At(a, "WaitInKernel")

\* Hazard B1, by each of its routes.
Stuck == ~ENABLED Progress
NoHangBeforePublication == ~(AsleepOn("buffer") /\ Stuck)
NoHangBeforeSubmission == ~(AsleepOn("handle") /\ Stuck)

\* An error ends a script, so a step that cannot be taken when its turn comes is a mistake in it.
NoStepIsRefused == \A p \in Backends: NextStepIsRefused(p) => ~PrintT(Situation(p))

\* However long the others take, a backend that keeps running keeps going to sleep.  Fairness would
\* hide a spin, by making the others end it.
Unfair == Init /\ [][Next]_vars
NobodySpins == \A p \in Backends: []<><<Runs(p)>>_vars => []<>(actor[p].asleep # NoChannel)

=============================================================================
