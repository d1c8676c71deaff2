------------------------------- MODULE Deadlock -----------------------------
(***************************************************************************)
(* From the helper invariants to deadlock freedom.  Each lemma is about    *)
(* one state, and may use those before it.                                 *)
(*                                                                         *)
(* Whoever is awake can take a step.  Whoever waits has a rank, and waits  *)
(* for somebody who can take a step or who waits at a lower rank.  So the  *)
(* waiter of the lowest rank waits for somebody who can take a step.       *)
(***************************************************************************)
EXTENDS Waits

\* The claim.  Z3 is to derive it from the types and these helpers or lemmas, and from no others.
By(reasons, claim) == claim

\* @type: Set(Int) => Int;
LeastOf(numbers) == CHOOSE n \in numbers: \A other \in numbers: n <= other
\* @type: Set(Int) => Bool;
HasLeast(numbers) == numbers # {} => LeastOf(numbers) \in numbers /\ \A other \in numbers: LeastOf(numbers) <= other

-----------------------------------------------------------------------------
(* A window's first run can be issued *)

\* The lengths beyond which the claims do not go on as one run.
RunLimits(p) ==
    LET claims == actor[p].claims
    IN {n \in DOMAIN claims: n = Len(claims) \/ BlockIn(claims[n + 1]) # BlockIn(claims[1]) + n}
EndsFirstRun(p, n) == n \in RunLimits(p) /\ \A other \in RunLimits(p): n <= other
FirstClaims(p, n) == SubSeq(actor[p].claims, 1, n)

LimitsHaveALeast == \A p \in Backends: HasLeast(RunLimits(p))

FirstRunIsARun == \A p \in Backends: \A n \in DOMAIN actor[p].claims: EndsFirstRun(p, n) => IsRun(FirstClaims(p, n))

FirstRunHasOneBreak ==
    \A p \in Backends: \A n \in DOMAIN actor[p].claims:
        LET claims == actor[p].claims
        IN EndsFirstRun(p, n) /\ n < Len(claims) /\ Distinct(claims) =>
            RunBreaks(claims) \cap Elements(FirstClaims(p, n)) = {claims[n]}

OneRunLess ==
    \A p \in Backends: \A n \in DOMAIN actor[p].claims:
        LET claims == actor[p].claims
            first == Elements(FirstClaims(p, n))
        IN (n < Len(claims) => RunBreaks(claims) \cap first = {claims[n]}) => RunCount(claims, first) < RunCount(claims, {})

DefinersHaveHandles ==
    \A p \in Backends: At(p, "Define") /\ Has(p, "window") =>
        actor[p].claims # <<>> /\ Distinct(actor[p].claims) /\ RunCount(actor[p].claims, {}) <= IdleCount(p) + 1

FirstRunCanGo ==
    \A p \in Backends: At(p, "Define") /\ Has(p, "window") =>
        \E n \in DOMAIN actor[p].claims: n = LeastOf(RunLimits(p)) /\ n \in RunLengths(p)

WindowsCanIssue ==
    /\ By(TRUE, LimitsHaveALeast /\ FirstRunIsARun /\ OneRunLess)
    /\ By(FirstRunIsARun, FirstRunHasOneBreak)
    /\ By(TasksAreInOrder /\ OptionsFit /\ WindowHasItsVisit /\ WindowDefinesClaims /\ ClaimsAreExclusive /\ HandedOutIsKnown
              /\ HandedOutWillBeUsed /\ IosAreDescribed /\ EachRunHasAHandle, DefinersHaveHandles)
    /\ By(LimitsHaveALeast /\ FirstRunIsARun /\ FirstRunHasOneBreak /\ OneRunLess /\ DefinersHaveHandles, FirstRunCanGo)

-----------------------------------------------------------------------------
(* Whoever is awake can take a step *)

AtOneOf(a, ops) == actor[a].todo # <<>> /\ Task(a).op \in ops /\ actor[a].asleep = NoChannel

DeviceHasAStep == \A h \in Handles: io[h].place = "kernel" => ENABLED DeviceIo(h)

TerminatorsHaveSteps == \A a \in Actors: At(a, "TerminateBufferIO") => ENABLED TerminateBufferIO(a)
IoTasksHaveSteps == \A a \in Actors: AtOneOf(a, SleepingOps \cup CompletionOps) => ENABLED IoStep(a)
WorkersHaveSteps == \A w \in Workers: At(w, "Dequeue") => ENABLED WorkerStep(w)
SubmittersHaveSteps == \A p \in Backends: AtOneOf(p, SubmissionOps) => ENABLED SubmissionStep(p)
WaitersHaveSteps ==
    \A p \in Backends: AtOneOf(p, WaitingOps) =>
        (At(p, "WaitInKernel") /\ io[TaskHandle(p)].place = "kernel") \/ ENABLED WaitingStep(p)
SuppliersHaveSteps == \A p \in Backends: AtOneOf(p, SupplyOps) => ENABLED HandleSupplyStep(p)
PinnersHaveSteps ==
    \A p \in Backends: AtOneOf(p, PinningOps) =>
        ENABLED (PinningStep(p) \/ RefusePin(p) \/ \E b \in {p} \cap Writers: ChooseVictim(b))
StartersHaveSteps == \A p \in Backends: AtOneOf(p, StartingOps) => ENABLED (ReadingStep(p) \/ CloseFile(p) \/ GivingUpStep(p))
LockersHaveSteps == \A p \in Backends: AtOneOf(p, LockingOps) => ENABLED (LockingStep(p) \/ BeginCheckpoint(p))
WritersHaveSteps == \A p \in Backends: AtOneOf(p, WritingOps) => ENABLED (WritingStep(p) \/ AwaitFreeHandle(p) \/ RefusePin(p))
CleanersHaveSteps == \A p \in Backends: AtOneOf(p, CleaningOps) => ENABLED CleaningStep(p)
CheckpointsHaveSteps == \A p \in Backends: AtOneOf(p, CheckpointOps) => ENABLED CheckpointStep(p)
FileTasksHaveSteps == \A p \in Backends: AtOneOf(p, FilesOps) /\ ~AwaitsFileLock(p) => ENABLED (FilesStep(p) \/ RefusePin(p))

TasksHaveSteps ==
    /\ WorkersHaveSteps /\ SubmittersHaveSteps /\ WaitersHaveSteps /\ SuppliersHaveSteps /\ PinnersHaveSteps /\ StartersHaveSteps
    /\ LockersHaveSteps /\ WritersHaveSteps /\ CleanersHaveSteps /\ CheckpointsHaveSteps /\ FileTasksHaveSteps

HasDuty(p) == Free(p) /\ (actor[p].batch \/ actor[p].hostClaims # {} \/ actor[p].locks # {})
DutiesHaveSteps == \A p \in Backends: HasDuty(p) => ENABLED Duty(p)

Moves(a) == IF InCall(a) THEN actor[a].asleep = NoChannel /\ ~AwaitsFileLock(a) ELSE a \in Backends /\ HasDuty(a)
MoversCanMove == \A a \in Actors: Moves(a) => CanMove(a)
MoversMakeProgress == \A a \in Actors: Moves(a) => ENABLED Progress

TheAwakeCanMove ==
    /\ By(IosAreDescribed, DeviceHasAStep)
    /\ By(ArgumentsAreGiven /\ HeadersAreSound /\ PinsAddUp /\ ReferencesNameHolders /\ TerminatingGoesInOrder
              /\ WorkMatchesPlace /\ IosAreDescribed, TerminatorsHaveSteps)
    /\ By(ArgumentsAreGiven /\ WorkMatchesPlace /\ IosAreDescribed /\ TerminatorsHaveSteps, IoTasksHaveSteps)
    /\ TasksHaveSteps
    /\ By(HeadersAreSound /\ PinsAddUp /\ ClaimsAreFlagged /\ HoldersAreCounted, DutiesHaveSteps)
    /\ By(DeviceHasAStep /\ IoTasksHaveSteps /\ TasksHaveSteps /\ DutiesHaveSteps /\ OpsAreKnown /\ WorkersOnlyServe
              /\ ArgumentsAreGiven, MoversCanMove)
    /\ By(MoversCanMove, MoversMakeProgress)

-----------------------------------------------------------------------------
(* Ranks *)

\* An idle worker waits for nothing.
IsWaiting(a) ==
    LET c == actor[a].asleep
    IN IF c = NoChannel THEN AwaitsFileLock(a) ELSE c # ForEver /\ ~(c[1] = "worker" /\ HasWaiters(c))

SleepsOn(a, kinds) == actor[a].asleep[1] \in kinds /\ HasWaiters(actor[a].asleep)

Descents == {0 - block: block \in Blocks}
LastBlock == IF Blocks = {} THEN 0 ELSE 0 - LeastOf(Descents)
LastBlockIsLast == LastBlock >= 0 /\ \A block \in Blocks: block <= LastBlock

LockRank(buf) == IF buf = CheckpointLock THEN 6 + LastBlock ELSE 5 + LastBlock - BlockIn(buf)

\* From the lowest: a wake-up that is owed, a ring, a handle, the file's lock, a claim, the pages' locks
\* from the last block to the first, and the checkpoint's lock.
Rank(a) ==
    LET c == actor[a].asleep
    IN IF c = NoChannel THEN 3
       ELSE IF ~HasWaiters(c) THEN 0
       ELSE IF c[1] = "ring" THEN 1
       ELSE IF c[1] = "handle" THEN 2
       ELSE IF c[1] = "buffer" THEN 4 ELSE LockRank(c[3])

MovesOrWaitsBelow(a, rank) == Moves(a) \/ (IsWaiting(a) /\ Rank(a) < rank)

-----------------------------------------------------------------------------
(* What those who are waited for may be waiting for *)

CallersMoveOrWait == \A p \in Backends: ~Dead(p) /\ (InCall(p) \/ actor[p].locks # {}) => Moves(p) \/ IsWaiting(p)

CriticalSectionsRun ==
    \A a \in Actors: \A t \in TasksOf(a):
        ~Dead(a) /\ t.op \in {"Wake", "Stage", "SubmitStaged", "NoteSubmitted", "InlineIo", "CompleteIo", "CompleteShared",
                              "UnlockRing"} => Moves(a)

IssuersMove == \A h \in Handles: Unsubmitted(h) /\ ~Dead(Owner(h)) => Moves(Owner(h))

ServersMove ==
    \A w \in Workers: ~Dead(w) /\ actor[w].status # "exited" /\ w \notin queue[QueueOf[w]].idle => MovesOrWaitsBelow(w, 1)

ClaimantsWaitForLess == \A p \in Backends, buf \in Buffers: ~Dead(p) /\ Claims(p, buf) => MovesOrWaitsBelow(p, 4)

SyncersWaitForLess == \A p \in Backends: ~Dead(p) /\ HasFileLock(p) => MovesOrWaitsBelow(p, 3)

LocksRankHigh == \A a \in Actors: SleepsOn(a, {"lock", "drain"}) => LockRank(actor[a].asleep[3]) >= 5

HoldersWaitForLess ==
    \A p \in Backends: \A held \in actor[p].locks: SleepsOn(p, {"lock", "drain"}) => LockRank(actor[p].asleep[3]) < LockRank(held)

ReserversWaitForTheirLock ==
    \A p \in Backends, buf \in Locks: lock[buf].reserved /\ Reserving(p, buf) =>
        HasReserved(p, buf) /\ (actor[p].asleep[1] \in {"lock", "drain"} => actor[p].asleep = DrainChannel(buf))

Sleepers == OnlyTheDeadSleepForEver /\ SleepersHaveChannels /\ PrivateChannelsStayPrivate
Calling == Sleepers /\ TasksAreInOrder /\ OptionsFit /\ ArgumentsAreGiven /\ SleepersWillResume
InLineForLocks == Calling /\ LastBlockIsLast /\ LockSleepersWillTryAgain /\ TasksHaveTheirPins /\ HeadersAreSound

OthersWaitForLess ==
    /\ By(TRUE, LastBlockIsLast)
    /\ By(Sleepers /\ LeaversOnlyWindDown, CallersMoveOrWait)
    /\ By(Calling, CriticalSectionsRun)
    /\ By(Sleepers /\ CriticalSectionsRun /\ HandedOutIsKnown /\ HandedOutWillBeUsed /\ IosAreAttended /\ StagedWillBeSubmitted
              /\ BlockersSubmitFirst /\ LeaversOnlyWindDown, IssuersMove)
    /\ By(Sleepers /\ WorkersKeepServing /\ WorkersOnlyServe /\ OptionsFit, ServersMove)
    /\ By(Calling /\ ClaimsWillBeUsed /\ IssuersWaitForNoPage /\ HostClaimantsWaitForNoPage /\ ClaimsAreFlagged
              /\ LeaversOnlyWindDown, ClaimantsWaitForLess)
    /\ By(Calling /\ IssuersWaitForNoPage, SyncersWaitForLess)
    /\ By(InLineForLocks, LocksRankHigh)
    /\ By(InLineForLocks /\ BuffersAreReal /\ LocksAreTakenInOrder /\ NoLockIsTakenTwice, HoldersWaitForLess)
    /\ By(Calling /\ LockSleepersWillTryAgain, ReserversWaitForTheirLock)

-----------------------------------------------------------------------------
(* Each wait is for something of a lower rank *)

Descends(a) == \E other \in Actors: WaitsFor(a, other) /\ MovesOrWaitsBelow(other, Rank(a))
SleepsDescend(kinds) == \A a \in Actors: NobodyIsDead /\ SleepsOn(a, kinds) => Descends(a)

RingWaitsDescend == SleepsDescend({"ring"})
HandleWaitsDescend == SleepsDescend({"handle"})
BufferWaitsDescend == SleepsDescend({"buffer"})
LockWaitsDescend == SleepsDescend({"lock", "drain"})
AllWaitsDescend == \A a \in Actors: NobodyIsDead /\ IsWaiting(a) => Descends(a)

\* @type: Set(Str) => Set(Int);
RanksIn(group) == {Rank(a): a \in {a \in group: IsWaiting(a)}}

GroupsHaveALeast == \A group \in SUBSET Actors: HasLeast(RanksIn(group))
GroupsHaveAMover == \A group \in SUBSET Actors: NobodyIsDead /\ IsClosedGroup(group) => \E a \in group: Moves(a)
PoolHasALeast == HasLeast(RanksIn(Actors))
PoolHasAMover == NobodyIsDead /\ (\E p \in Backends: InCall(p)) => \E a \in Actors: Moves(a)

\* A waiter notices the dead, and then its wait times out.
WaitersRecover == \A p \in Backends: ~NobodyIsDead /\ IsWaiting(p) => ENABLED Recovery

Flags == SleepersHaveChannels /\ FlagsHaveReasons

WaitsDescend ==
    /\ By(Flags /\ RingsHaveOneHolder /\ CriticalSectionsRun, RingWaitsDescend)
    /\ By(Flags /\ IosAreDescribed /\ IosAreAttended /\ RingFlagsAreTrue /\ StagedIsListedOnce /\ ListedIsStaged
              /\ QueuesAreServed /\ CriticalSectionsRun /\ IssuersMove /\ ServersMove, HandleWaitsDescend)
    /\ By(Flags /\ FlagsAreClaimed /\ ClaimantsWaitForLess, BufferWaitsDescend)
    /\ By(Flags /\ HoldersAreCounted /\ ReservationsAreKnown /\ CallersMoveOrWait /\ LocksRankHigh /\ HoldersWaitForLess
              /\ ReserversWaitForTheirLock, LockWaitsDescend)
    /\ By(SleepersHaveChannels /\ SleepersAreKnown /\ WakeUpsAreBare /\ CriticalSectionsRun /\ SyncersWaitForLess
              /\ RingWaitsDescend /\ HandleWaitsDescend /\ BufferWaitsDescend /\ LockWaitsDescend, AllWaitsDescend)
    /\ By(TRUE, GroupsHaveALeast /\ PoolHasALeast)
    /\ By(CallersMoveOrWait /\ AllWaitsDescend /\ GroupsHaveALeast, GroupsHaveAMover)
    /\ By(CallersMoveOrWait /\ AllWaitsDescend /\ PoolHasALeast, PoolHasAMover)
    /\ By(Calling /\ ProcessesDieTogether, WaitersRecover)

=============================================================================
