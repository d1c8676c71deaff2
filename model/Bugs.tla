-------------------------------- MODULE Bugs --------------------------------
(***************************************************************************)
(* Known ways to get the protocol wrong.  Each takes the place of one      *)
(* operator, and checks.toml names the property that must then fail.       *)
(* B1 and B15 are in PostgreSQL itself, and B16 is in PostgreSQLLocal.     *)
(***************************************************************************)
EXTENDS PgScripts

\* B1 breaks this too, so DeadlockFree alone would miss it in a busy pool.
WaitsLeadToAStepBesideWork == WaitsLeadToAStep \/ ~ENABLED Duty("C")

\* B6: an interrupt between the test and the act closes a file, which reclaims the same handle.
ReclaimAcrossInterrupt(p) ==
    /\ At(p, "Reclaim")
    /\ IF "tested" \in Task(p).options
       THEN /\ handle' = [handle EXCEPT ![TaskHandle(p)].state = "IDLE", ![TaskHandle(p)].generation = @ + 1]
            /\ Then(p, <<>>)
       ELSE /\ UNCHANGED handle
            /\ \E interrupted \in BOOLEAN:
                Then(p, When(interrupted, <<Do("Drain")>>) \o <<[Task(p) EXCEPT !.options = {"tested"}]>>)
    /\ UNCHANGED <<bufferVars, io, otherVars>>

\* B7: the handle is wiped before its generation rises.
WipeThenRaise(p) ==
    /\ At(p, "Reclaim")
    /\ IF handle[TaskHandle(p)].state # "IDLE"
       THEN handle' = [handle EXCEPT ![TaskHandle(p)].state = "IDLE"] /\ UNCHANGED actor
       ELSE handle' = [handle EXCEPT ![TaskHandle(p)].generation = @ + 1] /\ Then(p, <<>>)
    /\ UNCHANGED <<bufferVars, io, otherVars>>

\* B8: having submitted, it takes for granted that something is in flight.
InsistOnWaiting(p) ==
    /\ At(p, "Acquire")
    /\ IdleHandles(p) = {} \/ "submitted" \in Task(p).options
    /\ IF actor[p].staged # <<>> THEN Then(p, SubmitFirst(p) \o <<[Task(p) EXCEPT !.options = {"submitted"}]>>)
       ELSE \E h \in BusyHandles(p): Then(p, WaitOnRef(p, RefTo(h)) \o <<Do("Acquire")>>)
    /\ UNCHANGED sharedVars
NoSecondLook(p) == IF "submitted" \in Task(p).options THEN {} ELSE IdleHandles(p)

\* B9
WholePool == PoolSize

\* B10: staged IO is submitted before the close, but IO in flight is not waited for.
OnlySubmit(p) == SubmitFirst(p)

\* B11
WaitOnBufferUnsubmitted(p, buf, options) == <<OnBuffers("WaitIO", <<buf>>, options)>>

\* B14
RetireSilently(w) ==
    /\ At(w, "Dequeue") /\ MayRetire(w)
    /\ queue' = [queue EXCEPT ![QueueOf[w]].idle = @ \ {w}]
    /\ ThenAs(w, [actor[w] EXCEPT !.status = "exited"], <<>>)
    /\ UNCHANGED <<bufferVars, handleVars, lock, ring, fileVars>>

\* B20
WaitOnRefUnsubmitted(p, ref) == <<OnRef("AwaitHandle", ref)>>

\* B21
ClaimNextOrWait(p) ==
    /\ At(p, "ClaimNext")
    /\ LET buf == TaskBuffer(p)
           step == Decide(buf, {"wait"})
       IN /\ header' = [header EXCEPT ![buf] = step.word]
          /\ CASE step.outcome = "READY" ->
                      ThenAs(p, [actor[p] EXCEPT !.claims = Append(@, buf)], AfterClaim(Task(p)))
               [] step.outcome = "MUST_WAIT" -> Then(p, WaitOnBuffer(p, buf, {}) \o <<Task(p)>>)
               [] OTHER -> Then(p, <<OnBuffers("Define", <<>>, Task(p).options)>>)
    /\ UNCHANGED <<frame, handleVars, otherVars>>

\* B22: the IO has no pin of its own, so none is kept back for it, or dropped.
PublishWithoutPin(w) == HeaderStep("DONE", [w EXCEPT !.published = TRUE, !.waiters = FALSE])
UnpinAnyway(w) == HeaderStep("DONE", [w EXCEPT !.pins = @ - 1])
TerminateWithoutPin(w, good) ==
    HeaderStep("DONE", [w EXCEPT !.valid = @ \/ good, !.error = ~good, !.inProgress = FALSE,
                                 !.published = FALSE, !.waiters = FALSE])

-----------------------------------------------------------------------------
(* Mistakes that waitref's own design invites *)

\* Sleeps without comparing the word.
SleepBlindly(a) ==
    /\ At(a, "Sleep")
    /\ ThenAs(a, [actor[a] EXCEPT !.asleep = Task(a).channel], <<>>)
    /\ UNCHANGED sharedVars

\* Waits in the kernel without a second look under the ring's lock.  Or it takes a short write for a
\* whole one, waits for a later page's lock in a window, or claims more than it has handles for.
Always(p) == TRUE

\* Leaves out a wake-up, or the IO that the method refused.
NoTasks(subject, detail) == <<>>

\* Claims a buffer that is not valid, busy or not.
ClaimRegardless(w, output, wait, join) ==
    IF w.valid THEN HeaderStep("ALREADY_DONE", w) ELSE HeaderStep("READY", [w EXCEPT !.inProgress = TRUE])

\* Ends an IO and leaves its reference published.
TerminateButKeepRef(w, good) ==
    HeaderStep("DONE", [w EXCEPT !.pins = @ - 1, !.valid = good, !.inProgress = FALSE, !.waiters = FALSE])

\* Installs its victim without a second look at the page table.
InstallRegardless(p) ==
    /\ At(p, "Install")
    /\ StepHeader(TaskBuffer(p), HeaderInstall(header[TaskBuffer(p)]))
    /\ frame' = [frame EXCEPT ![TaskBuffer(p)].tag = actor[p].want.tag]
    /\ ThenAs(p, Answered(actor[p], TaskBuffer(p)), <<>>)
    /\ UNCHANGED <<handleVars, otherVars>>

\* Keeps a handle that it turned out not to need.
KeepUnused(p) == <<>>

\* Looks for poison only before it sleeps, and not after a wait in the kernel.
OnlyBeforeSleep(p) == At(p, "Sleep")

\* Finds a page from before an invalidation.
HoldingInAnyEpoch(tag) == {buf \in Buffers: header[buf].tagValid /\ frame[buf].tag.block = tag.block}

-----------------------------------------------------------------------------
(* Writes *)

\* Trusts the window's peek, and does not look at the position again under the lock.
AsPeeked(p, buf) == TRUE

\* Evicts a victim once it has been written, without a second look at DIRTY.
EvictIfWritten(w) ==
    IF w.pins = 0 /\ (~w.dirty \/ syncs.cleaned > 0)
    THEN HeaderStep("DONE", [EmptyHeader EXCEPT !.pins = 1]) ELSE HeaderStep("REFUSED", w)

\* Takes any write that has ended for one that succeeded.
IgnoringErrors(w, seen) ==
    IF w.dirty /\ ~seen THEN "READY" ELSE IF w.dirty /\ w.inProgress THEN "MUST_WAIT" ELSE "FINISHED"

\* Takes the exclusive lock to be enough, or leaves out one of the rules against starving.
Never(buf) == FALSE

\* Forgetting leaves the IO that it does not meet in a buffer to run, or no caller expects the limit on pins.
NoneFor(p) == {}

\* The wait for a file's lock does not look for poison.
NotAtFileLock(p) == At(p, "Sleep") \/ (At(p, "AwaitHandle") /\ Has(p, "timed out"))

\* The oldest needed position counts on pages that are written and not synced.
SurveyOnly == <<On("SurveyPage", 1)>>

\* A downgrade lets go.
DowngradeAndLose(w) == LockStep("DONE", [w EXCEPT !.exclusive = FALSE, !.waiters = FALSE, !.draining = FALSE])

\* A waiter that gives up leaves its reservation behind.
WithdrawNothing(w) == LockStep("DONE", w)

\* A search goes on for as long as writes fail.
Uncounting(setbacks) == {0}

\* A checkpoint leaves a page to whoever is writing it.
UnlessUnderIo(buf) == header[buf].dirty /\ ~header[buf].inProgress

\* A page is clean before it is counted.
CountLast(counting, terminating) == terminating \o counting

\* An extension is not counted, so that no checkpoint syncs it.
Uncounted(added) == <<[Counting(0)[1] EXCEPT !.blocks = added]>>

\* A failed sync is simply tried again by the next checkpoint.
SyncAgain(p, good) == IF good THEN [syncs EXCEPT !.synced = Task(p).number] ELSE syncs

\* A truncation does not wait for a write in flight.
OutdateAtOnce(w, discard) == HeaderStep("DONE", [w EXCEPT !.outdated = TRUE, !.dirty = FALSE])

\* An invalidation sees only valid pages, and so misses a read in flight.
OutdateIfValid(w, discard) == HeaderStep("DONE", [w EXCEPT !.outdated = w.valid])

\* A block counts as in the pool only once its read has ended.
NarrowToValid(blocks, range) == \A block \in blocks \ range: \A buf \in Current(block): ~header[buf].valid

\* The waiter that has reserved the lock sleeps by the others' flag.
RedeemByWaiters(w, alone) ==
    IF ~HasRoomFor(w, alone) THEN LockStep("SLEEP", [w EXCEPT !.waiters = TRUE])
    ELSE LockStep("DONE", [Entered(w, alone) EXCEPT !.reserved = FALSE, !.waiters = @ /\ alone])

\* Only its issuer completes a write.
TakeOwnWrites(p) ==
    /\ At(p, "WaitInKernel") \/ At(p, "UnlockRing")
    /\ \E h \in HandlesOf(TaskRing(p)):
        /\ io[h].place = "ring" /\ (io[h].kind = "write" => Owner(h) = p)
        /\ io' = [io EXCEPT ![h].place = "none"]
        /\ Then(p, <<OnHandles("CompleteIo", <<h>>, {})>> \o When(At(p, "UnlockRing"), <<Task(p)>>))
    /\ UNCHANGED <<bufferVars, handle, otherVars>>

=============================================================================
