-------------------------- MODULE LockInterference --------------------------
(***************************************************************************)
(* Two more kinds of word, in the terms of Interference: a content lock,   *)
(* and the page that it guards.                                            *)
(*                                                                         *)
(* A page is a second view of a buffer's header, with its log position.    *)
(* A step must satisfy both views' relies, or both their guarantees.  One  *)
(* table for the two would be three times as long and as wide.             *)
(***************************************************************************)
EXTENDS Interference, ContentLock

-----------------------------------------------------------------------------
(* A content lock.  `held` has shares, owns and reserves. *)

LockHoldings == [shares: BOOLEAN, owns: BOOLEAN, reserves: BOOLEAN]

LockView(w, held) ==
    [exclusive |-> w.exclusive, waiters |-> w.waiters, reserved |-> w.reserved, draining |-> w.draining,
     shares |-> held.shares, owns |-> held.owns, reserves |-> held.reserves,
     anySharer |-> w.sharers > 0, manySharers |-> w.sharers > 1, allSharers |-> w.sharers = MaxSharers]

LockOk(v) ==
    /\ v.exclusive => ~v.anySharer
    /\ v.waiters => v.exclusive \/ v.anySharer \/ v.reserved
    /\ v.draining => v.reserved /\ (v.exclusive \/ v.anySharer)
    /\ v.shares => v.anySharer
    /\ v.owns => v.exclusive
    /\ v.reserves => v.reserved /\ ~v.shares /\ ~v.owns

LockRely(v, u, kept) == LockOk(u) /\ u.shares = v.shares /\ u.owns = v.owns /\ u.reserves = v.reserves

\* Locks do not nest, and only a sharer passes a reservation.
LockMoves(w, held) ==
    LET Entering(alone) == [shares |-> ~alone, owns |-> alone, reserves |-> FALSE]
        nothing == [shares |-> FALSE, owns |-> FALSE, reserves |-> FALSE]
        Trying(entitled, step, alone) == Taking(entitled, step, IF step.outcome = "DONE" THEN Entering(alone) ELSE held)
    IN UNION {
        {Move(w, held)},
        Trying(held = nothing, LockAcquire(w, FALSE, TRUE, TRUE), FALSE),
        UNION {Trying(held = nothing, LockAcquire(w, alone, TRUE, FALSE), alone)
                   \cup Trying(held.reserves, LockRedeem(w, alone), alone): alone \in BOOLEAN},
        Taking(held = nothing, LockReserve(w), [held EXCEPT !.reserves = TRUE]),
        Taking(held.reserves, LockWithdraw(w), nothing),
        Taking(held.shares, LockUpgrade(w), Entering(TRUE)),
        Taking(held.owns, LockDowngrade(w), Entering(FALSE)),
        Taking(held.shares \/ held.owns, LockRelease(w), nothing)}

-----------------------------------------------------------------------------
(* A page.  `held` has locked (either way), alone, and io (a claim or custody). *)

PageWords == [valid: BOOLEAN, dirty: BOOLEAN, inProgress: BOOLEAN]
PageHoldings == [locked: BOOLEAN, alone: BOOLEAN, io: BOOLEAN]

PageView(w, held) ==
    [valid |-> w.valid, dirty |-> w.dirty, inProgress |-> w.inProgress,
     locked |-> held.locked, alone |-> held.alone, io |-> held.io]

PageOk(v) == (v.alone => v.locked) /\ (v.io => v.inProgress)

\* `kept` says whether "samePosition" holds from v to u.
PageRely(v, u, kept) ==
    /\ PageOk(u)
    /\ u.locked = v.locked /\ u.alone = v.alone /\ u.io = v.io
    /\ v.io \/ (v.locked /\ v.valid) => "samePosition" \in kept /\ u.valid = v.valid
    /\ v.locked /\ ~v.dirty => ~u.dirty
    /\ v.alone /\ v.valid /\ ~v.inProgress => ~u.inProgress

\* Dirtying needs the exclusive lock, and claiming for output either.
PageMoves(w, held) ==
    {move \in [word: PageWords, held: PageHoldings]:
        /\ move.word.dirty /\ ~w.dirty => held.alone
        /\ move.word.inProgress /\ ~w.inProgress /\ w.valid => held.locked}

\* A change raises it, and a read starts it afresh.
PageMaySetPosition(v) == IF v.valid THEN v.alone /\ ~v.inProgress ELSE v.io

=============================================================================
