----------------------------- MODULE ContentLock ----------------------------
(***************************************************************************)
(* The word of a page's content lock, and every way in which it may change.*)
(*                                                                         *)
(* As in BufferHeader, each operator is total and is one compare-and-swap. *)
(* src/core/lock_step.c is proved to compute them.                         *)
(*                                                                         *)
(* A write takes the lock shared only to make its claim.  From then on     *)
(* IO_IN_PROGRESS keeps the page still: whoever takes the lock exclusively *)
(* and finds that flag lets go again, and waits for the IO instead.  So    *)
(* the lock passes to the IO, and its completer releases it.               *)
(*                                                                         *)
(* Whoever comes may take a lock that is free, ahead of its waiters, which *)
(* keeps a busy lock busy.  But one waiter at a time may reserve it, and   *)
(* is then the next to get it.  Locking says which, and when.              *)
(*                                                                         *)
(*   sharers    holders of the shared lock                                 *)
(*   exclusive  somebody holds it alone                                    *)
(*   waiters    somebody may be asleep on this word; a step that clears    *)
(*              the flag obliges its caller to wake them                   *)
(*   reserved   it is kept for one waiter                                  *)
(*   draining   as `waiters`, for that one.  With a single flag, another   *)
(*              could set it again, and it would sleep on a free lock.     *)
(***************************************************************************)
EXTENDS Integers

CONSTANT
    \* @type: Int;
    MaxSharers

ASSUME MaxSharers >= 1

\* @typeAlias: lock = { sharers: Int, exclusive: Bool, waiters: Bool, reserved: Bool, draining: Bool };
\* @typeAlias: lockStep = { outcome: Str, word: $lock };
ContentLockAliases == TRUE

\* @type: Set($lock);
LockWords == [sharers: 0..MaxSharers, exclusive: BOOLEAN, waiters: BOOLEAN, reserved: BOOLEAN, draining: BOOLEAN]

\* @type: $lock;
FreeLock == [sharers |-> 0, exclusive |-> FALSE, waiters |-> FALSE, reserved |-> FALSE, draining |-> FALSE]

\* @type: (Str, $lock) => $lockStep;
LockStep(outcome, word) == [outcome |-> outcome, word |-> word]

\* @type: ($lock, Bool) => Bool;
HasRoomFor(w, alone) == ~w.exclusive /\ IF alone THEN w.sharers = 0 ELSE w.sharers < MaxSharers

\* @type: ($lock, Bool) => $lock;
Entered(w, alone) == IF alone THEN [w EXCEPT !.exclusive = TRUE] ELSE [w EXCEPT !.sharers = @ + 1]

\* A write's claim `passes` a reservation to join sharers, one of which may be waiting for that write.
\* @type: ($lock, Bool, Bool, Bool) => $lockStep;
LockAcquire(w, alone, wait, passes) ==
    IF HasRoomFor(w, alone) /\ (~w.reserved \/ (passes /\ w.sharers > 0)) THEN LockStep("DONE", Entered(w, alone))
    ELSE IF wait THEN LockStep("SLEEP", [w EXCEPT !.waiters = TRUE])
    ELSE LockStep("REFUSED", w)

\* Each release wakes the waiters, or overlapping sharers could keep one from ever looking
\* again.  Under a reservation only the last does.
\* @type: $lock => $lockStep;
LockRelease(w) ==
    IF w.exclusive THEN LockStep("DONE", [w EXCEPT !.exclusive = FALSE, !.waiters = FALSE, !.draining = FALSE])
    ELSE IF w.sharers = 0 THEN LockStep("REFUSED", w)
    ELSE IF w.sharers > 1 /\ w.reserved THEN LockStep("DONE", [w EXCEPT !.sharers = @ - 1])
    ELSE LockStep("DONE", [w EXCEPT !.sharers = @ - 1, !.waiters = FALSE, !.draining = FALSE])

-----------------------------------------------------------------------------
(* A reservation is made, and then either redeemed or withdrawn *)

\* @type: $lock => $lockStep;
LockReserve(w) == IF w.reserved THEN LockStep("REFUSED", w) ELSE LockStep("DONE", [w EXCEPT !.reserved = TRUE])

\* A sharer lets in those whom its reservation has kept out.
\* @type: ($lock, Bool) => $lockStep;
LockRedeem(w, alone) ==
    IF ~w.reserved THEN LockStep("REFUSED", w)
    ELSE IF ~HasRoomFor(w, alone) THEN LockStep("SLEEP", [w EXCEPT !.draining = TRUE])
    ELSE LockStep("DONE", [Entered(w, alone) EXCEPT !.reserved = FALSE, !.draining = FALSE, !.waiters = @ /\ alone])

\* @type: $lock => $lockStep;
LockWithdraw(w) ==
    IF w.reserved THEN LockStep("DONE", [w EXCEPT !.reserved = FALSE, !.draining = FALSE, !.waiters = FALSE])
    ELSE LockStep("REFUSED", w)

-----------------------------------------------------------------------------
(* Changing mode without letting go.  Neither waits, so two upgraders cannot deadlock. *)

\* @type: $lock => $lockStep;
LockUpgrade(w) ==
    IF w.sharers = 1 /\ ~w.exclusive THEN LockStep("DONE", [w EXCEPT !.sharers = @ - 1, !.exclusive = TRUE])
    ELSE LockStep("REFUSED", w)

\* @type: $lock => $lockStep;
LockDowngrade(w) ==
    IF w.sharers = 0 /\ w.exclusive
    THEN LockStep("DONE", [w EXCEPT !.sharers = @ + 1, !.exclusive = FALSE, !.waiters = FALSE, !.draining = FALSE])
    ELSE LockStep("REFUSED", w)

=============================================================================
