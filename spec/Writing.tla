------------------------------- MODULE Writing ------------------------------
(***************************************************************************)
(* Writing pages.  A window claims what it can without waiting, and starts *)
(* combined writes in the background.  Outside a window a page is written  *)
(* now: alone, and unless there is a deadline inline, with the caller's    *)
(* own error.                                                              *)
(*                                                                         *)
(* Options of a visit to pages, which pass to each page's lock:            *)
(*   output, wait  the page is to be written; its lock may be waited for   *)
(*   window        in a window, which is "fresh" until its first page      *)
(*   listed        of the backend's list, and not of an eviction           *)
(*   survey        the page's lock is taken and dropped: see Checkpoint    *)
(*   discard       without "output", the page is outdated: see Files       *)
(***************************************************************************)
EXTENDS Completion, Pinning

\* @type: (Seq($entry), Set(Str)) => $task;
Window(pages, options) == OnPages("Visit", pages, {"output", "window", "fresh", "poll"} \cup options)

\* A window claims no more runs than it has idle handles for, so that issuing them cannot wait.
HasRoom(p) ==
    LET claims == actor[p].claims
    IN \/ RunCount(claims, {}) < IdleCount(p)
       \/ claims # <<>> /\ TaskPage(p).block = BlockIn(claims[Len(claims)]) + 1

AtPage(p) == At(p, "Visit") /\ Task(p).pages # <<>> /\ (Has(p, "window") => HasRoom(p))
PageOptions(p) == Task(p).options \ {"fresh", "poll"}

\* @type: (Str, $actor, Seq($task)) => Bool;
Visited(p, me, tasks) ==
    LET e == TaskPage(p)
    IN ThenAs(p, IF Has(p, "listed") THEN [me EXCEPT !.list.waiting = @ \ {e}, !.list.left = @ \cup {e}] ELSE me,
              tasks \o When(Has(p, "window"), <<OnPages("Visit", Tail(Task(p).pages), PageOptions(p))>>))

PinFrame(p) ==
    /\ AtPage(p)
    /\ LET buf == TaskPage(p).buffer
           \* @type: Seq($task);
           work == <<OnBuffers(IF Has(p, "output") \/ Has(p, "survey") THEN "Lock" ELSE "Outdate", <<buf>>, PageOptions(p))>>
       IN /\ StepHeader(buf, HeaderPin(header[buf]))
          /\ Visited(p, WithPin(actor[p], buf), When(EntryOf(buf) = TaskPage(p), work) \o <<On("Unpin", buf)>>)
    /\ UNCHANGED <<frame, handleVars, otherVars>>

\* The page has left the pool, which it can only do clean or discarded.
SkipFrame(p) ==
    /\ AtPage(p) /\ HeaderPin(header[TaskPage(p).buffer]).outcome = "REFUSED"
    /\ Visited(p, actor[p], <<>>)
    /\ UNCHANGED sharedVars

-----------------------------------------------------------------------------
(* The log *)

\* Where a flush up to `position` may leave the log, and where other flushes may take it.
\* @type: Int => Set(Int);
FlushedTo(position) == {n \in Nat: n >= position /\ n >= durable}
LogAdvances == {n \in Nat: n > durable}

\* @type: (Str, $entry, Int) => Seq($task);
Cover(p, e, position) == SubmitFirst(p) \o <<Numbered(OnPages("FlushLog", <<e>>, {}), position)>>

AfterFlush(p) == ThenAs(p, [actor[p] EXCEPT !.covered = IF actor[p].claims = <<>> THEN durable' ELSE 0], <<>>)

\* @type: Str => Seq($task);
AbortingClaim(p) ==
    When(actor[p].claims # <<>>, <<On("EndOutputClaim", actor[p].claims[1]), On("Unpin", actor[p].claims[1])>>)

FlushLog(p) ==
    /\ At(p, "FlushLog") /\ Task(p).number > durable
    /\ \/ durable' \in FlushedTo(Task(p).number) /\ AfterFlush(p)
       \/ "log" \in Faults /\ UNCHANGED durable /\ FailOn(p, TaskPage(p), AbortingClaim(p))
    /\ UNCHANGED <<poolVars, epoch, syncs, file, history>>

SkipFlush(p) == At(p, "FlushLog") /\ Task(p).number <= durable /\ UNCHANGED sharedVars /\ AfterFlush(p)

\* Implied by: SkipFlush
AdvanceLog == durable' \in LogAdvances /\ UNCHANGED <<poolVars, epoch, syncs, file, history, actor>>

-----------------------------------------------------------------------------
(* Claiming a pinned page for output, under its shared lock *)

\* A write of the page is in progress, or it needs none.
Seeing(p) ==
    LET me == actor[p]
        e == EntryOf(TaskBuffer(p))
    IN IF Has(p, "listed") THEN [me EXCEPT !.list.left = @ \ {e}, !.list.seen = @ \cup {e}]
       ELSE IF me.victim = e.buffer THEN [me EXCEPT !.victim = 0] ELSE me

\* The window's position was peeked at without a lock, so each page's is looked at under its own.
IsCovered(p, buf) == frame[buf].position <= actor[p].covered

\* Whether it has a time limit, as an evictor always has.
\* @type: Str => Set(Bool);
HasTimeLimit(p) == IF Has(p, "wait") THEN {FALSE, "deadline" \in Interruptions(p)} ELSE {TRUE}

\* Then a first attempt is made in the background.  A retry never is.
\* @type: Str => Set(Bool);
InBackground(p) == {hurried /\ ~header[TaskBuffer(p)].error: hurried \in HasTimeLimit(p)}

\* Holding a claim and no lock, it can wait for the log.  So a page that is
\* changed again and again is written all the same.
\* @type: (Str, Int, Bool) => Seq($task);
WriteNow(p, buf, background) ==
    Cover(p, EntryOf(buf), frame[buf].position) \o <<OnBuffers("Acquire", <<buf>>, {"output"})>>
        \o IF background
           THEN <<OnBuffers("Define", <<>>, {"output", "await"}),
                  OnPages("ConfirmWrite", <<EntryOf(buf)>>, {"seen"} \cup (Task(p).options \cap {"wait"}))>>
           ELSE <<OnBuffers("Define", <<>>, {"output", "retry"})>>

\* Another's write is waited for under the lock, so that the page cannot be dirtied and sent out again.
\* @type: (Str, Int) => Seq($task);
AwaitWrite(p, buf) == WaitOnBuffer(p, buf, {}) \o <<Task(p), On("Unpin", buf)>>

\* StartBufferIO for output.  The task after this one is the unpin, which a claim has to put off.
\* Traced at: StartBufferIO
ClaimOutput(p) ==
    /\ At(p, "ClaimOutput")
    /\ LET buf == TaskBuffer(p)
           step == HeaderStartIo(header[buf], TRUE, FALSE, FALSE)
           me == [Seeing(p) EXCEPT !.todo = Tail(@)]
       IN /\ Has(p, "window") => IsCovered(p, buf)
          /\ header' = [header EXCEPT ![buf] = step.word]
          /\ IF step.outcome = "READY"
             THEN \E background \in IF Has(p, "window") THEN {FALSE} ELSE InBackground(p):
                    ThenAs(p, [me EXCEPT !.claims = Append(@, buf)],
                           <<On("Unlock", buf)>> \o When(~Has(p, "window"), WriteNow(p, buf, background)))
             ELSE ThenAs(p, me, IF step.outcome = "IN_PROGRESS" /\ Has(p, "wait") THEN AwaitWrite(p, buf)
                                ELSE <<On("Unlock", buf), On("Unpin", buf)>>)
    /\ UNCHANGED <<frame, handleVars, otherVars>>

\* Dirtied since the window's flush.
LeaveUncovered(p) ==
    /\ At(p, "ClaimOutput") /\ Has(p, "window") /\ ~IsCovered(p, TaskBuffer(p))
    /\ Then(p, <<On("Unlock", TaskBuffer(p))>>)
    /\ UNCHANGED sharedVars

\* A window need not lock a page to find it clean.
PassClean(p) ==
    /\ At(p, "Lock") /\ Has(p, "window") /\ ~header[TaskBuffer(p)].dirty
    /\ ThenAs(p, Seeing(p), <<>>)
    /\ UNCHANGED sharedVars

\* The host cannot say where the block is.  A window leaves it, for the error to be somebody's own.
FailToLocate(p) ==
    /\ "hook" \in Faults
    /\ \/ At(p, "Lock") /\ Has(p, "window") /\ Then(p, <<>>)
       \/ At(p, "Acquire") /\ Has(p, "output") /\ FailOn(p, EntryOf(TaskBuffer(p)), AbortingClaim(p))
    /\ UNCHANGED sharedVars

\* A checkpoint has the host close some descriptors, and comes back to the page, once.
\* Implied by: EndOutputClaim
RunOutOfDescriptors(p) ==
    /\ At(p, "Acquire") /\ Has(p, "output") /\ "hook" \in Faults /\ CheckpointLock \in actor[p].locks
    /\ LET e == EntryOf(TaskBuffer(p))
           \* @type: $task => Bool;
           IsCheckpoints(t) == t.op \in {"WriteList", "ReadCleaned", "EndCheckpoint"}
           rest == SelectSeq(actor[p].todo, IsCheckpoints)
       IN /\ e.block \notin rest[1].blocks
          /\ actor' = [actor EXCEPT ![p].list.left = @ \ {e}, ![p].list.seen = @ \ {e}, ![p].list.waiting = @ \cup {e},
                                    ![p].todo = AbortingClaim(p) \o <<Do("Relocate")>>
                                                    \o [rest EXCEPT ![1].blocks = @ \cup {e.block}]]
    /\ UNCHANGED sharedVars

\* The task's number says whether the page was written.
EndOutputClaim(p) ==
    /\ At(p, "EndOutputClaim")
    /\ LET Finally(me, wake) == ThenAs(p, me, wake) IN EndOwnClaim(p, TaskBuffer(p), Task(p).number = 1, Finally)
    /\ UNCHANGED <<frame, history>>

-----------------------------------------------------------------------------
(* Issuing a window's claims *)

\* Its handles are spoken for, or it may use only a few.  A list keeps the rest for
\* a later window, and an evictor goes straight on to one.
FewHandles == TRUE
\* Implied by: EndWindow
CutWindow(p) ==
    /\ At(p, "Visit") /\ Task(p).pages # <<>> /\ actor[p].claims # <<>>
    /\ FewHandles \/ ~HasRoom(p)
    /\ Then(p, <<[Task(p) EXCEPT !.pages = <<>>]>> \o When(~Has(p, "listed"), <<Window(Task(p).pages, {})>>))
    /\ UNCHANGED sharedVars

AtWindowsEnd(p) == At(p, "Visit") /\ Task(p).pages = <<>>

IssueWrite(p) ==
    /\ AtWindowsEnd(p) /\ actor[p].claims # <<>>
    /\ Then(p, <<Do("Acquire"), OnBuffers("Define", <<>>, {"output", "window"}), Task(p)>>)
    /\ UNCHANGED sharedVars

EndWindow(p) ==
    /\ AtWindowsEnd(p) /\ actor[p].claims = <<>>
    /\ ThenAs(p, [actor[p] EXCEPT !.covered = IF actor[p].todo[2].op = "Visit" THEN @ ELSE 0], SubmitFirst(p))
    /\ UNCHANGED sharedVars

WritingStep(p) ==
    \/ PinFrame(p) \/ SkipFrame(p) \/ FlushLog(p) \/ SkipFlush(p)
    \/ ClaimOutput(p) \/ LeaveUncovered(p) \/ PassClean(p) \/ FailToLocate(p)
    \/ RunOutOfDescriptors(p) \/ EndOutputClaim(p)
    \/ CutWindow(p) \/ IssueWrite(p) \/ EndWindow(p)

=============================================================================
