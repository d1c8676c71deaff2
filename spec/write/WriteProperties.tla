--------------------------- MODULE WriteProperties --------------------------
(***************************************************************************)
(* What holds of the write path.                                           *)
(***************************************************************************)
EXTENDS WritePath

\* Frames that the kernel has been given to write, and may take at any moment.
BeingWritten ==
    UNION ({Elements(io.run): io \in {io \in ios: io.output /\ io.place = "kernel"}}
               \cup {Elements(Task(p).run): p \in {p \in Backends: At(p, "WriteInline")}})

\* A write that fails may still have reached the disk, so this holds from its submission.
LogGoesFirst ==
    /\ \A buf \in BeingWritten: frame[buf].page.logged <= durable
    /\ \A block \in Blocks: file.cache[block].logged <= durable /\ file.disk[block].logged <= durable

\* A block's last change is in the file or in a dirty page, and the pool has no older one to give.
NoLostUpdate ==
    \A block \in Blocks:
        LET latest == IF history.latest[block] = history.discarded[block] THEN file.cache[block].version
                      ELSE history.latest[block]
        IN /\ file.cache[block].version = latest \/ \E buf \in Holding(block): header[buf].dirty
           /\ \A buf \in Holding(block):
                header[buf].valid /\ ~Unsettled(block) /\ ~AboutToChange(block) => frame[buf].page.version = latest

\* From the claim on, since the checksum is computed then.
StillUnderWrite == \A p \in Backends: \A buf \in actor[p].taken: ~(header[buf].inProgress /\ header[buf].valid)

\* When wr_write_buffer, a stream or a checkpoint's writing ends well, each page is in the file.
ConfirmedIsWritten ==
    \A p \in Backends: AllConfirmed(p) => \A block \in Blocks: file.cache[block].version >= Owed(p, block)

\* `promised` has every change made before the start of a checkpoint that succeeded.
CheckpointSurvives == \A block \in Blocks: file.disk[block].version >= history.promised[block]

FailedSyncStaysReported == \A p \in Backends: At(p, "EndCheckpoint") /\ history.syncFailed => ~Succeeds(p)

NoWriteAfterTruncation == history.gone \cap BeingWritten = {}

\* A pin taken after an invalidation never shares a read that took the block before the change ...
NoOutdatedJoin ==
    \A p \in Backends: \A io \in ios: \A buf \in Leading(io.run, io.done):
        ~io.output /\ HasPin(p, buf) => frame[buf].page.version >= actor[p].asked[buf]

\* ... and is never given such a page.
NoStalePage ==
    \A p \in Backends, buf \in Buffers:
        HasPin(p, buf) /\ header[buf].valid => frame[buf].page.version >= actor[p].asked[buf]

-----------------------------------------------------------------------------
(* The words *)

LocksBalance ==
    \A buf \in 0..PoolSize:
        LET holders == {p \in Backends: buf \in actor[p].locks}
        IN /\ Cardinality(holders) = (IF lock[buf].exclusive THEN 1 ELSE lock[buf].sharers)
           /\ lock[buf].exclusive => lock[buf].sharers = 0
           /\ \A p \in holders: buf = CheckpointLock \/ HasPin(p, buf)

BuffersAreSound ==
    \A buf \in Buffers:
        LET w == header[buf]
        IN /\ w.pins = Cardinality(UNION {{p} \X (1..actor[p].pins[buf]): p \in Backends})
                           + (IF w.published THEN 1 ELSE 0)
           /\ w.dirty => w.valid /\ ~w.outdated
           /\ w.valid /\ w.inProgress => w.dirty
           /\ w.tagValid /\ ~w.outdated => Holding(frame[buf].block) = {buf}

-----------------------------------------------------------------------------
(* Waiting *)

\* Others wait on a claim, so its holder waits for nothing but the log or an IO.
NoSleepWithClaim ==
    \A p \in Backends: actor[p].asleep # Awake => actor[p].claims = <<>> /\ (HasNoClaim(p) \/ actor[p].asleep[1] = "io")

\* The log is flushed under none of the library's locks but the checkpoint's, and under one claim at most.
FlushHoldsLittle ==
    \A p \in Backends: At(p, "FlushLog") =>
        /\ Elements(actor[p].claims) \subseteq {Task(p).buffer}
        /\ \A t \in Elements(actor[p].todo): t.op \notin {"Unlock", "Submit"}

\* Progress leaves out the application's calls, polls and spurious wake-ups, so a
\* state that only they could leave counts as a deadlock.
DeadlockFree == (\E p \in Backends: ~Free(p)) => ENABLED Progress

\* Even if a write's issuer never calls again.
EveryWaitEnds == \A p \in Backends: []<>Free(p)

=============================================================================
