------------------------------ MODULE WriteOut ------------------------------
(***************************************************************************)
(* Writing pages: in a window, which starts combined writes and never      *)
(* waits, or now: alone, inline, and with the caller's own error.          *)
(***************************************************************************)
EXTENDS PageLocks

\* @type: ($backend, Int) => $backend;
WithPin(me, buf) == [me EXCEPT !.pins[buf] = @ + 1]

\* @type: ($backend, Int) => $backend;
WithoutPin(me, buf) == [me EXCEPT !.pins[buf] = @ - 1, !.asked[buf] = IF me.pins[buf] = 1 THEN 0 ELSE @]

Unpin(p) ==
    /\ At(p, "Unpin")
    /\ StepHeader(Task(p).buffer, HeaderUnpin(header[Task(p).buffer]))
    /\ ThenAs(p, WithoutPin(actor[p], Task(p).buffer), RestOfRun(Task(p)))
    /\ UNCHANGED <<lock, frame, ios, storageVars, history>>

-----------------------------------------------------------------------------
(* Visiting, in block order, pages that were noted without a pin *)

\* @type: $job => $entry;
NextEntry(t) ==
    CHOOSE e \in t.entries: \A other \in t.entries:
        e.block < other.block \/ (e.block = other.block /\ e.buffer <= other.buffer)

\* @type: (Str, $backend, Seq($job)) => Bool;
Visited(p, me, tasks) ==
    LET t == Task(p)
        e == NextEntry(t)
    IN ThenAs(p, IF t.purpose = "window" THEN [me EXCEPT !.listed = @ \ {e}, !.left = @ \cup {e}] ELSE me,
              tasks \o When(t.entries # {e}, <<[t EXCEPT !.entries = @ \ {e}]>>))

\* The buffer may stand for another block by now.
PinFrame(p) ==
    /\ At(p, "Visit")
    /\ LET e == NextEntry(Task(p))
           purpose == Task(p).purpose
           work == On(IF purpose \in {"invalidate", "truncate"} THEN "Outdate" ELSE "Lock", e.buffer, purpose)
       IN /\ StepHeader(e.buffer, HeaderPin(header[e.buffer]))
          /\ Visited(p, WithPin(actor[p], e.buffer),
                     When(frame[e.buffer].block = e.block, <<work>>) \o <<On("Unpin", e.buffer, "")>>)
    /\ UNCHANGED <<lock, frame, ios, storageVars, history>>

\* The page has left the pool, which it can only do clean or discarded.  Or an
\* evictor's wait for a first handle was cut short.
SkipFrame(p) ==
    /\ At(p, "Visit")
    /\ \/ HeaderPin(header[NextEntry(Task(p)).buffer]).outcome = "REFUSED"
       \/ Task(p).purpose = "eager" /\ "deadline" \in Faults
    /\ Visited(p, actor[p], <<>>)
    /\ UNCHANGED sharedVars

-----------------------------------------------------------------------------
(* The log *)

\* Where a flush up to `position` may leave the log, and where other flushes may take it.
\* @type: Int => Set(Int);
FlushedTo(position) == {n \in Nat: n >= position /\ n >= durable}
LogAdvances == {n \in Nat: n > durable}

\* @type: $entry => $job;
Cover(e) == [OnEntry("FlushLog", e, "") EXCEPT !.number = frame[e.buffer].position]

AfterFlush(p) == ThenAs(p, [actor[p] EXCEPT !.covered = IF actor[p].claims = <<>> THEN durable' ELSE 0], <<>>)

\* The call fails, and gives up the claim that it may hold.
\* @type: (Str, $entry) => Bool;
FailWrite(p, e) ==
    actor' = [actor EXCEPT ![p] = [FailingOn(@, actor[p].todo, e) EXCEPT !.todo =
                 When(actor[p].claims # <<>>, <<On("AbortWrite", e.buffer, "")>>) \o @]]

FlushLog(p) ==
    /\ At(p, "FlushLog") /\ Task(p).number > durable
    /\ \/ durable' \in FlushedTo(Task(p).number) /\ AfterFlush(p)
       \/ "log" \in Faults /\ UNCHANGED durable /\ FailWrite(p, EntryIn(Task(p)))
    /\ UNCHANGED <<poolVars, file, syncs, history>>

SkipFlush(p) == At(p, "FlushLog") /\ Task(p).number <= durable /\ UNCHANGED sharedVars /\ AfterFlush(p)

AdvanceLog == durable' \in LogAdvances /\ UNCHANGED <<poolVars, file, syncs, actor, history>>

-----------------------------------------------------------------------------
(* Claiming a pinned page for output, under its shared lock *)

\* A write of the page is in progress, or it needs none.
\* @type: ($backend, $job) => $backend;
Seeing(me, t) ==
    CASE t.purpose = "window" -> [me EXCEPT !.left = @ \ {EntryOf(t.buffer)}, !.seen = @ \cup {EntryOf(t.buffer)}]
      [] t.purpose = "eager" /\ me.victim = t.buffer -> [me EXCEPT !.victim = 0]
      [] OTHER -> me

\* The window's position was peeked at without a lock, so each page's is looked at under its own.
IsCovered(p, buf) == frame[buf].position <= actor[p].covered

\* Holding a claim and no lock, it can wait for the log.  So a page that is
\* changed again and again is written all the same.
\* @type: Int => Seq($job);
WriteNow(buf) ==
    <<Cover(EntryOf(buf)), OnRun("PublishWrite", <<buf>>, "now"), On("Unpin", buf, ""),
      OnRun("WriteInline", <<buf>>, "")>>

\* The task after this one is the unpin, which a claim has to put off.
ClaimOutput(p) ==
    /\ At(p, "ClaimOutput")
    /\ LET t == Task(p)
           buf == t.buffer
           step == HeaderStartIo(header[buf], TRUE, FALSE, FALSE)
           me == [Seeing(actor[p], t) EXCEPT !.todo = Tail(@)]
           \* @type: Seq($job);
           unlock == <<On("Unlock", buf, "")>>
       IN /\ InWindow(t.purpose) => IsCovered(p, buf)
          /\ header' = [header EXCEPT ![buf] = step.word]
          /\ IF step.outcome = "READY"
             THEN ThenAs(p, [me EXCEPT !.claims = Append(@, buf)], unlock \o When(~InWindow(t.purpose), WriteNow(buf)))
             ELSE ThenAs(p, me, unlock \o <<On("Unpin", buf, "")>>
                                    \o When(step.outcome = "IN_PROGRESS" /\ t.purpose = "now",
                                            <<OnEntry("ConfirmWrite", EntryOf(buf), "seen")>>))
    /\ UNCHANGED <<lock, frame, ios, storageVars, history>>

\* Dirtied since the window's flush.
LeaveUncovered(p) ==
    /\ At(p, "ClaimOutput") /\ InWindow(Task(p).purpose) /\ ~IsCovered(p, Task(p).buffer)
    /\ Then(p, <<On("Unlock", Task(p).buffer, "")>>)
    /\ UNCHANGED sharedVars

\* A window need not lock a page to find it clean.
PassClean(p) ==
    /\ At(p, "Lock") /\ InWindow(Task(p).purpose) /\ ~header[Task(p).buffer].dirty
    /\ ThenAs(p, Seeing(actor[p], Task(p)), <<>>)
    /\ UNCHANGED sharedVars

\* The host cannot say where the block is.  A window leaves it, for the error to be somebody's own.
FailToLocate(p) ==
    /\ "hook" \in Faults
    /\ \/ At(p, "Lock") /\ InWindow(Task(p).purpose) /\ Then(p, <<>>)
       \/ At(p, "PublishWrite") /\ Task(p).purpose = "now" /\ FailWrite(p, EntryOf(Task(p).buffer))
    /\ UNCHANGED sharedVars

AbortWrite(p) ==
    At(p, "AbortWrite") /\ Terminate(p, [actor[p] EXCEPT !.claims = <<>>], FALSE, <<>>) /\ UNCHANGED frame

-----------------------------------------------------------------------------
(* Issuing a window's claims *)

\* @type: (Set($entry), Str) => Seq($job);
Window(entries, purpose) == <<Visit(entries, purpose), Do("DefineWrite")>>

\* Its handles are spoken for.  A list keeps the rest for a later window, and an evictor goes straight on.
FewHandles == TRUE
CutWindow(p) ==
    /\ At(p, "Visit") /\ FewHandles /\ actor[p].claims # <<>>
    /\ Then(p, When(Task(p).purpose = "eager", <<On("DefineWrite", 0, "cut"), Task(p)>>))
    /\ UNCHANGED sharedVars

\* How many of the claims the next IO may take.  A segment's end, or the most for one IO, can cut it short.
\* @type: Seq(Int) => Set(Int);
RunLengths(claims) ==
    {n \in DOMAIN claims: \A i \in DOMAIN claims: i <= n => frame[claims[i]].block = frame[claims[1]].block + i - 1}

\* The window's pins go once the IO has its own.
DefineWrite(p) ==
    /\ At(p, "DefineWrite") /\ actor[p].claims # <<>>
    /\ \E n \in RunLengths(actor[p].claims):
        LET run == SubSeq(actor[p].claims, 1, n)
        IN Then(p, <<OnRun("PublishWrite", run, ""), OnRun("Unpin", run, ""), OnRun("Submit", run, "write"), Task(p)>>)
    /\ UNCHANGED sharedVars

EndWindow(p) ==
    /\ At(p, "DefineWrite") /\ actor[p].claims = <<>>
    /\ ThenAs(p, [actor[p] EXCEPT !.covered = IF Task(p).purpose = "cut" THEN @ ELSE 0], <<>>)
    /\ UNCHANGED sharedVars

=============================================================================
