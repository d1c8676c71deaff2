------------------------------ MODULE WriteOut ------------------------------
(***************************************************************************)
(* Writing pages.  A window starts combined writes and never waits; what   *)
(* it starts is a hint.  Whoever needs a page written then confirms it,    *)
(* and if need be writes it now: alone, inline, and with its own error.    *)
(***************************************************************************)
EXTENDS PageLocks

\* @type: ($backend, Int) => $backend;
WithPin(me, buf) == [me EXCEPT !.pins[buf] = @ + 1]

\* @type: ($backend, Int) => $backend;
WithoutPin(me, buf) == [me EXCEPT !.pins[buf] = @ - 1, !.asked[buf] = IF me.pins[buf] = 1 THEN 0 ELSE @]

Unpin(p) ==
    /\ At(p, "Unpin")
    /\ StepHeader(Task(p).buffer, HeaderUnpin(header[Task(p).buffer]))
    /\ ThenAs(p, WithoutPin(actor[p], Task(p).buffer), <<>>)
    /\ UNCHANGED <<lock, frame, ios, storageVars, history>>

-----------------------------------------------------------------------------
(* Visiting pages that were noted without a pin, in block order.  An entry  *)
(* without a buffer is looked up; one without a block stands for a range.   *)

\* @type: $job => $entry;
NextEntry(t) ==
    CHOOSE e \in t.entries: \A other \in t.entries:
        e.block < other.block \/ (e.block = other.block /\ e.buffer <= other.buffer)

\* @type: $job => Seq($job);
RestOfVisit(t) == When(t.entries # {NextEntry(t)}, <<[t EXCEPT !.entries = @ \ {NextEntry(t)}]>>)

\* @type: $job => Set(Int);
Candidates(t) == LET e == NextEntry(t) IN IF e.buffer = 0 THEN Holding(e.block) ELSE {e.buffer}

\* @type: ($job, Int) => Bool;
IsWanted(t, buf) == frame[buf].block \in (IF NextEntry(t).block = -1 THEN t.blocks ELSE {NextEntry(t).block})

ForRange(purpose) == purpose \in {"invalidate", "truncate"}

\* @type: (Str, Int) => Seq($job);
WithPage(purpose, buf) ==
    IF InWindow(purpose) THEN <<On("Lock", buf, purpose)>>
    ELSE <<On(IF ForRange(purpose) THEN "Outdate" ELSE "Confirm", buf, purpose), On("Unpin", buf, "")>>

\* The buffer may stand for another block by now.
PinPage(p) ==
    /\ At(p, "Visit")
    /\ LET t == Task(p)
       IN \E buf \in Candidates(t):
            /\ StepHeader(buf, HeaderPin(header[buf]))
            /\ ThenAs(p, WithPin(actor[p], buf),
                      (IF IsWanted(t, buf) THEN WithPage(t.purpose, buf) ELSE <<On("Unpin", buf, "")>>)
                          \o RestOfVisit(t))
    /\ UNCHANGED <<lock, frame, ios, storageVars, history>>

\* The page has left the pool, which it can only do clean or discarded.  A writer may also skip a clean one.
SkipPage(p) ==
    /\ At(p, "Visit")
    /\ LET t == Task(p)
       IN /\ \A buf \in Candidates(t):
                \/ HeaderPin(header[buf]).outcome = "REFUSED" \/ ~IsWanted(t, buf)
                \/ ~ForRange(t.purpose) /\ ~header[buf].dirty
          /\ Then(p, RestOfVisit(t))
    /\ UNCHANGED sharedVars

-----------------------------------------------------------------------------
(* The log *)

\* Where a flush up to `position` may leave the log, and where other flushes may take it.
\* @type: Int => Set(Int);
FlushedTo(position) == {n \in Nat: n >= position /\ n >= durable}
LogAdvances == {n \in Nat: n > durable}

\* @type: (Int, Int) => $job;
Flush(buf, position) == [On("FlushLog", buf, "") EXCEPT !.number = position]

\* @type: Str => Bool;
AfterFlush(p) == ThenAs(p, [actor[p] EXCEPT !.covered = IF Task(p).buffer = 0 THEN durable' ELSE @], <<>>)

\* If it fails the call does, and gives up the claim that it may hold.
FlushLog(p) ==
    /\ At(p, "FlushLog") /\ Task(p).number > durable
    /\ \/ durable' \in FlushedTo(Task(p).number) /\ AfterFlush(p)
       \/ /\ "log" \in Faults /\ UNCHANGED durable
          /\ actor' = [actor EXCEPT ![p] = [Failing(@, actor[p].todo) EXCEPT !.todo =
                          When(Task(p).buffer # 0, <<On("AbortWrite", Task(p).buffer, "")>>) \o @]]
    /\ UNCHANGED <<poolVars, file, syncs, history>>

SkipFlush(p) == At(p, "FlushLog") /\ Task(p).number <= durable /\ UNCHANGED sharedVars /\ AfterFlush(p)

AbortWrite(p) == At(p, "AbortWrite") /\ Terminate(p, [actor[p] EXCEPT !.claims = <<>>], FALSE, <<>>) /\ UNCHANGED frame

AdvanceLog == durable' \in LogAdvances /\ UNCHANGED <<poolVars, file, syncs, actor, history>>

-----------------------------------------------------------------------------
(* Claiming a page for output, under its shared lock *)

\* The positions are peeked at without a lock, so each is looked at again under its own.
\* @type: (Set($entry), Set($entry), Str) => Seq($job);
Window(entries, needed, purpose) ==
    LET positions == {frame[e.buffer].position: e \in needed}
    IN <<Flush(0, CHOOSE n \in positions: \A other \in positions: other <= n), Visit(entries, purpose),
         Do("DefineWrite")>>

IsLogged(buf) == frame[buf].position <= durable

\* Holding a claim and no lock, it can wait for the log.
\* @type: Int => Seq($job);
WriteNow(buf) ==
    <<Flush(buf, frame[buf].position), OnRun("PublishWrite", <<buf>>, "now"), OnRun("WriteInline", <<buf>>, "")>>

ClaimOutput(p) ==
    /\ At(p, "ClaimOutput")
    /\ LET t == Task(p)
           buf == t.buffer
           window == InWindow(t.purpose)
           step == HeaderStartIo(header[buf], TRUE, ~window, FALSE)
           \* @type: Seq($job);
           unlock == <<On("Unlock", buf, "")>>
       IN /\ window => IsLogged(buf)
          /\ header' = [header EXCEPT ![buf] = step.word]
          /\ CASE step.outcome = "READY" ->
                      ThenAs(p, [actor[p] EXCEPT !.claims = Append(@, buf)], unlock \o When(~window, WriteNow(buf)))
               [] step.outcome = "MUST_WAIT" ->
                      Then(p, unlock \o <<On("WaitIO", buf, ""), [t EXCEPT !.op = "Lock"]>>)
               [] OTHER -> Then(p, unlock \o When(window, <<On("Unpin", buf, "")>>))
    /\ UNCHANGED <<lock, frame, ios, storageVars, history>>

\* Dirtied since the window's flush, or a neighbour that it was not for.
LeaveUnlogged(p) ==
    /\ At(p, "ClaimOutput")
    /\ LET t == Task(p)
       IN /\ InWindow(t.purpose) /\ frame[t.buffer].position > actor[p].covered
          /\ ThenAs(p, Leaving(actor[p], t), <<On("Unlock", t.buffer, ""), On("Unpin", t.buffer, "")>>)
    /\ UNCHANGED sharedVars

\* How many of the claims the next IO may take.  A segment's end, or the most for one IO, can cut it short.
\* @type: Seq(Int) => Set(Int);
RunLengths(claims) ==
    {n \in DOMAIN claims: \A i \in DOMAIN claims: i <= n => frame[claims[i]].block = frame[claims[1]].block + i - 1}

DefineWrite(p) ==
    /\ At(p, "DefineWrite") /\ actor[p].claims # <<>>
    /\ \E n \in RunLengths(actor[p].claims):
        LET run == SubSeq(actor[p].claims, 1, n)
        IN Then(p, <<OnRun("PublishWrite", run, "window"), OnRun("Submit", run, "write"), Task(p)>>)
    /\ UNCHANGED sharedVars

EndWindow(p) ==
    /\ At(p, "DefineWrite") /\ actor[p].claims = <<>>
    /\ ThenAs(p, [actor[p] EXCEPT !.covered = 0], <<>>)
    /\ UNCHANGED sharedVars

-----------------------------------------------------------------------------
(* A list of pages: a checkpoint's, a write stream's or the cleaner's *)

\* @type: Set($entry) => Set(Set($entry));
Windows(listed) == (SUBSET listed) \ {{}}

BeginWindow(p) ==
    /\ At(p, "WriteList")
    /\ \E entries \in Windows(actor[p].listed):
        ThenAs(p, [actor[p] EXCEPT !.listed = @ \ entries, !.started = @ \cup entries],
               Window(entries, entries, "window") \o <<Task(p)>>)
    /\ UNCHANGED sharedVars

\* @type: $backend => Set($entry);
ToConfirm(me) == me.started \cup me.left

BeginConfirm(p) ==
    /\ At(p, "WriteList")
    /\ \E e \in ToConfirm(actor[p]):
        ThenAs(p, [actor[p] EXCEPT !.started = @ \ {e}, !.left = @ \ {e}],
               <<Visit({e}, IF e \in actor[p].left THEN "left" ELSE "started"), Task(p)>>)
    /\ UNCHANGED sharedVars

\* A page that is dirty with no IO_ERROR after its write was written, and dirtied again.
NeedsWriting(buf, purpose) == header[buf].dirty /\ (header[buf].error \/ purpose = "left")

Confirm(p) ==
    /\ At(p, "Confirm")
    /\ LET t == Task(p)
       IN Then(p, IF header[t.buffer].inProgress THEN <<On("WaitIO", t.buffer, ""), t>>
                  ELSE When(NeedsWriting(t.buffer, t.purpose),
                            <<On("Lock", t.buffer, IF t.purpose = "victim" THEN "victim" ELSE "now")>>))
    /\ UNCHANGED sharedVars

AllConfirmed(p) == At(p, "WriteList") /\ actor[p].listed \cup actor[p].started \cup actor[p].left = {}

\* A checkpoint still owes the sync.
EndList(p) ==
    /\ AllConfirmed(p)
    /\ ThenAs(p, [actor[p] EXCEPT !.owed = IF CheckpointLock \in actor[p].locks THEN @ ELSE NoVersions], <<>>)
    /\ UNCHANGED sharedVars

=============================================================================
