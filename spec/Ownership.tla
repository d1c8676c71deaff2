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
    \* yet to move and has moved well, and the block that each stands for.
    \* @type: <<Str, Int>> -> { output: Bool, claimed: Set(Int), holds: Set(Int), undone: Set(Int),
    \*     arrived: Set(Int), blocks: Int -> Int };
    io,
    \* What each backend holds.
    \* @type: Str -> { pins: Int -> Int, claims: Set(Int), delivered: Set(Int),
    \*     asked: Int -> { block: Int, epoch: Int } };
    held

vars == <<header, frame, handle, epoch, io, held>>

\* @type: <<Str, Int>> => Str;
Owner(h) == h[1]
\* @type: { handle: <<Str, Int>>, generation: Int };
NoRef == [handle |-> <<"", 0>>, generation |-> 0]
NoTag == [block |-> -1, epoch |-> 0]
Junk == [block |-> -1, version |-> 0]
\* @type: { output: Bool, claimed: Set(Int), holds: Set(Int), undone: Set(Int), arrived: Set(Int), blocks: Int -> Int };
NoIo == [output |-> FALSE, claimed |-> {}, holds |-> {}, undone |-> {}, arrived |-> {}, blocks |-> [buf \in Buffers |-> -1]]

Init ==
    /\ header = [buf \in Buffers |-> EmptyHeader]
    /\ frame = [buf \in Buffers |-> [tag |-> NoTag, ref |-> NoRef, page |-> Junk]]
    /\ handle = [h \in Handles |-> FreshHandle]
    /\ epoch = 0
    /\ io = [h \in Handles |-> NoIo]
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
    /\ \E answers, afresh \in BOOLEAN:
        held' = [held EXCEPT ![p].pins[buf] = @ + 1, ![p].asked[buf] = IF answers THEN frame[buf].tag ELSE @,
                             ![p].delivered = IF afresh THEN @ \ {buf} ELSE @]
    /\ UNCHANGED <<frame, handle, epoch, io>>

Claiming(p, buf) == buf \in held[p].claims \/ \E h \in Handles: Owner(h) = p /\ buf \in io[h].claimed

Unpin(p, buf) ==
    /\ held[p].pins[buf] > (IF Claiming(p, buf) THEN 1 ELSE 0)
    /\ StepHeader(buf, "DONE", HeaderUnpin(header[buf]))
    /\ held' = IF held[p].pins[buf] > 1 THEN [held EXCEPT ![p].pins[buf] = @ - 1]
               ELSE [held EXCEPT ![p].pins[buf] = 0, ![p].asked[buf] = NoTag, ![p].delivered = @ \ {buf}]
    /\ UNCHANGED <<frame, handle, epoch, io>>

Evict(p, buf) ==
    /\ StepHeader(buf, "DONE", HeaderEvict(header[buf]))
    /\ frame' = [frame EXCEPT ![buf].tag = NoTag, ![buf].page = Junk]
    /\ held' = [held EXCEPT ![p].pins[buf] = @ + 1]
    /\ UNCHANGED <<handle, epoch, io>>

Install(p, buf) ==
    /\ held[p].pins[buf] > 0
    /\ StepHeader(buf, "DONE", HeaderInstall(header[buf]))
    /\ \E block \in Blocks: \E since \in Epochs:
        LET tag == [block |-> block, epoch |-> since]
        IN /\ since <= epoch
           /\ \A other \in Buffers: header[other].tagValid /\ ~header[other].outdated => frame[other].tag # tag
           /\ frame' = [frame EXCEPT ![buf].tag = tag]
           /\ held' = [held EXCEPT ![p].asked[buf] = tag]
    /\ UNCHANGED <<handle, epoch, io>>

Claim(p, buf) ==
    /\ held[p].pins[buf] > 0 /\ header[buf].tagValid
    /\ \E output \in BOOLEAN: StepHeader(buf, "READY", HeaderStartIo(header[buf], output, FALSE, FALSE))
    /\ held' = [held EXCEPT ![p].claims = @ \cup {buf}]
    /\ UNCHANGED <<frame, handle, epoch, io>>

EndClaim(p, buf) ==
    /\ buf \in held[p].claims
    /\ \E good \in BOOLEAN:
        /\ StepHeader(buf, "DONE", HeaderTerminate(header[buf], good))
        /\ \E page \in (IF header[buf].valid THEN {frame[buf].page}
                        ELSE IF good THEN {[block |-> frame[buf].tag.block, version |-> epoch]}
                        ELSE {Junk, frame[buf].page}):
            frame' = [frame EXCEPT ![buf].page = page]
    /\ held' = [held EXCEPT ![p].claims = @ \ {buf}]
    /\ UNCHANGED <<handle, epoch, io>>

Deliver(p, buf) ==
    /\ held[p].asked[buf] # NoTag /\ header[buf].valid
    /\ held' = [held EXCEPT ![p].delivered = @ \cup {buf}]
    /\ UNCHANGED <<header, frame, handle, epoch, io>>

\* The steps that change nothing but a header's flags.
MarkBuffer(buf) ==
    /\ \/ StepHeader(buf, "SLEEP", HeaderAwait(header[buf]))
       \/ StepHeader(buf, "DONE", HeaderMarkDirty(header[buf]))
       \/ header[buf].tagValid /\ \E discard \in BOOLEAN: StepHeader(buf, "DONE", HeaderOutdate(header[buf], discard))
    /\ UNCHANGED <<frame, handle, epoch, io, held>>

-----------------------------------------------------------------------------
(* The life of an IO *)

\* The steps that change nothing but the handle's word.
MoveHandle(h) ==
    /\ \/ StepHandle(h, HandleAcquire(handle[h]))
       \/ StepHandle(h, HandleRelease(handle[h]))
       \/ io[h].claimed = {} /\ StepHandle(h, HandleStage(handle[h]))
       \/ \E inRing \in BOOLEAN: StepHandle(h, HandleSubmit(handle[h], inRing))
       \/ io[h].undone = {} /\ StepHandle(h, HandleCompleteIo(handle[h]))
       \/ StepHandle(h, HandleReclaim(handle[h]))
       \/ StepHandle(h, HandleAwait(handle[h], TRUE))
    /\ UNCHANGED <<header, frame, epoch, io, held>>

Define(h) ==
    /\ StepHandle(h, HandleDefine(handle[h]))
    /\ \E run \in SUBSET Buffers: \E output \in BOOLEAN:
        /\ run \subseteq held[Owner(h)].claims /\ \A buf \in run: header[buf].valid = output
        /\ io' = [io EXCEPT ![h] = [NoIo EXCEPT !.output = output, !.claimed = run, !.undone = run,
                       !.blocks = [buf \in Buffers |-> IF buf \in run THEN frame[buf].tag.block ELSE -1]]]
        /\ held' = [held EXCEPT ![Owner(h)].claims = @ \ run]
    /\ UNCHANGED <<header, frame, epoch>>

Publish(h, buf) ==
    /\ buf \in io[h].claimed
    /\ StepHeader(buf, "DONE", HeaderPublish(header[buf]))
    /\ frame' = [frame EXCEPT ![buf].ref = [handle |-> h, generation |-> handle[h].generation]]
    /\ io' = [io EXCEPT ![h].claimed = @ \ {buf}, ![h].holds = @ \cup {buf}]
    /\ UNCHANGED <<handle, epoch, held>>

\* The device asks nobody's leave, and looks at no header.
Transfer(h) ==
    /\ handle[h].state \in {"STAGED", "SUBMITTED"} /\ io[h].undone # {}
    /\ \E arrived \in SUBSET Buffers:
        /\ arrived \subseteq io[h].undone
        /\ frame' = [buf \in Buffers |->
                        IF io[h].output \/ buf \notin io[h].undone THEN frame[buf]
                        ELSE [frame[buf] EXCEPT !.page = IF buf \in arrived
                                 THEN [block |-> io[h].blocks[buf], version |-> epoch] ELSE Junk]]
        /\ io' = [io EXCEPT ![h].undone = {}, ![h].arrived = arrived]
    /\ UNCHANGED <<header, handle, epoch, held>>

Terminate(h, buf) ==
    /\ handle[h].state = "COMPLETED_IO" /\ buf \in io[h].holds
    /\ StepHeader(buf, "DONE", HeaderTerminate(header[buf], buf \in io[h].arrived))
    /\ frame' = [frame EXCEPT ![buf].ref = NoRef]
    /\ io' = [io EXCEPT ![h].holds = @ \ {buf}]
    /\ UNCHANGED <<handle, epoch, held>>

CompleteShared(h) ==
    /\ io[h].holds = {}
    /\ StepHandle(h, HandleCompleteShared(handle[h]))
    /\ io' = [io EXCEPT ![h] = NoIo]
    /\ UNCHANGED <<header, frame, epoch, held>>

InvalidateFile == epoch' = epoch + 1 /\ UNCHANGED <<header, frame, handle, io, held>>

Next ==
    \/ \E h \in Handles: MoveHandle(h) \/ Define(h) \/ Transfer(h) \/ CompleteShared(h)
    \/ \E p \in Backends, buf \in Buffers:
        \/ Pin(p, buf) \/ Unpin(p, buf) \/ Evict(p, buf) \/ Install(p, buf)
        \/ Claim(p, buf) \/ EndClaim(p, buf) \/ Deliver(p, buf)
    \/ \E h \in Handles, buf \in Buffers: Publish(h, buf) \/ Terminate(h, buf)
    \/ \E buf \in Buffers: MarkBuffer(buf)
    \/ InvalidateFile

Spec == Init /\ [][Next]_vars

=============================================================================
