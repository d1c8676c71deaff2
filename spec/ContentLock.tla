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
(*   sharers    holders of the shared lock                                 *)
(*   exclusive  somebody holds it alone                                    *)
(*   waiters    somebody may be asleep on this word; a step that clears    *)
(*              the flag obliges its caller to wake them                   *)
(***************************************************************************)
EXTENDS Integers

CONSTANT
    \* @type: Int;
    MaxSharers

ASSUME MaxSharers >= 1

\* @typeAlias: lock = { sharers: Int, exclusive: Bool, waiters: Bool };
\* @typeAlias: lockStep = { outcome: Str, word: $lock };
ContentLockAliases == TRUE

\* @type: Set($lock);
LockWords == [sharers: 0..MaxSharers, exclusive: BOOLEAN, waiters: BOOLEAN]

\* @type: $lock;
FreeLock == [sharers |-> 0, exclusive |-> FALSE, waiters |-> FALSE]

\* @type: (Str, $lock) => $lockStep;
LockStep(outcome, word) == [outcome |-> outcome, word |-> word]

\* @type: ($lock, Bool, Bool) => $lockStep;
LockAcquire(w, alone, wait) ==
    IF w.exclusive \/ (IF alone THEN w.sharers > 0 ELSE w.sharers = MaxSharers)
    THEN IF wait THEN LockStep("SLEEP", [w EXCEPT !.waiters = TRUE]) ELSE LockStep("REFUSED", w)
    ELSE IF alone THEN LockStep("DONE", [w EXCEPT !.exclusive = TRUE])
    ELSE LockStep("DONE", [w EXCEPT !.sharers = @ + 1])

\* The last holder to leave wakes every waiter.
\* @type: $lock => $lockStep;
LockRelease(w) ==
    IF w.exclusive THEN LockStep("DONE", [w EXCEPT !.exclusive = FALSE, !.waiters = FALSE])
    ELSE IF w.sharers = 0 THEN LockStep("REFUSED", w)
    ELSE LockStep("DONE", [w EXCEPT !.sharers = @ - 1, !.waiters = @ /\ w.sharers > 1])

=============================================================================
