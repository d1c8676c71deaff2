------------------------------ MODULE Recording -----------------------------
(***************************************************************************)
(* Recorded runs of the C, as tests/conformance/recorder.c writes them,    *)
(* and a walk along them.  The walk is deterministic; where it stops, it   *)
(* prints how far it got.                                                  *)
(***************************************************************************)
EXTENDS Integers, Sequences, TLC

CONSTANTS
    EventCount,
    \* <<action, slot, subject, detail, buffers, options, state>>.  Buffers and
    \* handles count from 0, as in C.  An empty state means "unchanged".
    EventAt(_)

VARIABLES
    position,
    taken,  \* how often each action has been
    stopped

\* Backends by slot, and then the workers of each.
Names == <<"A", "B", "C", "D", "A1", "A2", "B1", "B2", "C1", "C2", "D1", "D2">>

Event == EventAt(position)
Who == Names[Event[2] + 1]
Subject == Event[3]
Detail == Event[4]
TheBuffer == Subject + 1

Count(name) == taken' = (name :> (IF name \in DOMAIN taken THEN taken[name] + 1 ELSE 1)) @@ taken

Bit(flag, value) == IF flag THEN value ELSE 0

PinsAndFlags(w) ==
    <<w.pins,
      Bit(w.tagValid, 1) + Bit(w.valid, 2) + Bit(w.dirty, 4) + Bit(w.inProgress, 8)
          + Bit(w.error, 16) + Bit(w.published, 32) + Bit(w.waiters, 64) + Bit(w.outdated, 128)>>

Joined(Words(_), count) ==
    LET upTo[i \in 0..count] == IF i = 0 THEN <<>> ELSE upTo[i - 1] \o Words(i) IN upTo[count]

=============================================================================
