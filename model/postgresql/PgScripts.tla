------------------------------ MODULE PgScripts -----------------------------
(***************************************************************************)
(* What PostgreSQL's backends do, the states that they should reach, and   *)
(* the mistakes that the checks must catch.  Scripts has more.             *)
(***************************************************************************)
EXTENDS PostgreSQL

\* A read stream starts its reads in a batch, which it ends before it waits.
InBatch(steps) == Batch \o steps \o Just("EndBatch")
\* ReadBuffer, whose IO is synchronous under every method.
ReadBuffer(block) == Take(block) \o Step("Start", <<block>>, {"synchronous"}) \o Finish(<<block>>)

LookAhead == TakeTwo \o InBatch(Start(<<0>>) \o Start(<<1>>)) \o Finish(<<0>>) \o Finish(<<1>>)

OneRead == [A |-> Read(0)]
TwoOutstanding == [A |-> LookAhead]
LookAheadMet == [A |-> LookAhead, B |-> Read(0)]
LookAheadBehindAFullQueue == [A |-> LookAhead, B |-> Take(2) \o Start(<<2>>)]
SynchronousMet == [A |-> ReadBuffer(0), B |-> Read(0)]

\* The same block twice in one look-ahead, a submit within the batch, and a close under IO.
Repeating ==
    [A |-> Take(0) \o InBatch(Start(<<0>>) \o Start(<<0>>) \o Just("Submit")) \o Just("CloseFile")
               \o Finish(<<0>>) \o Finish(<<0>>) \o Drop(0)]

\* Each stages one block, and then starts the other's.
CrossedBatches ==
    [A |-> TakeTwo \o InBatch(Start(<<0>>) \o Start(<<1>>)), B |-> TakeTwo \o InBatch(Start(<<1>>) \o Start(<<0>>))]

\* A is the one that is interrupted.
Cancelled == [A |-> Take(0) \o InBatch(Start(<<0>>)) \o Finish(<<0>>), B |-> Read(0)]

\* Two mistakes: A waits before it has ended its batch, and B starts a block that it has not pinned.
WaitInBatch == [A |-> Take(0) \o Batch \o Start(<<0>>) \o Finish(<<0>>)]
ForgotPin == [A |-> Take(0) \o Start(<<0>>), B |-> Start(<<0>>) \o Finish(<<0>>)]

-----------------------------------------------------------------------------
(* Properties of particular scripts *)

NoHangBehindCancelled == ~(actor["A"].status = "gave up" /\ InCall("B") /\ Stuck)

\* It is harmless, since the submitter is in a critical section.  But the server logs nothing there.
NoWaitAheadOfTheKernel == \A p \in Backends: At(p, "WaitInKernel") => io[TaskHandle(p)].place # "actor"

\* Where each block is read once.
BlameIsDeserved == \A p \in Backends: ReadFailed(p) => header[TaskRead(p).buffers[1]].error

-----------------------------------------------------------------------------
(* Witnesses *)

OnlyTheSecondFailed == \E p \in Backends: ReadFailed(p) /\ actor[p].delivered # {}
ResultsDiffer == \E p \in Backends: {read.result: read \in Elements(actor[p].reads)} = {0, 1}
InlineWithRoomInTheQueue == \E p \in Backends: At(p, "InlineIo") /\ \A h \in Handles: h = TaskHandle(p) \/ ~Undone(h)
PeerWoken == \E w \in Workers: At(w, "Wake") /\ Task(w).channel[1] = "worker" /\ actor[w].status = "running"
WorkerRetired == \E w \in Workers: actor[w].status = "exited"
AsleepOnSynchronousRead == \E h \in Handles: handle[h].state = "SUBMITTED" /\ io[h].place = "actor" /\ AsleepOn("handle")
ExitWaitsForIo == \E p \in Backends: actor[p].status = "exited" /\ At(p, "WaitInKernel")

-----------------------------------------------------------------------------
(* Known bugs *)

\* The cure's third part, without its test of PGAIO_HF_SYNCHRONOUS.
OnceSubmitted(w) == w.state = "SUBMITTED" /\ Method = "io_uring"

\* A backend is cancelled although it holds a ring's lock, which it then never releases.
EvenUnderLock(p) == \A t \in Elements(actor[p].todo): t.op \in InterruptibleOps \cup {"WaitInKernel", "UnlockRing"}

\* A backend has one result slot for all of its operations.
EveryOperation(p, h) == {i \in DOMAIN actor[p].reads: actor[p].reads[i].ref # NoRef}

\* A result reaches its operation only from within WaitReadBuffers.
OnlyWhileWaiting(p, h) == IF Within(p, {"WaitReadBuffers"}) THEN Issuers(p, h) ELSE {}

\* StartBufferIO leaves its staged IO alone.
NothingFor(p) == <<>>

=============================================================================
