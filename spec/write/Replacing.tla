------------------------------ MODULE Replacing -----------------------------
(***************************************************************************)
(* The two ways in which a page leaves the pool: it is evicted, after a    *)
(* write if it is dirty, or it is outdated with the rest of a range.       *)
(***************************************************************************)
EXTENDS Checkpoint

\* The pin on `buf` is the answer to the call, whose task has the block as its number.
\* @type: ($backend, Int) => $backend;
Answered(me, buf) == [me EXCEPT !.asked[buf] = Larger(@, me.todo[1].versions[me.todo[1].number])]

\* At Install, another backend has been quicker, and our victim goes back unused.
Pin(p) ==
    /\ At(p, "Lookup") \/ At(p, "Install")
    /\ \E buf \in Holding(Task(p).number):
        /\ StepHeader(buf, HeaderPin(header[buf]))
        /\ ThenAs(p, Answered(WithPin(actor[p], buf), buf),
                  When(At(p, "Install"), <<On("Unpin", Task(p).buffer, "")>>))
    /\ UNCHANGED <<lock, frame, ios, storageVars, history>>

Miss(p) ==
    /\ At(p, "Lookup") /\ Holding(Task(p).number) = {}
    /\ Then(p, <<[Task(p) EXCEPT !.op = "FindVictim"]>>)
    /\ UNCHANGED sharedVars

Victims == Buffers

Evict(p) ==
    /\ At(p, "FindVictim")
    /\ \E buf \in Victims:
        /\ StepHeader(buf, HeaderEvict(header[buf]))
        /\ frame' = [frame EXCEPT ![buf] = EmptyFrame]
        /\ history' = [history EXCEPT !.doomed = {d \in @: d[2] # buf}, !.gone = @ \ {buf}]
        /\ ThenAs(p, WithPin(actor[p], buf), <<[Task(p) EXCEPT !.op = "Install", !.buffer = buf]>>)
    /\ UNCHANGED <<lock, ios, storageVars>>

Install(p) ==
    /\ At(p, "Install") /\ Holding(Task(p).number) = {}
    /\ StepHeader(Task(p).buffer, HeaderInstall(header[Task(p).buffer]))
    /\ frame' = [frame EXCEPT ![Task(p).buffer].block = Task(p).number]
    /\ ThenAs(p, Answered(actor[p], Task(p).buffer), <<>>)
    /\ UNCHANGED <<lock, ios, storageVars, history>>

\* Eager eviction.  The choice is a matter of policy, made without pins, so any will do.
Neighbours(victim) == SUBSET (Buffers \ {victim})

\* The log is flushed for the victim alone, and only the victim's write is waited for.
WriteVictim(p) ==
    /\ At(p, "FindVictim")
    /\ \E victim \in Victims:
        /\ header[victim].dirty /\ header[victim].pins = 0
        /\ \E others \in Neighbours(victim):
            LET entries == {EntryOf(buf): buf \in {victim} \cup {buf \in others: header[buf].tagValid}}
            IN Then(p, Window(entries, {EntryOf(victim)}, "eager") \o <<Visit({EntryOf(victim)}, "victim"), Task(p)>>)
    /\ UNCHANGED sharedVars

PinnedByIoAlone(buf) == header[buf].published /\ header[buf].pins = 1

\* That IO's issuer may have gone away, so finish it here.
AwaitVictim(p) ==
    /\ At(p, "FindVictim")
    /\ \E buf \in Buffers: PinnedByIoAlone(buf) /\ actor' = [actor EXCEPT ![p].asleep = <<"io", buf>>]
    /\ UNCHANGED sharedVars

ReportPoolFull(p) ==
    /\ At(p, "FindVictim")
    /\ \A buf \in Buffers: header[buf].pins > 0 /\ ~PinnedByIoAlone(buf)
    /\ Then(p, <<>>)
    /\ UNCHANGED sharedVars

-----------------------------------------------------------------------------
(* Ranges *)

\* A discarded change is no longer owed to anybody.
\* @type: (Str, Int, Seq($job)) => Bool;
Discard(p, block, todo) ==
    /\ history' = [history EXCEPT !.latest[block] = file.cache[block].version]
    /\ actor' = [q \in Backends |-> [actor[q] EXCEPT !.owed[block] = 0, !.todo = IF q = p THEN todo ELSE @]]

\* An invalidation goes past a dirty page, and reports it.
Outdate(p) ==
    /\ At(p, "Outdate")
    /\ LET t == Task(p)
           step == HeaderOutdate(header[t.buffer], t.purpose = "truncate")
       IN /\ header' = [header EXCEPT ![t.buffer] = step.word]
          /\ IF step.outcome = "DONE" /\ header[t.buffer].dirty
             THEN Discard(p, frame[t.buffer].block, Tail(actor[p].todo))
             ELSE Then(p, When(step.outcome = "MUST_WAIT", <<On("WaitIO", t.buffer, ""), t>>)) /\ UNCHANGED history
    /\ UNCHANGED <<lock, frame, ios, storageVars>>

EndInvalidate(p) ==
    /\ At(p, "EndInvalidate")
    /\ history' = [history EXCEPT !.floor =
                      [block \in Blocks |-> Larger(history.floor[block], Task(p).versions[block])]]
    /\ Then(p, <<>>)
    /\ UNCHANGED <<poolVars, storageVars>>

EndTruncate(p) ==
    /\ At(p, "EndTruncate")
    /\ LET mine == {d \in history.doomed: d[1] = p}
       IN history' = [history EXCEPT !.doomed = @ \ mine, !.gone = @ \cup {d[2]: d \in mine}]
    /\ Then(p, <<>>)
    /\ UNCHANGED <<poolVars, storageVars>>

=============================================================================
