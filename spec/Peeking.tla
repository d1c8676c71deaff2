------------------------------ MODULE Peeking -------------------------------
(***************************************************************************)
(* A peek reads a page with no pin and no lock, and asks afterwards whether*)
(* what it read holds.  Each buffer has a version, which rises before its  *)
(* frame can change, and a peek that finds it unmoved has met no change.   *)
(*                                                                         *)
(* A peek stores nothing that the protocol reads, so this module watches   *)
(* Protocol and adds no step to it.  For the same reason peeks cannot      *)
(* affect each other, and one stands for any number.  Each of its steps is *)
(* one load of src/buffer/peek.c, in this order.                           *)
(***************************************************************************)
EXTENDS Protocol

\* @typeAlias: peek = { next: Str, buffer: Int, block: Int, version: Int, seen: Set($page), whole: Bool };
PeekingAliases == TRUE

VARIABLES
    \* Each buffer's.  It is not its page's, which counts the changes to a block.
    \* @type: Int -> Int;
    frameVersion,
    \* @type: $peek;
    peek

peekVars == <<header, frame, lock, handle, io, ring, queue, epoch, syncs, file, durable, history, actor, frameVersion, peek>>

\* @type: $peek;
NoPeek ==
    [next |-> "version",        \* the step that it is at
     buffer |-> 1, block |-> -1, version |-> 0,
     \* The rest is history.
     seen |-> {},               \* all that the host has read
     whole |-> FALSE]           \* whether the answer "it holds" would be true

-----------------------------------------------------------------------------
(* The version rises when a buffer gets a new tag, and when its page is taken to be changed *)

GetsTag(buf) == ~header[buf].tagValid /\ header'[buf].tagValid
GetsTaken(buf) == \E p \in Backends: buf \notin actor[p].taken /\ buf \in actor'[p].taken

RaiseVersions ==
    frameVersion' = [buf \in Buffers |-> IF GetsTag(buf) \/ GetsTaken(buf) THEN frameVersion[buf] + 1 ELSE frameVersion[buf]]

-----------------------------------------------------------------------------
(* wr_peek_buffer *)

\* @type: $header => Bool;
IsReadable(w) == w.valid /\ ~w.outdated
IsLockedAlone(buf) == lock[buf].exclusive
Unmoved == frameVersion[peek.buffer] = peek.version

\* A tag is several words, and eviction leaves them as they are.  So from then on they may seem to be anything.
TagIsUnsure == ~header[peek.buffer].tagValid \/ ~Unmoved

\* Neither a block's home nor a look at the page table is trusted, so any buffer will do.
PeekVersion ==
    /\ peek.next = "version"
    /\ \E buf \in Buffers, block \in Blocks:
        peek' = [NoPeek EXCEPT !.next = "lock", !.buffer = buf, !.block = block, !.version = frameVersion[buf]]

PeekLock == peek.next = "lock" /\ ~IsLockedAlone(peek.buffer) /\ peek' = [peek EXCEPT !.next = "state"]
PeekState == peek.next = "state" /\ IsReadable(header[peek.buffer]) /\ peek' = [peek EXCEPT !.next = "tag"]
PeekTag == peek.next = "tag" /\ (TagIsUnsure \/ BlockIn(peek.buffer) = peek.block) /\ peek' = [peek EXCEPT !.next = "read"]

-----------------------------------------------------------------------------
(* The host reads, at any time and as often as it likes *)

IsTaken(buf) == \E p \in Backends: buf \in actor[p].taken

\* A page is junk from the moment that it could change, whether or not it does.
BytesOf(buf) == IF header[buf].valid /\ ~IsTaken(buf) THEN frame[buf].page ELSE Junk

ReadPeeked ==
    /\ peek.next \in {"read", "held"}
    /\ peek' = [peek EXCEPT !.next = "read", !.seen = @ \cup {BytesOf(peek.buffer)}, !.whole = FALSE]

-----------------------------------------------------------------------------
(* wr_peek_holds *)

\* All that was read is the page that a pin would get now, and nobody is changing it.
ReadsAreWhole ==
    LET page == frame[peek.buffer].page
    IN /\ peek.buffer \in Current(peek.block) /\ ~IsTaken(peek.buffer) /\ peek.seen \subseteq {page}
       /\ page.block = peek.block /\ page.version >= history.floor[peek.block]

EpochStands == frame[peek.buffer].tag.epoch = epoch
StateStands == IsReadable(header[peek.buffer])

RecheckEpoch ==
    /\ peek.next \in {"read", "held"} /\ (TagIsUnsure \/ EpochStands)
    /\ peek' = [peek EXCEPT !.next = "state again", !.whole = ReadsAreWhole]
RecheckState == peek.next = "state again" /\ StateStands /\ peek' = [peek EXCEPT !.next = "version again"]
RecheckVersion == peek.next = "version again" /\ Unmoved /\ peek' = [peek EXCEPT !.next = "held"]

\* A check has failed, or the host has lost interest.
DropPeek == peek' = NoPeek

PeekStep ==
    \/ PeekVersion \/ PeekLock \/ PeekState \/ PeekTag \/ ReadPeeked
    \/ RecheckEpoch \/ RecheckState \/ RecheckVersion \/ DropPeek

PeekingInit == Init /\ frameVersion = [buf \in Buffers |-> 0] /\ peek = NoPeek

PeekingNext ==
    \/ Next /\ RaiseVersions /\ UNCHANGED peek
    \/ PeekStep /\ UNCHANGED <<vars, frameVersion>>

PeekingSpec == PeekingInit /\ [][PeekingNext]_peekVars

-----------------------------------------------------------------------------

\* A peek that holds saw one whole version of its block, which was the current one during the call that said so.
PeekIsWhole == peek.next = "held" => peek.whole

=============================================================================
