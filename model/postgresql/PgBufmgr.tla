------------------------------ MODULE PgBufmgr ------------------------------
(***************************************************************************)
(* bufmgr.c: StartReadBuffers, StartBufferIO, WaitIO and WaitReadBuffers.  *)
(*                                                                         *)
(* A backend's `reads` are its ReadBuffersOperations that have been        *)
(* started and not yet waited for, oldest first.  A task names one by its  *)
(* position there, in `number`.                                            *)
(***************************************************************************)
EXTENDS PgAbort

NewRead(run, synchronous) ==
    [buffers |-> run,               \* those from nblocks_done on
     synchronous |-> synchronous,   \* READ_BUFFERS_SYNCHRONOUSLY
     ref |-> NoRef,                 \* io_wref
     foreign |-> FALSE,             \* foreign_io
     result |-> Unknown]            \* io_return

TaskRead(p) == actor[p].reads[Task(p).number]
After(run, count) == SubSeq(run, count + 1, Len(run))

\* nblocks_done rises by one.  The IO is forgotten once every block that it brought has been counted.
Advanced(me, i) ==
    LET read == me.reads[i]
    IN [me EXCEPT !.delivered = @ \cup {Head(read.buffers)},
                  !.reads[i] = IF read.result > 1 THEN [read EXCEPT !.buffers = Tail(@), !.result = @ - 1]
                               ELSE NewRead(Tail(read.buffers), read.synchronous)]

WithoutRead(me, i) == [me EXCEPT !.reads = SubSeq(@, 1, i - 1) \o After(@, i)]

-----------------------------------------------------------------------------
(* Starting *)

\* The handle comes first, and is held during any wait for the first block.
AsyncReadBuffers(me, i, options) ==
    LET read == me.reads[i]
        flags == {"wait", "join"} \cup options \cup (IF read.synchronous THEN {"synchronous"} ELSE {})
    IN <<Do("Acquire"), Numbered(OnBuffers("StartBufferIO", read.buffers, flags), i)>>

\* A valid first block is a hit, and a later one ends the range.  The sync method starts no IO yet.
StartReadBuffers(me, run, synchronous, Finally(_, _)) ==
    LET wanted == {n \in DOMAIN run: \A i \in 1..n: ~header[run[i]].valid}
        started == [me EXCEPT !.reads = Append(@, NewRead(SubSeq(run, 1, Cardinality(wanted)), synchronous \/ Method = "sync"))]
    IN IF wanted = {} THEN Finally([me EXCEPT !.delivered = @ \cup {run[1]}], <<>>)
       ELSE Finally(started, When(Method # "sync", AsyncReadBuffers(started, Len(started.reads), {"first"})))

PgCallStart(p) ==
    /\ Free(p)
    /\ \E call \in Calls(p, "Start"):
        LET Finally(me, tasks) == EnterAs(p, me, tasks)
        IN IsPinnedRun(p, call.buffers) /\ StartReadBuffers(actor[p], call.buffers, "synchronous" \in call.options, Finally)
    /\ UNCHANGED sharedVars

\* 18 has no way to hand back a wait reference.
Pg18HeaderStartIo(w, output, wait, join) ==
    IF w.inProgress THEN HeaderStep(IF wait THEN "MUST_WAIT" ELSE "IN_PROGRESS", w)
    ELSE IF (IF output THEN ~w.dirty ELSE w.valid) THEN HeaderStep("ALREADY_DONE", w)
    ELSE HeaderStep("READY", [w EXCEPT !.inProgress = TRUE])

BeforeWaitIO(p) == SubmitFirst(p)

\* One pass for a read's first block, with what AsyncReadBuffers makes of the answer.  In the
\* operation's "first" call, a block that it does not read itself is the whole operation.
PgStartBufferIO(p) ==
    /\ At(p, "StartBufferIO")
    /\ LET t == Task(p)
           i == t.number
           buf == TaskBuffer(p)
           me == actor[p]
           step == Decide(buf, t.options)
           joined == [me EXCEPT !.reads[i].ref = frame[buf].ref, !.reads[i].foreign = TRUE,
                                !.reads[i].buffers = IF Has(p, "first") THEN <<buf>> ELSE @]
           found == IF Has(p, "first") THEN WithoutRead(Advanced(me, i), i) ELSE Advanced(me, i)
       IN /\ header' = [header EXCEPT ![buf] = step.word]
          /\ IF step.outcome = "READY"
             THEN ThenAs(p, [me EXCEPT !.claims = <<buf>>, !.reads[i].ref = RefTo(me.handedOut)], AfterClaim(t))
             ELSE IF step.outcome = "MUST_WAIT" THEN Then(p, BeforeWaitIO(p) \o <<On("WaitIO", buf), t>>)
             ELSE IF step.outcome = "JOINED" THEN ThenAs(p, joined, ReleaseUnused(p))
             \* 18's ReadBuffersCanStartIO cannot tell a valid buffer from a busy one, and submits for both.
             ELSE ThenAs(p, found, When(Version = 18, SubmitFirst(p)) \o ReleaseUnused(p))
    /\ UNCHANGED <<frame, handleVars, otherVars>>

\* buffer_stage_common broadcasts nothing.  The cure's first part does, under io_uring.
PgHeaderPublish(w) ==
    IF w.inProgress /\ ~w.published
    THEN HeaderStep("DONE", [w EXCEPT !.pins = @ + 1, !.published = TRUE])
    ELSE HeaderStep("REFUSED", w)
PublishAndBroadcast(w) == [PgHeaderPublish(w) EXCEPT !.word.waiters = @ /\ Method # "io_uring"]

-----------------------------------------------------------------------------
(* Waiting *)

\* It returns only when the buffer has been seen free.
PgWaitIO(p) ==
    /\ At(p, "WaitIO")
    /\ LET buf == TaskBuffer(p)
           step == HeaderAwait(header[buf])
       IN /\ header' = [header EXCEPT ![buf] = step.word]
          /\ Then(p, CASE step.outcome = "SLEEP" -> <<SleepOn(BufferChannel(buf)), Task(p)>>
                       [] step.outcome = "JOINED" -> <<OnRef("AwaitHandle", frame[buf].ref), Task(p)>>
                       [] OTHER -> <<>>)
    /\ UNCHANGED <<frame, handleVars, otherVars>>

\* What a read stream does for the blocks that it wants next: it waits for the oldest operation that
\* begins there.  If there is none, as after an operation that was cut short, it starts one.
ConsumeBlock(p) ==
    /\ At(p, "WaitRead")
    /\ LET t == Task(p)
           me == actor[p]
           begun == {i \in DOMAIN me.reads: me.reads[i].buffers[1] = TaskBuffer(p)}
           oldest == CHOOSE i \in begun: \A other \in begun: i <= other
           rest == After(t.buffers, Len(me.reads[oldest].buffers))
           Finally(started, tasks) == ThenAs(p, started, tasks \o <<t>>)
       IN IF begun # {}
          THEN Then(p, <<Numbered(On("WaitReadBuffers", TaskBuffer(p)), oldest)>> \o When(rest # <<>>, <<[t EXCEPT !.buffers = rest]>>))
          ELSE IF TaskBuffer(p) \in me.delivered THEN Then(p, NextBuffer(t))
          ELSE StartReadBuffers(me, t.buffers, FALSE, Finally)
    /\ UNCHANGED sharedVars

HasToWait(p) == ~Has(p, "waited") /\ TaskRead(p).ref # NoRef /\ TaskRead(p).result = Unknown

\* It submits nothing.  19 first drains the ring, if completions are ready and its lock is free.
PgAwaitRead(p) ==
    /\ At(p, "WaitReadBuffers") /\ HasToWait(p)
    /\ LET ref == TaskRead(p).ref
           owner == Owner(ref.handle)
           wait == <<OnRef("AwaitHandle", ref), [Task(p) EXCEPT !.options = {"waited"}]>>
           Finally(completing) == Then(p, completing \o <<OnRef("UnlockRing", ref)>> \o wait)
       IN IF Version = 19 /\ Ready(owner) # {} /\ ~ring[owner].held /\ ref = RefTo(ref.handle)
          THEN ring' = [ring EXCEPT ![owner].held = TRUE] /\ DrainRing(owner, Finally)
          ELSE UNCHANGED <<ring, io>> /\ Then(p, wait)
    /\ UNCHANGED <<bufferVars, handle, lock, queue, fileVars>>

\* A wait for an own IO that left the result unknown would be a deadlock here, and is an assertion there.
HasResult(p) ==
    At(p, "WaitReadBuffers") /\ ~HasToWait(p) /\ (TaskRead(p).result = Unknown => TaskRead(p).foreign \/ TaskRead(p).ref = NoRef)
ReadFailed(p) == HasResult(p) /\ TaskRead(p).result = 0

\* Only an operation's own IO can raise an error.  After a short one, or a foreign one that left
\* the block invalid, it starts again.
ProcessReadBuffersResult(p) ==
    /\ HasResult(p)
    /\ LET i == Task(p).number
           read == TaskRead(p)
           arrived == IF read.foreign THEN header[Head(read.buffers)].valid ELSE read.result > 0
           me == IF arrived THEN Advanced(actor[p], i) ELSE [actor[p] EXCEPT !.reads[i] = NewRead(read.buffers, read.synchronous)]
       IN IF ReadFailed(p) THEN RaiseError(p)
          ELSE IF me.reads[i].buffers = <<>> THEN ThenAs(p, WithoutRead(me, i), <<>>)
          ELSE ThenAs(p, me, When(read.result <= 1, AsyncReadBuffers(me, i, {})) \o <<[Task(p) EXCEPT !.options = {}]>>)
    /\ UNCHANGED sharedVars

=============================================================================
