------------------------------- MODULE AnyPeek ------------------------------
(***************************************************************************)
(* What Z3 proves of Peeking, with the helpers of Protocol assumed.  It is *)
(* not in spec/, since Apalache could not read one more level of EXTENDS.  *)
(***************************************************************************)
EXTENDS Peeks, AnySize

=============================================================================
