---------------------------- MODULE SpinLockModel ---------------------------
(* States that SpinLock should reach, and known ways to get it wrong.      *)
EXTENDS SpinLock

TakenPastInsister == \E p \in Spinners \ insisting: at[p] = "leave" /\ insisting # {}
FullLine == Len(line) = 3

Never(p) == FALSE
Always(p) == TRUE
Anybody(p, waiters) == TRUE

=============================================================================
