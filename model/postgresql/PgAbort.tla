------------------------------- MODULE PgAbort ------------------------------
(***************************************************************************)
(* An ERROR, a cancellation or an exit: where one can come, and what it    *)
(* undoes.  Each ends the backend's script.                                *)
(***************************************************************************)
EXTENDS PgAio

\* Staged IO is submitted, claims are aborted, pins dropped and a handed-out handle released.  IO in
\* flight runs on, and reports to no operation.
AbortTransaction(p, status, last) ==
    actor' = [actor EXCEPT ![p] =
                 [@ EXCEPT !.todo = SubmitFirst(p) \o <<Do("CleanUp")>> \o ReleaseUnused(p) \o last,
                           !.asleep = NoChannel, !.batch = FALSE, !.want = NoRequest, !.reads = <<>>,
                           !.hostClaims = Elements(actor[p].claims), !.claims = <<>>,
                           !.status = status, !.calls = 0]]

RaiseError(p) == AbortTransaction(p, "gave up", <<>>)

\* Interrupts are held from DEFINED until submission, through completing and reclaiming, and by an
\* LWLock from the moment that it is asked for.  "Define" is here because opening the file can fail.
InterruptibleOps ==
    {"Lookup", "FindVictim", "Install", "Unpin", "Acquire", "Release", "StartBufferIO", "ClaimNext", "Define",
     "WaitRead", "WaitReadBuffers", "WaitIO", "AwaitHandle", "SleepOnHandle", "Sleep", "Drain", "CloseFile"}

Interruptible(p) == \A t \in Elements(actor[p].todo): t.op \in InterruptibleOps

PgUnwind(p, status, last) == Interruptible(p) /\ AbortTransaction(p, status, last)

\* "no unpinned buffers available".  The search does not wait for the IO that pins a buffer.
PgReportPoolFull(p) ==
    /\ At(p, "FindVictim") /\ \A buf \in Buffers: header[buf].pins > 0
    /\ RaiseError(p)
    /\ UNCHANGED sharedVars

=============================================================================
