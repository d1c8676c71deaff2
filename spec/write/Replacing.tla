------------------------------ MODULE Replacing -----------------------------
(***************************************************************************)
(* The two ways in which a page leaves the pool: it is evicted, after a    *)
(* write if it is dirty, or it is outdated with the rest of a range.       *)
(***************************************************************************)
EXTENDS Checkpoint

\* The pin on `buf` is the answer to the call.
\* @type: ($backend, Int) => $backend;
Answered(me, buf) == [me EXCEPT !.asked[buf] = Larger(@, me.todo[1].versions[me.todo[1].block])]

\* At Install, another backend has been quicker, and our victim goes back unused.
Pin(p) ==
    /\ At(p, "Lookup") \/ At(p, "Install")
    /\ \E buf \in Holding(Task(p).block):
        /\ StepHeader(buf, HeaderPin(header[buf]))
        /\ ThenAs(p, Answered(WithPin(actor[p], buf), buf),
                  When(At(p, "Install"), <<On("Unpin", Task(p).buffer, "")>>))
    /\ UNCHANGED <<lock, frame, ios, storageVars, history>>

\* The first look takes no lock, so the buffer may be retagged before the pin lands.
Strays == Buffers
PinStray(p) ==
    /\ At(p, "Lookup") /\ Task(p).purpose = "unlocked"
    /\ \E buf \in Strays \ Holding(Task(p).block):
        /\ StepHeader(buf, HeaderPin(header[buf]))
        /\ ThenAs(p, WithPin(actor[p], buf), <<On("Unpin", buf, ""), [Task(p) EXCEPT !.purpose = ""]>>)
    /\ UNCHANGED <<lock, frame, ios, storageVars, history>>

Miss(p) ==
    /\ At(p, "Lookup") /\ Holding(Task(p).block) = {}
    /\ Then(p, <<[Task(p) EXCEPT !.op = "FindVictim", !.purpose = ""]>>)
    /\ UNCHANGED sharedVars

Evict(p) ==
    /\ At(p, "FindVictim")
    /\ \E buf \in Buffers:
        /\ StepHeader(buf, HeaderEvict(header[buf]))
        /\ frame' = [frame EXCEPT ![buf] = EmptyFrame]
        /\ history' = [history EXCEPT !.doomed = {d \in @: d[2] # buf}, !.gone = @ \ {buf}]
        /\ ThenAs(p, [WithPin(actor[p], buf) EXCEPT !.failed = FALSE],
                  <<[Task(p) EXCEPT !.op = "Install", !.buffer = buf]>>)
    /\ UNCHANGED <<lock, ios, storageVars>>

Install(p) ==
    /\ At(p, "Install") /\ Holding(Task(p).block) = {}
    /\ StepHeader(Task(p).buffer, HeaderInstall(header[Task(p).buffer]))
    /\ frame' = [frame EXCEPT ![Task(p).buffer].block = Task(p).block]
    /\ ThenAs(p, Answered(actor[p], Task(p).buffer), <<>>)
    /\ UNCHANGED <<lock, ios, storageVars, history>>

PinnedByIoAlone(buf) == header[buf].published /\ header[buf].pins = 1
PinnedByBackend(buf) == header[buf].pins > 0 /\ ~PinnedByIoAlone(buf)

ChooseVictim(p) ==
    /\ At(p, "FindVictim") /\ ~actor[p].failed
    /\ \E buf \in Buffers:
        header[buf].dirty /\ ~PinnedByBackend(buf) /\ Then(p, <<On("WriteVictim", buf, ""), Task(p)>>)
    /\ UNCHANGED sharedVars

\* The log is flushed for the victim alone, and only the victim's write is waited for.
\* No window is needed if it is going out already, or if only a retry inline can say why it failed.
WriteVictim(p) ==
    /\ At(p, "WriteVictim")
    /\ LET e == EntryOf(Task(p).buffer)
           confirm == OnEntry("ConfirmWrite", e, "victim")
       IN IF header[e.buffer].inProgress \/ header[e.buffer].error THEN Then(p, <<confirm>>)
          ELSE ThenAs(p, [actor[p] EXCEPT !.victim = e.buffer], <<Cover(e), OnEntry("AddCompanions", e, ""), confirm>>)
    /\ UNCHANGED sharedVars

\* Eager eviction.  The choice is a matter of policy, and is made without pins, so any
\* will do that the evictor has not pinned itself, and so perhaps locked.
Companions(p) == SUBSET {buf \in Buffers \ {Task(p).buffer}: actor[p].pins[buf] = 0}

AddCompanions(p) ==
    /\ At(p, "AddCompanions")
    /\ \E others \in Companions(p): Then(p, Window({EntryIn(Task(p))} \cup {EntryOf(buf): buf \in others}, "eager"))
    /\ UNCHANGED sharedVars

\* That IO's issuer may have gone away, so finish it here.  A writer's own pin is soon gone too.
AwaitVictim(p) ==
    /\ At(p, "FindVictim") /\ ~actor[p].failed
    /\ \E buf \in Buffers:
        IF PinnedByIoAlone(buf) THEN actor' = [actor EXCEPT ![p].asleep = <<"io", buf>>]
        ELSE /\ header[buf].dirty /\ header[buf].inProgress /\ actor[p].hostClaims = {}
             /\ Then(p, <<On("WaitIO", buf, ""), Task(p)>>)
    /\ UNCHANGED sharedVars

\* Protocol has the search itself, buffer by buffer.
FindNoVictim(p) ==
    /\ At(p, "FindVictim")
    /\ actor[p].failed \/ \A buf \in Buffers: PinnedByBackend(buf)
    /\ ThenAs(p, [actor[p] EXCEPT !.failed = FALSE], <<>>)
    /\ UNCHANGED sharedVars

-----------------------------------------------------------------------------
(* Ranges: each page is pinned, outdated and unpinned *)

ScanBuffer(p) ==
    /\ At(p, "ScanBuffer")
    /\ LET t == Task(p)
       IN Then(p, When(frame[t.buffer].block \in t.blocks, <<Visit({EntryOf(t.buffer)}, t.purpose)>>)
                      \o When(t.buffer < PoolSize, <<[t EXCEPT !.buffer = @ + 1]>>))
    /\ UNCHANGED sharedVars

LookUpBlock(p) ==
    /\ At(p, "LookUpBlock")
    /\ LET t == Task(p)
           block == CHOOSE b \in t.blocks: \A other \in t.blocks: b <= other
           rest == When(t.blocks # {block}, <<[t EXCEPT !.blocks = @ \ {block}]>>)
       IN IF Holding(block) = {} THEN Then(p, rest) /\ UNCHANGED header
          ELSE \E buf \in Holding(block):
                /\ StepHeader(buf, HeaderPin(header[buf]))
                /\ ThenAs(p, WithPin(actor[p], buf), <<On("Outdate", buf, t.purpose), On("Unpin", buf, "")>> \o rest)
    /\ UNCHANGED <<lock, frame, ios, storageVars, history>>

\* An invalidation goes past a dirty page, and reports it.  A discarded page counts as cleaned.
Outdate(p) ==
    /\ At(p, "Outdate")
    /\ LET t == Task(p)
           step == HeaderOutdate(header[t.buffer], t.purpose = "truncate")
           discards == header[t.buffer].dirty /\ ~step.word.dirty
       IN /\ header' = [header EXCEPT ![t.buffer] = step.word]
          /\ history' = IF ~discards THEN history
                        ELSE [history EXCEPT !.discarded[frame[t.buffer].block] = frame[t.buffer].page.version]
          /\ Then(p, When(step.outcome = "MUST_WAIT", <<On("WaitIO", t.buffer, ""), t>>)
                         \o When(discards, <<[Do("NoteCleaned") EXCEPT !.number = 1]>>))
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
