----------------------------- MODULE WriteCalls -----------------------------
(***************************************************************************)
(* What the host may do.  It calls what it likes, or never calls again.    *)
(* Its duties are to end each content lock and claim, to wait for locks    *)
(* only in one agreed order, and not to change a block both through the    *)
(* pool and behind it.  The library refuses the calls that are not here.   *)
(***************************************************************************)
EXTENDS Replacing

\* The calls of this name that p may make next.  Here, any; a model gives scripts.
\* @type: (Str, Str) => Set({ buffer: Int, purpose: Str, number: Int, blocks: Set(Int) });
Calls(p, name) ==
    [buffer: Buffers, number: Nat, blocks: SUBSET Blocks,
     purpose: {"start", "wait", "shared", "exclusive", "try shared", "try exclusive", "lookup", "scan"}]

\* @type: (Str, $backend, Seq($job)) => Bool;
EnterAs(p, me, tasks) == actor' = [actor EXCEPT ![p] = [me EXCEPT !.todo = tasks, !.calls = @ + 1]]
\* @type: (Str, Seq($job)) => Bool;
Enter(p, tasks) == EnterAs(p, actor[p], tasks) /\ UNCHANGED sharedVars

HasPin(p, buf) == actor[p].pins[buf] > 0
HasNoClaim(p) == actor[p].hostClaims = {}
MayWrite(p) == Free(p) /\ HasNoClaim(p) /\ actor[p].locks = {}

CallPin(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Pin"):
        /\ call.number \in Blocks
        /\ Enter(p, <<[On("Lookup", 0, "unlocked") EXCEPT !.block = call.number, !.versions = history.floor]>>)

CallUnpin(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Unpin"):
        /\ actor[p].pins[call.buffer] > (IF call.buffer \in actor[p].locks \cup actor[p].hostClaims THEN 1 ELSE 0)
        /\ StepHeader(call.buffer, HeaderUnpin(header[call.buffer]))
        /\ EnterAs(p, WithoutPin(actor[p], call.buffer), <<>>)
    /\ UNCHANGED <<lock, frame, ios, storageVars, history>>

CallRead(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Read"):
        /\ HasPin(p, call.buffer) /\ (call.purpose = "start" \/ (call.purpose = "wait" /\ HasNoClaim(p)))
        /\ Enter(p, <<On("StartRead", call.buffer, call.purpose)>>)

-----------------------------------------------------------------------------
(* Locks and changes *)

\* The host's order of locks.  The library knows nothing of it.
Precedes(held, wanted) == frame[held].block < frame[wanted].block

MayLock(p, buf, purpose) ==
    /\ HasPin(p, buf) /\ buf \notin actor[p].locks
    /\ Patient(purpose) => HasNoClaim(p) /\ \A held \in actor[p].locks: Precedes(held, buf)

CallLock(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Lock"):
        /\ call.purpose \in {"shared", "exclusive", "try shared", "try exclusive"}
        /\ MayLock(p, call.buffer, call.purpose) /\ header[call.buffer].valid
        /\ Enter(p, <<On("Lock", call.buffer, call.purpose)>>)

\* A duty.
CallUnlock(p) == Free(p) /\ \E buf \in actor[p].locks: Release(p, actor[p], buf) /\ UNCHANGED history

CallMarkDirty(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "MarkDirty"):
        /\ call.buffer \in actor[p].taken /\ ~Unsettled(frame[call.buffer].block)
        /\ Enter(p, <<[On("MarkDirty", call.buffer, "") EXCEPT !.number = call.number]>>)

\* wr_new_buffer, after its pin.
CallNew(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "New"):
        /\ MayLock(p, call.buffer, "new") /\ ~Unsettled(frame[call.buffer].block)
        /\ Enter(p, <<On("Lock", call.buffer, "new")>>)

-----------------------------------------------------------------------------
(* Writing *)

\* @type: ($backend, Int) => $backend;
Owing(me, buf) ==
    IF header[buf].dirty THEN [me EXCEPT !.owed[frame[buf].block] = frame[buf].page.version] ELSE me

\* wr_write_buffer, which is a list of one page with no window.  A backend has one list at a time.
CallWrite(p) ==
    /\ MayWrite(p) /\ ~HasList(p)
    /\ \E call \in Calls(p, "Write"):
        /\ HasPin(p, call.buffer)
        /\ EnterAs(p, Owing(WithoutList(actor[p]), call.buffer),
                   <<OnEntry("ConfirmWrite", EntryOf(call.buffer), "left"), Do("WriteList")>>)
    /\ UNCHANGED sharedVars

\* A write stream is given a page, or the cleaner finds one.
CallList(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "List"):
        /\ header[call.buffer].tagValid
        /\ EnterAs(p, [Owing(actor[p], call.buffer) EXCEPT !.listed = @ \cup {EntryOf(call.buffer)}], <<>>)
    /\ UNCHANGED sharedVars

CallWriteList(p) == MayWrite(p) /\ Calls(p, "WriteList") # {} /\ Enter(p, <<Do("WriteList")>>)

\* A stream returns to the host with writes in flight, and may never be called again.
PauseList(p) ==
    /\ At(p, "WriteList") /\ ~AllConfirmed(p) /\ CheckpointLock \notin actor[p].locks
    /\ Then(p, <<>>)
    /\ UNCHANGED sharedVars

\* wr_write_stream_end.
DropList(p) ==
    /\ Free(p) /\ Calls(p, "DropList") # {}
    /\ EnterAs(p, WithoutList(actor[p]), <<>>)
    /\ UNCHANGED sharedVars

CallCheckpoint(p) ==
    /\ MayWrite(p) /\ ~HasList(p) /\ Calls(p, "Checkpoint") # {}
    /\ Enter(p, <<On("Lock", CheckpointLock, "checkpoint")>>)

\* A deadline passes, a hook fails, or a search finds nothing within easy reach.  What is listed stays listed.
AbandonCall(p) ==
    /\ "deadline" \in Faults /\ ~Free(p) /\ actor[p].claims = <<>>
    /\ \/ actor[p].asleep # Awake
       \/ Task(p).op \in {"FindVictim", "StartSync"}
       \/ Task(p).op = "Visit" /\ Task(p).purpose = "window"
    /\ actor' = [actor EXCEPT ![p] = Failing(IF HasList(p) THEN @ ELSE WithoutList(@), actor[p].todo)]
    /\ history' = [history EXCEPT !.doomed = {d \in @: d[1] # p}]
    /\ UNCHANGED <<poolVars, storageVars>>

-----------------------------------------------------------------------------
(* Writes that the host does itself *)

\* wr_start_buffer_io for output, under either lock.
HostClaimOutput(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Claim"):
        LET step == HeaderStartIo(header[call.buffer], TRUE, FALSE, FALSE)
        IN /\ call.buffer \in actor[p].locks /\ step.outcome = "READY"
           /\ header' = [header EXCEPT ![call.buffer] = step.word]
           /\ EnterAs(p, [actor[p] EXCEPT !.hostClaims = @ \cup {call.buffer}, !.taken = @ \ {call.buffer}], <<>>)
    /\ UNCHANGED <<lock, frame, ios, storageVars, history>>

\* A duty.  The host has written the page, after its log, or gives the claim up.
HostWrite(p) ==
    /\ Free(p)
    /\ \E buf \in actor[p].hostClaims, count \in {0, 1}:
        /\ count = 1 => frame[buf].position <= durable
        /\ Land(<<buf>>, count)
        /\ actor' = [actor EXCEPT ![p].hostClaims = @ \ {buf}, ![p].todo = Completing(<<buf>>, TRUE, count)]
    /\ UNCHANGED <<header, lock, ios, syncs, durable, history>>

-----------------------------------------------------------------------------
(* The file *)

AboutToChange(block) ==
    \E q \in Backends: \E t \in Elements(actor[q].todo):
        (t.op = "MarkDirty" \/ t.purpose = "new") /\ frame[t.buffer].block = block

\* Behind the pool.  Shortening the file is such a change.
ChangeFile(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "ChangeFile"):
        LET block == call.number
            version == history.latest[block] + 1
        IN /\ block \in Blocks /\ ~AboutToChange(block) /\ \A buf \in Holding(block): ~header[buf].dirty
           /\ file' = [file EXCEPT !.cache[block] = [version |-> version, logged |-> 0], !.unsynced = @ \cup {block}]
           /\ history' = [history EXCEPT !.latest[block] = version, !.behind[block] = version]
    /\ EnterAs(p, actor[p], <<>>)
    /\ UNCHANGED <<poolVars, syncs, durable>>

\* @type: (Set(Int), Str, Str) => $job;
OverRange(blocks, how, purpose) ==
    [On(IF how = "lookup" THEN "LookUpBlock" ELSE "ScanBuffer", 1, purpose) EXCEPT !.blocks = blocks]

CallInvalidate(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Invalidate"):
        /\ call.blocks # {}
        /\ Enter(p, <<OverRange(call.blocks, call.purpose, "invalidate"),
                      [Do("EndInvalidate") EXCEPT !.versions =
                          [block \in Blocks |-> IF block \in call.blocks THEN history.behind[block] ELSE 0]]>>)

BeginTruncate(p) ==
    /\ Free(p) /\ HasNoClaim(p)
    /\ \E call \in Calls(p, "Truncate"):
        LET past == {block \in Blocks: block >= call.number}
        IN /\ EnterAs(p, actor[p], <<OverRange(past, "scan", "truncate"), Do("EndTruncate")>>)
           /\ history' = [history EXCEPT !.doomed =
                             @ \cup {<<p, buf>>: buf \in {buf \in Buffers: frame[buf].block \in past}}]
    /\ UNCHANGED <<poolVars, storageVars>>

=============================================================================
