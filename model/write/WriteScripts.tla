---------------------------- MODULE WriteScripts ----------------------------
(***************************************************************************)
(* What the backends of a model do, and the states that they should reach. *)
(***************************************************************************)
EXTENDS WriteInstance

Step(name, block, purpose, number) == <<[name |-> name, block |-> block, purpose |-> purpose, number |-> number]>>
About(name, block) == Step(name, block, "", block)
Just(name) == About(name, 0)
Get(block) == About("Pin", block)
Drop(block) == About("Unpin", block)
Start(block) == Step("Read", block, "start", 0)
Read(block) == Get(block) \o Step("Read", block, "wait", 0)
Lock(block, purpose) == Step("Lock", block, purpose, 0)
Mark(block, position) == Step("MarkDirty", block, "", position)
Change(block, position) == Get(block) \o Lock(block, "exclusive") \o Mark(block, position)
Stream(block) == About("List", block) \o Just("WriteList")
StreamTwo == About("List", 0) \o Stream(1)
Checkpointer == Just("Checkpoint")
Invalidate(block, how) == About("ChangeFile", block) \o Step("Invalidate", block, how, 0)

-----------------------------------------------------------------------------
(* Scripts.  Log positions above the pool's size are later than any that it starts with. *)

Redirtying == [A |-> Checkpointer, B |-> Change(1, 5)]
Overtaking == [A |-> Checkpointer, B |-> Stream(0)]
\* B's second write can land during the first checkpoint's sync.
TwoCheckpoints == [A |-> Checkpointer \o Checkpointer, B |-> Change(0, 5) \o About("Write", 0)]
Crowd == [A |-> Checkpointer, B |-> Change(0, 5) \o Drop(0), C |-> Get(2)]
RivalCheckpoints == [A |-> Checkpointer, B |-> Checkpointer]
Stranded == [A |-> Stream(0) \o Just("DropList"), B |-> Change(0, 5)]
Evicting == [A |-> Get(2), B |-> Change(1, 5) \o Drop(1)]
Retouching == [A |-> Get(1), B |-> Change(0, 5) \o Drop(0)]
\* A must evict the page that B wants back.
Reloading == [A |-> Get(1) \o Drop(1), B |-> Read(0)]
\* B holds the later page of A's window while it wants the earlier.
Interlocked == [A |-> StreamTwo, B |-> Get(0) \o Get(1) \o Lock(1, "exclusive") \o Lock(0, "exclusive")]
HostWriting == [A |-> Checkpointer, B |-> Get(0) \o Lock(0, "shared") \o About("Claim", 0)]
Solitary == [A |-> StreamTwo \o Get(2)]
Truncating ==
    [A |-> Stream(0),
     B |-> Get(0) \o About("Truncate", 0) \o Lock(0, "exclusive") \o Mark(0, 0) \o About("Write", 0)]
Invalidating == [A |-> Get(0) \o Start(0), B |-> Invalidate(0, "lookup") \o Read(0)]
Creating == [A |-> Get(0) \o Start(0) \o Lock(0, "shared"), B |-> Get(0) \o About("New", 0) \o About("Write", 0)]

-----------------------------------------------------------------------------
(* Witnesses: a check that lists one fails unless some state satisfies it *)

Somebody(op) == \E p \in Backends: At(p, op)

CombinedWrite == \E io \in ios: io.output /\ Len(io.run) > 1
ShortWrite == \E io \in ios: io.output /\ io.done \in 1..(Len(io.run) - 1)
LeftForLater == \E p \in Backends: At(p, "ConfirmWrite") /\ Task(p).purpose = "left"
DirtyAgainAtConfirm ==
    \E p \in Backends: At(p, "ConfirmWrite") /\ Task(p).purpose = "seen"
        /\ LET w == header[Task(p).buffer] IN w.dirty /\ ~w.error /\ ~w.inProgress
CheckpointJoinsWrite ==
    \E p \in Backends, io \in ios: CheckpointLock \in actor[p].locks /\ io.issuer # p /\ actor[p].asleep[1] = "io"
CheckpointSucceeded == \E block \in Blocks: history.promised[block] > 0
CrashAfterCheckpoint == CheckpointSucceeded /\ \E p \in Backends: actor[p].status = "restarted"
WriteDuringSync == Somebody("EndSync") /\ file.unsynced # {}
CheckpointAfterFailedSync == history.syncFailed /\ \E p \in Backends: At(p, "Lock") /\ Task(p).buffer = CheckpointLock
CheckpointWaitsForCheckpoint == \E p \in Backends: actor[p].asleep = <<"lock", CheckpointLock>>
LockerCompletesIdleWrite ==
    \E p \in Backends, io \in ios:
        /\ io.output /\ io.place = "ring" /\ Free(io.issuer)
        /\ actor[p].asleep[1] = "io" /\ Task(p).op = "Lock" /\ Task(p).purpose = "exclusive"
EagerWriteOutlivesEviction == \E io \in ios: io.output /\ Free(io.issuer)
VictimWrittenNow == \E p \in Backends: At(p, "ClaimOutput") /\ Task(p).purpose = "victim"
ChangeReadBack == \E buf \in Buffers: header[buf].valid /\ frame[buf].position = 0 /\ frame[buf].page.logged > 0
TruncationWaitsForWrite == \E p \in Backends: actor[p].asleep[1] = "io" /\ Task(p).op = "Outdate"
DirtyPageDiscarded == \E buf \in history.gone: frame[buf].page.version > file.cache[frame[buf].block].version
OldReadBesideNew ==
    \E old, new \in Buffers: header[old].outdated /\ header[old].published /\ header[new].published /\ old # new
HostWriteAwaited == \E p, q \in Backends: actor[p].asleep[1] = "buffer" /\ actor[p].asleep[2] \in actor[q].hostClaims
NewPageMeetsRead == \E p \in Backends: actor[p].asleep # Awake /\ Task(p).purpose = "new"

=============================================================================
