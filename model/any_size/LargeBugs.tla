------------------------------ MODULE LargeBugs -----------------------------
(***************************************************************************)
(* Bugs that no bounded check plants, two of which none is large enough to *)
(* meet.  bugs.toml plants them, and those of Bugs, in the proof.          *)
(***************************************************************************)
EXTENDS Bugs, AnySize

\* Wakes two sleepers at most.  It takes a waker and three sleepers to notice.
WakeTwo(a) ==
    /\ At(a, "Wake")
    /\ \E one, two \in Actors:
        LET sleepers == {other \in Actors \ {a}: FutexOf(actor[other].asleep) = Task(a).channel}
        IN /\ sleepers \subseteq {one, two} \/ (one # two /\ {one, two} \subseteq sleepers)
           /\ actor' = [other \in Actors |->
                           IF other = a THEN [actor[a] EXCEPT !.todo = Tail(@)]
                           ELSE IF other \in sleepers \cap {one, two} THEN [actor[other] EXCEPT !.asleep = NoChannel]
                           ELSE actor[other]]
    /\ UNCHANGED sharedVars

\* The host takes its locks in any order.
InAnyOrder(held, wanted) == TRUE

\* The count of pins is kept in a byte, and wraps.
PinInAByte(w) ==
    IF ~w.tagValid \/ w.outdated THEN HeaderStep("REFUSED", w)
    ELSE IF w.pins >= MaxPins - 1 THEN HeaderStep("PIN_LIMIT", w)
    ELSE HeaderStep("DONE", [w EXCEPT !.pins = IF @ = 255 THEN 0 ELSE @ + 1])

=============================================================================
