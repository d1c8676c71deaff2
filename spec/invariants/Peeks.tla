------------------------------- MODULE Peeks --------------------------------
(***************************************************************************)
(* What a peek knows at each of its steps, while the version is unmoved.   *)
(***************************************************************************)
EXTENDS Peeking, Claims

PeekingTypes ==
    /\ Types
    /\ frameVersion \in [Buffers -> Int]
    /\ peek \in [next: STRING, buffer: Buffers, block: Int, version: Int, seen: SUBSET AnyPage, whole: BOOLEAN]

TagChecked == peek.next \in {"read", "state again", "version again", "held"}
StateChecked == peek.next = "tag" \/ TagChecked
LockChecked == peek.next = "state" \/ StateChecked

\* So one that has moved never comes back.
FrameVersionsRise == peek.next # "version" => peek.block \in Blocks /\ peek.version <= frameVersion[peek.buffer]

\* The host marks only a page that it has taken, and a new page is claimed once it has been taken.
ChangersHaveTaken ==
    \A p \in Backends: \A t \in TasksOf(p):
        t.op \in {"MarkDirty", "ClaimNew", "ZeroPage"} => t.buffers[1] \in actor[p].taken

\* Nobody had taken it when the lock was seen free, and whoever takes it later moves the version.
PeekedIsNotTaken == LockChecked /\ Unmoved => ~IsTaken(peek.buffer)

\* A valid page stays as it is until it is taken or evicted, and an evicted buffer gets no tag without the version moving.
PeekedIsStill ==
    StateChecked /\ Unmoved /\ header[peek.buffer].tagValid =>
        /\ header[peek.buffer].valid /\ peek.seen \subseteq {frame[peek.buffer].page}
        /\ TagChecked => BlockIn(peek.buffer) = peek.block

NothingIsReadEarly == TagChecked \/ peek.seen = {}

\* A page that is readable now was so when its epoch was checked.
RechecksAreRight ==
    /\ peek.next = "state again" /\ Unmoved /\ IsReadable(header[peek.buffer]) => peek.whole
    /\ peek.next = "version again" /\ Unmoved => peek.whole
    /\ PeekIsWhole

PeekHelpers ==
    FrameVersionsRise /\ ChangersHaveTaken /\ PeekedIsNotTaken /\ NothingIsReadEarly /\ PeekedIsStill /\ RechecksAreRight
PeekProperties == PeekIsWhole

=============================================================================
