------------------------------ MODULE Ownership -----------------------------
(***************************************************************************)
(* The protocol without its control flow: anybody may take any step that   *)
(* what it holds entitles it to, in any order.  Apalache shows Inductive   *)
(* to be inductive, and TLC shows that Protocol refines this module.       *)
(***************************************************************************)
EXTENDS Integers, FiniteSets, BufferHeader, IoHandle

CONSTANTS
    \* @type: Set(Str);
    Backends,
    \* @type: Set(Int);
    Buffers,
    \* An owner and a number.
    \* @type: Set(<<Str, Int>>);
    Handles,
    \* @type: Set(Int);
    Blocks,
    \* @type: Set(Int);
    Epochs,
    \* The sum of a function over Backends.  Each checker has its own way to add up.
    \* @type: (Str -> Int) => Int;
    Total(_)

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
    \* An IO's buffers before and after publication, those that the device has
    \* yet to write and has written well, and the block that each is to get.
    \* @type: <<Str, Int>> -> { claimed: Set(Int), holds: Set(Int), unread: Set(Int),
    \*     arrived: Set(Int), blocks: Int -> Int };
    read,
    \* What each backend holds.
    \* @type: Str -> { pins: Int -> Int, claims: Set(Int), delivered: Set(Int),
    \*     asked: Int -> { block: Int, epoch: Int } };
    held

vars == <<header, frame, handle, epoch, read, held>>

\* @type: <<Str, Int>> => Str;
Owner(h) == h[1]
\* @type: { handle: <<Str, Int>>, generation: Int };
NoRef == [handle |-> <<"", 0>>, generation |-> 0]
NoTag == [block |-> -1, epoch |-> 0]
Junk == [block |-> -1, version |-> 0]
\* @type: { claimed: Set(Int), holds: Set(Int), unread: Set(Int), arrived: Set(Int), blocks: Int -> Int };
NoRead == [claimed |-> {}, holds |-> {}, unread |-> {}, arrived |-> {}, blocks |-> [buf \in Buffers |-> -1]]

Init ==
    /\ header = [buf \in Buffers |-> EmptyHeader]
    /\ frame = [buf \in Buffers |-> [tag |-> NoTag, ref |-> NoRef, page |-> Junk]]
    /\ handle = [h \in Handles |-> FreshHandle]
    /\ epoch = 0
    /\ read = [h \in Handles |-> NoRead]
    /\ held = [p \in Backends |-> [pins |-> [buf \in Buffers |-> 0], claims |-> {}, delivered |-> {},
                                   asked |-> [buf \in Buffers |-> NoTag]]]

\* @type: (Int, Str, $headerStep) => Bool;
StepHeader(buf, outcome, step) == step.outcome = outcome /\ header' = [header EXCEPT ![buf] = step.word]
\* @type: (<<Str, Int>>, $handleStep) => Bool;
StepHandle(h, step) == step.outcome # "REFUSED" /\ handle' = [handle EXCEPT ![h] = step.word]

-----------------------------------------------------------------------------
(* A backend's steps on a buffer *)

Pin(p, buf) ==
    /\ StepHeader(buf, "DONE", HeaderPin(header[buf]))
    /\ \E stray \in BOOLEAN:
        held' = [held EXCEPT ![p].pins[buf] = @ + 1, ![p].asked[buf] = IF stray THEN @ ELSE frame[buf].tag]
    /\ UNCHANGED <<frame, handle, epoch, read>>

Claiming(p, buf) == buf \in held[p].claims \/ \E h \in Handles: Owner(h) = p /\ buf \in read[h].claimed

Unpin(p, buf) ==
    /\ held[p].pins[buf] > (IF Claiming(p, buf) THEN 1 ELSE 0)
    /\ StepHeader(buf, "DONE", HeaderUnpin(header[buf]))
    /\ held' = IF held[p].pins[buf] > 1 THEN [held EXCEPT ![p].pins[buf] = @ - 1]
               ELSE [held EXCEPT ![p].pins[buf] = 0, ![p].asked[buf] = NoTag, ![p].delivered = @ \ {buf}]
    /\ UNCHANGED <<frame, handle, epoch, read>>

Evict(p, buf) ==
    /\ StepHeader(buf, "DONE", HeaderEvict(header[buf]))
    /\ frame' = [frame EXCEPT ![buf].tag = NoTag, ![buf].page = Junk]
    /\ held' = [held EXCEPT ![p].pins[buf] = @ + 1]
    /\ UNCHANGED <<handle, epoch, read>>

Install(p, buf) ==
    /\ held[p].pins[buf] > 0
    /\ StepHeader(buf, "DONE", HeaderInstall(header[buf]))
    /\ \E block \in Blocks: \E since \in Epochs:
        LET tag == [block |-> block, epoch |-> since]
        IN /\ since <= epoch
           /\ \A other \in Buffers: header[other].tagValid => frame[other].tag # tag
           /\ frame' = [frame EXCEPT ![buf].tag = tag]
           /\ held' = [held EXCEPT ![p].asked[buf] = tag]
    /\ UNCHANGED <<handle, epoch, read>>

Claim(p, buf) ==
    /\ held[p].asked[buf] # NoTag
    /\ StepHeader(buf, "READY", HeaderStartIo(header[buf], FALSE, FALSE, FALSE))
    /\ held' = [held EXCEPT ![p].claims = @ \cup {buf}]
    /\ UNCHANGED <<frame, handle, epoch, read>>

EndClaim(p, buf) ==
    /\ buf \in held[p].claims
    /\ \E good \in BOOLEAN:
        /\ StepHeader(buf, "DONE", HeaderTerminate(header[buf], good))
        /\ \E page \in (IF good THEN {[block |-> frame[buf].tag.block, version |-> epoch]}
                        ELSE {Junk, frame[buf].page}):
            frame' = [frame EXCEPT ![buf].page = page]
    /\ held' = [held EXCEPT ![p].claims = @ \ {buf}]
    /\ UNCHANGED <<handle, epoch, read>>

Deliver(p, buf) ==
    /\ held[p].asked[buf] # NoTag /\ header[buf].valid
    /\ held' = [held EXCEPT ![p].delivered = @ \cup {buf}]
    /\ UNCHANGED <<header, frame, handle, epoch, read>>

AwaitBuffer(buf) ==
    StepHeader(buf, "SLEEP", HeaderAwait(header[buf])) /\ UNCHANGED <<frame, handle, epoch, read, held>>

-----------------------------------------------------------------------------
(* The life of an IO *)

\* The steps that change nothing but the handle's word.
MoveHandle(h) ==
    /\ \/ StepHandle(h, HandleAcquire(handle[h]))
       \/ StepHandle(h, HandleRelease(handle[h]))
       \/ read[h].claimed = {} /\ StepHandle(h, HandleStage(handle[h]))
       \/ \E inRing \in BOOLEAN: StepHandle(h, HandleSubmit(handle[h], inRing))
       \/ read[h].unread = {} /\ StepHandle(h, HandleCompleteIo(handle[h]))
       \/ StepHandle(h, HandleReclaim(handle[h]))
       \/ StepHandle(h, HandleAwait(handle[h], TRUE))
    /\ UNCHANGED <<header, frame, epoch, read, held>>

Define(h) ==
    /\ StepHandle(h, HandleDefine(handle[h]))
    /\ \E run \in SUBSET Buffers:
        /\ run \subseteq held[Owner(h)].claims
        /\ read' = [read EXCEPT ![h] = [NoRead EXCEPT !.claimed = run, !.unread = run,
                       !.blocks = [buf \in Buffers |-> IF buf \in run THEN frame[buf].tag.block ELSE -1]]]
        /\ held' = [held EXCEPT ![Owner(h)].claims = @ \ run]
    /\ UNCHANGED <<header, frame, epoch>>

Publish(h, buf) ==
    /\ buf \in read[h].claimed
    /\ StepHeader(buf, "DONE", HeaderPublish(header[buf]))
    /\ frame' = [frame EXCEPT ![buf].ref = [handle |-> h, generation |-> handle[h].generation]]
    /\ read' = [read EXCEPT ![h].claimed = @ \ {buf}, ![h].holds = @ \cup {buf}]
    /\ UNCHANGED <<handle, epoch, held>>

\* The device asks nobody's leave, and looks at no header.
Transfer(h) ==
    /\ handle[h].state \in {"STAGED", "SUBMITTED"} /\ read[h].unread # {}
    /\ \E arrived \in SUBSET Buffers:
        /\ arrived \subseteq read[h].unread
        /\ frame' = [buf \in Buffers |->
                        IF buf \notin read[h].unread THEN frame[buf]
                        ELSE [frame[buf] EXCEPT !.page = IF buf \in arrived
                                 THEN [block |-> read[h].blocks[buf], version |-> epoch] ELSE Junk]]
        /\ read' = [read EXCEPT ![h].unread = {}, ![h].arrived = arrived]
    /\ UNCHANGED <<header, handle, epoch, held>>

Terminate(h, buf) ==
    /\ handle[h].state = "COMPLETED_IO" /\ buf \in read[h].holds
    /\ StepHeader(buf, "DONE", HeaderTerminate(header[buf], buf \in read[h].arrived))
    /\ frame' = [frame EXCEPT ![buf].ref = NoRef]
    /\ read' = [read EXCEPT ![h].holds = @ \ {buf}]
    /\ UNCHANGED <<handle, epoch, held>>

CompleteShared(h) ==
    /\ read[h].holds = {}
    /\ StepHandle(h, HandleCompleteShared(handle[h]))
    /\ read' = [read EXCEPT ![h] = NoRead]
    /\ UNCHANGED <<header, frame, epoch, held>>

InvalidateFile == epoch' = epoch + 1 /\ UNCHANGED <<header, frame, handle, read, held>>

Next ==
    \/ \E h \in Handles: MoveHandle(h) \/ Define(h) \/ Transfer(h) \/ CompleteShared(h)
    \/ \E p \in Backends, buf \in Buffers:
        \/ Pin(p, buf) \/ Unpin(p, buf) \/ Evict(p, buf) \/ Install(p, buf)
        \/ Claim(p, buf) \/ EndClaim(p, buf) \/ Deliver(p, buf)
    \/ \E h \in Handles, buf \in Buffers: Publish(h, buf) \/ Terminate(h, buf)
    \/ \E buf \in Buffers: AwaitBuffer(buf)
    \/ InvalidateFile

Spec == Init /\ [][Next]_vars

=============================================================================
