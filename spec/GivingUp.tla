------------------------------ MODULE GivingUp ------------------------------
(***************************************************************************)
(* A backend that abandons a call, gives up all that it holds, or exits.   *)
(***************************************************************************)
EXTENDS Files

\* Defining through submitting, completing, holding a ring and owing a wake-up
\* are critical sections.  Everywhere else a backend can stop, even asleep.
Interruptible(p) ==
    \A t \in Elements(actor[p].todo):
        t.op \in {"Lookup", "FindVictim", "Install", "Unpin", "Acquire", "Release", "Reclaim",
                  "StartBufferIO", "ClaimNext", "Define", "WaitRead", "WaitIO", "AwaitHandle",
                  "LockRing", "Sleep", "Drain", "CloseFile"}

\* Which of "abandon", "give up" and "exit" may happen to p.
Interruptions(p) == {"abandon", "give up", "exit"}

\* A call that has taken nothing returns early: a hook failed, or look-ahead
\* found no buffer within easy reach.
AbandonCall(p) ==
    /\ "abandon" \in Interruptions(p)
    /\ InCall(p) /\ Interruptible(p) /\ actor[p].handedOut = NoHandle
    /\ \A t \in Elements(actor[p].todo): t.op \notin {"Install", "Unpin"}
    /\ actor[p].status # "exited"
    /\ actor' = [actor EXCEPT ![p].todo = <<>>, ![p].asleep = NoChannel, ![p].want = NoTag]
    /\ UNCHANGED sharedVars

\* Staged IO is submitted, since others may hold its reference.  IO in flight is
\* left to run: it has its own pins.
\* @type: (Str, Str, Seq($task)) => Bool;
Unwind(p, status, last) ==
    /\ actor[p].status # "exited" /\ Interruptible(p)
    /\ actor' = [actor EXCEPT ![p] =
                    [@ EXCEPT !.todo = SubmitFirst(p) \o <<Do("CleanUp")>> \o ReleaseUnused(p) \o last,
                              !.asleep = NoChannel, !.batch = FALSE, !.want = NoTag, !.ref = NoRef,
                              !.hostClaims = @ \cup Elements(actor[p].claims), !.claims = <<>>,
                              !.status = status, !.calls = 0]]

GiveUp(p) == "give up" \in Interruptions(p) /\ Unwind(p, "gave up", <<>>) /\ UNCHANGED sharedVars

Exit(p) == "exit" \in Interruptions(p) /\ Unwind(p, "exited", <<Do("Drain")>>) /\ UNCHANGED sharedVars

\* Another backend takes the slot over, with its handles and their generations.
Attach(p) ==
    /\ ~InCall(p) /\ actor[p].status = "exited" /\ Calls(p, "Attach") # {}
    /\ EnterAs(p, [actor[p] EXCEPT !.status = "attached"], <<>>)
    /\ UNCHANGED sharedVars

AbortBufferIO(p) ==
    /\ At(p, "CleanUp")
    /\ \E buf \in actor[p].hostClaims:
        LET step == HeaderTerminate(header[buf], FALSE)
        IN /\ StepHeader(buf, step)
           /\ ThenAs(p, [actor[p] EXCEPT !.hostClaims = @ \ {buf}],
                     WakeBuffer(buf, step.word) \o <<Task(p)>>)
    /\ UNCHANGED <<frame, handleVars, otherVars>>

\* After the claims, which need them.
DropPins(p) ==
    /\ At(p, "CleanUp")
    /\ actor[p].hostClaims = {}
    /\ LET pinned == {buf \in Buffers: actor[p].pins[buf] > 0}
       IN IF pinned = {} THEN UNCHANGED header /\ Then(p, <<>>)
          ELSE \E buf \in pinned:
                /\ StepHeader(buf, HeaderUnpin(header[buf]))
                /\ ThenAs(p, WithoutPin(actor[p], buf), <<Task(p)>>)
    /\ UNCHANGED <<frame, handleVars, otherVars>>

=============================================================================
