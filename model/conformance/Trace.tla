-------------------------------- MODULE Trace -------------------------------
(***************************************************************************)
(* Follows recorded runs of the C through Protocol.  Each event must be an *)
(* action of its trace point, by the backend that it names, and must leave *)
(* every header, tag, reference, lock and handle, and the count of cleaned *)
(* pages, as the C left them.  The invariants must hold in every state.    *)
(*                                                                         *)
(* The C chooses the pages of a window, and how far to flush the log for   *)
(* it, by looks without pins.  Those choices are taken as recorded.        *)
(***************************************************************************)
EXTENDS Properties, TLC

CONSTANTS
    EventCount,
    \* <<trace point, slot, subject, detail, buffers, options, state>>, from tests/conformance/recorder.c.
    \* Buffers and handles count from 0, as in C.  An empty state means "unchanged".
    EventAt(_),
    \* Generated from Protocol: the action of this name, and those that a trace point may stand for.
    Act(_, _, _), ActionsAt(_)

\* The walk is deterministic.  Where it stops, it prints how far it got.
VARIABLES
    position,
    event,  \* at that position
    taken,  \* how often each action has been
    rows,   \* of the StartBufferIO table, that have been used
    stopped

walk == <<position, event, taken, rows>>

\* Backends by slot, and then the workers of each.
Names == <<"A", "B", "C", "D", "A1", "A2", "B1", "B2", "C1", "C2", "D1", "D2">>

NumberOf(p) == CHOOSE slot \in 0..11: Names[slot + 1] = p
HandleAt(index) == <<Names[index \div Depth + 1], (index % Depth) + 1>>
IndexOf(h) == IF h = NoHandle THEN -1 ELSE NumberOf(Owner(h)) * Depth + h[2] - 1
OwnQueues == [a \in Actors |-> IF a \in Backends THEN a ELSE Names[NumberOf(a) \div 2 - 1]]

Point == event[1]
Who == Names[event[2] + 1]
Subject == event[3]
Detail == event[4]
TheBuffer == Subject + 1
Given == event[6]
TheHandle == HandleAt(Subject)
TheEntry == [buffer |-> TheBuffer, block |-> Detail]
\* Where a window is chosen, the event lists the log's position, and then each page's buffer and block.
ThePosition == event[5][1]
ThePages == [i \in 1..(Len(event[5]) \div 2) |-> [buffer |-> event[5][2 * i] + 1, block |-> event[5][2 * i + 1]]]
RecordedLog == IF event[7] = <<>> THEN durable ELSE event[7][Len(event[7])]

-----------------------------------------------------------------------------
(* The one choice that the event stands for, among all that the specification allows *)

RecordedCalls(p, name) ==
    {CASE name \in {"Pin", "Truncate"} -> Numbered(OnBuffers(name, <<>>, {"unlocked"}), Subject)
       [] name \in {"Start", "WaitRead"} -> OnBuffers(name, [i \in DOMAIN event[5] |-> event[5][i] + 1], Given)
       [] name \in {"WaitRef", "Poll", "Reclaim"} -> OnRef(name, [handle |-> TheHandle, generation |-> Detail])
       [] name \in {"Invalidate", "Extend"} -> OverRange(name, Subject..(Subject + Detail - 1), Given)
       [] OTHER -> Numbered(OnBuffers(name, <<TheBuffer>>, Given), Detail)}

RecordedFlush(needed) == {RecordedLog} \ (0..(needed - 1))
RecordedAdvance == {RecordedLog} \ (0..durable)
RecordedSurvey(buf) == TheEntry
RecordedHurry(p) == {"hurried" \in Given}
RecordedAwait(p) == {TheBuffer} \cap IF Has(p, "failed") THEN Buffers ELSE {Visiting(p)}
RecordedFileIo(p) == {[handle |-> TheHandle, generation |-> Detail]}
RecordedWalk(blocks, options) ==
    LET range == Subject..(Subject + Detail - 1)
        op == IF "scan" \in Given THEN "ScanBuffer" ELSE "LookUpBlock"
    IN IF MayNarrow(blocks, range) THEN {When(range # {}, <<OverRange(op, range, options)>>)} ELSE {}
\* The line is read a seat at a time, so who was first is taken as recorded.
RecordedReserve(p) == Point = "Reserve"
RecordedPoll(p) == {TheHandle}
RecordedWindow(p) == {[pages |-> ThePages, latest |-> TheEntry, position |-> ThePosition]}
RecordedPeek(buf) == <<TheEntry, ThePosition>>
RecordedCompanions(p) == {ThePages}
ByBuffer(held, wanted) == held < wanted

\* A checkpoint's list is followed, and a stream's is not.
RecordedConfirm(p) ==
    IF CheckpointLock \notin actor[p].locks THEN {<<TheEntry, "seen" \in Given>>}
    ELSE {<<e, e \notin actor[p].list.left>>: e \in {TheEntry} \cap (actor[p].list.left \cup actor[p].list.seen)}

\* When truncation has left nothing of the file to sync, there is no IO.
RecordedSync(how) == When(Point # "StartSync" \/ Detail = 0, <<Do("Acquire"), OnBuffers("Define", <<>>, {how})>>)

Pushed(p, op) == CHOOSE t \in Elements(actor'[p].todo): t.op = op

\* The detail is the worker chosen for a wake-up, counted from 1, or 0.
Rouses(a) ==
    LET q == QueueOf[a]
    IN (queue[q].idle \ queue'[q].idle) \ {a} = IF Detail = 0 THEN {} ELSE {Names[4 + 2 * NumberOf(q) + Detail]}

\* What the state after the action does not show.
Picks(name, p) ==
    CASE name \in {"StartBufferIO", "ClaimNext", "ClaimNew", "Deliver", "AwaitRead", "WaitIO",
                   "MarkDirty", "ListPage", "ScanBuffer", "Outdate", "AwaitFileIo", "CountPins", "SurveyPage"} ->
             TaskBuffer(p) = TheBuffer
      [] name \in {"NoteSubmitted", "AwaitHandle"} -> TaskHandle(p) = TheHandle
      [] name = "PassOver" -> Visiting(p) = TheBuffer
      [] name \in {"PinFrame", "SkipFrame"} -> TaskPage(p) = TheEntry
      [] name = "ClaimOutput" -> TaskBuffer(p) = TheBuffer /\ \A t \in Elements(actor'[p].todo): "hurried" \in Given => "retry" \notin t.options
      [] name = "AwaitFreeHandle" -> Pushed(p, "Reclaim").handles = <<TheHandle>>
      [] name = "Drain" -> /\ (Detail = 1) = (BusyHandles(p) # {})
                           /\ Detail = 1 => Pushed(p, "Reclaim").handles = <<TheHandle>>
      [] name = "Define" -> Len(io'[TheHandle].buffers) = Detail
      [] name = "SubmitStaged" -> /\ Cardinality({h \in Elements(actor[p].staged): io'[h].place # "actor"}) = Subject
                                  /\ Method = "worker" => Rouses(p)
      [] name = "Dequeue" -> Pushed(p, "InlineIo").handles = <<TheHandle>> /\ Rouses(p)
      [] name = "DeviceIo" -> io'[TheHandle].moved = Detail
      [] name = "InlineIo" -> TaskHandle(p) = TheHandle /\ io'[TheHandle].moved = Detail
      [] name = "TakeCompletion" -> Pushed(p, "CompleteIo").handles = <<TheHandle>>
      [] name = "RetryRead" -> LET t == Pushed(p, "StartBufferIO") IN Len(t.buffers) = Subject /\ t.options = Given
      [] name = "AbandonCall" -> HeedsDeadline(p) \/ At(p, "StartSync")
      [] name = "EndClaim" -> TheBuffer \notin actor'[p].hostClaims
      [] name = "HostWrite" -> Pushed(p, "EndOutputClaim") = Numbered(On("EndOutputClaim", TheBuffer), Detail)
      [] name = "CallUnlock" -> TheBuffer \notin actor'[p].locks
      [] name = "ChooseVictim" -> Pushed(p, "WriteVictim").buffers = <<TheBuffer>>
      [] name = "FlushLog" -> Task(p).number = Subject /\ (durable' > durable) = (Detail = 1)
      [] name = "ConfirmWrite" -> TaskPage(p) = TheEntry /\ (Has(p, "wait") => Has(p, "seen") = ("seen" \in Given))
      [] name = "ReadCleaned" -> (actor'[p].todo[1].op = "StartSync") = (Detail = 1)
      [] name = "EndSync" -> history'.syncFailed = (history.syncFailed \/ Detail = 0) /\ syncs'.failed = (Detail = 0)
      [] name = "EndCheckpoint" -> Succeeds(p) = (Detail = 1)
      [] OTHER -> TRUE

Perform(name) == \E p \in {Who}: Act(name, p, TheHandle) /\ Picks(name, p)

-----------------------------------------------------------------------------
(* The shared state, as tests/conformance/recorder.c writes it *)

StateNumber == [IDLE |-> 0, HANDED_OUT |-> 1, DEFINED |-> 2, STAGED |-> 3, SUBMITTED |-> 4,
                COMPLETED_IO |-> 5, COMPLETED_SHARED |-> 6]

Bit(flag, value) == IF flag THEN value ELSE 0
LockWord(l) == Bit(l.waiters, 1) + Bit(l.exclusive, 2) + Bit(l.reserved, 4) + Bit(l.draining, 8) + 16 * l.sharers

BufferWords(buf) ==
    LET w == header[buf]
        f == frame[buf]
    IN <<w.pins,
         Bit(w.tagValid, 1) + Bit(w.valid, 2) + Bit(w.dirty, 4) + Bit(w.inProgress, 8)
             + Bit(w.error, 16) + Bit(w.published, 32) + Bit(w.waiters, 64) + Bit(w.outdated, 128),
         f.tag.block, f.tag.epoch, IndexOf(f.ref.handle), f.ref.generation, LockWord(lock[buf])>>

HandleWords(index) ==
    LET w == handle[HandleAt(index - 1)]
    IN <<StateNumber[w.state], w.generation, Bit(w.inRing, 1) + Bit(w.waiters, 2)>>

RingWords(slot) == <<Bit(ring[Names[slot]].held, 1) + Bit(ring[Names[slot]].waiters, 2)>>

Joined(Words(_), count) ==
    LET upTo[i \in 0..count] == IF i = 0 THEN <<>> ELSE upTo[i - 1] \o Words(i) IN upTo[count]

Observed ==
    Joined(BufferWords, PoolSize) \o Joined(HandleWords, Cardinality(Handles))
        \o Joined(RingWords, Cardinality(Backends)) \o <<epoch, LockWord(lock[CheckpointLock]), syncs.cleaned, durable>>

AsRecorded ==
    IF event[7] # <<>> THEN Observed' = event[7]
    ELSE /\ UNCHANGED <<header, lock, handle, ring, epoch, durable>> /\ syncs'.cleaned = syncs.cleaned
         /\ \A buf \in Buffers: frame'[buf].tag = frame[buf].tag /\ frame'[buf].ref = frame[buf].ref

-----------------------------------------------------------------------------
(* Events as actions *)

Doing == IF actor[Who].todo = <<>> THEN "" ELSE Task(Who).op

\* One function of the C may be several actions, by who called it.  A flush that
\* somebody else's has made needless is skipped.
Meant ==
    LET names == IF Point = "FlushLog" /\ Detail = 1 THEN {"FlushLog", "SkipFlush"} ELSE ActionsAt(Point)
        possible == {name \in names: ENABLED Act(name, Who, TheHandle)}
    IN IF Cardinality(names) = 1 THEN CHOOSE name \in names: TRUE
       ELSE IF possible = {} THEN Point ELSE CHOOSE name \in possible: TRUE

\* Events that are no step.
Stutters ==
    CASE Point = "Return" -> Doing = ""
      \* A sleep that a Wake has ended, or that never began.
      [] Point = "WakeSpuriously" -> actor[Who].asleep = NoChannel
      \* The wake-ups that stop a detached backend's workers.  To the specification those wake spuriously.
      [] Point = "Wake" -> ~InCall(Who) /\ Method = "worker" /\ Drained(QueueOf[Who])
      \* A window stages its writes as a batch does, and a new page is locked as any other is.
      [] Point \in {"BeginBatch", "EndBatch"} -> Writes /\ Within(Who, {"WriteList", "ConfirmWrite"})
      [] Point = "CallLock" -> Doing = "Lock" /\ Has(Who, "new")
      [] OTHER -> FALSE

\* A step that the C has no line for, and that must come before the event.
Implied ==
    CASE RecordedLog > durable /\ ~(Point = "FlushLog" /\ Detail = 1 /\ Subject > durable) -> "AdvanceLog"
      [] Point \in {"DeviceIo", "WakeSpuriously"} \/ Stutters -> ""
      [] Doing = "" -> CASE Point = "SubmitStaged" -> "CallSubmit"
                         [] Point = "MarkDirty" -> "CallMarkDirty"
                         [] Point \in {"Upgrade", "Downgrade"} -> "CallConvert"
                         [] Point = "BeginTruncate" -> "CallTruncate"
                         [] Point \in {"BeginWindow", "ConfirmWrite"} -> "CallWriteList"
                         \* The specification has one list, and a host may leave a stream open.
                         [] Point \in {"CallWrite", "CallCheckpoint"} /\ HasList(Who) -> "DropList"
                         [] OTHER -> ""
      [] Doing \in {"EndConfirm", "EndInvalidate"} -> Doing
      [] Doing = "CleanUp" /\ Point = "Drain" -> "DropPins"
      [] Doing = "FindVictim" /\ Has(Who, "failed") /\ Point \notin {"Evict", "ChooseVictim", "AwaitVictim", "AbandonCall"} ->
             "ReportPoolFull"
      [] Doing = "StartBufferIO" /\ Has(Who, "output") /\ Point = "Return" -> "AbandonCall"
      [] Doing = "FlushLog" /\ Point \notin {"FlushLog", "SkipFlush"} -> "SkipFlush"
      [] Doing = "Visit" /\ Task(Who).pages # <<>> /\ Point \in {"IssueWrite", "EndWindow"} -> "CutWindow"
      [] Doing = "Acquire" /\ Point = "EndOutputClaim" -> IF "relocate" \in Given THEN "RunOutOfDescriptors" ELSE "FailToLocate"
      [] Doing = "WriteList" /\ Point = "ConfirmWrite" -> "BeginConfirm"
      [] Doing = "WriteList" /\ Point # "BeginWindow" -> IF HasList(Who) THEN "PauseList" ELSE "EndList"
      [] Doing = "StartSync" /\ Point = "EndCheckpoint" -> "AbandonCall"
      [] Doing = "EndSync" /\ Point \in {"Acquire", "AwaitFreeHandle", "SubmitStaged"} -> "RetrySync"
      [] OTHER -> ""

Row(w, options) ==
    IF w.inProgress
    THEN <<IF w.published THEN "published" ELSE "claimed", options \cap {"wait", "join"}>>
    ELSE <<IF w.valid THEN "valid" ELSE "empty", options \cap {"output"}>>

AllRows == {Row(w, options): w \in [inProgress: BOOLEAN, published: BOOLEAN, valid: BOOLEAN],
                             options \in SUBSET {"wait", "join", "output"}}

Take(name) ==
    /\ Perform(name)
    /\ taken' = (name :> (IF name \in DOMAIN taken THEN taken[name] + 1 ELSE 1)) @@ taken
    /\ rows' = IF name = "StartBufferIO" THEN rows \cup {Row(header[TheBuffer], Task(Who).options)} ELSE rows

Broken ==
    LET holds == [LogGoesFirst |-> LogGoesFirst, NoLostUpdate |-> NoLostUpdate, StillUnderWrite |-> StillUnderWrite,
                  ConfirmedIsWritten |-> ConfirmedIsWritten, CheckpointSurvives |-> CheckpointSurvives,
                  FailedSyncStaysReported |-> FailedSyncStaysReported, NoWriteAfterTruncation |-> NoWriteAfterTruncation,
                  NoIoAfterForgetting |-> NoIoAfterForgetting, LocksBalance |-> LocksBalance, PinsBalance |-> PinsBalance,
                  OneBufferPerBlock |-> OneBufferPerBlock, BuffersAreSound |-> BuffersAreSound,
                  CleanupIsAlone |-> CleanupIsAlone, NoSleepWithClaim |-> NoSleepWithClaim, FlushHoldsLittle |-> FlushHoldsLittle]
    IN IF Writes THEN {name \in DOMAIN holds: ~holds[name]} ELSE {}

Consume ==
    AsRecorded /\ position' = position + 1 /\ event' = IF position < EventCount THEN EventAt(position + 1) ELSE event

Advance ==
    /\ position <= EventCount
    /\ \E implied \in {Implied}:
          CASE Point = "NextRun" -> /\ Becomes(NewPool(FirstPages, NoVersions, "running")) /\ durable' = 0
                                    /\ UNCHANGED <<taken, rows>> /\ Consume
            [] implied # "" -> Take(implied) /\ UNCHANGED <<position, event>>
            [] Stutters -> UNCHANGED <<vars, taken, rows>> /\ Consume
            [] OTHER -> \E name \in {Meant}: Take(name) /\ Consume

Report ==
    [position |-> position, taken |-> taken, missingRows |-> AllRows \ rows, observed |-> Observed, broken |-> Broken,
     possible |-> position <= EventCount /\ Implied = "" /\ ENABLED Perform(Meant),
     tasks |-> IF position > EventCount THEN <<>>
               ELSE [i \in DOMAIN actor[Who].todo |-> actor[Who].todo[i].op]]

TraceInit == Init /\ position = 1 /\ event = EventAt(1) /\ taken = <<>> /\ rows = {} /\ stopped = FALSE

\* The register notes that the walk has moved on, which saves asking first whether it can.
TraceNext ==
    /\ ~stopped /\ TLCSet(2, FALSE)
    /\ \/ Broken = {} /\ Advance /\ UNCHANGED stopped /\ TLCSet(2, TRUE)
       \/ ~TLCGet(2) /\ PrintT(Report) /\ stopped' = TRUE /\ UNCHANGED <<vars, walk>>

TraceSpec == TraceInit /\ [][TraceNext]_<<vars, walk, stopped>>

=============================================================================
