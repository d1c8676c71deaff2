------------------------------ MODULE Protocol ------------------------------
(***************************************************************************)
(* Asynchronous reads into a shared buffer pool: every action, and what is *)
(* assumed to keep running.  Each module below builds on the one before.   *)
(*                                                                         *)
(*   State         constants, variables, tasks                             *)
(*   Sleeping      futexes                                                 *)
(*   Completion    the device, and ending an IO                            *)
(*   WorkerQueue   the worker method                                       *)
(*   Submission    publishing, staging and submitting                      *)
(*   Waiting       wait references, and reaping a ring                     *)
(*   HandleSupply  acquiring and reclaiming handles                        *)
(*   Pinning       the page table and eviction                             *)
(*   Reading       StartBufferIO, AsyncReadBuffers, WaitReadBuffers        *)
(*   Application   the host's calls and duties                             *)
(*   Files         invalidating and closing                                *)
(*   GivingUp      errors, deadlines and exit                              *)
(*   Supervision   killed processes, and poison                            *)
(*                                                                         *)
(* Properties says what holds of it.  WritePath has writes and locks.      *)
(***************************************************************************)
EXTENDS Supervision

Init ==
    /\ header = [buf \in Buffers |-> EmptyHeader]
    /\ frame = [buf \in Buffers |-> [tag |-> NoTag, ref |-> NoRef, page |-> Junk]]
    /\ handle = [h \in Handles |-> FreshHandle]
    /\ io = [h \in Handles |-> NoIo]
    /\ ring = [p \in Backends |-> [held |-> FALSE, waiters |-> FALSE]]
    /\ queue = [q \in Queues |-> [entries |-> <<>>, idle |-> {}]]
    /\ epoch = 0
    /\ actor = [a \in Actors |-> NewActor(When(a \in Workers, <<Do("Dequeue")>>))]

LibraryStep(a) ==
    \/ Sleep(a) \/ Wake(a)
    \/ ReadInline(a) \/ OvertakeSubmitter(a) \/ CompleteIo(a) \/ TerminateBufferIO(a)
    \/ CompleteShared(a)
    \/ Dequeue(a) \/ GoIdle(a)
    \/ Define(a) \/ Publish(a) \/ Stage(a) \/ SubmitStaged(a) \/ NoteSubmitted(a)
    \/ WaitIO(a) \/ AwaitHandle(a)
    \/ LockRing(a) \/ FindRingLocked(a) \/ TakeCompletion(a) \/ UnlockRing(a)
    \/ Acquire(a) \/ AwaitFreeHandle(a) \/ Reclaim(a) \/ ReclaimFinished(a) \/ Release(a) \/ Drain(a)
    \/ Pin(a) \/ PinStray(a) \/ Unpin(a) \/ Miss(a) \/ Evict(a) \/ Install(a)
    \/ AwaitVictim(a) \/ PassOver(a) \/ ReportPoolFull(a)
    \/ StartBufferIO(a) \/ ClaimNext(a) \/ Deliver(a) \/ AwaitRead(a) \/ RetryRead(a)
    \/ CloseFile(a) \/ AbortBufferIO(a) \/ DropPins(a)

Duty(p) == EndBatch(p) \/ EndClaim(p)

ApplicationStep(p) ==
    \/ CallPin(p) \/ CallUnpin(p) \/ CallStart(p) \/ CallWaitRead(p)
    \/ CallWaitRef(p) \/ CallPoll(p) \/ CallReclaim(p) \/ BeginBatch(p) \/ CallSubmit(p)
    \/ InvalidateFile(p) \/ CallCloseFile(p)
    \/ AbandonCall(p) \/ GiveUp(p) \/ Exit(p) \/ Attach(p)

\* The steps that are sure to come.
Progress ==
    \/ \E a \in Actors: LibraryStep(a)
    \/ \E h \in Handles: DeviceRead(h)
    \/ \E p \in Backends: Duty(p)

Next ==
    \/ Progress
    \/ \E p \in Backends: ApplicationStep(p)
    \/ \E p \in Backends: WaitTimesOut(p)
    \/ \E p \in Backends: Kill(p)
    \/ \E p \in Backends: Poison(p)
    \/ \E a \in Actors: WakeSpuriously(a)
    \/ \E w \in Workers: Retire(w)

\* Never the application's next call, a spurious wake-up or a time limit.
Fairness ==
    /\ \A a \in Actors: WF_vars(LibraryStep(a))
    /\ \A h \in Handles: WF_vars(DeviceRead(h))
    /\ \A p \in Backends: WF_vars(Duty(p))

Spec == Init /\ [][Next]_vars /\ Fairness

\* Where processes may be killed.  The device owes the dead nothing.  A waiter may go to
\* sleep just after the poison, so it is only sure to heed it if it comes round again.
SupervisedFairness ==
    /\ \A a \in Actors: WF_vars(LibraryStep(a))
    /\ \A h \in Handles: WF_vars(~Dead(Owner(h)) /\ DeviceRead(h))
    /\ \A p \in Backends:
        WF_vars(Duty(p)) /\ WF_vars(Poison(p)) /\ WF_vars(TimeLimit(p)) /\ SF_vars(HeedPoison(p))

SupervisedSpec == Init /\ [][Next]_vars /\ SupervisedFairness

=============================================================================
