------------------------------ MODULE PeekModel -----------------------------
(* The instances of Peeking, their witnesses and their known bugs. *)
EXTENDS WriteScripts, Peeking

\* A changes the page twice over, while B writes it out.
ChangedUnderPeek == [A |-> Take(0) \o Share(0) \o About("Convert", 0) \o Mark(0, 0), B |-> Stream(0)]
\* The one frame goes to another block, and back.
ReusedUnderPeek == [A |-> Fetch(0) \o Drop(0) \o Fetch(1) \o Drop(1) \o Fetch(0)]
OutdatedUnderPeek ==
    [A |-> Fetch(0) \o Drop(0) \o About("ChangeFile", 0) \o About("Invalidate", 0) \o Fetch(0) \o Drop(0) \o Replace(0)
               \o Take(0) \o About("New", 0) \o About("Truncate", 0)]

Held == peek.next = "held" /\ peek.seen # {}
HoldsUnderWrite == Held /\ header[peek.buffer].inProgress /\ Unmoved
HoldsAfterChange == Held /\ \E page \in peek.seen: page.version > 2
HoldsAfterReuse == Held /\ peek.version = 3
ReadsTwoBlocks == \E one, other \in peek.seen \ {Junk}: one.block # other.block
ReadsOutdated == peek.next = "read" /\ Unmoved /\ header[peek.buffer].outdated
ReadsOldEpoch == peek.next = "read" /\ Unmoved /\ header[peek.buffer].valid /\ ~EpochStands

Never(buf) == FALSE
Always == TRUE

=============================================================================
