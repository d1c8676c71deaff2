------------------------------ MODULE WritePath -----------------------------
(***************************************************************************)
(* Changing pages and writing them: every action, and what is assumed to   *)
(* keep running.  It shares BufferHeader with Protocol, and nothing else.  *)
(* Each module of write/ builds on the one before.                         *)
(*                                                                         *)
(*   WriteState   constants, variables, tasks                              *)
(*   PageIo       publishing, the device, completing and waiting           *)
(*   PageLocks    content locks, dirtying, new pages                       *)
(*   WriteOut     the log, windows of combined writes, writing inline      *)
(*   Confirming   knowing that a page was written; lists of pages          *)
(*   Checkpoint   checkpoints, syncs and crashes                           *)
(*   Replacing    eviction, range invalidation and truncation              *)
(*   WriteCalls   the host's calls and duties                              *)
(*                                                                         *)
(* WriteProperties says what holds of it.                                  *)
(***************************************************************************)
EXTENDS WriteCalls

Init ==
    /\ header = [buf \in Buffers |-> EmptyHeader]
    /\ lock = [buf \in 0..PoolSize |-> FreeLock]
    /\ frame = [buf \in Buffers |-> EmptyFrame]
    /\ ios = {}
    /\ file = FileOf([block \in Blocks |-> Original])
    /\ syncs = NoSyncs
    /\ durable = 0
    /\ actor = [p \in Backends |-> NewBackend("running")]
    /\ history = NewHistory(NoVersions, NoVersions)

LibraryStep(p) ==
    \/ PublishRead(p) \/ PublishWrite(p) \/ Submit(p) \/ WriteInline(p) \/ ReadInline(p)
    \/ NoteCleaned(p) \/ TerminateWrite(p) \/ TerminateRead(p) \/ WaitIO(p) \/ StartRead(p)
    \/ LockShared(p) \/ LockExclusive(p) \/ FindLocked(p) \/ Unlock(p) \/ TakePage(p) \/ FindBusy(p)
    \/ MarkDirty(p) \/ ClaimNew(p) \/ ZeroPage(p)
    \/ Unpin(p) \/ PinFrame(p) \/ SkipFrame(p) \/ FlushLog(p) \/ SkipFlush(p)
    \/ ClaimOutput(p) \/ LeaveUncovered(p) \/ PassClean(p) \/ FailToLocate(p) \/ AbortWrite(p)
    \/ CutWindow(p) \/ DefineWrite(p) \/ EndWindow(p)
    \/ ConfirmWrite(p) \/ BeginWindow(p) \/ BeginConfirm(p) \/ EndConfirm(p) \/ EndList(p)
    \/ BeginCheckpoint(p) \/ ListPage(p) \/ ReadCleaned(p) \/ StartSync(p) \/ EndSync(p) \/ EndCheckpoint(p)
    \/ Pin(p) \/ PinStray(p) \/ Miss(p) \/ Evict(p) \/ Install(p)
    \/ ChooseVictim(p) \/ WriteVictim(p) \/ AddCompanions(p) \/ AwaitVictim(p) \/ FindNoVictim(p)
    \/ ScanBuffer(p) \/ LookUpBlock(p) \/ Outdate(p) \/ EndInvalidate(p) \/ EndTruncate(p)

Duty(p) == CallUnlock(p) \/ HostWrite(p)

Device(buf) == DeviceWrite(buf) \/ DeviceRead(buf)

ApplicationStep(p) ==
    \/ CallPin(p) \/ CallUnpin(p) \/ CallRead(p) \/ CallLock(p) \/ CallMarkDirty(p) \/ CallNew(p)
    \/ CallWrite(p) \/ CallList(p) \/ CallWriteList(p) \/ PauseList(p) \/ DropList(p) \/ CallCheckpoint(p)
    \/ AbandonCall(p) \/ HostClaimOutput(p) \/ ChangeFile(p) \/ CallInvalidate(p) \/ BeginTruncate(p)

\* The steps that are sure to come.
Progress ==
    \/ \E p \in Backends: LibraryStep(p)
    \/ \E p \in Backends: TakeCompletion(p)
    \/ \E buf \in Buffers: Device(buf)
    \/ \E p \in Backends: Duty(p)

Next ==
    \/ Progress
    \/ \E p \in Backends: ApplicationStep(p)
    \/ \E p \in Backends: Poll(p)
    \/ \E p \in Backends: WakeSpuriously(p)
    \/ AdvanceLog
    \/ Crash

\* Never the application's next call, a poll or a spurious wake-up.  A waiter takes a ready
\* completion on its next pass, however often it is woken for nothing: hence strong fairness.
Fairness ==
    /\ \A p \in Backends: WF_vars(LibraryStep(p)) /\ SF_vars(TakeCompletion(p)) /\ WF_vars(Duty(p))
    /\ \A buf \in Buffers: WF_vars(Device(buf))

Spec == Init /\ [][Next]_vars /\ Fairness

=============================================================================
