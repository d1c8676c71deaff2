------------------------------ MODULE Scripts -------------------------------
(***************************************************************************)
(* What the backends of a model do, and the states that they should reach. *)
(* Ending a batch or a host's claim is in no script: it is a duty, and can *)
(* come between any two calls.                                             *)
(***************************************************************************)
EXTENDS Instance

Step(name, blocks, options) == <<[name |-> name, blocks |-> blocks, options |-> options]>>
Just(name) == Step(name, <<>>, {})
Take(block) == Step("Pin", <<block>>, {})
Drop(block) == Step("Unpin", <<block>>, {})
Start(blocks) == Step("Start", blocks, {"wait", "join"})
Finish(blocks) == Step("WaitRead", blocks, {})
Read(block) == Take(block) \o Start(<<block>>) \o Finish(<<block>>)
ReadTwo == Take(0) \o Take(1) \o Start(<<0, 1>>) \o Finish(<<0, 1>>)
Batch == Just("BeginBatch")

\* A reads two blocks at once, and B wants the second.
Overlap == [A |-> ReadTwo, B |-> Read(1)]
\* Both read the same two blocks.
Race == [A |-> ReadTwo, B |-> ReadTwo]
Same == [A |-> Read(0), B |-> Read(0)]

=============================================================================
