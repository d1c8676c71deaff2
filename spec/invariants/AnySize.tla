------------------------------- MODULE AnySize ------------------------------
(***************************************************************************)
(* What Z3 proves of Protocol, for any numbers of backends, workers,       *)
(* buffers and handles.  Each group is a pair: helper invariants, which    *)
(* hold initially and which every action keeps, and the properties that    *)
(* follow from them, if need be by way of lemmas.  A group may assume the  *)
(* helpers of earlier ones.                                                *)
(*                                                                         *)
(*   Types      the constants and variables                                *)
(*   Stacks     what an actor's list of tasks can look like                *)
(*   Claims     a buffer's pins, and its claim                             *)
(*   Transfers  an IO's handle, its buffers, and who works on it           *)
(*   Wakers     locks and sleepers                                         *)
(*   Versions   what a page holds, and the log that it needs               *)
(*   Syncs      how a change gets to the disk                              *)
(*   Readiness  what a task needs for its next step                        *)
(*   Waits      whom each sleeper waits for                                *)
(*   Deadlock   the lemmas that lead from those two to deadlock freedom    *)
(*                                                                         *)
(* Peeks does the same for Peeking, and assumes some of these.             *)
(*                                                                         *)
(* Each extends only what it uses, because the time that Apalache takes to *)
(* read a module doubles with each level of EXTENDS.                       *)
(***************************************************************************)
EXTENDS Deadlock, Syncs

OwnershipHelpers == StacksAreSound /\ ClaimsAreSound /\ TransfersAreSound
OwnershipProperties ==
    /\ OneClaimant /\ PinsBalance /\ NoReuseUnderIo /\ RefImpliesIo /\ RefsStayMeaningful /\ OneBufferPerBlock
    /\ BuffersAreSound /\ StartJoinsPublishedIo

WakeUpHelpers == WakersAreSound
WakeUpProperties == NoLostWakeUp /\ LocksBalance /\ StillUnderWrite /\ CleanupIsAlone

PageHelpers == VersionsAreSound
PageProperties == DeliveredIsRight /\ NoStalePage /\ NoOutdatedJoin /\ LogGoesFirst

CheckpointHelpers == SyncsAreSound
CheckpointProperties == CheckpointSurvives /\ NoLostUpdate /\ FailedSyncStaysReported /\ NoIoAfterForgetting

DeadlockHelpers == TasksAreReady /\ WaitsAreSound
DeadlockLemmas == WindowsCanIssue /\ TheAwakeCanMove /\ OthersWaitForLess /\ WaitsDescend
DeadlockProperties ==
    /\ By(MoversMakeProgress /\ CallersMoveOrWait /\ PoolHasAMover /\ WaitersRecover, DeadlockFree)
    /\ By(MoversCanMove /\ GroupsHaveAMover, WaitsLeadToAStep)
    /\ AcquireNeverFails /\ NoBlockingWithStagedIo /\ NoWaitOnOwnStagedIo /\ NothingLeftBehind

=============================================================================
