------------------------------- MODULE PeekBugs -----------------------------
(* The proof about peeks, with the models' scripts and bugs. *)
EXTENDS PeekModel, AnyPeek

=============================================================================
