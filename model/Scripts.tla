------------------------------ MODULE Scripts -------------------------------
(***************************************************************************)
(* What the backends of a model do, and the states that they should reach. *)
(* Ending a batch, a host's claim or a lock is in no script: it is a duty, *)
(* and can come between any two calls.  WriteScripts has those that write. *)
(***************************************************************************)
EXTENDS Instance

Step(name, blocks, options) == <<[name |-> name, blocks |-> blocks, options |-> options, number |-> 0]>>
Just(name) == Step(name, <<>>, {})
Batch == Just("BeginBatch")
Take(block) == Step("Pin", <<block>>, {})
Drop(block) == Step("Unpin", <<block>>, {})
\* As waitref's own reads start: they join, and never wait.
Start(blocks) == Step("Start", blocks, {"join"})
\* As PostgreSQL 19's do, and wr_start_buffer_io can.
StartOrWait(blocks) == Step("Start", blocks, {"wait", "join", "keep"})
\* As --on-busy wait does.
WaitThenStart(blocks) == Step("Start", blocks, {"wait"})
Finish(blocks) == Step("WaitRead", blocks, {})
Read(block) == Take(block) \o Start(<<block>>) \o Finish(<<block>>)
Replace(block) == Step("ChangeFile", <<block>>, {}) \o Just("InvalidateFile")
TakeTwo == Take(0) \o Take(1)
ReadTwo == TakeTwo \o Start(<<0, 1>>) \o Finish(<<0, 1>>)

-----------------------------------------------------------------------------
(* Scripts *)

\* tests/conformance/simulated.c has the same in C.
Stranded == [A |-> Take(0) \o Start(<<0>>), B |-> Take(0) \o Finish(<<0>>)]
StrandedBesideWork == [A |-> Stranded.A, B |-> Stranded.B, C |-> Batch]
Trailing == [A |-> Read(0), B |-> Take(0) \o Finish(<<0>>)]
Overlap == [A |-> ReadTwo, B |-> Read(1)]
Race == [A |-> ReadTwo, B |-> ReadTwo]
Crowd == [A |-> Take(0) \o Start(<<0>>), B |-> Read(0), C |-> Take(0) \o Finish(<<0>>)]
CrowdOverlap == [A |-> ReadTwo, B |-> Read(1), C |-> Read(0)]

Patient ==
    [A |-> TakeTwo \o StartOrWait(<<0, 1>>) \o Finish(<<0, 1>>),
     B |-> Take(1) \o StartOrWait(<<1>>) \o Finish(<<1>>)]
PatientPair == [p \in {"A", "B"} |-> Take(0) \o StartOrWait(<<0>>) \o Finish(<<0>>)]
\* Nothing is started until the wait.
Late == [A |-> TakeTwo \o Finish(<<0, 1>>), B |-> Take(1) \o Finish(<<1>>)]

\* Each stages one block, and then waits for the other's.
Crossed ==
    [A |-> TakeTwo \o Batch \o Start(<<0>>) \o WaitThenStart(<<1>>),
     B |-> TakeTwo \o Batch \o Start(<<1>>) \o WaitThenStart(<<0>>)]

\* Two IOs in one batch; with one handle, it runs out and is recycled under B.
TwoIos ==
    [A |-> TakeTwo \o Batch \o Start(<<0>>) \o Start(<<1>>) \o Finish(<<1>>),
     B |-> Take(0) \o StartOrWait(<<0>>) \o Just("WaitRef")]

TwoIosAlone == [A |-> TwoIos.A]

OwnJoin ==
    [A |-> Take(0) \o Batch \o Start(<<0>>) \o StartOrWait(<<0>>) \o Just("WaitRef") \o Just("Reclaim"),
     B |-> Take(0) \o Just("Poll") \o Just("Submit") \o Finish(<<0>>)]

\* With one buffer: A leaves a read behind, and B needs its frame.
Evicting ==
    [A |-> Take(0) \o Start(<<0>>) \o Drop(0) \o Step("Pin", <<0>>, {"unlocked"}) \o Finish(<<0>>),
     B |-> Read(1) \o Drop(1)]

\* With two buffers for three blocks.
Crowded == [A |-> Read(0) \o Drop(0) \o Read(2), B |-> TakeTwo \o Start(<<0, 1>>) \o Drop(0) \o Drop(1)]

HostFills ==
    [A |-> Take(0) \o Step("Start", <<0>>, {"host", "output"}) \o Step("Start", <<0>>, {"host", "wait"})
               \o Finish(<<0>>),
     B |-> Take(0) \o Step("Start", <<0>>, {"host"}) \o StartOrWait(<<0>>) \o Finish(<<0>>)]

\* B holds a claim on the block that ends A's run, and A claims the one that ends B's.
Interlocked ==
    [A |-> Take(1) \o Take(2) \o Start(<<1, 2>>),
     B |-> TakeTwo \o Take(2) \o Step("Start", <<2>>, {"host"}) \o Start(<<0, 1>>)]

Quitting == [A |-> TakeTwo \o Batch \o Start(<<0, 1>>) \o Finish(<<0, 1>>), B |-> Read(1)]
Succeeding ==
    [A |-> Take(0) \o Start(<<0>>), B |-> Take(0) \o StartOrWait(<<0>>) \o Just("WaitRef"),
     successor |-> Just("Attach") \o Take(1) \o Start(<<1>>)]
Reattaching == [A |-> Take(0) \o Start(<<0>>), successor |-> Just("Attach") \o Read(1)]
\* A waits for a read that it has not started, and B may give up with a handle in hand.
Hurried == [A |-> Take(0) \o Finish(<<0>>), B |-> Take(0) \o WaitThenStart(<<0>>)]
Invalidating == [A |-> Read(0), B |-> Replace(0) \o Read(0)]
Closing == [A |-> Take(0) \o Batch \o Start(<<0>>) \o Just("CloseFile"), B |-> Read(0)]

\* A backend alone in its pool, as with local buffers.  It looks ahead as far as
\* it is allowed, and then needs one more block for its own work.
Ahead(block) == Step("Pin", <<block>>, {"ahead"})
Alone ==
    [A |-> Ahead(0) \o When(LookAheadLimit > 1, Ahead(1)) \o Batch \o Start(<<0>>) \o Read(2)
               \o Finish(<<0>>)]

Neighbours ==
    [A |-> Ahead(0) \o When(LookAheadLimit > 1, Ahead(1)) \o Take(2),
     B |-> Ahead(3) \o When(LookAheadLimit > 1, Ahead(4)) \o Take(5)]

Everything ==
    [A |-> TakeTwo \o Batch \o Start(<<0, 1>>) \o Drop(1) \o Finish(<<0>>) \o Drop(0) \o Read(2)
               \o Just("CloseFile") \o Drop(2) \o ReadTwo,
     B |-> Step("Pin", <<1>>, {"unlocked"}) \o StartOrWait(<<1>>) \o Just("Poll") \o Finish(<<1>>)
               \o Replace(1) \o Drop(1) \o Take(2) \o Step("Start", <<2>>, {"host", "wait"})
               \o Finish(<<2>>) \o Drop(2) \o Read(0),
     C |-> Take(0) \o Batch \o Start(<<0>>) \o Take(2) \o WaitThenStart(<<2>>) \o Drop(0) \o Drop(2)
               \o Read(1) \o Drop(1) \o Read(0)]

-----------------------------------------------------------------------------
(* Properties of particular scripts *)

LookAheadLeavesRoom == \A p \in Backends: ~ENABLED ReportPoolFull(p)

-----------------------------------------------------------------------------
(* Witnesses: a check that lists one fails unless some state satisfies it *)

Following(p) == At(p, "AwaitHandle") /\ Owner(TaskHandle(p)) # p

Join ==
    \E p \in Backends:
        /\ At(p, "StartBufferIO") /\ Decide(TaskBuffer(p), Task(p).options).outcome = "JOINED"
        /\ Owner(frame[TaskBuffer(p)].ref.handle) # p

JoinOfOwnStagedIo ==
    \E p \in Backends:
        /\ At(p, "StartBufferIO") /\ Decide(TaskBuffer(p), Task(p).options).outcome = "JOINED"
        /\ frame[TaskBuffer(p)].ref.handle \in Elements(actor[p].staged)

\* B's read joined A's, which failed; B, which never started an IO before, now reads for itself.
RetryAfterFailedJoin ==
    /\ At("B", "InlineIo") /\ "retry" \in Task("B").options
    /\ actor["B"].ref # NoRef /\ Owner(actor["B"].ref.handle) = "A"
    /\ \E buf \in io[TaskHandle("B")].holds: header[buf].error

RecycledUnderWaiter ==
    \E p \in Backends: Following(p) /\ ~IsCurrent(Task(p)) /\ handle[TaskHandle(p)].state = "SUBMITTED"

CompletionByOther == \E p \in Backends: At(p, "CompleteShared") /\ Owner(TaskHandle(p)) # p
CompletionForIdleIssuer ==
    \E p \in Backends: At(p, "CompleteShared") /\ ~InCall(Owner(TaskHandle(p)))

ShortRead == \E h \in Handles: io[h].kind = "read" /\ io[h].moved \in 1..(Len(io[h].buffers) - 1)
TwoBlocksDelivered == \E p \in Backends: Cardinality(actor[p].delivered) = 2
AsleepOn(kind) == \E a \in Actors: actor[a].asleep[1] = kind
AsleepBeforePublication == AsleepOn("buffer")
AsleepBeforeSubmission ==
    \E p \in Backends, h \in Handles: actor[p].asleep = HandleChannel(h) /\ Unsubmitted(h)
AsleepOnRing == AsleepOn("ring")
HandlesExhausted == \E p \in Backends: At(p, "Acquire") /\ IdleHandles(p) = {}
QueueOverflow == \E p \in Backends: At(p, "InlineIo") /\ "retry" \notin Task(p).options
GaveUpWithClaim == \E p \in Backends: At(p, "CleanUp") /\ actor[p].hostClaims # {}
GaveUpWithStagedIo == \E p \in Backends: actor[p].status # "running" /\ actor[p].staged # <<>>
IoOutlivesIssuersPins == \E buf \in Buffers: PinnedByIoAlone(buf)
GaveUpWithHandle == \E p \in Backends: DeadlinePasses(p) /\ actor[p].handedOut # NoHandle
BackgroundRetry == \E p \in Backends: At(p, "SubmitStaged") /\ \E t \in Elements(actor[p].todo): t.op = "WaitRead"
KilledWithClaim == \E p \in Backends: Dead(p) /\ actor[p].claims # <<>> /\ AsleepOn("buffer")
KilledWithRing == \E p \in Backends: Dead(p) /\ ring[p].held /\ AsleepOn("ring")
KilledWithQueuedIo == \E h \in Handles: Dead(Owner(h)) /\ io[h].place = "queue" /\ AsleepOn("handle")
AllWorkersStopped == \A w \in Workers: actor[w].status = "exited"
SuccessorServed == \E p \in Backends: actor[p].status = "attached" /\ actor[p].delivered # {}
ScriptFinished == \E p \in Backends: ~InCall(p) /\ actor[p].calls = Len(Script[p])
OldReadBesideNew ==
    \E old, new \in Buffers:
        /\ header[old].published /\ header[new].published /\ old # new
        /\ header[old].outdated \/ frame[old].tag.epoch < frame[new].tag.epoch

=============================================================================
