--------------------------- MODULE PageChangeModel --------------------------
(* Mistakes that PageChange must not survive.                               *)
EXTENDS PageChange

(* ---- States that a check must reach ----------------------------------- *)

CondemnedWithALoggedChange == frame.condemned /\ file # Logged(Len(log))

FailedChangeHasACopy == holder.failed /\ \E copy \in holder.copies: copy # file

ImageHidesADirtyPage == holder.purpose = "image" /\ \E copy \in holder.copies: copy # file

ImageHidesNoPage == holder.purpose = "image" /\ holder.copies = {}

WrittenWithoutACancelledEdit ==
    unusedEdits = {} /\ file = Logged(Len(log)) /\ file \notin {Original, Original \cup Edits}

(* ---- Known bugs ------------------------------------------------------- *)

UnlockRegardless ==
    /\ holder.purpose = "change" /\ (holder.open => holder.failed)
    /\ holder' = Free
    /\ UNCHANGED frame /\ OnlyInMemory

KeepTheChange == UNCHANGED frame

AlwaysCopy == TRUE

TakeItForTheChanges == Held("change")

\* The zeroed page is dirty from the start, and nothing puts the old one back.
LeaveItZeroed ==
    /\ holder.purpose = "image"
    /\ frame' = [frame EXCEPT !.dirty = TRUE]
    /\ holder' = Free
    /\ OnlyInMemory

\* The file's page is taken for the old one, though the pool's was newer.
DiscardTheFrame == holder.purpose = "image" /\ frame' = EmptyFrame /\ holder' = Free /\ OnlyInMemory

=============================================================================
