------------------------------ MODULE Cleaning ------------------------------
(***************************************************************************)
(* Getting pages written: a list of them, or a dirty victim.               *)
(*                                                                         *)
(* A write in the background is a hint: nobody keeps its result.  Whoever  *)
(* needs a page written confirms it from the header, and if need be writes *)
(* it now.  Checkpoints, write streams and the cleaner do so for a list.   *)
(***************************************************************************)
EXTENDS Writing

\* Had the write that was seen failed, IO_ERROR would stand until a later one succeeded.
\* So a page that is dirty without it was written, and dirtied again.
\* @type: ($header, Bool) => Str;
WriteProgress(w, seen) ==
    IF ~w.dirty THEN "FINISHED"
    ELSE IF ~seen THEN "READY"
    ELSE IF w.inProgress THEN "MUST_WAIT"
    ELSE IF w.error THEN "READY" ELSE "FINISHED"

\* It needs no pin: a buffer that has gone to another block was clean in between.
\* An evictor may hold locks and claims, so it lacks "wait", and waits only for an IO.
\* One that has "waited" may be looking at a later write, of an endless series, so it goes for the lock.
HasWaited(p) == Has(p, "waited")

ConfirmWrite(p) ==
    /\ At(p, "ConfirmWrite")
    /\ LET buf == TaskPage(p).buffer
           seen == IF Has(p, "wait") THEN Has(p, "seen") \/ header[buf].inProgress ELSE actor[p].victim = 0
           believed == seen /\ ~(HasWaited(p) /\ header[buf].inProgress)
           progress == IF EntryOf(buf) = TaskPage(p) THEN WriteProgress(header[buf], believed) ELSE "FINISHED"
       IN ThenAs(p, [actor[p] EXCEPT !.victim = 0],
                 CASE progress = "READY" ->
                          <<OnPages("Visit", Task(p).pages, {"output"} \cup (Task(p).options \cap {"wait"}))>>
                   [] progress = "MUST_WAIT" /\ Has(p, "wait") ->
                          WaitOnBuffer(p, buf, {}) \o <<[Task(p) EXCEPT !.options = @ \cup {"seen", "waited"}]>>
                   [] progress = "MUST_WAIT" /\ ~Has(p, "wait") /\ header[buf].published ->
                          WaitOnRef(p, frame[buf].ref) \o <<Task(p)>>
                   [] OTHER -> <<>>)
    /\ UNCHANGED sharedVars

\* Each way to put some of these pages in a window.
\* @type: Set($entry) => Set(Seq($entry));
Arrangements(entries) == {pages \in Seq(entries): Cardinality(Elements(pages)) = Len(pages)}

-----------------------------------------------------------------------------
(* Lists *)

\* A window's pages, the one for which the log is flushed first, and how far.
\* @type: Str => Set({ pages: Seq($entry), latest: $entry, position: Int });
Windows(p) ==
    UNION {{[pages |-> pages, latest |-> e, position |-> frame[e.buffer].position]: e \in Elements(pages)}:
           pages \in Arrangements(actor[p].list.waiting)}

BeginWindow(p) ==
    /\ At(p, "WriteList")
    /\ \E w \in Windows(p): Then(p, Cover(p, w.latest, w.position) \o <<Window(w.pages, {"listed"}), Task(p)>>)
    /\ UNCHANGED sharedVars

\* Each page that may be confirmed next, and whether a write of it was seen.
\* @type: Str => Set(<<$entry, Bool>>);
ToConfirm(p) == {<<e, e \notin actor[p].list.left>>: e \in actor[p].list.left \cup actor[p].list.seen}

\* Implied by: ConfirmWrite
BeginConfirm(p) ==
    /\ At(p, "WriteList")
    /\ \E next \in ToConfirm(p):
        Then(p, <<OnPages("ConfirmWrite", <<next[1]>>, IF next[2] THEN {"wait", "seen"} ELSE {"wait"}),
                  OnPages("EndConfirm", <<next[1]>>, {}), Task(p)>>)
    /\ UNCHANGED sharedVars

\* Implied by: ConfirmWrite
EndConfirm(p) ==
    /\ At(p, "EndConfirm")
    /\ ThenAs(p, [actor[p] EXCEPT !.list.left = @ \ {TaskPage(p)}, !.list.seen = @ \ {TaskPage(p)}], <<>>)
    /\ UNCHANGED sharedVars

HasList(p) == actor[p].list.waiting \cup actor[p].list.left \cup actor[p].list.seen # {}
AllConfirmed(p) == At(p, "WriteList") /\ ~HasList(p)

\* Implied by: ConfirmWrite
EndList(p) == AllConfirmed(p) /\ ThenAs(p, [actor[p] EXCEPT !.list = NoList], <<>>) /\ UNCHANGED sharedVars

-----------------------------------------------------------------------------
(* A dirty victim *)

ChooseVictim(p) ==
    /\ Searching(p)
    /\ \E buf \in Victims: header[buf].dirty /\ ~PinnedByBackend(buf) /\ Then(p, <<On("WriteVictim", buf), Task(p)>>)
    /\ UNCHANGED sharedVars

\* The victim's page, and how far the log must be flushed for it.
\* @type: Int => <<$entry, Int>>;
PeekAt(buf) == <<EntryOf(buf), frame[buf].position>>

\* The log is flushed for the victim alone, and only the victim's write is waited for.
\* No window is needed if it is going out already, or if only a retry inline can say why it failed.
WriteVictim(p) ==
    /\ At(p, "WriteVictim")
    /\ LET buf == TaskBuffer(p)
           e == PeekAt(buf)[1]
           \* @type: Seq($task);
           confirm == <<OnPages("ConfirmWrite", <<e>>, {})>>
       IN IF header[buf].inProgress \/ header[buf].error THEN Then(p, confirm)
          ELSE ThenAs(p, [actor[p] EXCEPT !.victim = buf],
                      Cover(p, e, PeekAt(buf)[2]) \o <<OnPages("AddCompanions", <<e>>, {})>> \o confirm)
    /\ UNCHANGED sharedVars

\* Eager eviction.  The choice is a matter of policy, and is made without pins, so any
\* will do that the evictor has not pinned itself, and so perhaps locked.
\* @type: Str => Set(Seq($entry));
WithCompanions(p) ==
    LET others == {EntryOf(buf): buf \in {buf \in Buffers \ {TaskPage(p).buffer}: actor[p].pins[buf] = 0}}
    IN {pages \in Arrangements(others \cup {TaskPage(p)}): TaskPage(p) \in Elements(pages)}

AddCompanions(p) ==
    /\ At(p, "AddCompanions")
    /\ \E pages \in WithCompanions(p): Then(p, <<Window(pages, {})>>)
    /\ UNCHANGED sharedVars

CleaningStep(p) ==
    \/ ConfirmWrite(p) \/ BeginWindow(p) \/ BeginConfirm(p) \/ EndConfirm(p) \/ EndList(p)
    \/ ChooseVictim(p) \/ WriteVictim(p) \/ AddCompanions(p)

=============================================================================
