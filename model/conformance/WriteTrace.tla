----------------------------- MODULE WriteTrace -----------------------------
(***************************************************************************)
(* Follows recorded runs of the C through WritePath.  Each event must be   *)
(* the action that it names, and must leave every header, tag, lock and    *)
(* the count of cleaned pages as the C left them.  The invariants must     *)
(* hold in every state.                                                    *)
(*                                                                         *)
(* A backend's tasks are followed, but for its choice of pages: between    *)
(* two pages it is handed the task that the event begins (see Begun).      *)
(***************************************************************************)
EXTENDS WriteProperties, Recording

Options == Event[6]
Run == [i \in DOMAIN Event[5] |-> Event[5][i] + 1]
TheEntry == [buffer |-> TheBuffer, block |-> Detail]

\* The one call that the event stands for, among all that the host could make.
RecordedCalls(p, name) ==
    {[buffer |-> TheBuffer, number |-> IF name = "MarkDirty" THEN Detail ELSE Subject,
      blocks |-> Subject..(Subject + Detail - 1), purpose |-> purpose]:
     purpose \in (IF Options = {} THEN {""} ELSE Options)}

ByBuffer(held, wanted) == held < wanted

-----------------------------------------------------------------------------
(* The shared state.  Its last word is how far the log is durable. *)

LockWord(l) == Bit(l.waiters, 1) + Bit(l.exclusive, 2) + 4 * l.sharers
BufferWords(buf) == PinsAndFlags(header[buf]) \o <<frame[buf].block, LockWord(lock[buf])>>
Observed == Joined(BufferWords, PoolSize) \o <<LockWord(lock[CheckpointLock]), syncs.cleaned, durable>>

RecordedLog == IF Event[7] = <<>> THEN durable ELSE Event[7][Len(Event[7])]
RecordedFlush(needed) == {RecordedLog} \ (0..(needed - 1))
RecordedAdvance == {RecordedLog} \ (0..durable)

AsRecorded ==
    IF Event[7] # <<>> THEN Observed' = Event[7]
    ELSE UNCHANGED <<header, lock, durable>> /\ syncs'.cleaned = syncs.cleaned

-----------------------------------------------------------------------------
(* Events as actions.  What follows an action only picks among its choices. *)

Doing == IF Free(Who) THEN "" ELSE Task(Who).op
OnPage(p) == Task(p).buffer = TheBuffer
Pinned(p) == actor'[p].pins[TheBuffer] > actor[p].pins[TheBuffer]
Upcoming(p) == actor'[p].todo[1]
TheIo == CHOOSE io \in ios: io.run = Run
Moved == \E io \in ios': io.run = Run /\ io.done = Detail
Took == \A io \in ios': io.run # Run

Perform(name, p) ==
    CASE name = "CallPin" -> CallPin(p)
      [] name = "Pin" -> Pin(p) /\ Pinned(p)
      [] name = "PinStray" -> PinStray(p) /\ Pinned(p)
      [] name = "Miss" -> Miss(p)
      [] name = "Evict" -> Evict(p) /\ Pinned(p)
      [] name = "Install" -> Install(p) /\ OnPage(p)
      [] name = "FindNoVictim" -> FindNoVictim(p)
      [] name = "AbandonCall" -> AbandonCall(p)
      [] name = "Unpin" -> Unpin(p) /\ OnPage(p)
      [] name = "CallUnpin" -> CallUnpin(p)
      [] name = "CallRead" -> CallRead(p)
      [] name = "StartRead" -> StartRead(p)
      [] name = "PublishRead" -> PublishRead(p)
      [] name = "ReadInline" -> ReadInline(p) /\ Upcoming(p).number = Detail
      [] name = "DeviceRead" -> DeviceRead(Run[1]) /\ Moved
      [] name = "TerminateRead" -> TerminateRead(p)
      [] name = "WaitIO" -> WaitIO(p) /\ OnPage(p)
      [] name = "WakeSpuriously" -> WakeSpuriously(p)
      [] name = "CallLock" -> CallLock(p)
      [] name = "LockShared" -> LockShared(p)
      [] name = "LockExclusive" -> LockExclusive(p)
      [] name = "FindLocked" -> FindLocked(p)
      [] name = "TakePage" -> TakePage(p)
      [] name = "FindBusy" -> FindBusy(p)
      [] name = "Unlock" -> Unlock(p)
      [] name = "CallUnlock" -> CallUnlock(p) /\ TheBuffer \notin actor'[p].locks
      [] name = "CallMarkDirty" -> CallMarkDirty(p)
      [] name = "MarkDirty" -> MarkDirty(p) /\ OnPage(p)
      [] name = "CallNew" -> CallNew(p)
      [] name = "ClaimNew" -> ClaimNew(p)
      [] name = "ZeroPage" -> ZeroPage(p)
      [] name = "AdvanceLog" -> AdvanceLog
      [] name = "FlushLog" -> FlushLog(p) /\ Task(p).number = Subject /\ (durable' > durable) = (Detail = 1)
      [] name = "SkipFlush" -> SkipFlush(p)
      [] name = "PinFrame" -> PinFrame(p) /\ NextEntry(Task(p)) = TheEntry
      [] name = "SkipFrame" -> SkipFrame(p) /\ HeaderPin(header[TheBuffer]).outcome = "REFUSED"
      [] name = "PassClean" -> PassClean(p)
      [] name = "FailToLocate" -> FailToLocate(p)
      [] name = "LeaveUncovered" -> LeaveUncovered(p)
      [] name = "ClaimOutput" -> ClaimOutput(p)
      [] name = "AbortWrite" -> AbortWrite(p)
      [] name = "DefineWrite" -> DefineWrite(p) /\ Len(Upcoming(p).run) = Detail
      [] name = "PublishWrite" -> PublishWrite(p)
      [] name = "Submit" -> Submit(p) /\ Task(p).run = Run
      [] name = "EndWindow" -> EndWindow(p)
      [] name = "WriteInline" -> WriteInline(p) /\ Upcoming(p).number = Detail
      [] name = "DeviceWrite" -> DeviceWrite(Run[1]) /\ Moved
      [] name = "TakeCompletion" -> TakeCompletion(p) /\ Took
      [] name = "Poll" -> Poll(p) /\ Took
      [] name = "NoteCleaned" -> NoteCleaned(p)
      [] name = "TerminateWrite" -> TerminateWrite(p)
      [] name = "HostClaimOutput" -> HostClaimOutput(p)
      [] name = "HostWrite" -> HostWrite(p) /\ Upcoming(p).number = Detail
      [] name = "CallWrite" -> CallWrite(p)
      [] name = "BeginConfirm" -> BeginConfirm(p) /\ EntryIn(Upcoming(p)) = TheEntry
      [] name = "ConfirmWrite" ->
            ConfirmWrite(p) /\ EntryIn(Task(p)) = TheEntry /\ Task(p).purpose \in Options \cup {"victim"}
      [] name = "EndConfirm" -> EndConfirm(p)
      [] name = "EndList" -> EndList(p)
      [] name = "CallCheckpoint" -> CallCheckpoint(p)
      [] name = "BeginCheckpoint" -> BeginCheckpoint(p)
      [] name = "ListPage" -> ListPage(p) /\ OnPage(p)
      [] name = "ReadCleaned" -> ReadCleaned(p)
      [] name = "StartSync" -> StartSync(p)
      [] name = "EndSync" -> EndSync(p) /\ actor'[p].failed = (Detail = 0)
      [] name = "EndCheckpoint" -> EndCheckpoint(p) /\ Succeeds(p) = (Detail = 1)
      [] name = "CallInvalidate" -> CallInvalidate(p)
      [] name = "LookUpBlock" -> LookUpBlock(p)
      [] name = "EndInvalidate" -> EndInvalidate(p)
      [] name = "BeginTruncate" -> BeginTruncate(p)
      [] name = "ScanBuffer" -> ScanBuffer(p) /\ OnPage(p)
      [] name = "Outdate" -> Outdate(p) /\ OnPage(p)
      [] name = "EndTruncate" -> EndTruncate(p)
      [] OTHER -> FALSE

Awaited == actor[Who].asleep[1] = "io" /\ actor[Who].asleep[2] \in Elements(Run)

\* One function of the C is several actions, by who called it.
Meant ==
    LET name == Event[1]
    IN CASE name \in {"Pin", "Miss"} /\ Doing = "LookUpBlock" -> "LookUpBlock"
         [] name = "Unlock" /\ Doing = "" -> "CallUnlock"
         [] name = "ClaimOutput" /\ Doing = "" -> IF Detail = 1 THEN "HostClaimOutput" ELSE ""
         [] name \in {"StartRead", "Look"} /\ Doing = "ClaimNew" -> "ClaimNew"
         [] name = "Look" \/ (name = "Return" /\ Doing = "") -> ""
         [] name = "Device" -> IF TheIo.output THEN "DeviceWrite" ELSE "DeviceRead"
         [] name = "Inline" -> IF Doing = "WriteInline" THEN Doing ELSE "ReadInline"
         [] name = "TakeCompletion" /\ ~Awaited -> "Poll"
         \* Somebody else's flush has come first.
         [] name = "FlushLog" /\ Subject <= durable /\ Detail = 1 -> "SkipFlush"
         [] OTHER -> name

\* A step that the C has no line for, and that must come before the event.
Implied ==
    LET name == Event[1]
        leaving == name \in {"Return", "CallUnpin"}
    IN CASE RecordedLog > durable /\ Meant # "FlushLog" -> "AdvanceLog"
         [] name \in {"Device", "TakeCompletion"} -> ""
         [] actor[Who].asleep # Awake -> "WakeSpuriously"
         [] Doing = "" /\ name = "StartRead" -> "CallRead"
         [] Doing = "" /\ name = "MarkDirty" -> "CallMarkDirty"
         [] Doing = "FindVictim" /\ leaving -> IF actor[Who].failed THEN "FindNoVictim" ELSE "AbandonCall"
         [] Doing = "StartSync" /\ name = "EndCheckpoint" -> "AbandonCall"
         [] Doing = "PublishWrite" /\ name = "AbortWrite" -> "FailToLocate"
         [] Doing = "NoteCleaned" /\ name = "TerminateWrite" /\ Task(Who).number = 0 -> Doing
         [] Doing = "EndConfirm" \/ (Doing = "EndInvalidate" /\ leaving) -> Doing
         [] Doing = "WriteList" /\ name = "ConfirmWrite" -> "BeginConfirm"
         [] Doing = "WriteList" /\ name \in {"Return", "ReadCleaned"} -> "EndList"
         [] OTHER -> ""

\* The choice that is not followed: which page to visit next, and for which to flush or wait.
Begun ==
    LET name == Event[1]
        purpose == CASE Doing = "WriteList" -> "window"
                     [] Doing \in {"ScanBuffer", "EndTruncate", "EndInvalidate"} ->
                            IF actor[Who].todo[Len(actor[Who].todo)].op = "EndTruncate" THEN "truncate" ELSE "invalidate"
                     [] OTHER -> "eager"
    IN CASE Doing \notin {"", "FindVictim", "WriteList", "ScanBuffer", "EndTruncate", "EndInvalidate"} -> <<>>
         [] name \in {"PinFrame", "SkipFrame"} -> <<Visit({TheEntry}, purpose)>>
         [] name \in {"FlushLog", "SkipFlush"} -> <<[Cover(EntryOf(1)) EXCEPT !.number = Subject]>>
         [] name \in {"DefineWrite", "EndWindow"} -> <<On("DefineWrite", 0, "cut")>>
         [] name = "WaitIO" -> <<On("WaitIO", TheBuffer, "")>>
         [] name = "ConfirmWrite" ->
                <<OnEntry(name, TheEntry, IF Doing = "FindVictim" THEN "victim" ELSE CHOOSE o \in Options: TRUE)>>
         [] OTHER -> <<>>

Begin ==
    /\ actor' = [actor EXCEPT ![Who].todo = Begun \o @,
                              ![Who].victim = IF Options = {"left"} /\ Doing = "FindVictim" THEN TheBuffer ELSE 0]
    /\ UNCHANGED sharedVars

NextRun ==
    /\ header' = [buf \in Buffers |-> EmptyHeader] /\ lock' = [buf \in 0..PoolSize |-> FreeLock]
    /\ frame' = [buf \in Buffers |-> EmptyFrame] /\ ios' = {}
    /\ file' = FileOf([block \in Blocks |-> Original]) /\ syncs' = NoSyncs /\ durable' = 0
    /\ actor' = [p \in Backends |-> NewBackend("running")]
    /\ history' = NewHistory(NoVersions, NoVersions)
    /\ Init'

Broken ==
    LET holds == [LogGoesFirst |-> LogGoesFirst, NoLostUpdate |-> NoLostUpdate, StillUnderWrite |-> StillUnderWrite,
                  ConfirmedIsWritten |-> ConfirmedIsWritten, CheckpointSurvives |-> CheckpointSurvives,
                  FailedSyncStaysReported |-> FailedSyncStaysReported,
                  NoWriteAfterTruncation |-> NoWriteAfterTruncation, LocksBalance |-> LocksBalance,
                  BuffersAreSound |-> BuffersAreSound, NoSleepWithClaim |-> NoSleepWithClaim,
                  FlushHoldsLittle |-> FlushHoldsLittle]
    IN {name \in DOMAIN holds: ~holds[name]}

Consume == AsRecorded /\ position' = position + 1

Advance ==
    /\ position <= EventCount
    /\ CASE Event[1] = "NextRun" -> NextRun /\ UNCHANGED taken /\ Consume
         [] Implied # "" -> Perform(Implied, Who) /\ Count(Implied) /\ UNCHANGED position
         [] Begun # <<>> -> Begin /\ UNCHANGED <<taken, position>>
         [] Meant = "" -> UNCHANGED <<vars, taken>> /\ Consume
         [] OTHER -> Perform(Meant, Who) /\ Count(Meant) /\ Consume

Report ==
    [position |-> position, taken |-> taken, missingRows |-> {}, observed |-> Observed, broken |-> Broken,
     possible |-> position <= EventCount /\ Implied = "" /\ ENABLED (Perform(Meant, Who)),
     tasks |-> IF position > EventCount THEN <<>>
               ELSE [i \in DOMAIN actor[Who].todo |-> actor[Who].todo[i].op]]

TraceInit == Init /\ position = 1 /\ taken = <<>> /\ stopped = FALSE

TraceNext ==
    /\ ~stopped
    /\ IF Broken = {} /\ ENABLED Advance THEN Advance /\ UNCHANGED stopped
       ELSE PrintT(Report) /\ stopped' = TRUE /\ UNCHANGED <<vars, position, taken>>

TraceSpec == TraceInit /\ [][TraceNext]_<<vars, position, taken, stopped>>

=============================================================================
