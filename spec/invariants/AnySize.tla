------------------------------- MODULE AnySize ------------------------------
(***************************************************************************)
(* What Z3 proves of Protocol, for any numbers of backends, workers,       *)
(* buffers and handles.  Each group is a pair: helper invariants, which    *)
(* hold initially and which every action keeps, and the properties that    *)
(* follow from them.  The later groups may assume the first.               *)
(*                                                                         *)
(*   Types      the constants and variables                                *)
(*   Stacks     what an actor's list of tasks can look like                *)
(*   Claims     a buffer's pins, and its claim                             *)
(*   Transfers  an IO's handle, its buffers, and who works on it           *)
(*   Wakers     locks and sleepers                                         *)
(*   Versions   what a page holds, and the log that it needs               *)
(***************************************************************************)
EXTENDS Versions

OwnershipHelpers == StacksAreSound /\ ClaimsAreSound /\ TransfersAreSound
OwnershipProperties ==
    OneClaimant /\ PinsBalance /\ NoReuseUnderIo /\ RefImpliesIo /\ RefsStayMeaningful /\ OneBufferPerBlock /\ BuffersAreSound

WakeUpHelpers == WakersAreSound
WakeUpProperties == NoLostWakeUp /\ LocksBalance

PageHelpers == VersionsAreSound
PageProperties == DeliveredIsRight /\ NoStalePage /\ NoOutdatedJoin /\ LogGoesFirst

=============================================================================
