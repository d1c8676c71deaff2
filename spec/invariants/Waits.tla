-------------------------------- MODULE Waits -------------------------------
(***************************************************************************)
(* Whom each sleeper waits for, and what that one may be waiting for.      *)
(***************************************************************************)
EXTENDS Readiness, Wakers, Dependence

IsLocked(buf) == lock[buf].exclusive \/ lock[buf].sharers > 0

\* Each step that ends the reason for a sleep clears its flag.  In PostgreSQL, publishing and submitting do not.
FlagsHaveReasons ==
    /\ \A buf \in Buffers: header[buf].waiters => header[buf].inProgress /\ ~header[buf].published
    /\ \A h \in Handles: handle[h].waiters => Described(h) /\ ~handle[h].inRing
    /\ \A p \in Backends: ring[p].waiters => ring[p].held
    /\ \A buf \in Locks: (lock[buf].waiters => IsLocked(buf) \/ lock[buf].reserved) /\ (lock[buf].draining => IsLocked(buf))

-----------------------------------------------------------------------------
(* Somebody has each IO *)

IsStaged(h) == h \in Elements(actor[Owner(h)].staged)
IsWithKernel(h) == io[h].place \in {"kernel", "ring"}

\* The step that moves an IO pushes the task that moves it on, and no error drops that task.
IosAreAttended ==
    /\ \A h \in Handles: InFlight(h) /\ io[h].place = "actor" => IsStaged(h) \/ \E a \in Actors: WorksOn(a, {"InlineIo"}, h)
    /\ \A h \in Handles: InFlight(h) /\ io[h].place = "none" => \E a \in Actors: WorksOn(a, {"CompleteIo"}, h)
    /\ \A h \in Handles: StateOf(h) = "COMPLETED_IO" => \E a \in Actors: WorksOn(a, {"CompleteShared"}, h)
    /\ \A h \in Handles: StateOf(h) = "STAGED" => IsStaged(h) \/ WorksOn(Owner(h), {"NoteSubmitted"}, h)
    /\ \A h \in Handles: io[h].place = "queue" => Method = "worker" /\ h \in Elements(queue[QueueOf[Owner(h)]].entries)

\* LockRing pushes UnlockRing, and a call can be abandoned only outside the two.
RingsHaveOneHolder ==
    /\ \A p \in Backends: ring[p].held => \E a \in Actors: HoldsRing(a, p)
    /\ \A a \in Actors: \A t \in TasksOf(a): t.op = "UnlockRing" =>
        LET p == Owner(t.handles[1]) IN ring[p].held /\ \A other \in Actors \ {a}: ~HoldsRing(other, p)

\* @type: $id => Bool;
IsInRing(h) == IsWithKernel(h) \/ \E a \in Actors: WorksOn(a, {"CompleteIo"}, h) /\ HoldsRing(a, Owner(h))

\* Only the holder of a ring takes an IO out, and it clears the flag before it unlocks.
RingFlagsAreTrue ==
    \A h \in Handles:
        IF handle[h].inRing THEN StateOf(h) = "SUBMITTED" /\ IsInRing(h) ELSE IsWithKernel(h) => StateOf(h) = "STAGED"

\* Nothing is noted or completed before it has left the list.
ListedIsStaged == \A p \in Backends: \A h \in Elements(actor[p].staged): StateOf(h) = "STAGED"

\* SubmitStaged pushes each note as it hands the IO over.
NotesAreTrue ==
    \A a \in Actors: \A t \in TasksOf(a): t.op = "NoteSubmitted" =>
        \A h \in Elements(t.handles):
            /\ Owner(h) = a /\ ~IsStaged(h)
            /\ StateOf(h) = "STAGED" => IF "inRing" \in t.options THEN IsInRing(h) ELSE ~IsWithKernel(h)

\* It looked at the flag again under the ring's lock.
KernelWaitsAreOwed == \A a \in Actors: \A t \in TasksOf(a): t.op = "WaitInKernel" => IsWithKernel(t.handles[1])

-----------------------------------------------------------------------------
(* Workers *)

MayBeAsleepOn(a, kinds) == actor[a].asleep[1] \in kinds \/ \E t \in TasksOf(a): t.op = "Sleep" /\ t.channel[1] \in kinds
Serves(w, q) == QueueOf[w] = q /\ actor[w].status # "exited"

\* A worker keeps Dequeue until it retires, and waits for nothing but work.
WorkersKeepServing ==
    \A w \in Workers:
        /\ actor[w].status = "exited" \/ Dead(w) \/ Pending(w, {"Dequeue"})
        /\ ~MayBeAsleepOn(w, {"buffer", "handle", "lock", "drain", "ring"})

\* The last one retires only when its backends have left, and the next to attach starts it again.
BackendsHaveWorkers == Method = "worker" => \A p \in Backends: Drained(p) \/ \E w \in Workers: Serves(w, QueueOf[p])

\* Whoever leaves work in a queue takes a worker out of the idle set, and only an empty queue lets one in.
QueuesAreServed ==
    \A q \in Queues:
        /\ \A w \in queue[q].idle: Serves(w, q)
        /\ \A h \in Elements(queue[q].entries): \E w \in Workers \ queue[q].idle: Serves(w, q)

\* Kill takes a backend's whole process.
ProcessesDieTogether ==
    /\ \A w \in Workers: Dead(w) => \E p \in Backends: Dead(p)
    /\ Method = "worker" => \A p, q \in Backends: Dead(p) /\ QueueOf[p] = QueueOf[q] => Dead(q)

-----------------------------------------------------------------------------
(* Staged IO *)

\* Stage submits at once, unless a batch or a window will.
StagedWillBeSubmitted ==
    \A p \in Backends: actor[p].staged # <<>> =>
        actor[p].batch \/ Pending(p, {"SubmitStaged"}) \/ PendingKind(p, {"Window", "WindowEnd"})

\* @type: $task => Bool;
MayBlock(t) ==
    \/ t.op \in WaitingOps \cup {"Sleep", "InlineIo", "FlushLog"}
    \/ t.op \in {"StartBufferIO", "ClaimNext", "Define", "Stage"} /\ "retry" \in t.options

\* Each such task is pushed beneath SubmitFirst.  A sync submits everything as it is staged.
BlockersSubmitFirst ==
    \A p \in Backends: actor[p].staged # <<>> /\ ~Pending(p, {"SubmitStaged"}) =>
        /\ actor[p].asleep \in {NoChannel, ForEver}
        /\ \A t \in TasksOf(p): ~MayBlock(t) /\ (t.op = "EndSync" => Pending(p, {"Define", "Stage"}))

\* Syncing pushes no other kind.
SyncsAreAwaited ==
    \A p \in Backends: Pending(p, {"EndSync"}) =>
        \A t \in TasksOf(p): t.op \in {"Define", "Stage"} => "await" \in t.options \/ "retry" \in t.options

\* Exit replaces all of a backend's tasks, and it can begin no call.
LeaversOnlyWindDown ==
    \A p \in Backends: actor[p].status = "exited" =>
        /\ \A t \in TasksOf(p):
            /\ t.op \in SleepingOps \cup CompletionOps \cup (WaitingOps \ {"WaitIO"}) \cup (SupplyOps \ {"Acquire"})
                            \cup {"SubmitStaged", "NoteSubmitted", "CleanUp"}
            /\ "retry" \notin t.options
        /\ ~actor[p].batch /\ actor[p].locks = {}
        /\ Pending(p, {"CleanUp"}) \/ \A buf \in Buffers: ~HasPin(p, buf)
        /\ Pending(p, {"Drain"}) \/ BusyHandles(p) = {} \/ Poisoned

-----------------------------------------------------------------------------
(* The order of waits *)

WaitsForPage(a) == MayBeAsleepOn(a, {"buffer", "lock", "drain"}) \/ Pending(a, {"WaitIO"})

\* Between a claim and its IO, the library waits only for the log and for a handle.
IssuersWaitForNoPage == \A a \in Actors: WaitsForPage(a) => ~Pending(a, {"Define"})

\* @type: $task => Bool;
LeadsToPageWait(t) ==
    \/ t.op \in {"WaitRead", "WriteList", "SurveyPage", "BeginTruncate", "EndForget", "AwaitFileIo", "ClaimNew"}
    \/ \E option \in {"discard", "checkpoint", "new", "again"}: option \in t.options
    \/ t.op \in {"StartBufferIO", "Lock", "TakePage", "Visit", "ClaimOutput", "ConfirmWrite"} /\ MayWait(t)

\* Each call that may wait for a page is refused under a claim, and the host's claim ends its call.
HostClaimantsWaitForNoPage ==
    \A p \in Backends:
        /\ actor[p].hostClaims # {} => ~WaitsForPage(p) /\ \A t \in TasksOf(p): ~LeadsToPageWait(t)
        /\ \A t \in TasksOf(p): t.op = "StartBufferIO" /\ "host" \in t.options => ~Pending(p, {"WaitRead"})

\* @type: (Str, $channel) => Bool;
HasItsLockTask(a, c) ==
    c[1] \in {"lock", "drain"} =>
        \E t \in TasksOf(a): t.op = "Lock" /\ MayWait(t) /\ t.buffers[1] = c[3] /\ ("reserved" \in t.options <=> c[1] = "drain")

\* FindLocked pushes the two together.
LockSleepersWillTryAgain ==
    \A a \in Actors: HasItsLockTask(a, actor[a].asleep) /\ \A t \in TasksOf(a): t.op = "Sleep" => HasItsLockTask(a, t.channel)

\* The host keeps to its order.  The library waits for a page's lock only in calls that are refused under another.
LocksAreTakenInOrder ==
    \A a \in Actors: \A t \in TasksOf(a): MayWait(t) =>
        /\ KindOf(t) \in {"Lock", "TakePage"} /\ "checkpoint" \notin t.options =>
            \A held \in actor[a].locks \ {t.buffers[1], CheckpointLock}: Precedes(held, t.buffers[1])
        /\ KindOf(t) \in {"ConfirmWrite", "Visit", "PageLock", "ClaimOutput"} => \A buf \in Buffers: ~KeepsLocked(a, buf)

WaitsAreSound ==
    /\ FlagsHaveReasons /\ IosAreAttended /\ RingsHaveOneHolder /\ RingFlagsAreTrue /\ ListedIsStaged /\ NotesAreTrue
    /\ KernelWaitsAreOwed /\ WorkersKeepServing /\ BackendsHaveWorkers /\ QueuesAreServed /\ ProcessesDieTogether
    /\ StagedWillBeSubmitted /\ BlockersSubmitFirst /\ SyncsAreAwaited /\ LeaversOnlyWindDown
    /\ IssuersWaitForNoPage /\ HostClaimantsWaitForNoPage /\ LockSleepersWillTryAgain /\ LocksAreTakenInOrder

=============================================================================
