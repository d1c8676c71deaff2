----------------------------- MODULE Properties -----------------------------
(***************************************************************************)
(* What holds of the protocol.                                             *)
(***************************************************************************)
EXTENDS Protocol

Claimants(buf) ==
    {p \in Backends: buf \in actor[p].hostClaims \/ buf \in Elements(actor[p].claims)}
IosHolding(buf) == {h \in Handles: buf \in io[h].holds}

-----------------------------------------------------------------------------
(* Buffers *)

\* IO_IN_PROGRESS is set exactly while one backend, or one IO, has the buffer.
OneClaimant ==
    \A buf \in Buffers:
        Cardinality(Claimants(buf)) + Cardinality(IosHolding(buf))
            = IF header[buf].inProgress THEN 1 ELSE 0

RefImpliesIo ==
    \A buf \in Buffers:
        LET ref == frame[buf].ref
        IN /\ header[buf].published <=> ref # NoRef
           /\ ref # NoRef => /\ header[buf].inProgress /\ header[buf].pins > 0
                             /\ IosHolding(buf) = {ref.handle}
                             /\ ref = RefTo(ref.handle)

\* Until the device is done with a frame, it stands for the same block and nobody reads it.
NoReuseUnderIo ==
    \A h \in Handles: Unread(h) =>
        \A i \in DOMAIN io[h].buffers:
            LET buf == io[h].buffers[i]
            IN /\ header[buf].tagValid /\ ~header[buf].valid
               /\ frame[buf].tag.block = io[h].block + i - 1

OneBufferPerBlock == \A buf \in Buffers: header[buf].tagValid => Holding(frame[buf].tag) = {buf}

\* @type: ($page, $tag) => Bool;
Answers(page, tag) == page.block = tag.block /\ page.version >= tag.epoch

DeliveredIsRight ==
    \A p \in Backends: \A buf \in actor[p].delivered:
        header[buf].valid /\ Answers(frame[buf].page, actor[p].asked[buf])

\* A sum of pins, written as a count so that every checker can take it.
\* @type: (Str -> Int) => Int;
Total(pins) == Cardinality(UNION {{p} \X (1..pins[p]): p \in Backends})

PinsBalance ==
    \A buf \in Buffers:
        header[buf].pins = Total([p \in Backends |-> actor[p].pins[buf]]) + Cardinality(IosHolding(buf))

\* A call leaves no handle or library claim behind, and outside a batch no IO
\* unsubmitted.  An exit from a sound pool leaves nothing at all.
NothingLeftBehind ==
    \A p \in Backends: ~InCall(p) =>
        /\ actor[p].claims = <<>>
        /\ \A h \in HandlesOf(p):
            /\ handle[h].state \notin {"HANDED_OUT", "DEFINED"}
            /\ handle[h].state = "STAGED" => actor[p].batch
        /\ actor[p].status = "exited" =>
            (BusyHandles(p) = {} \/ Poisoned) /\ \A buf \in Buffers: actor[p].pins[buf] = 0

-----------------------------------------------------------------------------
(* Waiting *)

Blocked(a) ==
    \/ actor[a].asleep # NoChannel
    \/ actor[a].todo # <<>> /\ Task(a).op \in {"Sleep", "WaitInKernel", "ReadInline"}

Unsubmitted(h) == handle[h].state \in {"DEFINED", "STAGED"}

NoBlockingWithStagedIo ==
    \A p \in Backends: Blocked(p) /\ ~Dead(p) => \A h \in HandlesOf(p): ~Unsubmitted(h)

NoWaitOnOwnStagedIo ==
    \A p \in Backends: At(p, "AwaitHandle") /\ IsCurrent(Task(p)) /\ Owner(TaskHandle(p)) = p
        => ~Unsubmitted(TaskHandle(p))

\* A start that can join does so at a published IO ...
StartJoinsPublishedIo ==
    \A p \in Backends:
        At(p, "StartBufferIO") /\ "join" \in Task(p).options /\ header[TaskBuffer(p)].published
            => Decide(TaskBuffer(p), Task(p).options).outcome = "JOINED"

\* ... even at one that was published while it waited.  (It may wait for a free handle.)
StartNeverBlocksOnIo ==
    \A p \in Backends:
        LET todo == actor[p].todo
        IN \A start, wait \in DOMAIN todo:
            (/\ wait < start /\ todo[wait].op = "AwaitHandle"
             /\ todo[start].op = "StartBufferIO" /\ "join" \in todo[start].options)
                => todo[start - 1].op = "Acquire"

\* A waiter never takes a recycled handle for the one that it was waiting on.
RefsStayMeaningful ==
    \A p \in Backends: At(p, "AwaitHandle") =>
        HandleAwait(handle[TaskHandle(p)], IsCurrent(Task(p))).outcome # "REFUSED"

\* One reclaim for each use.
GenerationRisesOnReturn ==
    [][\A h \in Handles: handle'[h].generation # handle[h].generation =>
        handle[h].state \in {"HANDED_OUT", "COMPLETED_SHARED"}]_vars

\* There is a handle to take, or an IO to wait for.
AcquireNeverFails ==
    \A p \in Backends: At(p, "Acquire") => ENABLED (Acquire(p) \/ AwaitFreeHandle(p))

\* Somebody still knows of every sleeper.
NoLostWakeUp ==
    \A a \in Actors:
        LET c == actor[a].asleep
        IN c \notin {NoChannel, ForEver} =>
            HasWaiters(c) \/ \E waker \in Actors: WakeUp(c) \in Elements(actor[waker].todo)

\* Progress leaves out the application's calls and spurious wake-ups, so a
\* state that only they could leave counts as a deadlock.
DeadlockFree == (\E p \in Backends: InCall(p) /\ ~Dead(p)) => ENABLED (Progress \/ Recovery)

\* Even if the issuer never calls again.
EveryWaitEnds == \A p \in Backends: []<>(~InCall(p) \/ Dead(p))

=============================================================================
