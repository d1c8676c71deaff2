------------------------------ MODULE GivingUp ------------------------------
(***************************************************************************)
(* A backend that abandons a call, gives up all that it holds, or exits.   *)
(***************************************************************************)
EXTENDS Application, HandleSupply, FileLock

\* Defining through submitting, completing, holding a ring and owing a wake-up
\* are critical sections.  Everywhere else in a read a backend can stop, even asleep.
ReadingOps == {"Lookup", "FindVictim", "Install", "Unpin", "Acquire", "Release", "Reclaim",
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
AtEndOfPatience(p) == At(p, "Sleep") \/ (At(p, "AwaitHandle") /\ Has(p, "timed out")) \/ AwaitsFileLock(p)

\* Draining, a checkpoint and forgetting a file outlast the deadline.
HeedsDeadline(p) ==
    \A t \in Elements(actor[p].todo):
        t.op \notin {"Drain", "EndCheckpoint", "EndForget"} /\ "checkpoint" \notin t.options

DeadlinePasses(p) == "deadline" \in Interruptions(p) /\ AtEndOfPatience(p) /\ HeedsDeadline(p)

\* Without rings, a backend's IO is done in its own process, and can always be drained.
NoticesPoison(p) == Poisoned /\ AtEndOfPatience(p) /\ (Within(p, {"Drain"}) => Method = "io_uring")

\* A hook fails, look-ahead finds no buffer within easy reach, a lookup is not to evict, or the
\* deadline passes at a spin lock.
ReturnsEarly(p) ==
    /\ "abandon" \in Interruptions(p) /\ actor[p].status # "exited" /\ actor[p].claims = <<>> /\ InCall(p)
    /\ \/ actor[p].asleep # NoChannel
       \/ actor[p].todo # <<>> /\ Task(p).op \in (ReadingOps \ {"Unpin"}) \cup {"StartSync", "WriteList"}

\* An evictor whose window gets no handle goes on to its victim.  Any other call lets go of
\* what it holds, and what is listed stays listed.
AbandonCall(p) ==
    /\ ReturnsEarly(p) \/ DeadlinePasses(p) \/ NoticesPoison(p)
    /\ ~Dead(p)
    /\ LET todo == actor[p].todo
           \* @type: $task => Bool;
           IsEvictors(t) == t.op \in {"ConfirmWrite", "FindVictim"}
           goesOn == Within(p, {"FindVictim"}) /\ \E t \in Elements(todo): "fresh" \in t.options
           rest == IF goesOn THEN SelectSeq(todo, IsEvictors) ELSE IF At(p, "FindVictim") THEN <<>> ELSE AfterError(todo)
           Keeps(op) == \E t \in Elements(rest): t.op = op
       IN LeaveLineAs(p, [actor[p] EXCEPT !.todo = ReleaseUnused(p) \o AbortingClaim(p) \o rest, !.asleep = NoChannel,
                                          !.want = IF Keeps("FindVictim") THEN @ ELSE NoRequest,
                                          !.vow = IF Keeps("EndCheckpoint") THEN @ ELSE NoVow,
                                          !.list = IF HasList(p) THEN @ ELSE NoList,
                                          !.covered = 0, !.victim = IF goesOn THEN @ ELSE 0])
    /\ history' = [history EXCEPT !.doomed = {d \in @: d[1] # p}]
    /\ UNCHANGED <<poolVars, epoch, syncs, file, durable>>

\* The buffers that p's next step may pin.
\* @type: Str => Set(Int);
ToPin(p) ==
    IF At(p, "Lookup") \/ At(p, "Install") THEN Wanted(p)
    ELSE IF AtPage(p) THEN {TaskPage(p).buffer}
    ELSE IF At(p, "LookUpBlock") THEN UNION {Current(block): block \in Task(p).blocks} ELSE {}

\* The buffer can count no more pins.  A window leaves the page, and anything else fails.
\* Untraced: No traced run comes near the limit on a buffer's pins.
RefusePin(p) ==
    /\ \E buf \in ToPin(p): HeaderPin(header[buf]).outcome = "PIN_LIMIT"
    /\ IF At(p, "Visit") /\ Has(p, "output")
       THEN UNCHANGED history /\ IF Has(p, "window") THEN Visited(p, actor[p], <<>>) ELSE FailOn(p, TaskPage(p), <<>>)
       ELSE /\ actor' = [actor EXCEPT ![p].todo = AfterError(@), ![p].want = IF Within(p, {"FindVictim"}) THEN @ ELSE NoRequest,
                                      ![p].vow = IF Within(p, {"EndCheckpoint"}) THEN @ ELSE NoVow]
            /\ history' = [history EXCEPT !.doomed = {d \in @: d[1] # p}]
    /\ UNCHANGED <<poolVars, epoch, syncs, file, durable>>

\* Staged IO is submitted, since others may hold its reference.  IO in flight is
\* left to run: it has its own pins.
\* @type: (Str, Str, Seq($task)) => Bool;
Unwind(p, status, last) ==
    /\ actor[p].status # "exited" /\ ~Dead(p) /\ actor[p].locks = {}
    /\ \A t \in Elements(actor[p].todo): t.op \in ReadingOps
    /\ actor' = [actor EXCEPT ![p] =
                    [@ EXCEPT !.todo = SubmitFirst(p) \o <<Do("CleanUp")>> \o ReleaseUnused(p) \o last,
                              !.asleep = NoChannel, !.batch = FALSE, !.want = NoRequest, !.ref = NoRef,
                              !.hostClaims = @ \cup Elements(actor[p].claims), !.claims = <<>>,
                              !.status = status, !.calls = 0]]

\* Untraced: A host that gives up shows in a trace as EndBatch, EndClaim and CallUnpin.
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

\* Untraced: No call of the library fails while it holds a claim to read a page.
AbortBufferIO(p) ==
    /\ At(p, "CleanUp")
    /\ \E buf \in actor[p].hostClaims:
        LET Finally(me, wake) == ThenAs(p, me, wake \o <<Task(p)>>) IN EndOwnClaim(p, buf, FALSE, Finally)
    /\ UNCHANGED <<frame, history>>

\* After the claims, which need them.
\* Implied by: Exit
DropPins(p) ==
    /\ At(p, "CleanUp")
    /\ actor[p].hostClaims = {}
    /\ LET pinned == {buf \in Buffers: actor[p].pins[buf] > 0}
       IN IF pinned = {} THEN UNCHANGED header /\ Then(p, <<>>)
          ELSE \E buf \in pinned:
                /\ StepHeader(buf, HeaderUnpin(header[buf]))
                /\ ThenAs(p, WithoutPin(actor[p], buf), <<Task(p)>>)
    /\ UNCHANGED <<frame, handleVars, otherVars>>

GivingUpStep(p) == RefusePin(p) \/ AbortBufferIO(p) \/ DropPins(p)
Leaving(p) == AbandonCall(p) \/ GiveUp(p) \/ Exit(p) \/ Attach(p)

=============================================================================
