------------------------- MODULE OwnershipInvariant -------------------------
(***************************************************************************)
(* The safety properties in Ownership's terms, and the invariant that      *)
(* holds initially, is kept by every step, and implies them.               *)
(***************************************************************************)
EXTENDS Ownership

UnderIo(buf) == \E h \in Handles: buf \in io[h].holds

\* @type: ({ block: Int, version: Int }, { block: Int, epoch: Int }) => Bool;
Answers(page, tag) == page.block = tag.block /\ page.version >= tag.epoch /\ page.version <= epoch

OneClaimant ==
    \A buf \in Buffers:
        Cardinality({p \in Backends: buf \in held[p].claims})
            + Cardinality({h \in Handles: buf \in io[h].claimed})
            + Cardinality({h \in Handles: buf \in io[h].holds})
        = IF header[buf].inProgress THEN 1 ELSE 0

PinsBalance ==
    \A buf \in Buffers:
        header[buf].pins = Total([p \in Backends |-> held[p].pins[buf]]) + (IF UnderIo(buf) THEN 1 ELSE 0)

Findable(buf) == header[buf].tagValid /\ ~header[buf].outdated

OneBufferPerBlock ==
    \A one, other \in Buffers:
        Findable(one) /\ Findable(other) /\ frame[one].tag = frame[other].tag => one = other

RefImpliesIo ==
    \A buf \in Buffers: frame[buf].ref # NoRef =>
        /\ header[buf].published /\ header[buf].inProgress /\ header[buf].pins > 0
        /\ \E h \in Handles:
            /\ frame[buf].ref = [handle |-> h, generation |-> handle[h].generation]
            /\ buf \in io[h].holds
            /\ HandleAwait(handle[h], TRUE).outcome \in {"SLEEP", "REAP"}

NoReuseUnderIo ==
    \A h \in Handles: \A buf \in io[h].undone:
        /\ header[buf].tagValid /\ header[buf].valid = io[h].output /\ header[buf].pins > 0
        /\ frame[buf].tag.block = io[h].blocks[buf]

DeliveredIsRight ==
    \A p \in Backends: \A buf \in held[p].delivered:
        header[buf].valid /\ Answers(frame[buf].page, held[p].asked[buf])

\* Neither step can be refused, so the C need not look at their outcomes.
CriticalStepsApply ==
    \A h \in Handles:
        /\ \A buf \in io[h].claimed: HeaderPublish(header[buf]).outcome = "DONE"
        /\ \A buf \in io[h].holds: HeaderTerminate(header[buf], TRUE).outcome = "DONE"

Safety ==
    /\ OneClaimant /\ PinsBalance /\ OneBufferPerBlock /\ RefImpliesIo
    /\ NoReuseUnderIo /\ DeliveredIsRight /\ CriticalStepsApply

-----------------------------------------------------------------------------

BuffersAreSound ==
    \A buf \in Buffers:
        LET w == header[buf]
        IN /\ w.valid => w.tagValid /\ Answers(frame[buf].page, frame[buf].tag)
           /\ w.dirty => w.valid /\ ~w.outdated
           /\ w.valid /\ w.inProgress => w.dirty
           /\ w.inProgress => w.tagValid
           /\ w.tagValid => frame[buf].tag.block >= 0 /\ frame[buf].tag.epoch <= epoch
           /\ w.published <=> UnderIo(buf)
           /\ ~w.published => frame[buf].ref = NoRef /\ w.pins < MaxPins

BackendsAreSound ==
    \A p \in Backends, buf \in Buffers:
        /\ held[p].pins[buf] >= 0
        /\ held[p].asked[buf] # NoTag =>
            held[p].pins[buf] > 0 /\ header[buf].tagValid /\ frame[buf].tag = held[p].asked[buf]
        /\ buf \in held[p].delivered => held[p].asked[buf] # NoTag /\ header[buf].valid
        /\ Claiming(p, buf) => held[p].pins[buf] > 0
        /\ header[buf].pins <= MaxPins

IosAreSound ==
    \A h \in Handles:
        LET r == io[h]
            state == handle[h].state
        IN /\ r.claimed # {} => state = "DEFINED"
           /\ r.holds # {} => state \in {"DEFINED", "STAGED", "SUBMITTED", "COMPLETED_IO"}
           /\ r.undone # {} => state \in {"DEFINED", "STAGED", "SUBMITTED"}
           /\ r.undone \subseteq r.claimed \cup r.holds
           /\ state = "DEFINED" => r.arrived = {}
           /\ \A buf \in r.claimed \cup r.holds: r.blocks[buf] = frame[buf].tag.block /\ header[buf].valid = r.output
           /\ \A buf \in r.holds:
                /\ frame[buf].ref = [handle |-> h, generation |-> handle[h].generation]
                /\ buf \in r.arrived => Answers(frame[buf].page, frame[buf].tag)

Inductive ==
    /\ OneClaimant /\ PinsBalance /\ OneBufferPerBlock
    /\ BuffersAreSound /\ BackendsAreSound /\ IosAreSound

=============================================================================
