-------------------------------- MODULE Claims ------------------------------
(***************************************************************************)
(* Who holds a buffer: its pins, and its one claim.                        *)
(***************************************************************************)
EXTENDS Stacks, Properties

Count(condition) == IF condition THEN 1 ELSE 0

\* Each operator of BufferHeader keeps these, given that a claim is only made on a buffer with a tag.
HeadersAreSound ==
    \A buf \in Buffers:
        LET w == header[buf]
        IN /\ w.dirty => w.valid /\ ~w.outdated
           /\ w.valid /\ w.inProgress => w.dirty
           /\ w.valid \/ w.inProgress => w.tagValid
           /\ w.tagValid => BlockIn(buf) \in Blocks
           /\ w.published => w.inProgress
           /\ w.pins <= MaxPins - Count(~w.published)

\* Install looks at the page table again in the same step.
TagsAreUnique ==
    \A one, other \in Buffers:
        header[one].tagValid /\ ~header[one].outdated /\ header[other].tagValid /\ ~header[other].outdated
            /\ frame[one].tag = frame[other].tag => one = other

-----------------------------------------------------------------------------
(* Pins *)

\* A backend's count changes in the same step as the header's, and an IO's pin comes and goes with its reference.
PinsAddUp ==
    \A buf \in Buffers:
        header[buf].pins = Total([p \in Backends |-> actor[p].pins[buf]]) + Count(header[buf].published)

PinsPage(p, buf) == HasPin(p, buf) /\ header[buf].tagValid
Claimed(p, buf) == buf \in Elements(actor[p].claims)
PendingOn(p, ops, buf) == \E t \in TasksOf(p): t.op \in ops /\ buf \in Elements(t.buffers)

\* The host's pin stands behind its claims and locks, and behind the library's claim for input.
HostNeedsPin(p, buf) ==
    \/ buf \in actor[p].hostClaims
    \/ buf \in actor[p].locks /\ ~PendingOn(p, {"ClaimOutput", "Unlock"}, buf)
    \/ Claimed(p, buf) /\ ~header[buf].valid

\* A claim for output has a pin of the library's, until that passes to an Unpin task.
WriteNeedsPin(p, buf) == Claimed(p, buf) /\ header[buf].valid /\ ~PendingOn(p, {"Publish", "EndOutputClaim"}, buf)

\* The library drops only pins that it took, and the host cannot drop one that it needs.
PinsSuffice ==
    \A p \in Backends, buf \in Buffers:
        actor[p].pins[buf] >= Count(HostNeedsPin(p, buf)) + Count(WriteNeedsPin(p, buf))
                                  + Count(PendingOn(p, {"Unpin", "Install"}, buf))

\* Each list is a run of blocks, or a single buffer.
UnpinsAreDistinct == \A a \in Actors: \A t \in TasksOf(a): t.op = "Unpin" => Distinct(t.buffers)

\* Only eviction pins a buffer that has no tag, and the evictor gives it one or lets go before it returns.
UntaggedIsEvictors ==
    \A p \in Backends, buf \in Buffers: HasPin(p, buf) /\ ~header[buf].tagValid =>
        actor[p].pins[buf] = 1 /\ (PendingOn(p, {"Unpin", "Install"}, buf) \/ Pending(p, {"CleanUp"}))

\* The call checked the pin, or took it, and no Unpin lies above these tasks.
TasksHaveTheirPins ==
    \A a \in Actors: \A t \in TasksOf(a): \A buf \in Elements(t.buffers):
        /\ t.op \in {"StartBufferIO", "ClaimNext", "WaitRead", "Lock", "TakePage", "ClaimNew", "ClaimOutput", "Outdate"}
               /\ buf # CheckpointLock => PinsPage(a, buf)
        /\ t.op \in {"TakePage", "Upgrade"} => buf \in actor[a].locks
        /\ t.op = "Install" => ~header[buf].tagValid

\* A page is taken under its lock and given up with it, and a backend that unwinds has none.
TakenIsLocked ==
    \A p \in Backends: actor[p].taken \subseteq actor[p].locks /\ (Pending(p, {"CleanUp"}) => actor[p].locks = {})

-----------------------------------------------------------------------------
(* Claims *)

Claims(p, buf) == buf \in actor[p].hostClaims \/ Claimed(p, buf)

\* A claim sets the flag, and only its holder clears it or publishes.
ClaimsAreFlagged ==
    \A p \in Backends, buf \in Buffers: Claims(p, buf) => header[buf].inProgress /\ ~header[buf].published /\ HasPin(p, buf)

\* Nobody forgets a claim: an error aborts it, and an unwinding backend takes it over as the host's.
FlagsAreClaimed ==
    \A buf \in Buffers: header[buf].inProgress /\ ~header[buf].published => \E p \in Backends: Claims(p, buf)

\* A claim is only made while the flag is clear.
ClaimsAreExclusive ==
    \A p \in Backends:
        /\ Distinct(actor[p].claims)
        /\ \A buf \in Elements(actor[p].claims): buf \notin actor[p].hostClaims
        /\ \A q \in Backends \ {p}, buf \in Buffers: ~(Claims(p, buf) /\ Claims(q, buf))

\* The step that claims pushes what will use the claim.
ClaimsWillBeUsed ==
    \A p \in Backends: actor[p].claims # <<>> =>
        \/ Pending(p, {"ClaimNext", "Define", "Publish", "ZeroPage", "EndOutputClaim"})
        \/ PendingKind(p, {"Window", "WindowEnd"})

\* IssueWrite pushes it only then.
WindowDefinesClaims == \A p \in Backends: PendingKind(p, {"WindowDefine"}) => actor[p].claims # <<>>

\* The caller gave a run of consecutive blocks, whose tags cannot change under its pins.
ReadsAreRuns ==
    \A a \in Actors: \A t \in TasksOf(a):
        LET claims == actor[a].claims
        IN /\ t.op \in {"StartBufferIO", "WaitRead"} => IsRun(t.buffers)
           /\ t.op = "ClaimNext" =>
                IsRun(claims) /\ IsRun(t.buffers) /\ BlockIn(t.buffers[1]) = BlockIn(claims[1]) + Len(claims)
           /\ KindOf(t) = "Define" /\ claims # <<>> => IsRun(claims) /\ ~Pending(a, {"Acquire"})

\* Whether a page is valid cannot change under a claim, and the decision table chose by it.
ClaimsSuitTheirTasks ==
    \A a \in Actors: \A t \in TasksOf(a):
        LET claims == actor[a].claims
        IN /\ KindOf(t) \in {"ClaimNext", "Define", "ZeroPage"} => \A buf \in Elements(claims): ~header[buf].valid
           /\ KindOf(t) \in {"DefineWrite", "Window", "WindowEnd"} => \A buf \in Elements(claims): header[buf].valid
           /\ KindOf(t) = "DefineWrite" => Len(claims) = 1
           /\ t.op = "ZeroPage" => claims = t.buffers
           /\ t.op = "EndOutputClaim" =>
                /\ claims = t.buffers \/ (claims = <<>> /\ t.buffers[1] \in actor[a].hostClaims)
                /\ header[t.buffers[1]].valid

ClaimsAreSound ==
    /\ HeadersAreSound /\ TagsAreUnique /\ PinsAddUp /\ PinsSuffice /\ UnpinsAreDistinct /\ UntaggedIsEvictors
    /\ TasksHaveTheirPins /\ TakenIsLocked /\ ClaimsAreFlagged /\ FlagsAreClaimed /\ ClaimsAreExclusive
    /\ ClaimsWillBeUsed /\ WindowDefinesClaims /\ ReadsAreRuns /\ ClaimsSuitTheirTasks

=============================================================================
