---------------------------- MODULE WriteScripts ----------------------------
(***************************************************************************)
(* Scripts that change and write pages, and the states that they should    *)
(* reach.  A log position above the pool's size is later than any that the *)
(* pool starts with.                                                       *)
(***************************************************************************)
EXTENDS Scripts

About(name, block) == Step(name, <<block>>, {})
Share(block) == Step("Lock", <<block>>, {"wait"})
Own(block) == Step("Lock", <<block>>, {"alone", "wait"})
Mark(block, position) == <<[About("MarkDirty", block)[1] EXCEPT !.number = position]>>
Change(block, position) == Take(block) \o Own(block) \o Mark(block, position)
Stream(block) == About("List", block) \o Just("WriteList")
StreamTwo == About("List", 0) \o Stream(1)
Checkpointer == Step("Checkpoint", <<>>, {"wait"})
Fetch(block) == Take(block) \o Finish(<<block>>)

NoScript == [p \in {} |-> <<>>]
Redirtying == [A |-> Checkpointer, B |-> Change(1, 5)]
Overtaking == [A |-> Checkpointer, B |-> Stream(0)]
\* B's second write can land during the first checkpoint's sync.
TwoCheckpoints == [A |-> Checkpointer \o Checkpointer, B |-> Change(0, 5) \o About("Write", 0)]
WritingCrowd == [A |-> Checkpointer, B |-> Change(0, 5) \o Drop(0), C |-> Take(2)]
RivalCheckpoints == [A |-> Checkpointer, B |-> Checkpointer]
IdleWriter == [A |-> Stream(0) \o Just("DropList"), B |-> Change(0, 5)]
EvictingDirty == [A |-> Take(2), B |-> Change(1, 5) \o Drop(1)]
\* A must evict the page that B wants back.
Reloading == [A |-> Take(1) \o Drop(1), B |-> Just("Poll") \o Fetch(0)]
\* B holds the later page of A's window while it wants the earlier.
AgainstTheWindow == [A |-> StreamTwo, B |-> TakeTwo \o Own(1) \o Own(0)]
HostWriting == [A |-> Checkpointer, B |-> Take(0) \o Share(0) \o Step("Start", <<0>>, {"host", "output"})]
Solitary == [A |-> StreamTwo \o Step("Pin", <<2>>, {"unlocked"})]
Truncating == [A |-> Stream(0), B |-> Take(0) \o About("Truncate", 0) \o Own(0) \o Mark(0, 0) \o About("Write", 0)]
InvalidatingRange == [A |-> Take(0) \o Start(<<0>>), B |-> About("ChangeFile", 0) \o About("Invalidate", 0) \o Fetch(0)]
Creating == [A |-> Take(0) \o Start(<<0>>) \o Share(0), B |-> Take(0) \o About("New", 0) \o About("Write", 0)]

\* A's second run finds no handle, and its first write is still in the ring when it tries for the lock.
Gapped == [A |-> About("List", 0) \o Stream(2) \o Take(2) \o Step("Lock", <<2>>, {"alone"})]
\* A holds a claim while it waits for the handle that its own read has.
ShortOfHandles == [A |-> Take(1) \o Start(<<1>>) \o Take(0) \o About("Write", 0), B |-> Take(0) \o Own(0)]
Extending == [A |-> About("Extend", 0) \o Checkpointer, B |-> Fetch(0)]
Forgetting == [A |-> Take(1) \o Start(<<1>>) \o Stream(0), B |-> Just("Forget")]
ForgettingFailure == [A |-> Checkpointer \o Checkpointer \o Just("Forget") \o Checkpointer]

ForgettingUnderCheckpoint == [A |-> Checkpointer, B |-> Just("Forget")]
\* With room for one pin, whoever comes second is refused.
PinnedToTheLimit == [A |-> Checkpointer, B |-> Take(0) \o Take(0) \o About("Invalidate", 0)]
\* The first victim's write may fail, and then the second's is tried.
TwoVictims == [A |-> Take(2)]
Converting == [A |-> Take(0) \o Share(0) \o About("Convert", 0) \o About("Convert", 0), B |-> Stream(0) \o Take(0) \o Own(0)]
CleaningUp == [A |-> Take(0) \o Step("Lock", <<0>>, {"alone", "wait", "cleanup"}), B |-> Take(0) \o Share(0) \o Drop(0)]
Trimming == [A |-> Just("Checkpoint"), B |-> Take(0) \o About("Write", 0)]
SharerAwaitsWrite == [A |-> Take(0) \o Share(0), B |-> Take(0) \o About("Write", 0), C |-> Take(0) \o Own(0)]

\* Where reads and writes meet.  A read stream's window of two needs the dirty page's frame.
StreamUnderCheckpoint == [A |-> Checkpointer, B |-> Take(1) \o Take(2) \o Start(<<1, 2>>)]
\* A's read and write are in one ring, which B reaps for the sake of the read.
SharedRing == [A |-> Take(1) \o Start(<<1>>) \o Stream(0), B |-> Fetch(1)]

-----------------------------------------------------------------------------
(* Witnesses *)

WriteIos == {h \in Handles: io[h].kind = "write"}
WaitsForIo(p) == Within(p, {"AwaitHandle"}) /\ (Blocked(p) \/ At(p, "LockRing"))
Awaits(p, h) == WaitsForIo(p) /\ OnRef("AwaitHandle", RefTo(h)) \in Elements(actor[p].todo)

CombinedWrite == \E h \in WriteIos: Len(io[h].buffers) > 1
CheckpointFailed == \E p \in Backends: At(p, "EndCheckpoint") /\ Has(p, "failed")
ForgettingWaitsForTheDead == \E p, q \in Backends: AwaitsFileLock(p) /\ HasFileLock(q) /\ Dead(q)
ShortWrite == \E h \in WriteIos: io[h].moved \in 1..(Len(io[h].buffers) - 1)
LeftForLater == \E p \in Backends: At(p, "ConfirmWrite") /\ Task(p).options = {"wait"}
DirtyAgainAtConfirm ==
    \E p \in Backends: At(p, "ConfirmWrite") /\ Has(p, "seen")
        /\ LET w == header[TaskPage(p).buffer] IN w.dirty /\ ~w.error /\ ~w.inProgress
CheckpointJoinsWrite == \E p \in Backends, h \in WriteIos: CheckpointLock \in actor[p].locks /\ Owner(h) # p /\ Awaits(p, h)
CheckpointSucceeded == \E block \in Blocks: history.promised[block] > 0
CrashAfterCheckpoint == CheckpointSucceeded /\ \E p \in Backends: actor[p].status = "restarted"
WriteDuringSync == \E p \in Backends: Within(p, {"EndSync"}) /\ file.unsynced # {}
CheckpointAfterFailedSync == history.syncFailed /\ \E p \in Backends: At(p, "Lock") /\ Has(p, "checkpoint")
CheckpointWaitsForCheckpoint == \E p \in Backends: FutexOf(actor[p].asleep) = LockChannel(CheckpointLock)
LockerCompletesIdleWrite ==
    \E p \in Backends, h \in WriteIos:
        At(p, "TerminateBufferIO") /\ Free(Owner(h)) /\ \E t \in Elements(actor[p].todo): t.options = {"alone", "wait", "again"}
EagerWriteOutlivesEviction == \E h \in WriteIos: Free(Owner(h))
VictimWrittenNow == \E p \in Backends: At(p, "ClaimOutput") /\ Task(p).options = {"output"}
ChangeReadBack == \E buf \in Buffers: header[buf].valid /\ frame[buf].position = 0 /\ frame[buf].page.logged > 0
TruncationWaitsForWrite == \E p \in Backends: WaitsForIo(p) /\ Within(p, {"Outdate"})
DirtyPageDiscarded == \E buf \in history.gone: frame[buf].page.version > file.cache[BlockIn(buf)].version
HostWriteAwaited == \E p, q \in Backends: \E buf \in actor[q].hostClaims: actor[p].asleep = BufferChannel(buf)
NewPageMeetsRead == \E p \in Backends: Blocked(p) /\ \E t \in Elements(actor[p].todo): "new" \in t.options
WindowOutOfHandles == \E p \in Backends: At(p, "Visit") /\ Task(p).pages # <<>> /\ actor[p].claims # <<>> /\ ~HasRoom(p)
ClaimantWaitsForHandle == \E p \in Backends: actor[p].claims # <<>> /\ Blocked(p) /\ Within(p, {"AwaitHandle"}) /\ AsleepOn("buffer")
ReadBeyondTheEnd == \E h \in Handles: io[h].kind = "read" /\ ~Undone(h) /\ io[h].moved = 0
ForgettingWaitsForRead == \E p \in Backends: WaitsForIo(p) /\ Within(p, {"AwaitFileIo"})
ForgettingWaitsForSync == \E p \in Backends, h \in Handles: io[h].kind = "sync" /\ Awaits(p, h) /\ Within(p, {"EndForget"})
ForgottenUnderCheckpoint == epoch > 0 /\ Free("B") /\ lock[CheckpointLock].exclusive
SecondVictimWritten == \E p \in Backends, h \in WriteIos: Awaits(p, h) /\ \E t \in Elements(actor[p].todo): "failed" \in t.options
UpgradeMeetsWrite == \E p \in Backends: At(p, "TakePage") /\ Has(p, "upgrade") /\ UnderIo(TaskBuffer(p))
DowngradeUnderReservation == \E p \in Backends: At(p, "Downgrade") /\ lock[TaskBuffer(p)].draining
CleanupRefused == \E p \in Backends: At(p, "CountPins") /\ ~HasSolePin(p)
CleanupGranted == \E p \in Backends: At(p, "CountPins") /\ HasSolePin(p)
\* As if A kept its share until B's write had ended.  Then that write may not wait for C's reservation.
WriteNeedsNoSharer == At("B", "Lock") /\ lock[1].sharers > 0 => Attempt("B").outcome = "DONE"
WritePassesReservation == \E p \in Backends: At(p, "ClaimOutput") /\ lock[TaskBuffer(p)].reserved
CheckpointAfterForgottenFailure == epoch > 0 /\ syncs.synced > 0 /\ ~CheckpointSucceeded
VictimUnderCheckpoint ==
    \E p \in Backends, h \in WriteIos: Within(p, {"FindVictim"}) /\ CheckpointLock \in actor[Owner(h)].locks /\ Awaits(p, h)
CombinedReadUnderCheckpoint == lock[CheckpointLock].exclusive /\ \E h \in Handles: io[h].kind = "read" /\ Len(io[h].buffers) > 1
PollCompletesWrite == At("B", "TerminateBufferIO") /\ TaskHandle("B") \in WriteIos /\ actor["B"].calls = 1
KilledWithLock == \E p \in Backends: Dead(p) /\ actor[p].locks # {} /\ AsleepOn("drain")
ReaderCompletesWrite ==
    \E p \in Backends: At(p, "TerminateBufferIO") /\ TaskHandle(p) \in WriteIos /\ Within(p, {"WaitRead"})

=============================================================================
