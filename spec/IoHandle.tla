------------------------------ MODULE IoHandle ------------------------------
(***************************************************************************)
(* The state word of an IO handle, and every way in which it may change.   *)
(*                                                                         *)
(* As in BufferHeader, each operator is total and is one compare-and-swap. *)
(* src/core/handle_step.c is proved to compute them.                       *)
(*                                                                         *)
(*   state       where the handle is in its life cycle                     *)
(*   generation  rises on each return to IDLE; a wait reference is a       *)
(*               handle and a generation, and a later one means "finished" *)
(*   inRing      the completion will appear in the owner's ring, and stays *)
(*               there until somebody reaps it                             *)
(*   waiters     somebody may be asleep on this word; a step that clears   *)
(*               the flag obliges its caller to wake them                  *)
(***************************************************************************)
EXTENDS Integers

\* @typeAlias: handle = { state: Str, generation: Int, inRing: Bool, waiters: Bool };
\* @typeAlias: handleStep = { outcome: Str, word: $handle };
IoHandleAliases == TRUE

\* @type: Set(Str);
HandleStates == {"IDLE", "HANDED_OUT", "DEFINED", "STAGED", "SUBMITTED",
                 "COMPLETED_IO", "COMPLETED_SHARED"}

\* @type: $handle;
FreshHandle == [state |-> "IDLE", generation |-> 1, inRing |-> FALSE, waiters |-> FALSE]

\* @type: (Str, $handle) => $handleStep;
HandleStep(outcome, word) == [outcome |-> outcome, word |-> word]

\* @type: ($handle, Str, $handle) => $handleStep;
HandleMove(w, from, new) ==
    IF w.state = from THEN HandleStep("DONE", new) ELSE HandleStep("REFUSED", w)

-----------------------------------------------------------------------------
(* The owner prepares an IO *)

\* @type: $handle => $handleStep;
HandleAcquire(w) == HandleMove(w, "IDLE", [w EXCEPT !.state = "HANDED_OUT"])

\* @type: $handle => $handleStep;
HandleRelease(w) ==
    HandleMove(w, "HANDED_OUT", [w EXCEPT !.state = "IDLE", !.generation = @ + 1])

\* @type: $handle => $handleStep;
HandleDefine(w) == HandleMove(w, "HANDED_OUT", [w EXCEPT !.state = "DEFINED"])

\* @type: $handle => $handleStep;
HandleStage(w) == HandleMove(w, "DEFINED", [w EXCEPT !.state = "STAGED"])

\* Sleepers are woken: the ring may now need one of them to reap it.
\* @type: ($handle, Bool) => $handleStep;
HandleSubmit(w, inRing) ==
    HandleMove(w, "STAGED", [w EXCEPT !.state = "SUBMITTED", !.inRing = inRing,
                                      !.waiters = FALSE])

-----------------------------------------------------------------------------
(* Anybody completes it, and the owner takes the handle back *)

\* @type: $handle => $handleStep;
HandleCompleteIo(w) ==
    HandleMove(w, "SUBMITTED", [w EXCEPT !.state = "COMPLETED_IO", !.inRing = FALSE])

\* @type: $handle => $handleStep;
HandleCompleteShared(w) ==
    HandleMove(w, "COMPLETED_IO", [w EXCEPT !.state = "COMPLETED_SHARED", !.waiters = FALSE])

\* @type: $handle => $handleStep;
HandleReclaim(w) ==
    HandleMove(w, "COMPLETED_SHARED", [w EXCEPT !.state = "IDLE", !.generation = @ + 1])

-----------------------------------------------------------------------------
(* Waiting *)

\* One look at the handle by the holder of a wait reference.  `current` says
\* that the reference has this word's generation.  No published reference is
\* current at IDLE or HANDED_OUT.
\* @type: ($handle, Bool) => $handleStep;
HandleAwait(w, current) ==
    IF ~current \/ w.state = "COMPLETED_SHARED" THEN HandleStep("FINISHED", w)
    ELSE IF w.state \in {"IDLE", "HANDED_OUT"} THEN HandleStep("REFUSED", w)
    ELSE IF w.inRing THEN HandleStep("REAP", w)
    ELSE HandleStep("SLEEP", [w EXCEPT !.waiters = TRUE])

=============================================================================
