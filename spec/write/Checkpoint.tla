----------------------------- MODULE Checkpoint -----------------------------
(***************************************************************************)
(* Checkpoints and syncs, and the crash that they are for.                 *)
(***************************************************************************)
EXTENDS Confirming

\* A block's last change, if it was made through the pool.
LatestOwn(block) == IF history.latest[block] = history.behind[block] THEN 0 ELSE history.latest[block]

BeginCheckpoint(p) ==
    /\ At(p, "Lock") /\ Task(p).buffer = CheckpointLock
    /\ Acquire(p, [actor[p] EXCEPT !.owed = [block \in Blocks |-> LatestOwn(block)]],
               When(~syncs.failed, <<On("ListPage", 1, ""), Do("WriteList"), Do("ReadCleaned")>>)
                   \o <<Do("EndCheckpoint")>>)

\* A page under somebody else's write is still dirty, and is listed like any other.
NeedsListing(buf) == header[buf].dirty

ListPage(p) ==
    /\ At(p, "ListPage")
    /\ LET buf == Task(p).buffer
       IN ThenAs(p, [actor[p] EXCEPT !.listed = IF NeedsListing(buf) THEN @ \cup {EntryOf(buf)} ELSE @],
                 When(buf < PoolSize, <<On("ListPage", buf + 1, "")>>))
    /\ UNCHANGED sharedVars

ReadCleaned(p) ==
    /\ At(p, "ReadCleaned")
    /\ Then(p, When(syncs.cleaned # syncs.synced, <<[Do("StartSync") EXCEPT !.number = syncs.cleaned]>>))
    /\ UNCHANGED sharedVars

\* A sync is sure to cover only what has landed by its start.
StartSync(p) ==
    /\ At(p, "StartSync")
    /\ file' = [file EXCEPT !.unsynced = {}, !.syncing = {<<block, file.cache[block]>>: block \in file.unsynced}]
    /\ Then(p, <<[Task(p) EXCEPT !.op = "EndSync"]>>)
    /\ UNCHANGED <<poolVars, syncs, durable, history>>

\* @type: (Str, Bool) => { cleaned: Int, synced: Int, failed: Bool };
AfterSync(p, good) == IF good THEN [syncs EXCEPT !.synced = Task(p).number] ELSE [syncs EXCEPT !.failed = TRUE]

\* After a failure the kernel has forgotten those pages, and the next sync succeeds without them.
EndSync(p) ==
    /\ At(p, "EndSync")
    /\ \E good \in (IF "sync" \in Faults THEN BOOLEAN ELSE {TRUE}):
        LET Synced(block) ==
                IF good /\ \E taken \in file.syncing: taken[1] = block
                THEN (CHOOSE taken \in file.syncing: taken[1] = block)[2] ELSE file.disk[block]
        IN /\ file' = [file EXCEPT !.syncing = {}, !.disk = [block \in Blocks |-> Synced(block)]]
           /\ syncs' = AfterSync(p, good)
           /\ history' = [history EXCEPT !.syncFailed = @ \/ ~good]
           /\ ThenAs(p, [actor[p] EXCEPT !.failed = ~good], <<>>)
    /\ UNCHANGED <<poolVars, durable>>

Succeeds(p) == ~actor[p].failed /\ ~syncs.failed

\* The version of a block that p answers for, unless a truncation has discarded it.
Owed(p, block) == IF actor[p].owed[block] > history.discarded[block] THEN actor[p].owed[block] ELSE 0

EndCheckpoint(p) ==
    /\ At(p, "EndCheckpoint")
    /\ Release(p, [WithoutList(actor[p]) EXCEPT !.todo = Tail(@), !.failed = FALSE], CheckpointLock)
    /\ history' = IF ~Succeeds(p) THEN history
                  ELSE [history EXCEPT !.promised =
                           [block \in Blocks |-> Larger(history.promised[block], Owed(p, block))]]

-----------------------------------------------------------------------------

\* @type: (Int -> $contents) => $storage;
FileOf(pages) == [cache |-> pages, disk |-> pages, unsynced |-> {}, syncing |-> {}]

NoSyncs == [cleaned |-> 0, synced |-> 0, failed |-> FALSE]

\* The kernel may have written any block back by itself.  The host starts again with a new pool.
Crash ==
    /\ "crash" \in Faults
    /\ \E kept \in SUBSET Blocks:
        LET pages == [block \in Blocks |-> IF block \in kept THEN file.cache[block] ELSE file.disk[block]]
        IN /\ file' = FileOf(pages)
           /\ history' = NewHistory([block \in Blocks |-> pages[block].version], history.promised)
    /\ header' = [buf \in Buffers |-> EmptyHeader]
    /\ lock' = [buf \in 0..PoolSize |-> FreeLock]
    /\ frame' = [buf \in Buffers |-> EmptyFrame]
    /\ ios' = {} /\ syncs' = NoSyncs
    /\ actor' = [p \in Backends |-> NewBackend("restarted")]
    /\ UNCHANGED durable

=============================================================================
