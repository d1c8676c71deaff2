----------------------------- MODULE Durability -----------------------------
(***************************************************************************)
(* What makes a good sync mean "durable" on the kernel of KernelFile.      *)
(* Protocol takes that for granted.                                        *)
(*                                                                         *)
(* The host's log has changes 1, 2, ... for each block, and a pool applies *)
(* them in order.  It skips a change if the page looks as if it has it     *)
(* already, so ordinary work and recovery are the same action.  Once a     *)
(* sync has promised a change the host discards its record, and the next   *)
(* pool starts after it.  One pool has the file at a time.                 *)
(*                                                                         *)
(* How a dirty page reaches the kernel is Protocol's business, so here a   *)
(* page is read for each change and written straight after it.  What a     *)
(* durable write promises is LogFlush's, so here one is only a rival for a *)
(* sync's error.  A direct descriptor's write reports its own error, and   *)
(* needs nothing here but the wait for a killed process's writes.          *)
(***************************************************************************)
EXTENDS KernelFile

CONSTANTS
    \* @type: Set(Str);
    Backends,
    \* @type: Set(Int);
    Changes

ASSUME "" \notin Descriptions

\* @typeAlias: fileUser = {
\*     at: Str, through: Str, used: Bool, block: Int, page: Set(Int), kind: Str,
\*     awaits: Set(Int), owed: Int -> Int, covers: Bool, settles: Set(Str) };
DurabilityAliases == TRUE

VARIABLES
    \* lost:      a flush of the file has failed
    \* undropped: nobody has dropped the kernel's cache since the latest such failure
    \* unsynced:  the next checkpoint must sync the file
    \* synced:    a sync has been believed, so all that an earlier pool wrote is on the disk
    \* @type: { lost: Bool, undropped: Bool, unsynced: Bool, synced: Bool };
    pool,
    \* through: its description, if it has one; used: it must sync that before it lets go
    \* block, page: what it is reading or writing; kind: why it is flushing
    \* awaits:  the blocks whose write-back its flush has yet to see
    \* owed:    what its sync is to promise; covers: nothing has been written since that began
    \* settles: the backends whose flushes it is waiting for
    \* @type: Str -> $fileUser;
    backend,
    \* For each block, the last change that this pool has written or skipped.
    \* @type: Int -> Int;
    applied,
    \* For each block, the last change that a sync or a checkpoint has called durable.
    \* @type: Int -> Int;
    promised

vars == <<kernel, pool, backend, applied, promised>>

NoChanges == [block \in Blocks |-> 0]
NewPool == [lost |-> FALSE, undropped |-> FALSE, unsynced |-> FALSE, synced |-> FALSE]

\* @type: (Str, Bool) => $fileUser;
Resting(through, used) ==
    [at |-> "idle", through |-> through, used |-> used, block |-> 0, page |-> {}, kind |-> "",
     awaits |-> {}, owed |-> NoChanges, covers |-> FALSE, settles |-> {}]

Detached == [b \in Backends |-> Resting("", FALSE)]
At(b, at) == backend[b].at = at
IsReady(b) == At(b, "idle") /\ backend[b].through # ""

Init ==
    /\ kernel = Booted([block \in Blocks |-> {}])
    /\ pool = NewPool /\ backend = Detached /\ applied = NoChanges /\ promised = NoChanges

(* ---- What is assumed -------------------------------------------------- *)
(* The library cannot see these four things happen.  Each loses a change,  *)
(* as a check that allows it shows.                                        *)

\* The kernel does not reclaim a lost page that the pool counts on, before the loss is recorded.
MayReclaim(block) == pool.lost \/ 1..applied[block] \subseteq kernel.disk[block]

\* A process is not killed from when a lost page's error is taken until that page is dropped.
MayKill == LostPages = {} \/ kernel.unseen

\* No outsider takes the error for a page that a killed pool wrote and this one has not yet read.
MaySyncFromOutside == \A block \in LostPages: kernel.cache[block] \subseteq 1..applied[block]

\* No further description is opened from when an outsider takes an error until the pool has it too.
MayOpenAnother ==
    \/ kernel.behind = {} \/ kernel.unseen \/ LostPages = {}
    \/ pool.lost \/ \E b \in Backends: At(b, "failing")

(* ---- Descriptors, reads and writes ------------------------------------ *)

\* A pool's mark on the file lasts as long as its rings, and they as long as their writes.
NoDeadWriter == kernel.orphans = {}

\* The host's `locate` hook opens the file, or gives a description that another backend has.
Locate(b, d) ==
    /\ At(b, "idle") /\ backend[b].through = "" /\ NoDeadWriter
    /\ IF d \in kernel.open THEN kernel' = kernel ELSE MayOpenAnother /\ kernel' = AfterOpen(d)
    /\ backend' = [backend EXCEPT ![b].through = d]
    /\ UNCHANGED <<pool, applied, promised>>

\* Once lost pages have been dropped, a read would get older ones.  This is asked again when the read
\* has ended, since the drop may come while it is in flight.
MayDeliver == ~pool.lost

\* What an earlier pool wrote may be only in the cache, so to have read it is like having written it.
ReadNeedsSync == ~pool.synced
ReaderMustSync == ReadNeedsSync

\* @type: Str -> $fileUser;
NoLongerCovered == [b \in Backends |-> [backend[b] EXCEPT !.covers = FALSE]]

\* @type: (Str, $fileUser) => Bool;
Becomes(b, next) ==
    backend' = [backend EXCEPT ![b] = next] /\ UNCHANGED <<kernel, pool, applied, promised>>

IsBusy(block) == \E b \in Backends: (At(b, "reading") \/ At(b, "writing")) /\ backend[b].block = block

StartRead(b, block) ==
    /\ IsReady(b) /\ ~pool.lost /\ ~IsBusy(block) /\ applied[block] + 1 \in Changes
    /\ Becomes(b, [backend[b] EXCEPT !.at = "reading", !.block = block])

FailRead(b) == At(b, "reading") /\ Becomes(b, Resting(backend[b].through, backend[b].used))

\* By the position of its last change, which is all that a real page can tell.
LooksUpToDate(block) == \E change \in kernel.cache[block]: change > applied[block]

SkipChange(b) ==
    /\ At(b, "reading") /\ MayDeliver /\ LooksUpToDate(backend[b].block)
    /\ applied' = [applied EXCEPT ![backend[b].block] = @ + 1]
    /\ pool' = [pool EXCEPT !.unsynced = @ \/ ReadNeedsSync]
    /\ backend' = [(IF ReadNeedsSync THEN NoLongerCovered ELSE backend) EXCEPT
                      ![b] = Resting(backend[b].through, backend[b].used \/ ReaderMustSync)]
    /\ UNCHANGED <<kernel, promised>>

StartWrite(b) ==
    LET block == backend[b].block
    IN /\ At(b, "reading") /\ MayDeliver /\ ~LooksUpToDate(block)
       /\ Becomes(b, [backend[b] EXCEPT !.at = "writing",
                                        !.page = kernel.cache[block] \cup {applied[block] + 1}])

\* @type: Str => $pageWrite;
WriteOf(b) == [block |-> backend[b].block, page |-> backend[b].page]

EndWrite(b) ==
    /\ At(b, "writing")
    /\ kernel' = AfterWrite(WriteOf(b))
    /\ applied' = [applied EXCEPT ![backend[b].block] = @ + 1]
    /\ pool' = [pool EXCEPT !.unsynced = TRUE]
    /\ backend' = [NoLongerCovered EXCEPT ![b] = Resting(backend[b].through, TRUE)]
    /\ UNCHANGED promised

(* ---- Flushes ---------------------------------------------------------- *)

\* A flush is entered before it starts, and leaves in the step that records its result.
Flushing == {b \in Backends: At(b, "flushing") \/ At(b, "failing")}

\* @type: (Str, Str) => $fileUser;
Flush(b, kind) == [Resting(backend[b].through, backend[b].used) EXCEPT !.at = "flushing", !.kind = kind]

\* A checkpoint's sync, or one that the host starts as a transfer.
\* @type: Str => $fileUser;
Sync(b) == [Flush(b, "sync") EXCEPT !.awaits = kernel.dirty, !.owed = applied, !.covers = TRUE]

StartSync(b) == IsReady(b) /\ Becomes(b, Sync(b))

\* Of some other part of the file, so it waits for none of these pages.
StartDurableWrite(b) == IsReady(b) /\ Becomes(b, Flush(b, "write"))

\* While its description is open, the error for anything that it wrote is sure to be there.
MustSyncToRelease(b) == backend[b].used /\ pool.unsynced

StartRelease(b) ==
    /\ IsReady(b) /\ MustSyncToRelease(b)
    /\ Becomes(b, [Flush(b, "release") EXCEPT !.awaits = kernel.dirty])

\* A release succeeds whatever came of its sync: the failure sticks to the file.
\* @type: Str => $fileUser;
Finished(b) == Resting(backend[b].through, backend[b].used /\ backend[b].kind # "release")

\* @type: (Str, $fileUser) => (Str -> $fileUser);
Leaving(b, next) ==
    [other \in Backends |-> IF other = b THEN next ELSE [backend[other] EXCEPT !.settles = @ \ {b}]]

\* The flushes that may have taken the error that b's should have had.
Suspects(b) == Flushing \ {b}

EndFlush(b) ==
    /\ At(b, "flushing") /\ backend[b].awaits = {}
    /\ kernel' = AfterFlush(backend[b].through)
    /\ backend' =
          IF FlushFails(backend[b].through)
          THEN [backend EXCEPT ![b] = [Finished(b) EXCEPT !.at = "failing"]]
          ELSE IF backend[b].kind = "sync"
          THEN Leaving(b, [backend[b] EXCEPT !.at = "settling", !.settles = Suspects(b)])
          ELSE Leaving(b, Finished(b))
    /\ UNCHANGED <<pool, applied, promised>>

\* Nothing else can follow a failure.  In particular the flush cannot be started again.
RecordLoss(b) ==
    /\ At(b, "failing")
    /\ pool' = [pool EXCEPT !.lost = TRUE, !.undropped = TRUE]
    /\ backend' = Leaving(b, [backend[b] EXCEPT !.at = "dropping"])
    /\ UNCHANGED <<kernel, applied, promised>>

\* A drop after the file has been forgotten may expose a second loss, which no flush has reported.
DropRenewsLoss == TRUE

\* After every failure, and not only the first: a page that was dirty then may have been lost since.
\* Its flush does so before it reports the failure, unless another backend has been quicker.
DropCache(b) ==
    /\ At(b, "dropping") \/ (IsReady(b) /\ pool.undropped)
    /\ IF pool.undropped
       THEN /\ kernel' = AfterDontNeed
            /\ pool' = [pool EXCEPT !.undropped = FALSE, !.lost = @ \/ DropRenewsLoss]
       ELSE UNCHANGED <<kernel, pool>>
    /\ backend' = [backend EXCEPT ![b].at = "idle"]
    /\ UNCHANGED <<applied, promised>>

\* @type: (Int -> Int) => Bool;
Promise(owed) ==
    promised' = [block \in Blocks |->
                    IF owed[block] > promised[block] THEN owed[block] ELSE promised[block]]

Settle(b) ==
    /\ At(b, "settling") /\ backend[b].settles = {}
    /\ IF pool.lost THEN UNCHANGED <<pool, promised>>
       ELSE /\ Promise(backend[b].owed)
            /\ pool' = [pool EXCEPT !.synced = TRUE, !.unsynced = @ /\ ~backend[b].covers]
    /\ backend' = [backend EXCEPT ![b] = Finished(b)]
    /\ UNCHANGED <<kernel, applied>>

CheckpointWithoutSync ==
    /\ ~pool.unsynced /\ ~pool.lost /\ Promise(applied)
    /\ UNCHANGED <<kernel, pool, backend, applied>>

\* The host closes a description once every backend has released it.
Release(b) ==
    LET d == backend[b].through
    IN /\ IsReady(b) /\ ~MustSyncToRelease(b)
       /\ backend' = [backend EXCEPT ![b] = Resting("", FALSE)]
       /\ kernel' = IF \E other \in Backends \ {b}: backend[other].through = d THEN kernel
                    ELSE AfterClose(d)
       /\ UNCHANGED <<pool, applied, promised>>

\* The pool forgets the file and its loss, and the host empties it and begins again with change 1.
\* That waits for IO, but not for a drop that has not begun: the backend that owes one may be idle.
Forget ==
    /\ kernel.orphans = {} /\ \A b \in Backends: At(b, "idle") \/ At(b, "dropping")
    /\ kernel' = AfterEmptying
    /\ pool' = [NewPool EXCEPT !.undropped = pool.undropped]
    /\ backend' = [b \in Backends |-> [backend[b] EXCEPT !.used = FALSE]]
    /\ applied' = NoChanges /\ promised' = NoChanges

(* ---- The environment -------------------------------------------------- *)

NextPool == pool' = NewPool /\ backend' = Detached /\ applied' = promised /\ UNCHANGED promised

Restart == backend = Detached /\ kernel' = kernel /\ NextPool
Writers == {b \in Backends: At(b, "writing")}
Kill == MayKill /\ kernel' = AfterExit({WriteOf(b): b \in Writers}) /\ NextPool
PowerCut == kernel' = AfterPowerCut /\ NextPool

EndWriteBack(block) ==
    /\ WriteBack(block) \/ FailWriteBack(block)
    /\ backend' = [b \in Backends |-> [backend[b] EXCEPT !.awaits = @ \ {block}]]
    /\ UNCHANGED <<pool, applied, promised>>

Unnoticed == UNCHANGED <<pool, backend, applied, promised>>

Reclaim(block) == MayReclaim(block) /\ ReclaimPage(block) /\ Unnoticed
InodeIsEvicted == EvictInode /\ Unnoticed
OutsiderSyncs == MaySyncFromOutside /\ SyncFromOutside /\ Unnoticed
OrphanEnds == EndOrphan /\ Unnoticed

Next ==
    \/ \E b \in Backends, d \in Descriptions: Locate(b, d)
    \/ \E b \in Backends, block \in Blocks: StartRead(b, block)
    \/ \E b \in Backends: FailRead(b)
    \/ \E b \in Backends: SkipChange(b)
    \/ \E b \in Backends: StartWrite(b)
    \/ \E b \in Backends: EndWrite(b)
    \/ \E b \in Backends: StartSync(b)
    \/ \E b \in Backends: StartDurableWrite(b)
    \/ \E b \in Backends: StartRelease(b)
    \/ \E b \in Backends: EndFlush(b)
    \/ \E b \in Backends: RecordLoss(b)
    \/ \E b \in Backends: DropCache(b)
    \/ \E b \in Backends: Settle(b)
    \/ \E b \in Backends: Release(b)
    \/ CheckpointWithoutSync
    \/ Forget
    \/ Restart
    \/ Kill
    \/ PowerCut
    \/ \E block \in Blocks: EndWriteBack(block)
    \/ \E block \in Blocks: Reclaim(block)
    \/ InodeIsEvicted
    \/ OutsiderSyncs
    \/ OrphanEnds

Spec == Init /\ [][Next]_vars

(* ---- Properties ------------------------------------------------------- *)

\* What a sync or a checkpoint has promised, in this pool or an earlier one, survives a power cut now.
PromisedIsOnDisk == \A block \in Blocks: 1..promised[block] \subseteq kernel.disk[block]

\* Nothing older is ever written over it.
PromisedIsNotOverwritten == \A block \in Blocks: 1..promised[block] \subseteq kernel.cache[block]

\* A page that has a change has all the earlier ones, so recovery is right to skip them.
NoPageHasAGap ==
    \A block \in Blocks: \A page \in {kernel.cache[block], kernel.disk[block]}:
        \A change \in page: 1..change \subseteq page

=============================================================================
