------------------------------ MODULE PgReplay ------------------------------
(***************************************************************************)
(* The behaviours of the PostgreSQL model that a real server can be made   *)
(* to follow.  One backend runs at a time, and gives up its turn only      *)
(* where it can be held: between calls, asleep, or just before a handle    *)
(* changes state, which the server announces in its log.  Reads succeed,   *)
(* and complete at once, as they do from the kernel's cache.               *)
(*                                                                         *)
(* tools/postgres/schedule.py has TLC look for a check's violation among   *)
(* these, and reads the schedule from `turn`.                              *)
(***************************************************************************)
EXTENDS Bugs

\* Who took the last step, and its place before and after.
VARIABLE turn

ASSUME PrintT(<<"script", Script>>)

Unlogged == "unlogged"

\* The kind of channel that p sleeps on, the state that its handle is about to enter, or so on.
Place(p) ==
    CASE ~InCall(p) -> "outside"
      [] actor[p].asleep # NoChannel -> actor[p].asleep[1]
      [] At(p, "Acquire") /\ IdleHandles(p) # {} -> "HANDED_OUT"
      [] At(p, "Define") -> "DEFINED"
      [] At(p, "Stage") -> "STAGED"
      [] At(p, "NoteSubmitted") -> "SUBMITTED"
      [] At(p, "CompleteIo") -> "COMPLETED_IO"
      [] At(p, "CompleteShared") -> "COMPLETED_SHARED"
      [] At(p, "Reclaim") -> "COMPLETED_LOCAL"
      [] At(p, "Release") -> "IDLE"
      [] At(p, "AwaitHandle") /\ ~NoWaitOnOwnStagedIo -> "PANIC"
      [] OTHER -> Unlogged

CanBeHeld(place) == place # Unlogged

\* An error ends the script, and the server's pool is never full.
Moves(p) == (LibraryStep(p) \/ ApplicationStep(p)) /\ actor'[p].status = "running"

TakeTurn(p) ==
    /\ p = turn.who \/ CanBeHeld(turn.to)
    /\ turn.to # "PANIC"
    /\ Moves(p)
    /\ turn' = [who |-> p, from |-> Place(p), to |-> Place(p)']

ReplayNext ==
    IF \E h \in Handles: io[h].place = "kernel" THEN \E h \in Handles: DeviceIo(h) /\ UNCHANGED turn
    ELSE \E p \in Backends: TakeTurn(p)

ReplaySpec == Init /\ turn = [who |-> "", from |-> "outside", to |-> "outside"] /\ [][ReplayNext]_<<vars, turn>>

\* The check's invariant takes the place of Sought.
Sought == TRUE
SoughtWhenHeld == CanBeHeld(turn.to) => Sought

=============================================================================
