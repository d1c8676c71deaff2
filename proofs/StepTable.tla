----------------------------- MODULE StepTable ------------------------------
(***************************************************************************)
(* The table of a step operator, from which its C contract is generated.   *)
(*                                                                         *)
(* A word is a record with one integer field, its counter.  A table has a  *)
(* row for each value of the arguments and of the fields that the operator *)
(* reads or writes; the counter appears as its class, and in the result as *)
(* a difference.  `faithful` says that these rows, with every other field  *)
(* left as it was, give the operator's result for every word.              *)
(***************************************************************************)
EXTENDS Integers, TLC

CONSTANTS
    Words,      \* every word, with a small range for the counter
    Counter,    \* the name of the integer field
    Class(_)    \* the class of a counter value, as a string

\* TLC evaluates a definition of an instantiated module anew at each use,
\* but one of a LET only once.
Table(Step(_, _), Arguments) ==
    LET base == CHOOSE w \in Words : TRUE
        Fields == DOMAIN base
        Counts == {w[Counter] : w \in Words}
        first == [n \in Counts |-> CHOOSE m \in Counts : Class(m) = Class(n)]
        Ignores(f) ==
            \A w \in Words : w[f] # base[f] =>
                \A a \in Arguments :
                    LET plain == Step([w EXCEPT ![f] = base[f]], a)
                    IN /\ plain.word[f] = base[f]
                       /\ Step(w, a) = [plain EXCEPT !.word[f] = w[f]]
        used == {f \in Fields : ~Ignores(f)}
        Representative(w) ==
            [f \in Fields |-> IF f \notin used THEN base[f]
                              ELSE IF f = Counter THEN first[w[f]] ELSE w[f]]
        Predicted(w, a) ==
            LET r == Representative(w)
                step == Step(r, a)
            IN [step EXCEPT !.word = [f \in Fields |->
                    IF f \notin used THEN w[f]
                    ELSE IF f = Counter THEN w[f] + step.word[f] - r[f]
                    ELSE step.word[f]]]
        Row(r, a) ==
            LET step == Step(r, a)
            IN [arguments |-> a,
                before |-> [f \in used |-> IF f = Counter THEN Class(r[f]) ELSE r[f]],
                outcome |-> step.outcome,
                after |-> [f \in used |-> IF f = Counter THEN step.word[f] - r[f]
                                          ELSE step.word[f]]]
        wrong == {w \in Words : \E a \in Arguments : Step(w, a) # Predicted(w, a)}
    IN [faithful |-> wrong = {},
        exception |-> IF wrong = {} THEN base ELSE CHOOSE w \in wrong : TRUE,
        rows |-> {Row(r, a) : r \in {Representative(w) : w \in Words}, a \in Arguments}]

\* The values that each field other than the counter can take.
Ranges == [f \in DOMAIN (CHOOSE w \in Words : TRUE) \ {Counter} |-> {w[f] : w \in Words}]

=============================================================================
