-------------------------------- MODULE Syncs -------------------------------
(***************************************************************************)
(* How a change gets to the disk.  It lands in the file, is counted, and   *)
(* is taken by a sync.  A checkpoint sees each dirty page that far.        *)
(***************************************************************************)
EXTENDS Versions

HasDirtyPage(block) == \E buf \in Buffers: header[buf].dirty /\ BlockIn(buf) = block
IsInFile(block) == file.cache[block].version = history.latest[block]

-----------------------------------------------------------------------------
(* No update is lost *)

\* A page ceases to be dirty only once it has been written, or discarded.
LatestIsKept ==
    \A block \in Blocks:
        /\ history.discarded[block] <= history.latest[block]
        /\ IsInFile(block) \/ history.discarded[block] = history.latest[block] \/ HasDirtyPage(block)

\* Discarding outdates the page, and nothing changes behind a dirty one.
DirtyIsNew ==
    \A buf \in Buffers: header[buf].dirty =>
        LET block == BlockIn(buf) IN history.latest[block] > Larger(history.discarded[block], history.behind[block])

\* A page comes from the file, which changes only behind the pool or by that page's own write.
CleanPagesMatchTheFile ==
    \A buf \in Buffers: Findable(buf) /\ IsOfThisEpoch(buf) /\ HasPage(buf) /\ ~header[buf].dirty =>
        LET version == frame[buf].page.version
        IN \/ version > 0 /\ version = file.cache[BlockIn(buf)].version
           \/ version < history.behind[BlockIn(buf)]
           \/ header[buf].valid /\ \E p \in Writers: PendingOn(p, {"MarkDirty"}, buf)

\* Only a backend that may write can lock a page.
OnlyWritersChange == \A a \in Actors: \A t \in TasksOf(a): t.op \in {"ZeroPage", "MarkDirty"} \/ "new" \in t.options => Writes

\* ClaimNew pushes both.
ZeroedWillBeMarked == \A a \in Actors: \A t \in TasksOf(a): t.op = "ZeroPage" => PendingOn(a, {"MarkDirty"}, t.buffers[1])

\* A page cannot change under its write.
WritesLand ==
    \A h \in Handles: io[h].kind = "write" =>
        \A i \in 1..io[h].moved: io[h].buffers[i] \in io[h].holds => IsInFile(io[h].block + i - 1)

-----------------------------------------------------------------------------
(* The way to the disk *)

\* A sync takes a block as the file has it, and the file's versions only rise.
DiskFollowsFile ==
    /\ \A block \in Blocks: file.disk[block].version <= file.cache[block].version
    /\ \A page \in file.syncing:
        /\ file.disk[page.block].version <= page.version /\ page.version <= file.cache[page.block].version
        /\ \A other \in file.syncing: other.block = page.block => other.version = page.version

SyncOps == {"StartSync", "EndSync"}

\* The count only rises, and a sync carries a value that it once had.  Both flags of failure change together.
CountsRise ==
    /\ syncs.synced <= syncs.cleaned /\ (history.syncFailed => syncs.failed)
    /\ \A a \in Actors: \A t \in TasksOf(a):
        /\ t.op \in SyncOps => t.number <= syncs.cleaned
        /\ t.op = "NoteCleaned" => t.number >= 0 /\ (t.blocks # {} => t.number > 0)

\* That lock is only ever taken alone, and its holder's tasks are pushed with it.
OnlyACheckpointSyncs ==
    /\ lock[CheckpointLock].sharers = 0
    /\ \A a \in Actors: Pending(a, SyncOps \cup {"ReadCleaned"}) => Pending(a, {"EndCheckpoint"})

\* The three stages of version v of a block, from the last.  A failed sync excuses it: no checkpoint succeeds after one.
IsSettled(block, v) == v <= file.disk[block].version \/ v <= history.discarded[block] \/ syncs.failed
IsInSync(block, v) == \E page \in file.syncing: page.block = block /\ v <= page.version
HasLanded(block, v) == IsSettled(block, v) \/ IsInSync(block, v) \/ (v <= file.cache[block].version /\ block \in file.unsynced)

\* The next checkpoint will sync it, unless the sync that is under way does.
IsCounted(block, v) ==
    \/ IsSettled(block, v)
    \/ /\ HasLanded(block, v) /\ syncs.cleaned > syncs.synced
       /\ \A p \in Backends: \A t \in TasksOf(p): t.op \in SyncOps /\ syncs.cleaned = t.number =>
            "forgotten" \notin t.options /\ (t.op = "StartSync" \/ IsInSync(block, v))

\* The kernel notes each block that lands, and forgets one only in a sync.
FileHasLanded ==
    \A block \in Blocks: LET v == file.cache[block].version IN v <= history.behind[block] \/ HasLanded(block, v)

IsCounting(a) == actor[a].todo # <<>> /\ Task(a).op = "NoteCleaned" /\ Task(a).number > 0

\* Whether this task is to end a good write of the buffer.
\* @type: ($task, Int) => Bool;
WillClean(t, buf) ==
    LET write == io[t.handles[1]]
    IN \/ t.op = "EndOutputClaim" /\ t.number = 1 /\ t.buffers[1] = buf
       \/ t.op = "TerminateBufferIO" /\ write.kind = "write" /\ buf \in write.holds /\ BlockIn(buf) < write.block + write.moved

\* Counting comes before terminating.
WritesAreCounted ==
    \A a \in Actors: \A t \in TasksOf(a): \A buf \in Buffers: WillClean(t, buf) =>
        IsInFile(BlockIn(buf)) /\ (IsCounting(a) \/ IsCounted(BlockIn(buf), history.latest[BlockIn(buf)]))

\* So a page is counted by the time that it is clean, and an extension by the time that its call returns.
ChangesAreCounted ==
    \A block \in Blocks: OwnChanges[block] = 0 \/ HasDirtyPage(block) \/ IsCounted(block, history.latest[block])

-----------------------------------------------------------------------------
(* A checkpoint *)

Vowed(p, block) == actor[p].vow.versions[block]
MaySucceed(p, op) == \E t \in TasksOf(p): t.op = op /\ "failed" \notin t.options

\* It vows the versions of its start.
VowsArePast == \A p \in Backends: Pending(p, {"EndCheckpoint"}) => \A block \in Blocks: Vowed(p, block) <= history.latest[block]

\* BeginCheckpoint pushes the first two together.  A page is confirmed by itself, with no window.  A survey writes none.
ListsGoInOrder ==
    \A a \in Actors:
        /\ Pending(a, {"ListPage"}) => Pending(a, {"WriteList"})
        /\ Pending(a, {"EndConfirm"}) => \A t \in TasksOf(a): "window" \notin t.options
        /\ Pending(a, {"SurveyPage"}) => \A t \in TasksOf(a): "output" \notin t.options /\ t.op \notin {"ConfirmWrite", "ClaimOutput"}

\* A write that was seen is still in progress, or has left its error.
WasTried(buf) == header[buf].inProgress \/ header[buf].error

\* The stages by which this task of p's gets a page written and counted, or fails the checkpoint.
\* @type: (Str, $task, Int) => Bool;
Confirms(p, t, buf) ==
    LET write == io[t.handles[1]]
        isOfPage == write.kind = "write" /\ write.buffers = <<buf>>
    IN \/ t.op = "ConfirmWrite" /\ MayWait(t) /\ t.pages[1] = EntryOf(buf) /\ ("seen" \in t.options => WasTried(buf))
       \/ t.op = "Visit" /\ MayWait(t) /\ "output" \in t.options /\ t.pages[1] = EntryOf(buf)
       \/ t.op \in {"Lock", "ClaimOutput"} /\ MayWait(t) /\ "output" \in t.options /\ t.buffers[1] = buf
       \/ t.op = "Define" /\ {"output", "retry"} \subseteq t.options /\ actor[p].claims = <<buf>>
       \/ t.op \in {"Stage", "InlineIo"} /\ "retry" \in t.options /\ isOfPage
       \/ t.op = "CompleteIo" /\ isOfPage /\ write.moved > 0
       \/ t.op = "NoteCleaned" /\ t.number > 0 /\ HasLanded(BlockIn(buf), Vowed(p, BlockIn(buf)))

IsStillListed(p, buf) ==
    LET e == EntryOf(buf)
        list == actor[p].list
    IN \/ e \in list.waiting
       \/ IF \E t \in TasksOf(p): t.op = "EndConfirm" /\ t.pages[1] = e
          THEN /\ \E t \in TasksOf(p): Confirms(p, t, buf)
               /\ \A t \in TasksOf(p): t.op = "Acquire" /\ "output" \in t.options => t.buffers[1] = buf
          ELSE e \in list.left \/ (e \in list.seen /\ WasTried(buf))

IsStillToWrite(p, buf) ==
    \/ \E t \in TasksOf(p): t.op \in {"ListPage", "SurveyPage"} /\ t.buffers[1] <= buf
    \/ Pending(p, {"WriteList"}) /\ IsStillListed(p, buf)

\* A dirty page leaves the list only once a write of it has been counted.
CheckpointWritesAll ==
    \A p \in Backends: Pending(p, {"ReadCleaned"}) =>
        \A block \in Blocks:
            \/ IsCounted(block, Vowed(p, block))
            \/ \E buf \in Buffers: header[buf].dirty /\ BlockIn(buf) = block /\ IsStillToWrite(p, buf)

\* It then finds the count changed, unless all is on the disk.
CheckpointSyncsAll ==
    \A p \in Backends: MaySucceed(p, "EndCheckpoint") /\ ~Pending(p, {"ReadCleaned"}) =>
        \A block \in Blocks:
            \/ IsSettled(block, Vowed(p, block))
            \/ \E t \in TasksOf(p):
                /\ "forgotten" \notin t.options
                /\ \/ t.op = "StartSync" /\ HasLanded(block, Vowed(p, block))
                   \/ t.op = "EndSync" /\ IsInSync(block, Vowed(p, block))

\* EndCheckpoint promises what is settled, and the disk's versions only rise.
PromisesAreKept == CheckpointSurvives

-----------------------------------------------------------------------------
(* Forgetting, which clears a failure and excuses a sync *)

\* CallForget pushes these in order, and takes references that exist.
ForgettingGoesInOrder ==
    \A p \in Backends:
        /\ Pending(p, {"EndForget"}) /\ Pending(p, {"BeginTruncate", "EndTruncate"}) => Pending(p, {"RaiseEpoch"})
        /\ NoRef \notin actor[p].awaited

\* Its truncation has discarded every change, and nobody makes another.
ForgottenIsDiscarded ==
    \A p \in Backends: MaySucceed(p, "EndForget") /\ ~Pending(p, {"BeginTruncate", "EndTruncate"}) =>
        \A block \in Blocks:
            /\ history.latest[block] \in {history.behind[block], history.discarded[block]}
            /\ \A q \in Backends: Pending(q, {"EndCheckpoint"}) => Vowed(q, block) <= Larger(history.discarded[block], 0)

SyncsAreSound ==
    /\ LatestIsKept /\ DirtyIsNew /\ CleanPagesMatchTheFile /\ OnlyWritersChange /\ ZeroedWillBeMarked /\ WritesLand
    /\ DiskFollowsFile /\ CountsRise /\ OnlyACheckpointSyncs /\ FileHasLanded /\ WritesAreCounted /\ ChangesAreCounted
    /\ VowsArePast /\ ListsGoInOrder /\ CheckpointWritesAll /\ CheckpointSyncsAll /\ PromisesAreKept
    /\ ForgettingGoesInOrder /\ ForgottenIsDiscarded

=============================================================================
