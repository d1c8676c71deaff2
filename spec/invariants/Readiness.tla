------------------------------ MODULE Readiness -----------------------------
(***************************************************************************)
(* What a task needs for its next step, beyond what ownership gives.       *)
(***************************************************************************)
EXTENDS Claims, Transfers

\* The ops, by the module that has their steps.
SleepingOps == {"Sleep", "Wake"}
CompletionOps == {"InlineIo", "CompleteIo", "NoteCleaned", "TerminateBufferIO", "CompleteShared"}
SubmissionOps == {"Define", "Publish", "Stage", "SubmitStaged", "NoteSubmitted"}
WaitingOps == {"WaitIO", "AwaitHandle", "LockRing", "WaitInKernel", "UnlockRing"}
SupplyOps == {"Acquire", "Reclaim", "Release", "Drain"}
PinningOps == {"Lookup", "Install", "Unpin", "FindVictim"}
StartingOps == {"StartBufferIO", "ClaimNext", "WaitRead", "CloseFile", "CleanUp"}
LockingOps == {"Lock", "Withdraw", "Unlock", "Upgrade", "Downgrade", "TakePage", "CountPins", "MarkDirty", "ClaimNew", "ZeroPage"}
WritingOps == {"Visit", "FlushLog", "ClaimOutput", "EndOutputClaim"}
CleaningOps == {"ConfirmWrite", "WriteList", "EndConfirm", "WriteVictim", "AddCompanions"}
CheckpointOps == {"ListPage", "SurveyPage", "ReadCleaned", "Relocate", "StartSync", "EndSync", "EndCheckpoint"}
FilesOps == {"ScanBuffer", "LookUpBlock", "Outdate", "EndInvalidate", "BeginTruncate", "EndTruncate", "RaiseEpoch",
             "AwaitFileIo", "EndForget"}

\* Without writes nothing is locked or dirtied, so no task of theirs is pushed.
OpsAreKnown ==
    /\ \A a \in Actors: \A t \in TasksOf(a):
        \/ t.op \in SleepingOps \cup CompletionOps \cup SubmissionOps \cup WaitingOps \cup SupplyOps \cup PinningOps
                        \cup StartingOps \cup {"Dequeue"}
        \/ Writes /\ t.op \in LockingOps \cup WritingOps \cup CleaningOps \cup CheckpointOps \cup FilesOps
    /\ Writes \/ \A a \in Actors: \A t \in TasksOf(a): "output" \in t.options => t.op = "StartBufferIO"
    /\ Writes \/ \A buf \in Buffers: ~header[buf].dirty

\* Eviction takes the first pin, and nobody can take another until the buffer has a tag.
UntaggedHasOnePin == \A buf \in Buffers: ~header[buf].tagValid => header[buf].pins <= 1

\* Each of these is so when its task is pushed, and only that task's own step changes it.
TasksKeepTheirPremises ==
    \A a \in Actors: \A t \in TasksOf(a):
        /\ t.op = "FindVictim" /\ "failed" \notin t.options => t.blocks = {}
        /\ t.op = "Relocate" => CheckpointLock \in actor[a].locks

\* Only its owner raises a handle's generation, so the wait ends when the IO does.
ReclaimFollowsItsWait ==
    \A a \in Actors: \A t \in TasksOf(a): t.op = "Reclaim" =>
        LET h == t.handles[1]
        IN /\ Owner(h) = a
           /\ StateOf(h) = "COMPLETED_SHARED" \/ \E u \in TasksOf(a): u.op = "AwaitHandle" /\ u.handles[1] = h /\ IsCurrent(u)

-----------------------------------------------------------------------------
(* A window's handles *)

\* It finds one before its first page, and takes none until its last.
WindowHasAnIdleHandle == \A p \in Backends: PendingKind(p, {"Window"}) => IdleHandles(p) # {}

RunsToIssue(p) ==
    LET h == actor[p].handedOut IN RunCount(actor[p].claims, IF h = NoHandle THEN {} ELSE Elements(io[h].buffers))

\* HasRoom was asked before the page was pinned.
NextClaimHasRoom ==
    \A p \in Backends: \A t \in TasksOf(p): KindOf(t) \in {"WindowLock", "WindowClaim"} =>
        LET claims == actor[p].claims
        IN RunsToIssue(p) < IdleCount(p) \/ (claims # <<>> /\ BlockIn(t.buffers[1]) = BlockIn(claims[Len(claims)]) + 1)

\* So each claim leaves a handle for every run, and Define cuts a run short only if that stays true.
EachRunHasAHandle ==
    \A p \in Backends: PendingKind(p, {"Window", "WindowEnd"}) =>
        RunsToIssue(p) <= IdleCount(p) + Count(Pending(p, {"Define"}) /\ actor[p].handedOut # NoHandle)

TasksAreReady ==
    /\ OpsAreKnown /\ UntaggedHasOnePin /\ TasksKeepTheirPremises /\ ReclaimFollowsItsWait /\ WindowHasAnIdleHandle
    /\ NextClaimHasRoom /\ EachRunHasAHandle

=============================================================================
