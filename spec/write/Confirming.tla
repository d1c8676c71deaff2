----------------------------- MODULE Confirming -----------------------------
(***************************************************************************)
(* A write in the background is a hint: nobody keeps its result.  Whoever  *)
(* needs a page written confirms it from the header, and if need be writes *)
(* it now.  Checkpoints, write streams and the cleaner do so for a list.   *)
(***************************************************************************)
EXTENDS WriteOut

\* Had the write that was seen failed, IO_ERROR would stand until a later one succeeded.
\* So a page that is dirty without it was written, and dirtied again.
\* @type: ($header, Bool) => Str;
WriteProgress(w, seen) ==
    IF ~w.dirty THEN "FINISHED"
    ELSE IF ~seen THEN "READY"
    ELSE IF w.inProgress THEN "MUST_WAIT"
    ELSE IF w.error THEN "READY" ELSE "FINISHED"

\* It needs no pin: a buffer that has gone to another block was clean in between.
\* An evictor may hold locks and claims, so it waits for neither, but only for an IO.
ConfirmWrite(p) ==
    /\ At(p, "ConfirmWrite")
    /\ LET t == Task(p)
           w == header[t.buffer]
           evicting == t.purpose = "victim"
           seen == IF evicting THEN actor[p].victim = 0 ELSE t.purpose = "seen"
           progress == IF frame[t.buffer].block = t.block THEN WriteProgress(w, seen) ELSE "FINISHED"
           me == [actor[p] EXCEPT !.victim = 0]
       IN CASE progress = "READY" -> ThenAs(p, me, <<Visit({EntryIn(t)}, IF evicting THEN "victim" ELSE "now")>>)
            [] progress = "MUST_WAIT" /\ ~evicting -> Then(p, <<On("WaitIO", t.buffer, ""), t>>)
            [] progress = "MUST_WAIT" /\ evicting /\ w.published ->
                   ThenAs(p, [me EXCEPT !.asleep = <<"io", t.buffer>>], <<t>>)
            [] OTHER -> ThenAs(p, me, <<>>)
    /\ UNCHANGED sharedVars

-----------------------------------------------------------------------------
(* Lists *)

\* @type: Set($entry) => Set(Set($entry));
Windows(listed) == (SUBSET listed) \ {{}}

\* One flush, for the page that needs the most log.
BeginWindow(p) ==
    /\ At(p, "WriteList")
    /\ \E entries \in Windows(actor[p].listed): \E latest \in entries:
        /\ \A e \in entries: frame[e.buffer].position <= frame[latest.buffer].position
        /\ Then(p, <<Cover(latest)>> \o Window(entries, "window") \o <<Task(p)>>)
    /\ UNCHANGED sharedVars

\* @type: $backend => Set($entry);
ToConfirm(me) == me.left \cup me.seen

BeginConfirm(p) ==
    /\ At(p, "WriteList")
    /\ \E e \in ToConfirm(actor[p]):
        Then(p, <<OnEntry("ConfirmWrite", e, IF e \in actor[p].left THEN "left" ELSE "seen"),
                  OnEntry("EndConfirm", e, ""), Task(p)>>)
    /\ UNCHANGED sharedVars

EndConfirm(p) ==
    /\ At(p, "EndConfirm")
    /\ ThenAs(p, [actor[p] EXCEPT !.left = @ \ {EntryIn(Task(p))}, !.seen = @ \ {EntryIn(Task(p))}], <<>>)
    /\ UNCHANGED sharedVars

HasList(p) == actor[p].listed \cup actor[p].left \cup actor[p].seen # {}
AllConfirmed(p) == At(p, "WriteList") /\ ~HasList(p)

\* A checkpoint still owes the sync.
EndList(p) ==
    /\ AllConfirmed(p)
    /\ ThenAs(p, IF CheckpointLock \in actor[p].locks THEN actor[p] ELSE WithoutList(actor[p]), <<>>)
    /\ UNCHANGED sharedVars

=============================================================================
