------------------------------ MODULE Protocol ------------------------------
(***************************************************************************)
(* A shared buffer pool with asynchronous reads and writes.                *)
(*                                                                         *)
(* A read.  A backend pins a block's buffer.  StartBufferIO (in Reading)   *)
(* then finds the page valid, joins an IO in flight, or claims the buffer  *)
(* by setting IO_IN_PROGRESS.  The claimant publishes its handle's wait    *)
(* reference in the buffer, and stages and submits the IO.  Whoever waits  *)
(* for that IO completes it, so its issuer need never call again.          *)
(*                                                                         *)
(* A write.  A page is changed and dirtied under its exclusive lock.  Once *)
(* the log covers it, a writer claims it under the shared lock, by the     *)
(* same decision table, and the IO goes the way of a read's.  A checkpoint *)
(* writes each dirty page, confirms that it was written, and syncs.        *)
(*                                                                         *)
(* Each module uses only those above it, and ends in a list of its actions *)
(* if it has any.  On the right is where PostgreSQL does the same.         *)
(*                                                                         *)
(*   BufferHeader  a buffer's flags, and     BufferDesc, StartBufferIO     *)
(*                 the decision table                                      *)
(*   IoHandle      a handle's states         PgAioHandleState              *)
(*   ContentLock   a content lock's word     LWLock                        *)
(*   State         variables, and tasks                                    *)
(*   Sleeping      futexes                   condition variables           *)
(*   Completion    the device; ending an IO  TerminateBufferIO             *)
(*   WorkerQueue   the worker method         method_worker.c               *)
(*   Submission    publish, stage, submit    pgaio_io_stage                *)
(*   Waiting       wait references; rings    WaitIO, pgaio_wref_wait       *)
(*   HandleSupply  acquiring and reclaiming  pgaio_io_acquire              *)
(*   Pinning       the page table; eviction  BufferAlloc                   *)
(*   Reading       StartBufferIO             AsyncReadBuffers              *)
(*   Locking       fair locks; changes       LockBuffer, MarkBufferDirty   *)
(*   Writing       the log; windows          FlushBuffer                   *)
(*   Cleaning      lists; dirty victims      GetVictimBuffer               *)
(*   Checkpoint    checkpoints; syncs        BufferSync                    *)
(*   Application   the host's calls, duties                                *)
(*   FileLock      what forgetting awaits                                  *)
(*   Files         ranges and whole files    DropRelationBuffers           *)
(*   GivingUp      errors, deadlines, exit   AbortBufferIO                 *)
(*   Supervision   kills, poison, crashes                                  *)
(*                                                                         *)
(* Properties says what holds of all this, and PageStore what a client may *)
(* see.  Peeking adds readers that take no pin or lock.                    *)
(*                                                                         *)
(* Most actions have a trace point of their own name in the C.  Above each *)
(* of the others, "Traced at" names the points that stand for it, "Implied *)
(* by" the one on whose account a trace takes it, and "Untraced" says why  *)
(* no trace has it.                                                        *)
(***************************************************************************)
EXTENDS Submission, Reading, Files, Supervision

\* The file as the pool finds it.
FirstPages == [block \in Blocks |-> Page(block, 1)]

Init == StartsAs(NewPool(FirstPages, NoVersions, "running")) /\ durable = 0

\* Workers, and backends that only read, complete writes too.
IoStep(a) == SleepingStep(a) \/ CompletionStep(a)

ReadStep(p) ==
    \/ SubmissionStep(p) \/ WaitingStep(p) \/ HandleSupplyStep(p)
    \/ PinningStep(p) \/ ReadingStep(p) \/ CloseFile(p) \/ GivingUpStep(p)

WriteStep(p) == LockingStep(p) \/ WritingStep(p) \/ CleaningStep(p) \/ CheckpointStep(p) \/ FilesStep(p)

LibraryStep(a) ==
    \/ IoStep(a)
    \/ \E w \in {a} \cap Workers: WorkerStep(w)
    \/ \E b \in {a} \cap Backends: ReadStep(b)
    \/ \E b \in {a} \cap Writers: WriteStep(b)

\* The host ends each batch, claim and content lock that it has taken.
Duty(p) == EndBatch(p) \/ EndClaim(p) \/ HostWrite(p) \/ CallUnlock(p)

ApplicationStep(p) ==
    \/ ReadingCall(p) \/ WholeFileCall(p) \/ Leaving(p)
    \/ \E b \in {p} \cap Writers: WritingCall(b)
    \/ \E b \in {p} \cap Writers: RangeCall(b)

\* The steps that are sure to come.
Progress ==
    \/ \E a \in Actors: LibraryStep(a)
    \/ \E h \in Handles: DeviceIo(h)
    \/ \E p \in Backends: Duty(p)

Next ==
    \/ Progress
    \/ \E p \in Backends: ApplicationStep(p)
    \/ \E p \in Backends: WaitTimesOut(p)
    \/ \E p \in Backends: Kill(p)
    \/ \E p \in Backends: Poison(p)
    \/ \E a \in Actors: WakeSpuriously(a)
    \/ \E w \in Workers: Retire(w)
    \/ AdvanceLog
    \/ Crash

\* Only an actor that is awake and has a task can take a step.  Saying so first saves TLC the search.
Runs(a) == actor[a].todo # <<>> /\ actor[a].asleep = NoChannel /\ LibraryStep(a)

\* Never the application's next call, a spurious wake-up or a time limit.
Fairness ==
    /\ \A a \in Actors: WF_vars(Runs(a))
    /\ \A h \in Handles: WF_vars(DeviceIo(h))
    /\ \A p \in Backends: WF_vars(Duty(p))

Spec == Init /\ [][Next]_vars /\ Fairness

\* Where processes may be killed.  The device owes the dead nothing.  A waiter may go to
\* sleep just after the poison, so it is only sure to heed it if it comes round again.
SupervisedFairness ==
    /\ \A a \in Actors: WF_vars(Runs(a))
    /\ \A h \in Handles: WF_vars(~Dead(Owner(h)) /\ DeviceIo(h))
    /\ \A p \in Backends:
        WF_vars(Duty(p)) /\ SF_vars(Notice(p)) /\ WF_vars(TimeLimit(p)) /\ SF_vars(HeedPoison(p))

SupervisedSpec == Init /\ [][Next]_vars /\ SupervisedFairness

=============================================================================
