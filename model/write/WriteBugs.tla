------------------------------ MODULE WriteBugs -----------------------------
(***************************************************************************)
(* Ways to get the write path wrong.  Each takes the place of one operator,*)
(* and checks.toml names the property that must then fail.                 *)
(***************************************************************************)
EXTENDS WriteScripts

\* Trusts the window's peek, and does not look at the position again under the lock.
AsPeeked(p, buf) == TRUE

\* Takes a short write for a whole one.
AnyBytes(t) == TRUE

\* Evicts a victim once it has been written, without a second look at DIRTY.
EvictIfWritten(w) ==
    IF w.pins = 0 /\ (~w.dirty \/ syncs.cleaned > 0)
    THEN HeaderStep("DONE", [EmptyHeader EXCEPT !.pins = 1]) ELSE HeaderStep("REFUSED", w)

\* Takes any write that has ended for one that succeeded.
IgnoringErrors(w, seen) ==
    IF w.dirty /\ ~seen THEN "READY" ELSE IF w.dirty /\ w.inProgress THEN "MUST_WAIT" ELSE "FINISHED"

\* Takes the exclusive lock to be enough.
NeverBusy(buf) == FALSE

\* A checkpoint leaves a page to whoever is writing it.
UnlessUnderIo(buf) == header[buf].dirty /\ ~header[buf].inProgress

\* A page is clean before it is counted.
CountLast(run, output, count) ==
    <<[OnRun(IF output THEN "TerminateWrite" ELSE "TerminateRead", run, "") EXCEPT !.number = count]>>
        \o When(output, <<[Do("NoteCleaned") EXCEPT !.number = count]>>)

\* A failed sync is simply tried again by the next checkpoint.
RetrySync(p, good) == IF good THEN [syncs EXCEPT !.synced = Task(p).number] ELSE syncs

\* A truncation does not wait for a write in flight.
OutdateAtOnce(w, discard) == HeaderStep("DONE", [w EXCEPT !.outdated = TRUE, !.dirty = FALSE])

\* An invalidation sees only valid pages, and so misses a read in flight.
OutdateIfValid(w, discard) == HeaderStep("DONE", [w EXCEPT !.outdated = w.valid])

\* Only its issuer completes a write.
TakeOwnCompletion(p) == actor[p].asleep[1] = "io" /\ \E io \in ios: io.issuer = p /\ Take(p, io)

\* A later page of a window waits for its lock.
AlwaysPatient(purpose) == TRUE

=============================================================================
