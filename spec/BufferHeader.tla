---------------------------- MODULE BufferHeader ----------------------------
(***************************************************************************)
(* The state word of a buffer, and every way in which it may change.       *)
(*                                                                         *)
(* Each operator is one compare-and-swap: it maps the word to an outcome   *)
(* and a new word.  All are total: where a step does not apply, the word   *)
(* comes back unchanged.  src/core/header_step.c is proved to compute them.*)
(*                                                                         *)
(*   pins        holders that keep the buffer from being evicted           *)
(*   tagValid    TAG_VALID: the buffer stands for a block                  *)
(*   valid       VALID: the frame holds that block's contents              *)
(*   dirty       DIRTY: the frame is newer than the file                   *)
(*   inProgress  IO_IN_PROGRESS: somebody has claimed the buffer for IO    *)
(*   error       IO_ERROR: the last IO failed; a note, never an obstacle   *)
(*   published   the wait reference is set, and the IO holds its own pin   *)
(*   waiters     somebody may be asleep on this word; a step that clears   *)
(*               the flag obliges its caller to wake them                  *)
(*   outdated    the block has changed or gone, so the buffer cannot be    *)
(*               found or dirtied; those who have it pinned may finish     *)
(***************************************************************************)
EXTENDS Integers

CONSTANT
    \* @type: Int;
    MaxPins

ASSUME MaxPins >= 2

\* @typeAlias: header = { pins: Int, tagValid: Bool, valid: Bool, dirty: Bool,
\*     inProgress: Bool, error: Bool, published: Bool, waiters: Bool, outdated: Bool };
\* @typeAlias: headerStep = { outcome: Str, word: $header };
BufferHeaderAliases == TRUE

\* @type: Set($header);
HeaderWords ==
    [pins: 0..MaxPins, tagValid: BOOLEAN, valid: BOOLEAN, dirty: BOOLEAN,
     inProgress: BOOLEAN, error: BOOLEAN, published: BOOLEAN, waiters: BOOLEAN,
     outdated: BOOLEAN]

\* @type: $header;
EmptyHeader ==
    [pins |-> 0, tagValid |-> FALSE, valid |-> FALSE, dirty |-> FALSE,
     inProgress |-> FALSE, error |-> FALSE, published |-> FALSE, waiters |-> FALSE,
     outdated |-> FALSE]

\* @type: (Str, $header) => $headerStep;
HeaderStep(outcome, word) == [outcome |-> outcome, word |-> word]

-----------------------------------------------------------------------------
(* Pins and eviction *)

\* The last pin is kept back, so that publishing an IO cannot fail.
\* @type: $header => $headerStep;
HeaderPin(w) ==
    IF ~w.tagValid \/ w.outdated THEN HeaderStep("REFUSED", w)
    ELSE IF w.pins >= MaxPins - 1 THEN HeaderStep("PIN_LIMIT", w)
    ELSE HeaderStep("DONE", [w EXCEPT !.pins = @ + 1])

\* The last pin of a buffer under IO belongs to the claimant or to the IO.
\* @type: $header => $headerStep;
HeaderUnpin(w) ==
    IF w.pins > (IF w.inProgress THEN 1 ELSE 0)
    THEN HeaderStep("DONE", [w EXCEPT !.pins = @ - 1])
    ELSE HeaderStep("REFUSED", w)

\* Nobody can pin a buffer without a tag, so the evictor has it to itself.
\* @type: $header => $headerStep;
HeaderEvict(w) ==
    IF w.pins = 0 /\ ~w.dirty
    THEN HeaderStep("DONE", [w EXCEPT !.pins = 1, !.tagValid = FALSE,
                                      !.valid = FALSE, !.error = FALSE, !.outdated = FALSE])
    ELSE HeaderStep("REFUSED", w)

\* @type: $header => $headerStep;
HeaderInstall(w) ==
    IF w.pins = 1 /\ ~w.tagValid
    THEN HeaderStep("DONE", [w EXCEPT !.tagValid = TRUE])
    ELSE HeaderStep("REFUSED", w)

-----------------------------------------------------------------------------
(* Changes *)

\* Under the exclusive content lock, whose holder has seen any write end.
\* @type: $header => $headerStep;
HeaderMarkDirty(w) ==
    IF ~w.valid \/ w.inProgress \/ w.outdated THEN HeaderStep("REFUSED", w)
    ELSE IF w.dirty THEN HeaderStep("ALREADY_DONE", w)
    ELSE HeaderStep("DONE", [w EXCEPT !.dirty = TRUE])

\* Changes are lost only with `discard`, and then not under a write, which
\* could land later.  A read in flight goes on, for those who have joined it.
\* @type: ($header, Bool) => $headerStep;
HeaderOutdate(w, discard) ==
    IF w.dirty /\ ~discard THEN HeaderStep("REFUSED", w)
    ELSE IF w.dirty /\ w.inProgress THEN HeaderStep("MUST_WAIT", w)
    ELSE HeaderStep("DONE", [w EXCEPT !.outdated = TRUE, !.dirty = FALSE])

-----------------------------------------------------------------------------
(* IO *)

\* The StartBufferIO decision table.  `join` says that the caller can take a
\* wait reference away with it, and `wait` that it is willing to block.
\* @type: ($header, Bool, Bool, Bool) => $headerStep;
HeaderStartIo(w, output, wait, join) ==
    IF w.inProgress
    THEN IF w.published /\ join THEN HeaderStep("JOINED", w)
         ELSE IF wait THEN HeaderStep("MUST_WAIT", w)
         ELSE HeaderStep("IN_PROGRESS", w)
    ELSE IF (IF output THEN ~w.dirty ELSE w.valid)
         THEN HeaderStep("ALREADY_DONE", w)
         ELSE HeaderStep("READY", [w EXCEPT !.inProgress = TRUE])

\* Hands a claim over to an IO.  Sleepers are woken: they now have a
\* reference to follow, and may be the only ones left to finish that IO.
\* @type: $header => $headerStep;
HeaderPublish(w) ==
    IF w.inProgress /\ ~w.published /\ w.pins < MaxPins
    THEN HeaderStep("DONE", [w EXCEPT !.pins = @ + 1, !.published = TRUE,
                                      !.waiters = FALSE])
    ELSE HeaderStep("REFUSED", w)

\* Ends a claim or an IO, and drops the IO's pin if it had one.  After a good
\* read or write alike, the frame and the file agree.
\* @type: ($header, Bool) => $headerStep;
HeaderTerminate(w, good) ==
    IF w.inProgress /\ w.pins > 0
    THEN HeaderStep("DONE",
             [w EXCEPT !.pins = IF w.published THEN @ - 1 ELSE @,
                       !.valid = @ \/ good, !.dirty = @ /\ ~good, !.error = ~good,
                       !.inProgress = FALSE, !.published = FALSE,
                       !.waiters = FALSE])
    ELSE HeaderStep("REFUSED", w)

\* One pass of WaitIO: finished, a reference to wait on, or a sleep to come.
\* @type: $header => $headerStep;
HeaderAwait(w) ==
    IF ~w.inProgress THEN HeaderStep("FINISHED", w)
    ELSE IF w.published THEN HeaderStep("JOINED", w)
    ELSE HeaderStep("SLEEP", [w EXCEPT !.waiters = TRUE])

=============================================================================
