------------------------------ MODULE SpinLock ------------------------------
(***************************************************************************)
(* The lock of a bucket, a log, a file or the record of flushes.  Protocol *)
(* takes what is done under one as a single step.                          *)
(*                                                                         *)
(* Whoever finds it free may take it.  A backend that is turned away joins *)
(* a line, and once it is first it insists: others look for that before    *)
(* each try.  Backends come back for ever, and may give up at any time.    *)
(***************************************************************************)
EXTENDS Integers, Sequences

CONSTANTS
    \* @type: Set(Str);
    Spinners,
    \* How often the first in line lets itself be turned away.
    \* @type: Int;
    Refusals

VARIABLES
    \* @type: Bool;
    locked,
    \* @type: Seq(Str);
    line,
    \* @type: Set(Str);
    insisting,
    \* "out", "look", "try", "refused", "leave" or "in".
    \* @type: Str -> Str;
    at,
    \* @type: Str -> Int;
    refused

spinVars == <<locked, line, insisting, at, refused>>

Init ==
    /\ locked = FALSE /\ line = <<>> /\ insisting = {}
    /\ at = [p \in Spinners |-> "out"] /\ refused = [p \in Spinners |-> 0]

GoTo(p, where) == at' = [at EXCEPT ![p] = where]

Arrive(p) == at[p] = "out" /\ GoTo(p, "look") /\ UNCHANGED <<locked, line, insisting, refused>>

KeptOut(p) == p \notin insisting /\ insisting # {}

Look(p) ==
    /\ at[p] = "look" /\ GoTo(p, IF KeptOut(p) THEN "refused" ELSE "try")
    /\ UNCHANGED <<locked, line, insisting, refused>>

IsFree(p) == ~locked

Try(p) ==
    /\ at[p] = "try" /\ locked' = TRUE /\ GoTo(p, IF IsFree(p) THEN "leave" ELSE "refused")
    /\ UNCHANGED <<line, insisting, refused>>

\* @type: (Str, Seq(Str)) => Bool;
IsFirst(p, waiters) == waiters[1] = p

TurnAway(p) ==
    /\ at[p] = "refused" /\ GoTo(p, "look")
    /\ line' = IF \E i \in DOMAIN line: line[i] = p THEN line ELSE Append(line, p)
    /\ LET first == IsFirst(p, line')
       IN /\ insisting' = IF first /\ refused[p] = Refusals THEN insisting \cup {p} ELSE insisting
          /\ refused' = IF first /\ refused[p] < Refusals THEN [refused EXCEPT ![p] = @ + 1] ELSE refused
    /\ UNCHANGED locked

OutOfLine(p) ==
    /\ LET IsOther(q) == q # p IN line' = SelectSeq(line, IsOther)
    /\ insisting' = insisting \ {p} /\ refused' = [refused EXCEPT ![p] = 0] /\ UNCHANGED locked

Leave(p) == at[p] = "leave" /\ GoTo(p, "in") /\ OutOfLine(p)

Unlock(p) == at[p] = "in" /\ locked' = FALSE /\ GoTo(p, "out") /\ UNCHANGED <<line, insisting, refused>>

\* Its deadline has passed.
GiveUp(p) == at[p] = "refused" /\ GoTo(p, "out") /\ OutOfLine(p)

Runs(p) == Look(p) \/ Try(p) \/ TurnAway(p) \/ Leave(p) \/ Unlock(p)

Next ==
    \/ \E p \in Spinners: Arrive(p)
    \/ \E p \in Spinners: Runs(p)
    \/ \E p \in Spinners: GiveUp(p)

Spec == Init /\ [][Next]_spinVars /\ \A p \in Spinners: WF_spinVars(Runs(p))

OneHolder == \A p, q \in Spinners: {at[p], at[q]} \subseteq {"leave", "in"} => p = q

NoSpinnerStarves == \A p \in Spinners: []<>(at[p] = "out")

=============================================================================
