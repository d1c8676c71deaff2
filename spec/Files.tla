-------------------------------- MODULE Files -------------------------------
(***************************************************************************)
(* Calls on the file, perhaps under IO: changing it behind the pool and    *)
(* invalidating it, closing, extending, truncating and forgetting it.      *)
(***************************************************************************)
EXTENDS Application, FileLock

AboutToChange(block) ==
    \E q \in Writers: \E t \in Elements(actor[q].todo):
        (t.op = "MarkDirty" \/ "new" \in t.options) /\ BlockIn(t.buffers[1]) = block

IsQuiet(block) == ~AboutToChange(block) /\ \A buf \in Current(block): ~header[buf].dirty

\* Behind the pool.  Shortening the file is such a change.
\* Untraced: The host changes the file without calling the library.
ChangeFile(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "ChangeFile"):
        LET block == call.number
            version == history.latest[block] + 1
        IN /\ block \in Blocks /\ IsQuiet(block)
           /\ file' = [file EXCEPT !.cache[block] = Page(block, version), !.unsynced = @ \cup {block}]
           /\ history' = [history EXCEPT !.latest[block] = version, !.behind[block] = version]
    /\ Enter(p, <<>>)
    /\ UNCHANGED <<poolVars, epoch, syncs, durable>>

\* Tags carry the epoch, so older pages and the reads that are filling them can no longer be
\* found, and leave by eviction.
NextEpoch ==
    /\ epoch' = epoch + 1
    /\ history' = [history EXCEPT !.floor = history.behind]
    /\ UNCHANGED <<poolVars, syncs, file, durable>>

\* It is refused while a page is dirty.
InvalidateFile(p) ==
    /\ Free(p) /\ Calls(p, "InvalidateFile") # {} /\ \A block \in Blocks: IsQuiet(block)
    /\ NextEpoch /\ Enter(p, <<>>)

\* @type: Str => Seq($task);
BeforeClose(p) == <<Do("Drain")>>

CallCloseFile(p) ==
    /\ Free(p) /\ Calls(p, "CloseFile") # {}
    /\ Enter(p, BeforeClose(p) \o <<Do("CloseFile")>>)
    /\ UNCHANGED sharedVars

Undone(h) == io[h].place \in {"actor", "queue", "kernel"}

\* Another file takes the descriptor's number at once, and gets any IO still to be done.
CloseFile(p) ==
    /\ At(p, "CloseFile")
    /\ io' = [h \in Handles |->
                 IF Owner(h) = p /\ Undone(h) THEN [io[h] EXCEPT !.misdirected = TRUE] ELSE io[h]]
    /\ Then(p, <<>>)
    /\ UNCHANGED <<bufferVars, handle, otherVars>>

\* The new blocks count as one page written, so that the next checkpoint syncs the file.
\* @type: Set(Int) => Seq($task);
AfterExtending(added) == <<[Counting(1)[1] EXCEPT !.blocks = added]>>

\* It leaves alone a block that is in the file, or that somebody has made in the pool.
ExtendFile(p) ==
    /\ Free(p) /\ ~BeingForgotten
    /\ \E call \in Calls(p, "Extend"):
        LET added == {block \in call.blocks: history.latest[block] = 0}
        IN /\ file' = [file EXCEPT !.cache = [b \in Blocks |-> IF b \in added THEN Page(b, 1) ELSE @[b]],
                                   !.unsynced = @ \cup added]
           /\ history' = [history EXCEPT !.latest = [b \in Blocks |-> IF b \in added THEN 1 ELSE @[b]]]
           /\ Enter(p, AfterExtending(added))
    /\ UNCHANGED <<poolVars, epoch, syncs, durable>>

-----------------------------------------------------------------------------
(* Ranges: each page is pinned, outdated and unpinned *)

\* @type: (Str, Set(Int), Set(Str)) => $task;
OverRange(op, blocks, options) == [OnBuffers(op, <<1>>, options) EXCEPT !.blocks = blocks]

\* A call may leave out any block that is not in the pool when it begins.
\* @type: (Set(Int), Set(Int)) => Bool;
MayNarrow(blocks, range) == \A block \in blocks \ range: Current(block) = {}

\* It visits every buffer, or looks up each block.
\* @type: (Set(Int), Set(Str)) => Set(Seq($task));
Walks(blocks, options) ==
    {When(range # {}, <<OverRange(op, range, options)>>):
        op \in {"ScanBuffer", "LookUpBlock"}, range \in {range \in SUBSET blocks: MayNarrow(blocks, range)}}

\* @type: (Str, Set(Int), Int -> Int) => $vow;
Vow(kind, blocks, versions) ==
    [kind |-> kind, versions |-> [block \in Blocks |-> IF block \in blocks THEN versions[block] ELSE 0]]

ScanBuffer(p) ==
    /\ At(p, "ScanBuffer")
    /\ LET buf == TaskBuffer(p)
       IN Then(p, When(BlockIn(buf) \in Task(p).blocks, <<OnPages("Visit", <<EntryOf(buf)>>, Task(p).options)>>)
                      \o When(buf < PoolSize, <<[Task(p) EXCEPT !.buffers = <<buf + 1>>]>>))
    /\ UNCHANGED sharedVars

\* Traced at: Pin Miss
LookUpBlock(p) ==
    /\ At(p, "LookUpBlock")
    /\ LET t == Task(p)
           block == CHOOSE b \in t.blocks: \A other \in t.blocks: b <= other
           rest == When(t.blocks # {block}, <<[t EXCEPT !.blocks = @ \ {block}]>>)
       IN IF Current(block) = {} THEN Then(p, rest) /\ UNCHANGED header
          ELSE \E buf \in Current(block):
                /\ StepHeader(buf, HeaderPin(header[buf]))
                /\ ThenAs(p, WithPin(actor[p], buf), <<OnBuffers("Outdate", <<buf>>, t.options), On("Unpin", buf)>> \o rest)
    /\ UNCHANGED <<frame, handleVars, otherVars>>

\* An invalidation goes past a dirty page, and reports it.  A discarded page counts as cleaned.
Outdate(p) ==
    /\ At(p, "Outdate")
    /\ LET buf == TaskBuffer(p)
           step == HeaderOutdate(header[buf], Has(p, "discard"))
           discards == header[buf].dirty /\ ~step.word.dirty
       IN /\ header' = [header EXCEPT ![buf] = step.word]
          /\ history' = IF discards THEN [history EXCEPT !.discarded[BlockIn(buf)] = frame[buf].page.version] ELSE history
          /\ Then(p, When(step.outcome = "MUST_WAIT", WaitOnBuffer(p, buf, {}) \o <<Task(p)>>)
                         \o When(discards, Counting(1))
                         \o When(step.outcome = "DONE" /\ Within(p, {"EndForget"}), <<On("AwaitFileIo", buf)>>))
    /\ UNCHANGED <<frame, lock, aioVars, epoch, syncs, file, durable>>

CallInvalidate(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Invalidate"):
        /\ call.blocks # {}
        /\ \E tasks \in Walks(call.blocks, {}):
            EnterAs(p, [actor[p] EXCEPT !.vow = Vow("invalidate", call.blocks, history.behind)], tasks \o <<Do("EndInvalidate")>>)
    /\ UNCHANGED sharedVars

\* Implied by: CallInvalidate
EndInvalidate(p) ==
    /\ At(p, "EndInvalidate")
    /\ history' = [history EXCEPT !.floor = [block \in Blocks |-> Larger(@[block], actor[p].vow.versions[block])]]
    /\ ThenAs(p, [actor[p] EXCEPT !.vow = NoVow], <<>>)
    /\ UNCHANGED <<poolVars, epoch, syncs, file, durable>>

\* Implied by: BeginTruncate
CallTruncate(p) ==
    /\ Free(p) /\ HasNoClaim(p)
    /\ \E call \in Calls(p, "Truncate"): Enter(p, <<Numbered(Do("BeginTruncate"), call.number)>>)
    /\ UNCHANGED sharedVars

BeginTruncate(p) ==
    /\ At(p, "BeginTruncate")
    /\ LET past == {block \in Blocks: block >= Task(p).number}
       IN /\ \E tasks \in Walks(past, {"discard"}):
                ThenAs(p, [actor[p] EXCEPT !.vow = Vow("truncate", past, [block \in Blocks |-> 1])], tasks \o <<Do("EndTruncate")>>)
          /\ history' = [history EXCEPT !.doomed = @ \cup ({p} \X {buf \in Buffers: BlockIn(buf) \in past})]
    /\ UNCHANGED <<poolVars, epoch, syncs, file, durable>>

\* Nothing of a file that is being forgotten has to be kept, whether it was written or not.
EndTruncate(p) ==
    /\ At(p, "EndTruncate")
    /\ LET mine == {d \in history.doomed: d[1] = p}
       IN history' = [history EXCEPT !.doomed = @ \ mine, !.gone = @ \cup {d[2]: d \in mine},
                                     !.discarded = IF Within(p, {"EndForget"}) THEN history.latest ELSE @]
    /\ ThenAs(p, [actor[p] EXCEPT !.vow = NoVow], <<>>)
    /\ UNCHANGED <<poolVars, epoch, syncs, file, durable>>

-----------------------------------------------------------------------------
(* Forgetting, after which the file's number may stand for another.  Nobody changes a page meanwhile. *)

CallForget(p) ==
    /\ MayWrite(p) /\ Calls(p, "Forget") # {} /\ \A block \in Blocks: ~AboutToChange(block)
    /\ EnterAs(p, [actor[p] EXCEPT !.awaited = {frame[buf].ref: buf \in Buffers} \ {NoRef}],
               <<Do("BeginTruncate"), Do("RaiseEpoch"), Do("EndForget")>>)
    /\ UNCHANGED sharedVars

\* Traced at: InvalidateFile
RaiseEpoch(p) == At(p, "RaiseEpoch") /\ NextEpoch /\ Then(p, <<>>)

\* A read goes on in a page that has just been outdated.
StillInUse(buf) == header[buf].inProgress

AwaitFileIo(p) ==
    /\ At(p, "AwaitFileIo")
    /\ Then(p, When(StillInUse(TaskBuffer(p)), WaitOnBuffer(p, TaskBuffer(p), {}) \o <<Task(p)>>))
    /\ UNCHANGED sharedVars

ToAwaitOfFile(p) == FileIos(p)

\* Staged IO is submitted in any case, before the wait for the file's lock.
AwaitFileHandle(p) ==
    /\ At(p, "EndForget") /\ ~Has(p, "failed")
    /\ \/ \E ref \in ToAwaitOfFile(p): Then(p, WaitOnRef(p, ref) \o <<Task(p)>>)
       \/ FileIos(p) = {} /\ actor[p].staged # <<>> /\ Then(p, SubmitFirst(p) \o <<Task(p)>>)
    /\ UNCHANGED sharedVars

MayEndForget(p) == FileIos(p) = {} /\ ~StartingSync

\* @type: Seq($task) => Seq($task);
WithoutFile(todo) ==
    LET \* @type: $task => Bool;
        IsSync(t) == t.op \in {"StartSync", "EndSync"}
        places == {i \in DOMAIN todo: IsSync(todo[i])}
    IN IF places = {} THEN todo ELSE [todo EXCEPT ![CHOOSE i \in places: TRUE].options = @ \cup {"forgotten"}]

\* The number's next file has had no failed sync.
EndForget(p) ==
    /\ At(p, "EndForget")
    /\ IF Has(p, "failed") THEN ThenAs(p, [actor[p] EXCEPT !.awaited = {}], <<>>) /\ UNCHANGED <<syncs, history>>
       ELSE /\ MayEndForget(p)
            /\ actor' = [a \in Actors |-> IF a = p THEN [actor[p] EXCEPT !.todo = Tail(@), !.awaited = {}]
                                          ELSE [actor[a] EXCEPT !.todo = WithoutFile(@)]]
            /\ syncs' = [syncs EXCEPT !.failed = FALSE]
            /\ history' = [history EXCEPT !.syncFailed = FALSE]
    /\ UNCHANGED <<poolVars, epoch, file, durable>>

FilesStep(p) ==
    \/ ScanBuffer(p) \/ LookUpBlock(p) \/ Outdate(p) \/ EndInvalidate(p) \/ BeginTruncate(p) \/ EndTruncate(p)
    \/ RaiseEpoch(p) \/ AwaitFileIo(p) \/ AwaitFileHandle(p) \/ EndForget(p)

WholeFileCall(p) == ChangeFile(p) \/ InvalidateFile(p) \/ CallCloseFile(p)
RangeCall(p) == ExtendFile(p) \/ CallInvalidate(p) \/ CallTruncate(p) \/ CallForget(p)

=============================================================================
