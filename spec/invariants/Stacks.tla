-------------------------------- MODULE Stacks ------------------------------
(***************************************************************************)
(* What an actor's list of tasks can look like.  The list is a call stack, *)
(* so these invariants write down the call graph, and each call's          *)
(* arguments.  They hold because no action pushes anything else.           *)
(***************************************************************************)
EXTENDS Types, Supervision

\* @type: Str => Set($task);
TasksOf(a) == Elements(actor[a].todo)
Pending(a, ops) == \E t \in TasksOf(a): t.op \in ops

\* @type: Seq(a) => Bool;
Distinct(s) == \A i, j \in DOMAIN s: s[i] = s[j] => i = j

\* A task's op, except that some ops serve several purposes.
\* @type: $task => Str;
KindOf(t) ==
    IF "window" \in t.options
    THEN IF t.op = "Lock" THEN "WindowLock"
         ELSE IF t.op = "ClaimOutput" THEN "WindowClaim"
         ELSE IF t.op = "Define" THEN "WindowDefine"
         ELSE IF t.op = "Stage" THEN "WindowStage"
         ELSE IF "fresh" \in t.options THEN "FreshWindow"
         ELSE IF t.pages = <<>> THEN "WindowEnd" ELSE "Window"
    ELSE IF t.op = "Lock" /\ ("output" \in t.options \/ "survey" \in t.options) THEN "PageLock"
    ELSE IF t.op = "Define" /\ "output" \in t.options THEN "DefineWrite"
    ELSE IF t.op = "InlineIo" /\ "retry" \in t.options THEN "InlineRetry"
    ELSE t.op

PendingKind(a, kinds) == \E t \in TasksOf(a): KindOf(t) \in kinds

-----------------------------------------------------------------------------
(* Which tasks can wait beneath which *)

AfterPages == {"WriteList", "ReadCleaned", "EndCheckpoint"}
AfterRange == {"EndInvalidate", "EndTruncate", "RaiseEpoch", "EndForget"}
\* The loops that go from page to page, and what ends their calls.
Loops == {"FindVictim", "EndConfirm", "Relocate", "SurveyPage", "ScanBuffer", "LookUpBlock"} \cup AfterPages \cup AfterRange
AfterWindow == {"ConfirmWrite"} \cup Loops
AfterStaging == {"WaitRead", "EndSync"} \cup AfterWindow
InWindow == {"Window", "WindowEnd"} \cup AfterWindow
AfterIssuing == {"WindowEnd", "FreshWindow"} \cup AfterWindow
\* What can be taken up again after a wait.  A window that has begun is not among them.
Resumed == {"StartBufferIO", "Acquire", "Define", "DefineWrite", "Drain", "CloseFile", "StartSync", "Lock", "PageLock",
            "TakePage", "ClaimNew", "CountPins", "ClaimOutput", "Outdate", "AwaitFileIo", "Unpin", "Visit",
            "FreshWindow"} \cup AfterStaging
AfterReaping == {"AwaitHandle", "Reclaim"} \cup Resumed
AfterSubmitting == {"WaitIO", "LockRing", "FlushLog", "AddCompanions", "CleanUp", "Release"} \cup AfterReaping
AfterCompleting == {"InlineIo", "UnlockRing", "Dequeue"} \cup AfterSubmitting

Beneath(kind) ==
    CASE kind = "Wake" -> {"Publish", "Stage", "WindowStage", "SubmitStaged", "NoteSubmitted", "InlineRetry", "CompleteIo",
                           "TerminateBufferIO", "CompleteShared", "Unlock", "MarkDirty", "ListPage", "Window", "WindowEnd"}
                              \cup AfterCompleting
      [] kind = "Sleep" -> {"Dequeue"} \cup AfterReaping
      [] kind = "NoteCleaned" -> {"TerminateBufferIO", "CompleteShared", "EndOutputClaim"} \cup AfterCompleting
      [] kind = "TerminateBufferIO" -> {"CompleteShared"} \cup AfterCompleting
      [] kind \in {"CompleteIo", "CompleteShared"} -> AfterCompleting
      [] kind = "NoteSubmitted" -> {"NoteSubmitted", "InlineIo", "InlineRetry"} \cup AfterSubmitting
      [] kind = "InlineIo" -> {"Dequeue"} \cup AfterSubmitting
      [] kind = "SubmitStaged" -> AfterSubmitting
      [] kind = "WaitInKernel" -> {"UnlockRing"} \cup AfterReaping
      [] kind \in {"LockRing", "UnlockRing"} -> AfterReaping
      [] kind = "AwaitHandle" -> {"Reclaim"} \cup Resumed
      [] kind \in {"WaitIO", "Reclaim"} -> Resumed
      [] kind = "Unlock" -> {"SubmitStaged", "FlushLog", "Acquire", "DefineWrite", "WaitIO", "Lock", "Unpin"} \cup InWindow
      [] kind = "FlushLog" -> {"Acquire", "DefineWrite", "AddCompanions", "FreshWindow"} \cup AfterWindow
      [] kind = "Acquire" -> {"StartBufferIO", "Define", "DefineWrite", "WindowDefine"} \cup AfterStaging \cup AfterIssuing
      [] kind \in {"StartBufferIO", "ClaimNext"} -> {"WaitRead"}
      [] kind = "Define" -> {"WaitRead", "EndSync", "EndCheckpoint"}
      [] kind = "Publish" -> {"Unpin", "Stage", "WindowStage"} \cup AfterStaging \cup AfterIssuing
      [] kind \in {"Stage", "InlineRetry"} -> AfterStaging
      [] kind \in {"WindowDefine", "WindowStage"} -> AfterIssuing
      [] kind = "Unpin" -> {"Lookup", "Stage", "WindowStage", "FreshWindow"} \cup InWindow
      [] kind \in {"PageLock", "ClaimOutput", "Outdate", "AwaitFileIo", "EndOutputClaim", "Withdraw"} -> {"Unpin"} \cup Loops
      [] kind \in {"WindowLock", "WindowClaim"} -> {"Unpin"} \cup InWindow
      [] kind = "WindowEnd" -> {"FreshWindow"} \cup AfterWindow
      [] kind \in {"DefineWrite", "Window", "FreshWindow"} -> AfterWindow
      [] kind \in {"Visit", "ConfirmWrite"} -> Loops
      [] kind = "AddCompanions" -> {"ConfirmWrite", "FindVictim"}
      [] kind = "WriteVictim" -> {"FindVictim"}
      [] kind = "CleanUp" -> {"Release", "Drain"}
      [] kind = "Release" -> {"WaitRead", "Drain", "EndCheckpoint"}
      [] kind = "Drain" -> {"CloseFile", "StartSync"} \cup AfterPages
      [] kind = "CloseFile" -> {"StartSync"} \cup AfterPages
      [] kind \in {"ListPage", "EndConfirm", "Relocate"} -> AfterPages
      [] kind \in {"WriteList", "SurveyPage"} -> {"ReadCleaned", "EndCheckpoint"}
      [] kind \in {"ReadCleaned", "StartSync", "EndSync"} -> {"EndCheckpoint"}
      [] kind \in {"ScanBuffer", "LookUpBlock"} -> AfterRange
      [] kind \in {"BeginTruncate", "EndTruncate"} -> {"RaiseEpoch", "EndForget"}
      [] kind = "RaiseEpoch" -> {"EndForget"}
      [] kind = "ZeroPage" -> {"MarkDirty", "CountPins"}
      [] kind \in {"ClaimNew", "MarkDirty"} -> {"CountPins"}
      [] OTHER -> {}

\* A task gives way only to tasks that may lie above all that it may.
TasksAreInOrder ==
    \A a \in Actors:
        LET todo == actor[a].todo IN \A i, j \in DOMAIN todo: i < j => KindOf(todo[j]) \in Beneath(KindOf(todo[i]))

\* Some tasks are pushed together with the one that they count on.
\* @type: ($task, $task) => Bool;
LeadsTo(t, next) ==
    /\ t.op = "WaitInKernel" => next.op = "UnlockRing" /\ next.handles = t.handles
    /\ t.op = "LockRing" /\ "wait" \in t.options => next.op = "AwaitHandle" /\ next.handles = t.handles /\ next.number = t.number
    /\ t.op = "TerminateBufferIO" => next.op = "CompleteShared" /\ next.handles = t.handles
    /\ t.op = "Acquire" => next.op \in {"StartBufferIO", "Define"} /\ ("output" \in t.options <=> KindOf(next) = "DefineWrite")
    /\ KindOf(t) \in {"PageLock", "WindowLock"} \/ t.op = "ClaimOutput" => next.op = "Unpin" /\ next.buffers = t.buffers
    /\ KindOf(t) \in {"FreshWindow", "Window", "WindowEnd"} => next.op \in {"Visit", "ConfirmWrite", "WriteList"}
    /\ t.op = "AddCompanions" => next.op = "ConfirmWrite"

NextTaskIsThere ==
    \A a \in Actors:
        LET todo == actor[a].todo IN \A i \in DOMAIN todo: LeadsTo(todo[i], IF i < Len(todo) THEN todo[i + 1] ELSE Do(""))

\* Only a wait for a handle goes into the kernel.
KernelWaitHasItsCaller ==
    \A a \in Actors: actor[a].todo # <<>> /\ Task(a).op = "WaitInKernel" =>
        /\ Len(actor[a].todo) >= 3 /\ actor[a].todo[2].op = "UnlockRing" /\ actor[a].todo[3].op = "AwaitHandle"

\* The parts of a window are pushed by its visit, which stays beneath them.
WindowHasItsVisit ==
    \A a \in Actors: \A t \in TasksOf(a):
        KindOf(t) \in {"WindowLock", "WindowClaim", "WindowDefine", "WindowStage"} => PendingKind(a, {"Window", "WindowEnd"})

\* An unpin lies above a window that is still to begin only while the window before it issues a write.
FreshWindowHasNoPin ==
    \A a \in Actors: Pending(a, {"Unpin"}) /\ PendingKind(a, {"FreshWindow"}) => Pending(a, {"Stage"})

-----------------------------------------------------------------------------
(* Sleepers, the dead and workers *)

\* Only Sleep puts an actor to sleep.
SleepersWillResume ==
    \A a \in Actors: \A t \in TasksOf(a):
        actor[a].asleep \notin {NoChannel, ForEver} => KindOf(t) \in Beneath("Sleep")

\* No wake-up is for that channel.
OnlyTheDeadSleepForEver == \A a \in Actors: Dead(a) <=> actor[a].asleep = ForEver

\* @type: $channel => Bool;
IsChannel(c) ==
    \/ c[1] = "buffer" /\ c[2] = "" /\ c[3] \in Buffers
    \/ c[1] \in {"lock", "drain"} /\ c[2] = "" /\ c[3] \in Locks
    \/ c[1] = "handle" /\ <<c[2], c[3]>> \in Handles
    \/ c[1] = "ring" /\ c[2] \in Backends /\ c[3] = 0
    \/ c[1] = "worker" /\ c[2] \in Workers /\ c[3] = 0

\* A sleeper has its channel from its task.
SleepersHaveChannels == \A a \in Actors: actor[a].asleep \in {NoChannel, ForEver} \/ IsChannel(actor[a].asleep)

\* A worker begins with Dequeue, and takes none of a backend's actions.
WorkersOnlyServe ==
    \A a \in Actors: \A t \in TasksOf(a):
        IF a \in Backends THEN t.op # "Dequeue"
        ELSE /\ KindOf(t) \in {"Dequeue", "Sleep", "Wake", "InlineIo", "CompleteIo", "NoteCleaned", "TerminateBufferIO",
                               "CompleteShared"}
             /\ actor[a].status = "exited" => t.op = "Wake"

-----------------------------------------------------------------------------
(* Arguments *)

LockOptions == {"alone", "wait", "cleanup", "new", "again"}

OptionsOf(kind) ==
    CASE kind = "Lock" -> LockOptions \cup {"poll", "checkpoint", "queued", "reserved"}
      [] kind \in {"TakePage", "ClaimNew"} -> LockOptions \cup {"upgrade"}
      [] kind = "PageLock" -> {"output", "survey", "wait", "queued", "reserved"}
      [] kind = "ClaimOutput" -> {"output", "wait"}
      [] kind = "Visit" -> {"output", "survey", "wait", "discard"}
      [] kind = "FreshWindow" -> {"output", "window", "listed", "fresh", "poll"}
      [] kind \in {"Window", "WindowEnd", "WindowLock", "WindowClaim"} -> {"output", "window", "listed"}
      [] kind \in {"WindowDefine", "WindowStage"} -> {"output", "window"}
      [] kind \in {"StartBufferIO", "ClaimNext"} -> Options \cup {"retry"}
      [] kind \in {"Define", "DefineWrite", "Stage"} -> Options \cup {"retry", "await"}
      [] kind \in {"Outdate", "ScanBuffer", "LookUpBlock"} -> {"discard"}
      [] OTHER -> {"unlocked", "singly", "wait", "join", "output", "retry", "inRing", "timed out", "seen", "waited", "failed",
                   "freed", "forgotten", "retried"}

\* A task's options are its own, or some of those of the task that pushed it.
OptionsFit ==
    \A a \in Actors: \A t \in TasksOf(a):
        /\ t.options \subseteq OptionsOf(KindOf(t))
        /\ "window" \in t.options => t.op \in {"Visit", "Lock", "ClaimOutput", "Define", "Stage"} /\ "output" \in t.options
        /\ t.op \notin {"WindowLock", "WindowClaim", "WindowDefine", "WindowStage", "FreshWindow", "WindowEnd", "Window",
                        "PageLock", "DefineWrite", "InlineRetry"}
        /\ "survey" \in t.options => "output" \notin t.options
        /\ t.op = "Visit" /\ "discard" \in t.options => t.options = {"discard"}
        /\ t.op = "Visit" /\ "wait" \in t.options => "output" \in t.options \/ "survey" \in t.options
        /\ t.op = "StartBufferIO" /\ "output" \in t.options => "host" \in t.options
        /\ t.op = "ClaimNext" => "output" \notin t.options
        /\ t.op = "Lock" /\ "checkpoint" \in t.options =>
            "alone" \in t.options /\ t.options \subseteq {"alone", "checkpoint", "wait", "queued", "reserved"}

OnOneBuffer == {"Install", "WaitIO", "Lock", "Withdraw", "Unlock", "Upgrade", "Downgrade", "TakePage", "CountPins", "MarkDirty",
                "ClaimNew", "ZeroPage", "ClaimOutput", "EndOutputClaim", "WriteVictim", "ListPage", "SurveyPage", "ScanBuffer",
                "Outdate", "AwaitFileIo"}
OnSomeBuffers == {"Unpin", "StartBufferIO", "ClaimNext", "WaitRead", "Publish", "TerminateBufferIO"}
OnOneHandle == {"AwaitHandle", "LockRing", "WaitInKernel", "UnlockRing", "Reclaim", "Stage", "CompleteIo", "TerminateBufferIO",
                "CompleteShared"}

\* A task for the rest of a list is pushed only if there is a rest.
ArgumentsAreGiven ==
    \A a \in Actors: \A t \in TasksOf(a):
        /\ t.op \in OnOneBuffer => Len(t.buffers) = 1
        /\ t.op \in OnSomeBuffers => t.buffers # <<>>
        /\ t.op \in OnOneHandle \/ KindOf(t) = "InlineRetry" => Len(t.handles) = 1
        /\ t.op \in {"NoteSubmitted", "InlineIo"} => t.handles # <<>>
        /\ KindOf(t) \in {"Visit", "FreshWindow", "ConfirmWrite", "EndConfirm", "FlushLog", "AddCompanions"} => t.pages # <<>>
        /\ t.op = "Acquire" /\ "output" \in t.options => Len(t.buffers) = 1
        /\ t.op \in {"Sleep", "Wake"} => IsChannel(t.channel)
        /\ t.op = "FindVictim" => t.number \in Buffers
        /\ t.op = "LookUpBlock" => t.blocks # {}
        /\ t.op \in {"Lookup", "FindVictim", "Install"} => actor[a].want.tag.block \in Blocks

\* Only a checkpoint asks for the lock that is no buffer's.
BuffersAreReal ==
    \A a \in Actors: \A t \in TasksOf(a):
        t.op # "Withdraw" => \A buf \in Elements(t.buffers): buf = CheckpointLock <=> "checkpoint" \in t.options

\* That lock is taken as EndCheckpoint is pushed, and no error drops that task.
CheckpointWillEnd == \A p \in Backends: CheckpointLock \in actor[p].locks => Pending(p, {"EndCheckpoint"})

StacksAreSound ==
    /\ TasksAreInOrder /\ NextTaskIsThere /\ OptionsFit /\ ArgumentsAreGiven /\ BuffersAreReal /\ KernelWaitHasItsCaller
    /\ WindowHasItsVisit /\ FreshWindowHasNoPin /\ SleepersWillResume /\ OnlyTheDeadSleepForEver
    /\ SleepersHaveChannels /\ WorkersOnlyServe /\ CheckpointWillEnd

=============================================================================
