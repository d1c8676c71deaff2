---------------------------- MODULE HandleTables ----------------------------
(* IoHandle with ten generations, which must all be treated alike.         *)
EXTENDS IoHandle, TLC

HandleWords == [state: HandleStates, generation: 0..9, inRing: BOOLEAN, waiters: BOOLEAN]

ASSUME FreshHandle \in HandleWords

GenerationClass(generation) == "any"

INSTANCE StepTable WITH Words <- HandleWords, Counter <- "generation", Class <- GenerationClass

=============================================================================
