----------------------------- MODULE Checkpoint -----------------------------
(***************************************************************************)
(* A checkpoint writes every page that it finds dirty, and then syncs the  *)
(* file if anything has been written since the last sync.  Supervision has *)
(* the crash that this is for.  Its pace is no matter here.                *)
(*                                                                         *)
(* wr_oldest_needed is a checkpoint that writes nothing, and so answers    *)
(* only for the pages that it finds clean.                                 *)
(***************************************************************************)
EXTENDS Locking

\* The call that added this block to the file has yet to return, or was killed first.
Growing(block) ==
    /\ history.latest[block] = 1
    /\ \E p \in Writers: actor[p].todo # <<>> /\ Task(p).op = "NoteCleaned" /\ block \in Task(p).blocks

\* Each block's last change, if it was made through the pool.
OwnChanges ==
    [block \in Blocks |->
        IF history.latest[block] = history.behind[block] \/ Growing(block) THEN 0 ELSE history.latest[block]]

\* The sync comes second, for the sake of a page that is written during the survey.
\* @type: Seq($task);
Surveying == <<On("SurveyPage", 1), Do("ReadCleaned")>>

BeginCheckpoint(p) ==
    /\ At(p, "Lock") /\ Has(p, "checkpoint")
    /\ TakeLock(p, [actor[p] EXCEPT !.list.owed = IF syncs.failed \/ ~Has(p, "wait") THEN @ ELSE OwnChanges,
                                    !.vow = [kind |-> IF Has(p, "wait") THEN "checkpoint" ELSE "survey", versions |-> OwnChanges]],
                IF syncs.failed THEN <<OnBuffers("EndCheckpoint", <<>>, {"failed"})>>
                ELSE (IF Has(p, "wait") THEN <<On("ListPage", 1), Do("WriteList"), Do("ReadCleaned")>> ELSE Surveying)
                         \o <<Do("EndCheckpoint")>>)

\* A page under somebody else's write is still dirty, and is listed like any other.
NeedsListing(buf) == header[buf].dirty

ListPage(p) ==
    /\ At(p, "ListPage")
    /\ LET buf == TaskBuffer(p)
       IN ThenAs(p, [actor[p] EXCEPT !.list.waiting = IF NeedsListing(buf) THEN @ \cup {EntryOf(buf)} ELSE @],
                 When(buf < PoolSize, <<On("ListPage", buf + 1)>>))
    /\ UNCHANGED sharedVars

\* A dirty page still needs its log, and says under its lock from where.
\* @type: Int => $entry;
Surveyed(buf) == EntryOf(buf)

SurveyPage(p) ==
    /\ At(p, "SurveyPage")
    /\ LET buf == TaskBuffer(p)
       IN ThenAs(p, IF header[buf].dirty THEN [actor[p] EXCEPT !.vow.versions[BlockIn(buf)] = 0] ELSE actor[p],
                 When(header[buf].dirty, <<OnPages("Visit", <<Surveyed(buf)>>, {"survey", "wait"})>>)
                     \o When(buf < PoolSize, <<On("SurveyPage", buf + 1)>>))
    /\ UNCHANGED sharedVars

\* Whether a file of which nothing has been written is synced all the same.  Durability says when and why.
SyncsUnchanged == BOOLEAN

ReadCleaned(p) ==
    /\ At(p, "ReadCleaned")
    /\ \E anyway \in SyncsUnchanged:
        Then(p, When(syncs.cleaned # syncs.synced \/ anyway, <<Numbered(Do("StartSync"), syncs.cleaned)>>))
    /\ UNCHANGED sharedVars

\* The host has no descriptor to spare for a write or the sync, and is let close some.
\* Traced at: CallCloseFile
FreeDescriptors(p) ==
    /\ CheckpointLock \in actor[p].locks /\ "hook" \in Faults
    /\ \/ /\ At(p, "StartSync") /\ ~Has(p, "freed")
          /\ Then(p, <<Do("Drain"), Do("CloseFile"), [Task(p) EXCEPT !.options = @ \cup {"freed"}]>>)
       \/ /\ At(p, "Relocate")
          /\ Then(p, <<Do("Drain"), Do("CloseFile")>>)
    /\ UNCHANGED sharedVars

\* A sync is an IO like any other, with a handle and no buffers.
\* @type: Str => Seq($task);
Syncing(how) == <<Do("Acquire"), OnBuffers("Define", <<>>, {how})>>

\* It is sure to cover only what has landed by its start.  One that was given up leaves its pages to the next.
StartSync(p) ==
    /\ At(p, "StartSync") /\ ~Has(p, "forgotten")
    /\ file' = [file EXCEPT !.unsynced = {},
                            !.syncing = {file.cache[block]: block \in file.unsynced \cup {page.block: page \in @}}]
    /\ Then(p, Syncing("await") \o <<Numbered(Do("EndSync"), Task(p).number)>>)
    /\ UNCHANGED <<poolVars, epoch, syncs, durable, history>>

\* The file has been forgotten since, and its descriptor may be another's.
SkipSync(p) ==
    /\ (At(p, "StartSync") \/ At(p, "EndSync")) /\ Has(p, "forgotten")
    /\ syncs' = [syncs EXCEPT !.synced = Task(p).number]
    /\ Then(p, <<>>)
    /\ UNCHANGED <<poolVars, epoch, file, durable, history>>

\* The kernel gave it back untried.
\* Implied by: EndSync
RetrySync(p) ==
    /\ At(p, "EndSync") /\ Task(p).options = {} /\ "cancelled sync" \in Faults
    /\ Then(p, Syncing("retry") \o <<[Task(p) EXCEPT !.options = {"retried"}]>>)
    /\ UNCHANGED sharedVars

\* @type: (Str, Bool) => $syncs;
AfterSync(p, good) == IF good THEN [syncs EXCEPT !.synced = Task(p).number] ELSE [syncs EXCEPT !.failed = TRUE]

\* After a failure the kernel has forgotten those pages, and the next sync succeeds without them.
EndSync(p) ==
    /\ At(p, "EndSync") /\ ~Has(p, "forgotten")
    /\ \E good \in (IF "sync" \in Faults THEN BOOLEAN ELSE {TRUE}):
        LET Synced(block) ==
                LET taken == {page \in file.syncing: page.block = block}
                IN IF good /\ taken # {} THEN CHOOSE page \in taken: TRUE ELSE file.disk[block]
        IN /\ file' = [file EXCEPT !.syncing = {}, !.disk = [block \in Blocks |-> Synced(block)]]
           /\ syncs' = AfterSync(p, good)
           /\ history' = [history EXCEPT !.syncFailed = @ \/ ~good]
           /\ actor' = [actor EXCEPT ![p].todo = IF good THEN Tail(@) ELSE AfterError(@)]
    /\ UNCHANGED <<poolVars, epoch, durable>>

Succeeds(p) == ~Has(p, "failed") /\ ~syncs.failed

\* The version of a block that must be kept, unless a truncation has discarded it.
\* @type: (Int -> Int, Int) => Int;
Undiscarded(versions, block) == IF versions[block] > history.discarded[block] THEN versions[block] ELSE 0

EndCheckpoint(p) ==
    /\ At(p, "EndCheckpoint")
    /\ DropLock(p, [actor[p] EXCEPT !.todo = Tail(@), !.list = NoList, !.vow = NoVow], CheckpointLock)
    /\ history' = IF ~Succeeds(p) THEN history
                  ELSE [history EXCEPT !.promised =
                           [block \in Blocks |-> Larger(@[block], Undiscarded(actor[p].vow.versions, block))]]
    /\ UNCHANGED syncs

CheckpointStep(p) ==
    \/ BeginCheckpoint(p) \/ ListPage(p) \/ SurveyPage(p) \/ ReadCleaned(p) \/ FreeDescriptors(p)
    \/ StartSync(p) \/ SkipSync(p) \/ RetrySync(p) \/ EndSync(p) \/ EndCheckpoint(p)

=============================================================================
