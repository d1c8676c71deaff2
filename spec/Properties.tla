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

\* Until the device is done with a frame, it stands for the same block, and only a written one is read.
NoReuseUnderIo ==
    \A h \in Handles: Undone(h) =>
        \A i \in DOMAIN io[h].buffers:
            LET buf == io[h].buffers[i]
            IN /\ header[buf].tagValid /\ header[buf].valid = (io[h].kind = "write")
               /\ BlockIn(buf) = io[h].block + i - 1

OneBufferPerBlock ==
    \A buf \in Buffers: header[buf].tagValid /\ ~header[buf].outdated => Holding(frame[buf].tag) = {buf}

\* @type: ($page, $request) => Bool;
Answers(page, request) == page.block = request.tag.block /\ page.version >= request.since

DeliveredIsRight ==
    \A p \in Backends: \A buf \in actor[p].delivered:
        header[buf].valid /\ Answers(frame[buf].page, actor[p].asked[buf])

\* A pin taken after an invalidation never shares a read that took the block before the change ...
NoOutdatedJoin ==
    \A h \in Handles: io[h].kind = "read" /\ io[h].place = "ring" =>
        \A p \in Backends, i \in 1..io[h].moved:
            frame[io[h].buffers[i]].page.version >= actor[p].asked[io[h].buffers[i]].since

\* ... and is never given such a page.
NoStalePage ==
    \A buf \in Buffers: header[buf].valid => \A p \in Backends: frame[buf].page.version >= actor[p].asked[buf].since

BuffersAreSound ==
    \A buf \in Buffers:
        LET w == header[buf] IN (w.dirty => w.valid /\ ~w.outdated) /\ (w.valid /\ w.inProgress => w.dirty)

LocksBalance ==
    \A buf \in DOMAIN lock:
        LET holders == {p \in Backends: buf \in actor[p].locks}
        IN /\ Cardinality(holders) = (IF lock[buf].exclusive THEN 1 ELSE lock[buf].sharers)
           /\ lock[buf].exclusive => lock[buf].sharers = 0
           /\ \A p \in holders: buf = CheckpointLock \/ HasPin(p, buf)
           /\ Cardinality({p \in Backends: HasReserved(p, buf)}) = IF lock[buf].reserved THEN 1 ELSE 0

\* When a cleanup lock is granted, no other backend and no IO can have a pointer into the page.
CleanupIsAlone ==
    \A p \in Backends: At(p, "CountPins") /\ HasSolePin(p) =>
        /\ TaskBuffer(p) \in actor[p].taken /\ IosHolding(TaskBuffer(p)) = {}
        /\ \A q \in Backends \ {p}: ~HasPin(q, TaskBuffer(p))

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
(* Writes *)

\* Frames that the kernel has been given to write, and may take at any moment.
BeingWritten == UNION {Elements(io[h].buffers): h \in {h \in Handles: io[h].kind = "write" /\ Undone(h)}}

\* A write that fails may still have reached the disk, so this holds from its definition.
LogGoesFirst ==
    /\ \A buf \in BeingWritten: frame[buf].page.logged <= durable
    /\ \A block \in Blocks: file.cache[block].logged <= durable /\ file.disk[block].logged <= durable

\* A block's last change is in the file or in a dirty page, and the pool has no older one to give.
NoLostUpdate ==
    \A block \in Blocks:
        LET latest == IF history.latest[block] = history.discarded[block] THEN file.cache[block].version
                      ELSE history.latest[block]
        IN /\ file.cache[block].version = latest \/ \E buf \in Current(block): header[buf].dirty
           /\ \A buf \in Current(block):
                header[buf].valid /\ frame[buf].page.version # latest => Unsettled(block) \/ AboutToChange(block)

\* From the claim on, since the checksum is computed then.
StillUnderWrite == \A p \in Backends: \A buf \in actor[p].taken: ~(header[buf].inProgress /\ header[buf].valid)

\* When wr_write_buffer, a stream or a checkpoint's writing ends well, each page is in the file.
ConfirmedIsWritten ==
    \A p \in Backends: AllConfirmed(p) =>
        \A block \in Blocks: file.cache[block].version >= Undiscarded(actor[p].list.owed, block)

\* `promised` has every change and extension made before the start of a checkpoint that succeeded.
CheckpointSurvives == \A block \in Blocks: file.disk[block].version >= history.promised[block]

FailedSyncStaysReported == \A p \in Backends: At(p, "EndCheckpoint") /\ history.syncFailed => ~Succeeds(p)

NoWriteAfterTruncation == history.gone \cap BeingWritten = {}

\* The host may close the file once it is forgotten.
NoIoAfterForgetting ==
    \A p \in Backends: At(p, "EndForget") /\ MayEndForget(p) /\ ~Has(p, "failed") =>
        /\ \A buf \in Buffers: frame[buf].ref \notin actor[p].awaited
        /\ \A h \in Handles: io[h].kind = "sync" => ~Undone(h)

-----------------------------------------------------------------------------
(* Waiting *)

Blocked(a) ==
    \/ actor[a].asleep # NoChannel
    \/ actor[a].todo # <<>> /\ Task(a).op \in {"Sleep", "WaitInKernel", "InlineIo", "FlushLog"}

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

\* Others wait on a claim, so its holder waits for nothing but the log or an IO.  The library's
\* own claim is on one page that it writes now, and the IO is one whose handle it needs for that.
NoSleepWithClaim ==
    \A p \in Backends: actor[p].asleep \notin {NoChannel, ForEver} \/ At(p, "WaitInKernel") =>
        /\ actor[p].asleep[1] \in {"buffer", "lock", "drain"} => HasNoClaim(p) /\ actor[p].claims = <<>>
        /\ actor[p].claims # <<>> => \E t \in Elements(actor[p].todo):
                                        t.op = "Acquire" /\ "output" \in t.options /\ t.buffers = actor[p].claims

\* The log is flushed under none of the library's locks but the checkpoint's, and under one claim at most.
FlushHoldsLittle ==
    \A p \in Backends: At(p, "FlushLog") =>
        Elements(actor[p].claims) \subseteq {TaskPage(p).buffer} /\ actor[p].staged = <<>> /\ ~Within(p, {"Unlock"})

\* A waiter never takes a recycled handle for the one that it was waiting on.
RefsStayMeaningful ==
    \A p \in Backends: At(p, "AwaitHandle") =>
        HandleAwait(handle[TaskHandle(p)], IsCurrent(Task(p))).outcome # "REFUSED"

\* One reclaim for each use.
GenerationRisesOnReturn ==
    [][\A h \in Handles: handle'[h].generation # handle[h].generation =>
        handle[h].state \in {"HANDED_OUT", "COMPLETED_SHARED"} \/ Crash]_vars

\* There is a handle to take, or an IO to wait for.
AcquireNeverFails ==
    \A p \in Backends: At(p, "Acquire") => ENABLED (Acquire(p) \/ AwaitFreeHandle(p))

\* Somebody still knows of every sleeper.
NoLostWakeUp ==
    \A a \in Actors:
        LET c == actor[a].asleep
        IN c \notin {NoChannel, ForEver} =>
            HasWaiters(c) \/ \E waker \in Actors: WakeUp(FutexOf(c)) \in Elements(actor[waker].todo)

\* Progress leaves out the application's calls and spurious wake-ups, so a
\* state that only they could leave counts as a deadlock.
DeadlockFree == (\E p \in Backends: InCall(p) /\ ~Dead(p)) => ENABLED (Progress \/ Recovery)

\* Even if the issuer never calls again, and even if rivals never stop.
EveryWaitEnds == \A p \in Backends: []<>(~InCall(p) \/ Dead(p))

=============================================================================
