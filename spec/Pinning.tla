------------------------------- MODULE Pinning ------------------------------
(***************************************************************************)
(* Finding a block's buffer, or making one by eviction.  The page table is *)
(* the set of buffers with TAG_VALID; a look at it under its bucket's lock *)
(* is one step.  Any unpinned buffer may be the victim.                    *)
(***************************************************************************)
EXTENDS HandleSupply

Holding(tag) == {buf \in Buffers: header[buf].tagValid /\ frame[buf].tag = tag}

\* @type: ($actor, Int) => $actor;
WithPin(me, buf) == [me EXCEPT !.pins[buf] = @ + 1]

\* The pin on `buf` is the answer to the call.
\* @type: ($actor, Int) => $actor;
Answered(me, buf) == [me EXCEPT !.asked[buf] = me.want, !.want = NoTag]

\* @type: ($actor, Int) => $actor;
WithoutPin(me, buf) ==
    IF me.pins[buf] > 1 THEN [me EXCEPT !.pins[buf] = @ - 1]
    ELSE [me EXCEPT !.pins[buf] = 0, !.asked[buf] = NoTag, !.delivered = @ \ {buf}]

\* At Install, another backend has been quicker, and our victim goes back unused.
Pin(p) ==
    /\ At(p, "Lookup") \/ At(p, "Install")
    /\ \E buf \in Holding(actor[p].want):
        /\ StepHeader(buf, HeaderPin(header[buf]))
        /\ ThenAs(p, Answered(WithPin(actor[p], buf), buf),
                  When(At(p, "Install"), <<OnBuffers("Unpin", Task(p).buffers, {})>>))
    /\ UNCHANGED <<frame, handleVars, otherVars>>

\* The first look takes no lock, so the buffer may be retagged before the pin lands.
PinStray(p) ==
    /\ At(p, "Lookup")
    /\ "unlocked" \in Task(p).options
    /\ \E buf \in Buffers \ Holding(actor[p].want):
        /\ StepHeader(buf, HeaderPin(header[buf]))
        /\ ThenAs(p, WithPin(actor[p], buf), <<OnBuffers("Unpin", <<buf>>, {}), Do("Lookup")>>)
    /\ UNCHANGED <<frame, handleVars, otherVars>>

Unpin(p) ==
    /\ At(p, "Unpin")
    /\ StepHeader(TaskBuffer(p), HeaderUnpin(header[TaskBuffer(p)]))
    /\ ThenAs(p, WithoutPin(actor[p], TaskBuffer(p)), <<>>)
    /\ UNCHANGED <<frame, handleVars, otherVars>>

Miss(p) ==
    /\ At(p, "Lookup")
    /\ Holding(actor[p].want) = {}
    /\ Then(p, <<[Do("FindVictim") EXCEPT !.number = 1]>>)
    /\ UNCHANGED sharedVars

-----------------------------------------------------------------------------
(* Eviction *)

Victims == Buffers

Evict(p) ==
    /\ At(p, "FindVictim")
    /\ \E buf \in Victims:
        /\ StepHeader(buf, HeaderEvict(header[buf]))
        /\ frame' = [frame EXCEPT ![buf].tag = NoTag, ![buf].page = Junk]
        /\ ThenAs(p, WithPin(actor[p], buf), <<OnBuffers("Install", <<buf>>, {})>>)
    /\ UNCHANGED <<handleVars, otherVars>>

Install(p) ==
    /\ At(p, "Install")
    /\ Holding(actor[p].want) = {}
    /\ LET buf == TaskBuffer(p)
       IN /\ StepHeader(buf, HeaderInstall(header[buf]))
          /\ frame' = [frame EXCEPT ![buf].tag = actor[p].want]
          /\ ThenAs(p, Answered(actor[p], buf), <<>>)
    /\ UNCHANGED <<handleVars, otherVars>>

\* Before it reports a full pool, a search visits every buffer in turn.
Visiting(p) == Task(p).number
PinnedByIoAlone(buf) == header[buf].published /\ header[buf].pins = 1

\* That IO's issuer may have gone away, so finish it here.
AwaitVictim(p) ==
    /\ At(p, "FindVictim")
    /\ PinnedByIoAlone(Visiting(p))
    /\ Then(p, WaitOnRef(p, frame[Visiting(p)].ref) \o <<Task(p)>>)
    /\ UNCHANGED sharedVars

PinnedByBackend(buf) == header[buf].pins > 0 /\ ~PinnedByIoAlone(buf)

PassOver(p) ==
    /\ At(p, "FindVictim")
    /\ Visiting(p) < PoolSize /\ PinnedByBackend(Visiting(p))
    /\ Then(p, <<[Task(p) EXCEPT !.number = @ + 1]>>)
    /\ UNCHANGED sharedVars

ReportPoolFull(p) ==
    /\ At(p, "FindVictim")
    /\ Visiting(p) = PoolSize /\ PinnedByBackend(Visiting(p))
    /\ ThenAs(p, [actor[p] EXCEPT !.want = NoTag], <<>>)
    /\ UNCHANGED sharedVars

=============================================================================
