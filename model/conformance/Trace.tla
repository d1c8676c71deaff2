-------------------------------- MODULE Trace -------------------------------
(***************************************************************************)
(* Follows recorded runs of the C through Protocol.  Each event must be the *)
(* action that it names, by the backend that it names, and must leave every*)
(* header, tag, reference, handle and ring lock as the C left it.          *)
(***************************************************************************)
EXTENDS Protocol, Recording

\* Of the StartBufferIO table, that have been used.
VARIABLE rows

NumberOf(p) == CHOOSE slot \in 0..11: Names[slot + 1] = p
HandleAt(index) == <<Names[index \div Depth + 1], (index % Depth) + 1>>
IndexOf(h) == IF h = NoHandle THEN -1 ELSE NumberOf(Owner(h)) * Depth + h[2] - 1
OwnQueues == [a \in Actors |-> IF a \in Backends THEN a ELSE Names[NumberOf(a) \div 2 - 1]]

TheHandle == HandleAt(Subject)

\* The one call that the event stands for, among all that the application could make.
RecordedCalls(p, name) ==
    {CASE name = "Pin" -> [OnBuffers(name, <<>>, {"unlocked"}) EXCEPT !.number = Subject]
       [] name = "Unpin" -> OnBuffers(name, <<TheBuffer>>, {})
       [] name \in {"WaitRef", "Poll", "Reclaim"} -> OnRef(name, [handle |-> TheHandle, generation |-> Detail])
       [] OTHER -> OnBuffers(name, [i \in DOMAIN Event[5] |-> Event[5][i] + 1], Event[6])}

-----------------------------------------------------------------------------
(* The shared state, as tests/conformance/recorder.c writes it *)

StateNumber == [IDLE |-> 0, HANDED_OUT |-> 1, DEFINED |-> 2, STAGED |-> 3, SUBMITTED |-> 4,
                COMPLETED_IO |-> 5, COMPLETED_SHARED |-> 6]

BufferWords(buf) ==
    PinsAndFlags(header[buf])
        \o <<frame[buf].tag.block, frame[buf].tag.epoch, IndexOf(frame[buf].ref.handle), frame[buf].ref.generation>>

HandleWords(index) ==
    LET w == handle[HandleAt(index - 1)]
    IN <<StateNumber[w.state], w.generation, Bit(w.inRing, 1) + Bit(w.waiters, 2)>>

RingWords(slot) == <<Bit(ring[Names[slot]].held, 1) + Bit(ring[Names[slot]].waiters, 2)>>

Observed ==
    Joined(BufferWords, PoolSize) \o Joined(HandleWords, Cardinality(Handles))
        \o Joined(RingWords, Cardinality(Backends)) \o <<epoch>>

AsRecorded ==
    IF Event[7] # <<>> THEN Observed' = Event[7]
    ELSE /\ UNCHANGED <<header, handle, ring, epoch>>
         /\ \A buf \in Buffers: frame'[buf].tag = frame[buf].tag /\ frame'[buf].ref = frame[buf].ref

-----------------------------------------------------------------------------
(* Events as actions.  What follows an action only picks among its choices. *)

Pushed(p, op) == CHOOSE t \in Elements(actor'[p].todo): t.op = op

\* The detail is the worker chosen for a wake-up, counted from 1, or 0.
Rouses(a) ==
    LET q == QueueOf[a]
    IN (queue[q].idle \ queue'[q].idle) \ {a} = IF Detail = 0 THEN {} ELSE {Names[4 + 2 * NumberOf(q) + Detail]}

Perform(name, p) ==
    CASE name = "CallPin" -> CallPin(p)
      [] name = "Pin" -> Pin(p)
      [] name = "PinStray" -> PinStray(p)
      [] name = "Unpin" -> Unpin(p)
      [] name = "CallUnpin" -> CallUnpin(p)
      [] name = "Miss" -> Miss(p)
      [] name = "Evict" -> Evict(p)
      [] name = "Install" -> Install(p)
      [] name = "AwaitVictim" -> AwaitVictim(p) /\ Visiting(p) = TheBuffer
      [] name = "PassOver" -> PassOver(p) /\ Visiting(p) = TheBuffer
      [] name = "ReportPoolFull" -> ReportPoolFull(p)
      [] name = "CallStart" -> CallStart(p)
      [] name = "StartBufferIO" -> StartBufferIO(p) /\ TaskBuffer(p) = TheBuffer
      [] name = "ClaimNext" -> ClaimNext(p) /\ TaskBuffer(p) = TheBuffer
      [] name = "EndClaim" -> EndClaim(p)
      [] name = "Acquire" -> Acquire(p)
      [] name = "Release" -> Release(p)
      [] name = "Reclaim" -> Reclaim(p)
      [] name = "ReclaimFinished" -> ReclaimFinished(p)
      [] name = "CallReclaim" -> CallReclaim(p)
      [] name = "AwaitFreeHandle" -> AwaitFreeHandle(p) /\ Pushed(p, "Reclaim").handles = <<TheHandle>>
      [] name = "Drain" -> /\ Drain(p) /\ (Detail = 1) = (BusyHandles(p) # {})
                           /\ Detail = 1 => Pushed(p, "Reclaim").handles = <<TheHandle>>
      [] name = "Define" -> Define(p)
      [] name = "Publish" -> Publish(p)
      [] name = "Stage" -> Stage(p)
      [] name = "BeginBatch" -> BeginBatch(p)
      [] name = "EndBatch" -> EndBatch(p)
      [] name = "CallSubmit" -> CallSubmit(p)
      [] name = "SubmitStaged" ->
            /\ SubmitStaged(p)
            /\ Cardinality({h \in Elements(actor[p].staged): io'[h].place # "actor"}) = Subject
            /\ Method = "worker" => Rouses(p)
      [] name = "Dequeue" -> Dequeue(p) /\ Pushed(p, "ReadInline").handles = <<TheHandle>> /\ Rouses(p)
      [] name = "GoIdle" -> GoIdle(p)
      [] name = "Retire" -> Retire(p)
      [] name = "NoteSubmitted" -> NoteSubmitted(p) /\ TaskHandle(p) = TheHandle
      [] name = "DeviceRead" -> DeviceRead(TheHandle) /\ io'[TheHandle].read = Detail
      [] name = "ReadInline" -> ReadInline(p) /\ TaskHandle(p) = TheHandle /\ io'[TheHandle].read = Detail
      [] name = "OvertakeSubmitter" -> OvertakeSubmitter(p)
      [] name = "CompleteIo" -> CompleteIo(p)
      [] name = "TerminateBufferIO" -> TerminateBufferIO(p)
      [] name = "CompleteShared" -> CompleteShared(p)
      [] name = "CallWaitRead" -> CallWaitRead(p)
      [] name = "Deliver" -> Deliver(p) /\ TaskBuffer(p) = TheBuffer
      [] name = "AwaitRead" -> AwaitRead(p) /\ TaskBuffer(p) = TheBuffer
      [] name = "RetryRead" -> /\ RetryRead(p) /\ Len(Pushed(p, "StartBufferIO").buffers) = Subject
                               /\ Pushed(p, "StartBufferIO").options = Event[6]
      [] name = "WaitIO" -> WaitIO(p) /\ TaskBuffer(p) = TheBuffer
      [] name = "CallWaitRef" -> CallWaitRef(p)
      [] name = "CallPoll" -> CallPoll(p)
      [] name = "AwaitHandle" -> AwaitHandle(p) /\ TaskHandle(p) = TheHandle
      [] name = "LockRing" -> LockRing(p)
      [] name = "FindRingLocked" -> FindRingLocked(p)
      [] name = "TakeCompletion" -> TakeCompletion(p) /\ Pushed(p, "CompleteIo").handles = <<TheHandle>>
      [] name = "WaitTimesOut" -> WaitTimesOut(p)
      [] name = "UnlockRing" -> UnlockRing(p)
      [] name = "Sleep" -> Sleep(p)
      [] name = "Wake" -> Wake(p)
      [] name = "WakeSpuriously" -> WakeSpuriously(p)
      [] name = "InvalidateFile" -> InvalidateFile(p)
      [] name = "CallCloseFile" -> CallCloseFile(p)
      [] name = "CloseFile" -> CloseFile(p)
      [] name = "AbandonCall" -> AbandonCall(p)
      [] name = "Exit" -> Exit(p)
      [] name = "DropPins" -> DropPins(p)
      [] name = "Attach" -> Attach(p)
      [] OTHER -> FALSE

\* One function of the C is three actions, by who called it.
Meant ==
    CASE Event[1] = "Reclaim" /\ Free(Who) -> "CallReclaim"
      [] Event[1] = "Reclaim" /\ At(Who, "Acquire") -> "ReclaimFinished"
      [] OTHER -> Event[1]

\* A private step that the C has no line for, and that must come before the event.
Implied ==
    CASE Event[1] = "SubmitStaged" /\ Free(Who) -> "CallSubmit"
      [] Event[1] = "Drain" /\ At(Who, "CleanUp") -> "DropPins"
      [] OTHER -> ""

\* A sleep that a Wake has ended, or that never began, has nothing left to do.
AlreadyAwake == Event[1] = "WakeSpuriously" /\ actor[Who].asleep = NoChannel

\* The wake-ups that stop a detached backend's workers.  To the specification those wake spuriously.
Stopping == Event[1] = "Wake" /\ ~InCall(Who) /\ Method = "worker" /\ Drained(QueueOf[Who])

Row(w, options) ==
    IF w.inProgress
    THEN <<IF w.published THEN "published" ELSE "claimed", options \cap {"wait", "join"}>>
    ELSE <<IF w.valid THEN "valid" ELSE "empty", options \cap {"output"}>>

AllRows == {Row(w, options): w \in [inProgress: BOOLEAN, published: BOOLEAN, valid: BOOLEAN],
                             options \in SUBSET {"wait", "join", "output"}}

Take(name) ==
    /\ Perform(name, Who)
    /\ Count(name)
    /\ rows' = IF name = "StartBufferIO" THEN rows \cup {Row(header[TheBuffer], Task(Who).options)} ELSE rows

NextRun ==
    /\ header' = [buf \in Buffers |-> EmptyHeader]
    /\ frame' = [buf \in Buffers |-> [tag |-> NoTag, ref |-> NoRef, page |-> Junk]]
    /\ handle' = [h \in Handles |-> FreshHandle] /\ io' = [h \in Handles |-> NoIo]
    /\ ring' = [p \in Backends |-> [held |-> FALSE, waiters |-> FALSE]]
    /\ actor' = [a \in Actors |-> NewActor(When(a \in Workers, <<Do("Dequeue")>>))]
    /\ epoch' = 0 /\ queue' = [q \in Queues |-> [entries |-> <<>>, idle |-> {}]]
    /\ Init'

Consume == AsRecorded /\ position' = position + 1

Advance ==
    /\ position <= EventCount
    /\ CASE Event[1] = "NextRun" -> NextRun /\ UNCHANGED <<taken, rows>> /\ Consume
         [] AlreadyAwake \/ Stopping -> UNCHANGED <<vars, taken, rows>> /\ Consume
         [] Implied # "" -> Take(Implied) /\ UNCHANGED position
         [] OTHER -> Take(Meant) /\ Consume

Report ==
    [position |-> position, taken |-> taken, missingRows |-> AllRows \ rows, observed |-> Observed, broken |-> {},
     possible |-> position <= EventCount /\ ENABLED (Perform(Meant, Who)),
     tasks |-> IF position > EventCount THEN <<>>
               ELSE [i \in DOMAIN actor[Who].todo |-> actor[Who].todo[i].op]]

TraceInit == Init /\ position = 1 /\ taken = <<>> /\ rows = {} /\ stopped = FALSE

TraceNext ==
    /\ ~stopped
    /\ IF ENABLED Advance THEN Advance /\ UNCHANGED stopped
       ELSE PrintT(Report) /\ stopped' = TRUE /\ UNCHANGED <<vars, position, taken, rows>>

TraceSpec == TraceInit /\ [][TraceNext]_<<vars, position, taken, rows, stopped>>

=============================================================================
