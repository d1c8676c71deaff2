------------------------------- MODULE Pinning ------------------------------
(***************************************************************************)
(* Finding a block's buffer, or making one by eviction.  The page table is *)
(* the set of buffers with TAG_VALID that are not outdated; a look at it   *)
(* under its bucket's lock is one step.  Any unpinned buffer may be the    *)
(* victim.  Cleaning has what is done to a dirty one first.                *)
(***************************************************************************)
EXTENDS Waiting

\* @type: $tag => Set(Int);
Holding(tag) == {buf \in Buffers: frame[buf].tag = tag /\ header[buf].tagValid /\ ~header[buf].outdated}
Wanted(p) == Holding(actor[p].want.tag)
Current(block) == Holding([block |-> block, epoch |-> epoch])

\* @type: ($actor, Int) => $actor;
WithPin(me, buf) == [me EXCEPT !.pins[buf] = @ + 1]

\* The pin on `buf` is the answer to the call.  A request for a newer page has yet to be delivered.
\* @type: ($actor, Int) => $actor;
Answered(me, buf) ==
    [me EXCEPT !.asked[buf] = me.want, !.want = NoRequest,
               !.delivered = IF me.asked[buf] = me.want THEN @ ELSE @ \ {buf}]

\* @type: ($actor, Int) => $actor;
WithoutPin(me, buf) ==
    IF me.pins[buf] > 1 THEN [me EXCEPT !.pins[buf] = @ - 1]
    ELSE [me EXCEPT !.pins[buf] = 0, !.asked[buf] = NoRequest, !.delivered = @ \ {buf}]

\* At Install, another backend has been quicker, and our victim goes back unused.
Pin(p) ==
    /\ At(p, "Lookup") \/ At(p, "Install")
    /\ \E buf \in Wanted(p):
        /\ StepHeader(buf, HeaderPin(header[buf]))
        /\ ThenAs(p, Answered(WithPin(actor[p], buf), buf),
                  When(At(p, "Install"), <<On("Unpin", TaskBuffer(p))>>))
    /\ UNCHANGED <<frame, handleVars, otherVars>>

\* The first look takes no lock, so the buffer may be retagged before the pin lands.
PinStray(p) ==
    /\ At(p, "Lookup") /\ Has(p, "unlocked")
    /\ \E buf \in Buffers \ Wanted(p):
        /\ StepHeader(buf, HeaderPin(header[buf]))
        /\ ThenAs(p, WithPin(actor[p], buf), <<On("Unpin", buf), Do("Lookup")>>)
    /\ UNCHANGED <<frame, handleVars, otherVars>>

Unpin(p) ==
    /\ At(p, "Unpin")
    /\ StepHeader(TaskBuffer(p), HeaderUnpin(header[TaskBuffer(p)]))
    /\ ThenAs(p, WithoutPin(actor[p], TaskBuffer(p)), NextBuffer(Task(p)))
    /\ UNCHANGED <<frame, handleVars, otherVars>>

Miss(p) ==
    /\ At(p, "Lookup")
    /\ Wanted(p) = {}
    /\ Then(p, <<Numbered(Do("FindVictim"), 1)>>)
    /\ UNCHANGED sharedVars

-----------------------------------------------------------------------------
(* Eviction *)

Victims == Buffers

Evict(p) ==
    /\ At(p, "FindVictim")
    /\ \E buf \in Victims:
        /\ StepHeader(buf, HeaderEvict(header[buf]))
        /\ frame' = [frame EXCEPT ![buf] = [EmptyFrame EXCEPT !.ref = frame[buf].ref]]
        /\ history' = [history EXCEPT !.doomed = {d \in @: d[2] # buf}, !.gone = @ \ {buf}]
        /\ ThenAs(p, WithPin(actor[p], buf), <<On("Install", buf)>>)
    /\ UNCHANGED <<lock, aioVars, epoch, syncs, file, durable>>

Install(p) ==
    /\ At(p, "Install")
    /\ Wanted(p) = {}
    /\ LET buf == TaskBuffer(p)
       IN /\ StepHeader(buf, HeaderInstall(header[buf]))
          /\ frame' = [frame EXCEPT ![buf].tag = actor[p].want.tag]
          /\ ThenAs(p, Answered(actor[p], buf), <<>>)
    /\ UNCHANGED <<handleVars, otherVars>>

\* How many failed or abandoned writes and waits one search may pass over.  Any number will do.
Setbacks == 1000000

\* Before it reports a full pool, a search visits every buffer in turn.  After a setback it tries what it likes.
Searching(p) == At(p, "FindVictim") /\ Cardinality(Task(p).blocks) <= Setbacks
Visiting(p) == Task(p).number
ToAwait(p) == IF Has(p, "failed") THEN Buffers ELSE {Visiting(p)}
PinnedByIoAlone(buf) == header[buf].published /\ header[buf].pins = 1
PinnedByBackend(buf) == header[buf].pins > 0 /\ ~PinnedByIoAlone(buf)

\* That IO's issuer may have gone away, so finish it here.  A writer's own pin is soon gone too.
AwaitVictim(p) ==
    /\ Searching(p)
    /\ \E buf \in ToAwait(p):
        IF PinnedByIoAlone(buf) THEN Then(p, WaitOnRef(p, frame[buf].ref) \o <<Task(p)>>)
        ELSE /\ header[buf].dirty /\ header[buf].inProgress /\ actor[p].hostClaims = {}
             /\ Then(p, WaitOnBuffer(p, buf, {}) \o <<Task(p)>>)
    /\ UNCHANGED sharedVars

PassOver(p) ==
    /\ Searching(p) /\ ~Has(p, "failed") /\ Visiting(p) < PoolSize /\ PinnedByBackend(Visiting(p))
    /\ Then(p, <<[Task(p) EXCEPT !.number = @ + 1]>>)
    /\ UNCHANGED sharedVars

\* Or it reports the write that failed.
ReportPoolFull(p) ==
    /\ At(p, "FindVictim")
    /\ Has(p, "failed") \/ (Visiting(p) = PoolSize /\ PinnedByBackend(Visiting(p)))
    /\ ThenAs(p, [actor[p] EXCEPT !.want = NoRequest], <<>>)
    /\ UNCHANGED sharedVars

PinningStep(p) ==
    \/ Pin(p) \/ PinStray(p) \/ Unpin(p) \/ Miss(p) \/ Evict(p) \/ Install(p)
    \/ AwaitVictim(p) \/ PassOver(p) \/ ReportPoolFull(p)

=============================================================================
