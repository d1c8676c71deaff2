----------------------------- MODULE PgLogTrace -----------------------------
(***************************************************************************)
(* Replays a log against PgHandle, and prints one verdict: that all of it  *)
(* was consumed, or which event first breaks a rule. A violated invariant  *)
(* would say the same, after TLC had rebuilt and printed the whole replay. *)
(*                                                                         *)
(* The log comes in batches, one for each step, because TLC's cost for a   *)
(* step grows with the number of handles. An entry is <<handle, process,   *)
(* from, to>>, or <<>> where the server set up its shared memory anew.     *)
(***************************************************************************)
EXTENDS PgHandle, Sequences, TLC

CONSTANTS Entries,  \* the distinct entries
          Batches   \* the log, as sequences of indices into Entries

VARIABLES batch,    \* the next one to replay
          replay    \* the server after `consumed` entries, and the rule that the next breaks

Event(entry) == [handle |-> entry[1], process |-> entry[2], from |-> entry[3], to |-> entry[4]]

Consume(r, entry) ==
    IF r.broken # "none" THEN r
    ELSE IF entry = <<>> THEN [r EXCEPT !.server = Server(TRUE), !.consumed = @ + 1]
    ELSE LET e    == Event(entry)
             rule == Broken(r.server, e)
         IN  IF rule # "none" THEN [r EXCEPT !.broken = rule]
             ELSE [r EXCEPT !.server = After(@, e), !.consumed = @ + 1]

\* Halving keeps TLC's stack shallow.
RECURSIVE ConsumeRange(_, _, _, _)
ConsumeRange(r, indices, first, last) ==
    IF first = last THEN Consume(r, Entries[indices[first]])
    ELSE LET middle == (first + last) \div 2
         IN  CHOOSE result \in {ConsumeRange(half, indices, middle + 1, last) :
                                    half \in {ConsumeRange(r, indices, first, middle)}} : TRUE

Init ==
    /\ batch = 1
    /\ replay = [server |-> Server(FALSE), consumed |-> 0, broken |-> "none"]

Running == batch \in DOMAIN Batches /\ replay.broken = "none"

ReplayBatch ==
    /\ Running
    /\ \E indices \in {Batches[batch]} : replay' = ConsumeRange(replay, indices, 1, Len(indices))
    /\ batch' = batch + 1

GiveVerdict ==
    /\ ~Running
    /\ PrintT([consumed |-> replay.consumed, broken |-> replay.broken])
    /\ UNCHANGED <<batch, replay>>

Next == ReplayBatch \/ GiveVerdict

=============================================================================
