----------------------------- MODULE WordTables -----------------------------
(***************************************************************************)
(* The rely and the guarantee of one kind of word as tables over its views,*)
(* and the laws that let a harness use them.                               *)
(***************************************************************************)
EXTENDS Interference, Sequences, FiniteSets, TLC

CONSTANTS
    Words, Holdings,  \* with small ranges for the counters
    Kept,             \* every value of a rely's third argument
    View(_, _), Ok(_), Rely(_, _, _), Moves(_, _),
    Change(_, _)      \* the facts of a move that its two views leave out

RECURSIVE AsSequence(_)
AsSequence(set) ==
    IF set = {} THEN <<>> ELSE LET x == CHOOSE x \in set: TRUE IN <<x>> \o AsSequence(set \ {x})

\* One definition, so that TLC computes each part once.  Rows name a view by its place in `views`.
Tables ==
    LET See(s) == View(s.word, s.held)
        states == TLCEval({s \in [word: Words, held: Holdings]: Ok(See(s))})
        views == TLCEval(AsSequence({See(s): s \in states}))
        ids == DOMAIN views
        id == TLCEval([s \in states |-> CHOOSE i \in ids: views[i] = See(s)])
        after == TLCEval([i \in ids |-> TLCEval({n \in ids \X Kept: Rely(views[i], views[n[1]], n[2])})])
        \* Where a second step leads, after a first that ended in m.  Many views share these sets.
        onward == TLCEval([m \in ids \X Kept |-> TLCEval({<<n[1], m[2] \cap n[2]>>: n \in after[m[1]]})])
        Row(s, t) == <<id[s], id[t], Change(s, t)>>
        guarantee == TLCEval(UNION {{Row(s, t): t \in Moves(s.word, s.held) \cap states}: s \in states})
    IN [views |-> views,
        rely |-> UNION {{<<i, n[1], n[2]>>: n \in after[i]}: i \in ids},
        guarantee |-> guarantee,
        laws |->
            [reflexive |-> \A i \in ids: <<i, UNION Kept>> \in after[i],
             transitive |-> \A first \in {after[i]: i \in ids}:
                                \A second \in {onward[m]: m \in first}: second \subseteq first,
             \* Views lose the counters, and yet no row stands for anything but moves.
             faithful |-> \A s \in states:
                 LET moves == TLCEval(Moves(s.word, s.held))
                     near == TLCEval({row[2]: row \in {row \in guarantee: row[1] = id[s]}})
                 IN \A t \in states: id[t] \in near /\ Row(s, t) \in guarantee => t \in moves]]

=============================================================================
