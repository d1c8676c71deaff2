----------------------------- MODULE Application ----------------------------
(***************************************************************************)
(* What the host may do.  It calls what it likes, or never calls again.    *)
(* A read stream is an application in this sense: it makes these calls.    *)
(*                                                                         *)
(* Its duties are to end each batch, claim and content lock that it takes, *)
(* to wait for locks only in one agreed order, and not to change a block   *)
(* both through the pool and behind it.  The library refuses the calls     *)
(* that are not here, except that it lets a backend have several lists.    *)
(***************************************************************************)
EXTENDS Cleaning, Checkpoint

Options == {"wait", "join", "output", "host", "keep", "unlocked", "ahead", "alone", "cleanup"}

\* The calls of this name that p may make next.  Here, any; a model gives scripts.
\* @type: (Str, Str) => Set($task);
Calls(p, name) ==
    [op: {name}, buffers: Seq(Buffers), handles: Seq(Handles), pages: {<<>>}, blocks: SUBSET Blocks,
     number: Nat, options: SUBSET Options, channel: {NoChannel}]

Free(p) == ~InCall(p) /\ actor[p].status # "exited"

OneMoreCall(p) == actor[p].calls + 1

\* @type: (Str, $actor, Seq($task)) => Bool;
EnterAs(p, me, tasks) == actor' = [actor EXCEPT ![p] = [me EXCEPT !.todo = tasks, !.calls = OneMoreCall(p)]]
\* @type: (Str, Seq($task)) => Bool;
Enter(p, tasks) == EnterAs(p, actor[p], tasks)

HasPin(p, buf) == actor[p].pins[buf] > 0
\* The library refuses a call that could wait on a claim while holding one.
HasNoClaim(p) == actor[p].hostClaims = {}

\* @type: (Str, Seq(Int)) => Bool;
IsPinnedRun(p, run) == IsRun(run) /\ \A buf \in Elements(run): HasPin(p, buf)

-----------------------------------------------------------------------------
(* Pins *)

\* All look-ahead together leaves half of the pool for the work that it looks ahead of.
LookAheadLimit == PoolSize \div 2
PinnedAhead == UNION {{p} \X ({buf \in Buffers: HasPin(p, buf)} \ actor[p].delivered): p \in Backends}
AboutToPin == {p \in Backends: actor[p].want # NoRequest}

CallPin(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Pin"):
        /\ call.number \in Blocks
        /\ "ahead" \in call.options => Cardinality(PinnedAhead) + Cardinality(AboutToPin) < LookAheadLimit
        /\ EnterAs(p, [actor[p] EXCEPT !.want = [tag |-> [block |-> call.number, epoch |-> epoch],
                                                 since |-> history.floor[call.number], own |-> OwnChanges[call.number]]],
                   <<OnBuffers("Lookup", <<>>, call.options \cap {"unlocked"})>>)
    /\ UNCHANGED sharedVars

CallUnpin(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Unpin"): \E buf \in Elements(call.buffers):
        /\ actor[p].pins[buf] > (IF buf \in actor[p].hostClaims \cup actor[p].locks THEN 1 ELSE 0)
        /\ StepHeader(buf, HeaderUnpin(header[buf]))
        /\ EnterAs(p, WithoutPin(actor[p], buf), <<>>)
    /\ UNCHANGED <<frame, handleVars, otherVars>>

-----------------------------------------------------------------------------
(* Reads, and IO that the host does itself *)

\* wr_async_read_buffers, or with "host" wr_start_buffer_io.
CallStart(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Start"):
        /\ IsPinnedRun(p, call.buffers)
        /\ "wait" \in call.options => HasNoClaim(p)
        /\ "output" \in call.options => "host" \in call.options
        /\ Enter(p, <<OnBuffers("StartBufferIO", call.buffers, call.options)>>)
    /\ UNCHANGED sharedVars

CallWaitRead(p) ==
    /\ Free(p) /\ HasNoClaim(p)
    /\ \E call \in Calls(p, "WaitRead"):
        IsPinnedRun(p, call.buffers) /\ Enter(p, <<OnBuffers("WaitRead", call.buffers, {})>>)
    /\ UNCHANGED sharedVars

\* A duty.  The host has read the page from the file itself, or gives the claim up.
EndClaim(p) ==
    /\ Free(p)
    /\ \E buf \in actor[p].hostClaims, good \in BOOLEAN:
        LET \* @type: ($actor, Seq($task)) => Bool;
            Finally(me, wake) == actor' = [actor EXCEPT ![p] = [me EXCEPT !.todo = wake]]
        IN /\ ~header[buf].valid /\ (good => InFile(BlockIn(buf))) /\ EndOwnClaim(p, buf, good, Finally)
           /\ frame' = [frame EXCEPT ![buf].page = IF good THEN file.cache[BlockIn(buf)] ELSE Junk,
                                     ![buf].filledIn = IF good THEN epoch ELSE 0]
    /\ UNCHANGED history

\* A duty.  The host has written the page, after its log, or gives the claim up.
HostWrite(p) ==
    /\ Free(p)
    /\ \E buf \in actor[p].hostClaims, count \in {0, 1}:
        /\ header[buf].valid /\ (count = 1 => frame[buf].position <= durable)
        /\ Land(<<buf>>, BlockIn(buf), count)
        /\ actor' = [actor EXCEPT ![p].todo =
                        Completing(When(count = 1, Counting(1)), <<Numbered(On("EndOutputClaim", buf), count)>>)]
    /\ UNCHANGED <<poolVars, epoch, syncs, durable, history>>

-----------------------------------------------------------------------------
(* Wait references and batches *)

\* Any reference that has been published will do, whoever it was given to.
CallWaitRef(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "WaitRef"): \E h \in Elements(call.handles):
        /\ call.number <= handle[h].generation
        /\ call.number = handle[h].generation => handle[h].state \notin {"IDLE", "HANDED_OUT"}
        /\ EnterAs(p, [actor[p] EXCEPT !.ref = NoRef],
                   WaitOnRef(p, [handle |-> h, generation |-> call.number]))
    /\ UNCHANGED sharedVars

\* Completes what is ready in a handle's ring.
CallPoll(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Poll"): \E h \in Elements(call.handles): Enter(p, Polling(p, h))
    /\ UNCHANGED sharedVars

\* Traced at: Reclaim
CallReclaim(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Reclaim"): \E h \in Elements(call.handles) \cap HandlesOf(p):
        StepHandle(h, HandleReclaim(handle[h])) /\ Enter(p, <<>>)
    /\ UNCHANGED <<bufferVars, io, otherVars>>

BeginBatch(p) ==
    /\ Free(p) /\ ~actor[p].batch /\ Calls(p, "BeginBatch") # {}
    /\ EnterAs(p, [actor[p] EXCEPT !.batch = TRUE], <<>>)
    /\ UNCHANGED sharedVars

\* Implied by: SubmitStaged
CallSubmit(p) ==
    /\ Free(p) /\ Calls(p, "Submit") # {}
    /\ Enter(p, SubmitFirst(p))
    /\ UNCHANGED sharedVars

\* A duty.
EndBatch(p) ==
    /\ Free(p) /\ actor[p].batch
    /\ actor' = [actor EXCEPT ![p].batch = FALSE, ![p].todo = SubmitFirst(p)]
    /\ UNCHANGED sharedVars

ReadingCall(p) ==
    \/ CallPin(p) \/ CallUnpin(p) \/ CallStart(p) \/ CallWaitRead(p)
    \/ CallWaitRef(p) \/ CallPoll(p) \/ CallReclaim(p) \/ BeginBatch(p) \/ CallSubmit(p)

-----------------------------------------------------------------------------
(* Locks and changes *)

\* The host's order of locks.  The library knows nothing of it.
Precedes(held, wanted) == BlockIn(held) < BlockIn(wanted)

\* @type: (Str, Int, Set(Str)) => Bool;
MayLock(p, buf, options) ==
    /\ HasPin(p, buf) /\ buf \notin actor[p].locks
    /\ "wait" \in options => HasNoClaim(p) /\ \A held \in actor[p].locks: Precedes(held, buf)

\* Changed behind the pool, and not yet invalidated.
Unsettled(block) == history.behind[block] > history.floor[block]
BeingForgotten == \E q \in Backends: Within(q, {"EndForget"})
MayChange(buf) == ~Unsettled(BlockIn(buf)) /\ ~BeingForgotten

\* One that only tries for the exclusive lock may first complete the page's write.
CallLock(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Lock"): \E buf \in Elements(call.buffers):
        LET options == call.options \cap {"alone", "wait", "cleanup"}
           tries == "alone" \in options /\ "wait" \notin options
        IN /\ MayLock(p, buf, options) /\ header[buf].valid /\ ("cleanup" \in options => "alone" \in options)
           /\ Enter(p, <<OnBuffers("Lock", <<buf>>, IF tries THEN options \cup {"poll"} ELSE options)>>)
    /\ UNCHANGED sharedVars

\* wr_upgrade_lock or wr_downgrade_lock, whichever applies.
\* Implied by: Upgrade Downgrade
CallConvert(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Convert"): \E buf \in Elements(call.buffers) \cap actor[p].locks:
        Enter(p, <<On(IF lock[buf].exclusive THEN "Downgrade" ELSE "Upgrade", buf)>>)
    /\ UNCHANGED sharedVars

\* A duty.
\* Traced at: Unlock
CallUnlock(p) == Free(p) /\ \E buf \in actor[p].locks: DropLock(p, actor[p], buf) /\ UNCHANGED <<syncs, history>>

\* Implied by: MarkDirty
CallMarkDirty(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "MarkDirty"): \E buf \in Elements(call.buffers) \cap actor[p].taken:
        MayChange(buf) /\ Enter(p, <<Numbered(On("MarkDirty", buf), call.number)>>)
    /\ UNCHANGED sharedVars

\* wr_new_buffer, after its pin.
CallNew(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "New"): \E buf \in Elements(call.buffers):
        /\ MayLock(p, buf, {"wait"}) /\ MayChange(buf)
        /\ Enter(p, <<OnBuffers("Lock", <<buf>>, {"alone", "wait", "new"})>>)
    /\ UNCHANGED sharedVars

-----------------------------------------------------------------------------
(* Writing.  A backend has one list at a time. *)

MayWrite(p) == Free(p) /\ HasNoClaim(p) /\ actor[p].locks = {}

\* @type: ($list, Int) => $list;
Owing(list, buf) == IF header[buf].dirty THEN [list EXCEPT !.owed[BlockIn(buf)] = frame[buf].page.version] ELSE list

\* wr_write_buffer, which is a list of one page with no window.
CallWrite(p) ==
    /\ MayWrite(p) /\ ~HasList(p)
    /\ \E call \in Calls(p, "Write"): \E buf \in Elements(call.buffers):
        /\ HasPin(p, buf)
        /\ EnterAs(p, [actor[p] EXCEPT !.list = Owing(NoList, buf)],
                   <<OnPages("ConfirmWrite", <<EntryOf(buf)>>, {"wait"}), Do("WriteList")>>)
    /\ UNCHANGED sharedVars

\* A write stream is given a page, or the cleaner finds one.
\* Untraced: A trace records what is done to a stream's pages, but not how they were chosen.
CallList(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "List"): \E buf \in Elements(call.buffers):
        /\ header[buf].tagValid
        /\ EnterAs(p, [actor[p] EXCEPT !.list = [Owing(@, buf) EXCEPT !.waiting = @ \cup {EntryOf(buf)}]], <<>>)
    /\ UNCHANGED sharedVars

\* Implied by: BeginWindow
CallWriteList(p) == MayWrite(p) /\ Calls(p, "WriteList") # {} /\ Enter(p, <<Do("WriteList")>>) /\ UNCHANGED sharedVars

\* A stream returns to the host with writes in flight, and may never be called again.
\* Untraced: Only a stream of hundreds of pages pauses, and the traced pools are small.
PauseList(p) ==
    /\ At(p, "WriteList") /\ HasList(p) /\ CheckpointLock \notin actor[p].locks
    /\ Then(p, <<>>)
    /\ UNCHANGED sharedVars

\* wr_write_stream_end.
DropList(p) ==
    /\ Free(p) /\ Calls(p, "DropList") # {}
    /\ EnterAs(p, [actor[p] EXCEPT !.list = NoList], <<>>)
    /\ UNCHANGED sharedVars

\* wr_checkpoint, or without "wait" wr_oldest_needed.
CallCheckpoint(p) ==
    /\ MayWrite(p) /\ ~HasList(p)
    /\ \E call \in Calls(p, "Checkpoint"):
        Enter(p, <<OnBuffers("Lock", <<CheckpointLock>>, {"alone", "checkpoint"} \cup (call.options \cap {"wait"}))>>)
    /\ UNCHANGED sharedVars

WritingCall(p) ==
    \/ CallLock(p) \/ CallConvert(p) \/ CallMarkDirty(p) \/ CallNew(p) \/ CallWrite(p)
    \/ CallList(p) \/ CallWriteList(p) \/ PauseList(p) \/ DropList(p) \/ CallCheckpoint(p)

=============================================================================
