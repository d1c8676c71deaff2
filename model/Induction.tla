------------------------------ MODULE Induction -----------------------------
(***************************************************************************)
(* Apalache's instance of Ownership.  The numbers of backends, buffers and *)
(* handles are fixed; pins, blocks, epochs and generations are any integers.*)
(***************************************************************************)
EXTENDS Integers, Apalache

CONSTANTS
    \* @type: Int;
    MaxPins,
    \* @type: Set(Str);
    Backends,
    \* @type: Set(Int);
    Buffers,
    \* @type: Set(<<Str, Int>>);
    Handles

VARIABLES
    \* @type: Int -> $header;
    header,
    \* @type: Int -> { tag: { block: Int, epoch: Int }, page: { block: Int, version: Int },
    \*     ref: { handle: <<Str, Int>>, generation: Int } };
    frame,
    \* @type: <<Str, Int>> -> $handle;
    handle,
    \* @type: Int;
    epoch,
    \* @type: <<Str, Int>> -> { output: Bool, claimed: Set(Int), holds: Set(Int), undone: Set(Int),
    \*     arrived: Set(Int), blocks: Int -> Int };
    io,
    \* @type: Str -> { pins: Int -> Int, claims: Set(Int), delivered: Set(Int),
    \*     asked: Int -> { block: Int, epoch: Int } };
    held

\* @type: (Str -> Int) => Int;
Total(pins) == LET Add(sum, p) == sum + pins[p] IN ApaFoldSet(Add, 0, Backends)

INSTANCE OwnershipInvariant WITH Blocks <- Nat, Epochs <- Nat

\* @type: (Set(Str), Set(Int), Set(Int)) => Bool;
Sized(backends, buffers, handles) ==
    /\ MaxPins \in Nat /\ MaxPins >= 2
    /\ Backends = backends /\ Buffers = buffers /\ Handles = backends \X handles

Small == Sized({"A", "B"}, {1, 2}, {1})
Medium == Sized({"A", "B", "C"}, {1, 2, 3, 4}, {1, 2})

-----------------------------------------------------------------------------
(* Every state of the right types, put together field by field *)

AnyHeaders ==
    \E pins \in [Buffers -> Int]:
    \E tagValid, valid, dirty, inProgress, error, published, waiters, outdated \in [Buffers -> BOOLEAN]:
        header = [buf \in Buffers |->
            [pins |-> pins[buf], tagValid |-> tagValid[buf], valid |-> valid[buf], dirty |-> dirty[buf],
             inProgress |-> inProgress[buf], error |-> error[buf], published |-> published[buf],
             waiters |-> waiters[buf], outdated |-> outdated[buf]]]

AnyFrames ==
    \E block, since, contents, version, generation \in [Buffers -> Int]:
    \E named \in [Buffers -> Handles \cup {NoRef.handle}]:
        frame = [buf \in Buffers |->
            [tag |-> [block |-> block[buf], epoch |-> since[buf]],
             page |-> [block |-> contents[buf], version |-> version[buf]],
             ref |-> [handle |-> named[buf], generation |-> generation[buf]]]]

AnyHandles ==
    \E state \in [Handles -> HandleStates]: \E generation \in [Handles -> Int]:
    \E inRing, waiters \in [Handles -> BOOLEAN]:
        handle = [h \in Handles |->
            [state |-> state[h], generation |-> generation[h], inRing |-> inRing[h], waiters |-> waiters[h]]]

AnyIos ==
    \E claimed, holds, undone, arrived \in [Handles \X Buffers -> BOOLEAN]:
    \E blocks \in [Handles \X Buffers -> Int]: \E output \in [Handles -> BOOLEAN]:
        io = [h \in Handles |->
            [output |-> output[h],
             claimed |-> {buf \in Buffers: claimed[h, buf]}, holds |-> {buf \in Buffers: holds[h, buf]},
             undone |-> {buf \in Buffers: undone[h, buf]}, arrived |-> {buf \in Buffers: arrived[h, buf]},
             blocks |-> [buf \in Buffers |-> blocks[h, buf]]]]

AnyHoldings ==
    \E claims, delivered \in [Backends \X Buffers -> BOOLEAN]:
    \E pins, block, since \in [Backends \X Buffers -> Int]:
        held = [p \in Backends |->
            [claims |-> {buf \in Buffers: claims[p, buf]}, delivered |-> {buf \in Buffers: delivered[p, buf]},
             pins |-> [buf \in Buffers |-> pins[p, buf]],
             asked |-> [buf \in Buffers |-> [block |-> block[p, buf], epoch |-> since[p, buf]]]]]

AnyState == AnyHeaders /\ AnyFrames /\ AnyHandles /\ epoch \in Int /\ AnyIos /\ AnyHoldings

AnyInductive == AnyState /\ Inductive

\* Without the count of pins, a frame can be evicted under its reader.  This must be rejected.
Weakened == OneClaimant /\ OneBufferPerBlock /\ BuffersAreSound /\ BackendsAreSound /\ IosAreSound
AnyWeakened == AnyState /\ Weakened

=============================================================================
