---------------------------- MODULE HeaderTables ----------------------------
(* BufferHeader with six middle pin counts.  tools/proofs/words.py says    *)
(* what each class is in C, where MaxPins is 2^32 - 1.                     *)
EXTENDS Integers, TLC

MaxPins == 9

INSTANCE BufferHeader

PinClass(pins) ==
    CASE pins = 0           -> "none"
      [] pins = 1           -> "one"
      [] pins = MaxPins - 1 -> "all_but_one"
      [] pins = MaxPins     -> "all"
      [] OTHER              -> "middle"

INSTANCE StepTable WITH Words <- HeaderWords, Counter <- "pins", Class <- PinClass

=============================================================================
