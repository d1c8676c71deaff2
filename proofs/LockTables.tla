----------------------------- MODULE LockTables -----------------------------
(* ContentLock with seven middle counts of sharers.  tools/proofs/words.py *)
(* says what each class is in C, where MaxSharers is 2^32 - 1.             *)
EXTENDS Integers, TLC

MaxSharers == 9

INSTANCE ContentLock

SharerClass(sharers) ==
    CASE sharers = 0          -> "none"
      [] sharers = 1          -> "one"
      [] sharers = MaxSharers -> "all"
      [] OTHER                -> "middle"

INSTANCE StepTable WITH Words <- LockWords, Counter <- "sharers", Class <- SharerClass

=============================================================================
