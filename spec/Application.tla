---------------------------- MODULE Application -----------------------------
(***************************************************************************)
(* What the host may do.  It calls what it likes, or never calls again.    *)
(* It has two duties only: to end a batch, and to end a claim, that it took.*)
(* A read stream is an application in this sense: it makes these calls.    *)
(***************************************************************************)
EXTENDS Reading

Options == {"wait", "join", "output", "host", "keep", "unlocked", "ahead"}

\* The calls of this name that p may make next.  Here, any; a model gives scripts.
\* @type: (Str, Str) => Set($task);
Calls(p, name) ==
    [op: {name}, buffers: Seq(Buffers), handles: Seq(Handles), number: Nat,
     options: SUBSET Options, channel: {NoChannel}]

Free(p) == ~InCall(p) /\ actor[p].status # "exited"

\* @type: (Str, $actor, Seq($task)) => Bool;
EnterAs(p, me, tasks) == actor' = [actor EXCEPT ![p] = [me EXCEPT !.todo = tasks, !.calls = @ + 1]]
\* @type: (Str, Seq($task)) => Bool;
Enter(p, tasks) == EnterAs(p, actor[p], tasks)

\* @type: (Str, Seq(Int)) => Bool;
IsPinnedRun(p, run) ==
    /\ run # <<>>
    /\ \A i \in DOMAIN run:
        /\ actor[p].pins[run[i]] > 0
        /\ frame[run[i]].tag.block = frame[run[1]].tag.block + i - 1

-----------------------------------------------------------------------------
(* Pins *)

\* All look-ahead together leaves half of the pool for the work that it looks ahead of.
LookAheadLimit == PoolSize \div (2 * Cardinality(Backends))
PinnedAhead(p) == {buf \in Buffers: actor[p].pins[buf] > 0} \ actor[p].delivered

CallPin(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Pin"):
        /\ call.number \in Blocks
        /\ "ahead" \in call.options => Cardinality(PinnedAhead(p)) < LookAheadLimit
        /\ EnterAs(p, [actor[p] EXCEPT !.want = [block |-> call.number, epoch |-> epoch]],
                   <<OnBuffers("Lookup", <<>>, call.options \cap {"unlocked"})>>)
    /\ UNCHANGED sharedVars

CallUnpin(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Unpin"): \E buf \in Elements(call.buffers):
        /\ actor[p].pins[buf] > (IF buf \in actor[p].hostClaims THEN 1 ELSE 0)
        /\ StepHeader(buf, HeaderUnpin(header[buf]))
        /\ EnterAs(p, WithoutPin(actor[p], buf), <<>>)
    /\ UNCHANGED <<frame, handleVars, otherVars>>

-----------------------------------------------------------------------------
(* Reads.  The library refuses a call that could wait on a claim while holding one. *)

\* wr_async_read_buffers, or with "host" wr_start_buffer_io.
CallStart(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Start"):
        /\ IsPinnedRun(p, call.buffers)
        /\ "wait" \in call.options => actor[p].hostClaims = {}
        /\ "output" \in call.options => "host" \in call.options
        /\ Enter(p, <<OnBuffers("StartBufferIO", call.buffers, call.options)>>)
    /\ UNCHANGED sharedVars

CallWaitRead(p) ==
    /\ Free(p)
    /\ actor[p].hostClaims = {}
    /\ \E call \in Calls(p, "WaitRead"):
        IsPinnedRun(p, call.buffers) /\ Enter(p, <<OnBuffers("WaitRead", call.buffers, {})>>)
    /\ UNCHANGED sharedVars

\* A duty.  The host has filled the page itself, or gives the claim up.
EndClaim(p) ==
    /\ Free(p)
    /\ \E buf \in actor[p].hostClaims, good \in BOOLEAN:
        LET step == HeaderTerminate(header[buf], good)
        IN /\ StepHeader(buf, step)
           /\ frame' = [frame EXCEPT ![buf].page =
                           IF good THEN [block |-> frame[buf].tag.block, version |-> epoch] ELSE Junk]
           /\ actor' = [actor EXCEPT ![p].hostClaims = @ \ {buf}, ![p].todo = WakeBuffer(buf, step.word)]
    /\ UNCHANGED <<handleVars, otherVars>>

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
    /\ \E call \in Calls(p, "Poll"): \E h \in Elements(call.handles):
        Enter(p, SubmitFirst(p) \o <<OnHandles("LockRing", <<h>>, {})>>)
    /\ UNCHANGED sharedVars

CallReclaim(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Reclaim"): \E h \in Elements(call.handles) \cap HandlesOf(p):
        StepHandle(h, HandleReclaim(handle[h])) /\ Enter(p, <<>>)
    /\ UNCHANGED <<bufferVars, io, otherVars>>

BeginBatch(p) ==
    /\ Free(p) /\ ~actor[p].batch /\ Calls(p, "BeginBatch") # {}
    /\ EnterAs(p, [actor[p] EXCEPT !.batch = TRUE], <<>>)
    /\ UNCHANGED sharedVars

CallSubmit(p) ==
    /\ Free(p) /\ Calls(p, "Submit") # {}
    /\ Enter(p, SubmitFirst(p))
    /\ UNCHANGED sharedVars

\* A duty.
EndBatch(p) ==
    /\ Free(p) /\ actor[p].batch
    /\ actor' = [actor EXCEPT ![p].batch = FALSE, ![p].todo = SubmitFirst(p)]
    /\ UNCHANGED sharedVars

=============================================================================
