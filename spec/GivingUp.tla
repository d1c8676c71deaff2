------------------------------ MODULE GivingUp ------------------------------
(***************************************************************************)
(* A backend that abandons a call, gives up all that it holds, or exits.   *)
(***************************************************************************)
EXTENDS Files

\* Defining through submitting, completing, holding a ring and owing a wake-up
\* are critical sections.  Everywhere else a backend can stop, even asleep.
Interruptible(p) ==
    /\ ~Dead(p)
    /\ \A t \in Elements(actor[p].todo):
        t.op \in {"Lookup", "FindVictim", "Install", "Unpin", "Acquire", "Release", "Reclaim",
                  "StartBufferIO", "ClaimNext", "Define", "WaitRead", "WaitIO", "AwaitHandle",
                  "LockRing", "Sleep", "Drain", "CloseFile"}

\* Every wait in the kernel has a time limit.  The ring is unlocked next, as after any wait.
WaitTimesOut(p) ==
    /\ At(p, "WaitInKernel")
    /\ Poisoned \/ "deadline" \in Interruptions(p)
    /\ \A h \in HandlesOf(TaskRing(p)): io[h].place # "ring"
    /\ ThenAs(p, [actor[p] EXCEPT !.todo[3].options = {"timed out"}], <<>>)
    /\ UNCHANGED sharedVars

\* Where a waiter looks at the clock and for poison.  Whatever it waits for is
\* then bound to announce itself: see EventLoop.
AtEndOfPatience(p) == At(p, "Sleep") \/ (At(p, "AwaitHandle") /\ "timed out" \in Task(p).options)

Draining(p) == \E t \in Elements(actor[p].todo): t.op = "Drain"

DeadlinePasses(p) == "deadline" \in Interruptions(p) /\ AtEndOfPatience(p) /\ ~Draining(p)

\* Without rings, a backend's IO is done in its own process, and can always be drained.
NoticesPoison(p) == Poisoned /\ AtEndOfPatience(p) /\ (Draining(p) => Method = "io_uring")

\* A call that has claimed nothing returns early: a hook failed, look-ahead found no
\* buffer within easy reach, a lookup was not to evict, or a wait was cut short.
AbandonCall(p) ==
    /\ \/ "abandon" \in Interruptions(p) /\ actor[p].status # "exited"
       \/ DeadlinePasses(p)
       \/ NoticesPoison(p)
    /\ InCall(p) /\ Interruptible(p) /\ actor[p].claims = <<>>
    /\ \A t \in Elements(actor[p].todo): t.op \notin {"Install", "Unpin"}
    /\ actor' = [actor EXCEPT ![p].todo = ReleaseUnused(p), ![p].asleep = NoChannel, ![p].want = NoTag]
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

\* Another backend takes the slot over, with its handles and their generations, and starts its workers.
Attach(p) ==
    /\ ~InCall(p) /\ actor[p].status = "exited" /\ Calls(p, "Attach") # {}
    /\ actor' = [a \in Actors |->
                    CASE a = p -> [actor[p] EXCEPT !.status = "attached", !.calls = @ + 1]
                      [] a \in Workers /\ QueueOf[a] = QueueOf[p] /\ actor[a].status = "exited" ->
                             [actor[a] EXCEPT !.status = "running", !.todo = Append(@, Do("Dequeue"))]
                      [] OTHER -> actor[a]]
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
