------------------------------- MODULE Reading ------------------------------
(***************************************************************************)
(* StartBufferIO, AsyncReadBuffers and WaitReadBuffers, over a run of      *)
(* pinned buffers that stand for consecutive blocks.                       *)
(*                                                                         *)
(* Options of a start:                                                     *)
(*   wait, join, output  the inputs of the decision table                  *)
(*   host    claim one buffer for the host's own IO, with no handle; for   *)
(*           output, only under the page's content lock                    *)
(*   retry   a waiter's own read, done inline                              *)
(*   keep    the application keeps the wait reference                      *)
(***************************************************************************)
EXTENDS HandleSupply

\* @type: (Int, Set(Str)) => $headerStep;
Decide(buf, options) ==
    HeaderStartIo(header[buf], "output" \in options, "wait" \in options, "join" \in options)

\* What follows a claim on the first of a task's buffers.
\* @type: $task => Seq($task);
AfterClaim(t) ==
    IF Len(t.buffers) > 1 THEN <<OnBuffers("ClaimNext", Tail(t.buffers), t.options)>>
    ELSE <<OnBuffers("Define", <<>>, t.options)>>

\* Getting a handle can block, so it comes before the first claim: a backend
\* that would be READY without one fetches one and decides again.
StartBufferIO(p) ==
    /\ At(p, "StartBufferIO")
    /\ LET t == Task(p)
           buf == TaskBuffer(p)
           me == actor[p]
           step == Decide(buf, t.options)
           claim == header' = [header EXCEPT ![buf] = step.word]
       IN CASE step.outcome = "READY" /\ "host" \in t.options ->
                   IF "output" \in t.options /\ buf \notin me.locks THEN UNCHANGED header /\ Then(p, <<>>)
                   ELSE claim /\ ThenAs(p, [me EXCEPT !.hostClaims = @ \cup {buf}, !.taken = @ \ {buf}], <<>>)
            [] step.outcome = "READY" /\ "host" \notin t.options ->
                   IF me.handedOut = NoHandle
                   THEN UNCHANGED header /\ Then(p, <<Do("Acquire"), t>>)
                   ELSE claim /\ ThenAs(p, [me EXCEPT !.claims = <<buf>>], AfterClaim(t))
            [] step.outcome = "MUST_WAIT" ->
                   UNCHANGED header /\ Then(p, WaitOnBuffer(p, buf, t.options \cap {"join"}) \o <<t>>)
            [] step.outcome = "JOINED" /\ "keep" \in t.options ->
                   UNCHANGED header /\ ThenAs(p, [me EXCEPT !.ref = frame[buf].ref], ReleaseUnused(p))
            [] OTHER -> UNCHANGED header /\ Then(p, ReleaseUnused(p))
    /\ UNCHANGED <<frame, handleVars, otherVars>>

\* A later block never waits: nobody else could finish the claims already held.
ClaimNext(p) ==
    /\ At(p, "ClaimNext")
    /\ LET buf == TaskBuffer(p)
           step == Decide(buf, {})
       IN /\ header' = [header EXCEPT ![buf] = step.word]
          /\ IF step.outcome = "READY"
             THEN ThenAs(p, [actor[p] EXCEPT !.claims = Append(@, buf)], AfterClaim(Task(p)))
             ELSE Then(p, <<OnBuffers("Define", <<>>, Task(p).options)>>)
    /\ UNCHANGED <<frame, handleVars, otherVars>>

-----------------------------------------------------------------------------
(* WaitReadBuffers goes by the buffer alone, whoever started the read *)

Deliver(p) ==
    /\ At(p, "WaitRead")
    /\ header[TaskBuffer(p)].valid
    /\ ThenAs(p, [actor[p] EXCEPT !.delivered = @ \cup {TaskBuffer(p)}],
              NextBuffer([Task(p) EXCEPT !.options = {}]))
    /\ UNCHANGED sharedVars

AwaitRead(p) ==
    /\ At(p, "WaitRead")
    /\ ~header[TaskBuffer(p)].valid /\ header[TaskBuffer(p)].inProgress
    /\ Then(p, WaitOnBuffer(p, TaskBuffer(p), {}) \o <<Task(p)>>)
    /\ UNCHANGED sharedVars

\* A deadline cannot cut an inline read short, so a first attempt goes to the background.
\* @type: Str => Set(Set(Str));
WaysToRetry(p) ==
    IF "deadline" \in Interruptions(p) /\ ~header[TaskBuffer(p)].error THEN {{"retry"}, {}} ELSE {{"retry"}}

\* The read failed, fell short or was never started.  The waiter does it itself,
\* inline, so that if there is an error it is the waiter's own.
RetryRead(p) ==
    /\ At(p, "WaitRead")
    /\ ~header[TaskBuffer(p)].valid /\ ~header[TaskBuffer(p)].inProgress
    /\ \E count \in 1..(IF "singly" \in Task(p).options THEN 1 ELSE Len(Task(p).buffers)):
       \E options \in WaysToRetry(p):
        Then(p, SubmitFirst(p) \o
                <<OnBuffers("StartBufferIO", SubSeq(Task(p).buffers, 1, count), options), Task(p)>>)
    /\ UNCHANGED sharedVars

ReadingStep(p) == StartBufferIO(p) \/ ClaimNext(p) \/ Deliver(p) \/ AwaitRead(p) \/ RetryRead(p)

=============================================================================
