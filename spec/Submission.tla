----------------------------- MODULE Submission -----------------------------
(***************************************************************************)
(* From a run of claimed buffers to an IO in flight: define, publish,      *)
(* stage, submit.  None of these steps can fail or wait.                   *)
(***************************************************************************)
EXTENDS WorkerQueue

\* How many of its claims a window's next write may take.  A segment's end, or the
\* most for one IO, can cut a run short, but the window has kept handles for the rest.
RunLengths(p) ==
    LET claims == actor[p].claims
    IN {n \in DOMAIN claims: IsRun(SubSeq(claims, 1, n)) /\ RunCount(claims, Elements(SubSeq(claims, 1, n))) <= IdleCount(p)}

\* A writer's own pins go once the IO has its own.
Define(p) ==
    /\ At(p, "Define")
    /\ \E count \in (IF Has(p, "window") THEN RunLengths(p) ELSE {Len(actor[p].claims)}):
        LET h == actor[p].handedOut
            run == SubSeq(actor[p].claims, 1, count)
            kind == IF count = 0 THEN "sync" ELSE IF Has(p, "output") THEN "write" ELSE "read"
        IN /\ StepHandle(h, HandleDefine(handle[h]))
           /\ io' = [io EXCEPT ![h] = [NoIo EXCEPT !.kind = kind, !.buffers = run, !.place = "actor",
                                                   !.block = IF count = 0 THEN -1 ELSE BlockIn(run[1])]]
           /\ Then(p, When(kind # "sync", <<OnBuffers("Publish", run, {})>>)
                          \o When(kind = "write", <<OnBuffers("Unpin", run, {})>>)
                          \o <<OnHandles("Stage", <<h>>, Task(p).options)>>)
    /\ UNCHANGED <<bufferVars, otherVars>>

\* Ends the window in which the buffer is claimed but has no reference to wait on.
Publish(p) ==
    /\ At(p, "Publish")
    /\ LET h == actor[p].handedOut
           buf == TaskBuffer(p)
           step == HeaderPublish(header[buf])
       IN /\ StepHeader(buf, step)
          /\ frame' = [frame EXCEPT ![buf].ref = RefTo(h)]
          /\ io' = [io EXCEPT ![h].holds = @ \cup {buf}]
          /\ ThenAs(p, [actor[p] EXCEPT !.claims = Tail(@)],
                    WakeBuffer(buf, step.word) \o NextBuffer(Task(p)))
    /\ UNCHANGED <<handle, otherVars>>

\* All are noted as submitted before the first of them blocks.
\* @type: (Seq($id), Set(Str)) => Seq($task);
RunInline(handles, options) ==
    When(handles # <<>>,
         <<OnHandles("NoteSubmitted", handles, {}), OnHandles("InlineIo", handles, options)>>)

\* A window submits its writes together, when it ends.
Stage(p) ==
    /\ At(p, "Stage")
    /\ LET h == TaskHandle(p)
           me == [actor[p] EXCEPT !.handedOut = NoHandle,
                                  !.ref = IF Has(p, "keep") THEN RefTo(h) ELSE @]
       IN /\ StepHandle(h, HandleStage(handle[h]))
          /\ IF Has(p, "retry")
             THEN ThenAs(p, me, RunInline(<<h>>, {"retry"}))
             ELSE ThenAs(p, [me EXCEPT !.staged = Append(@, h)],
                         IF Has(p, "await") THEN <<Do("SubmitStaged"), OnRef("AwaitHandle", RefTo(h))>>
                         ELSE When(~me.batch /\ ~Has(p, "window"), <<Do("SubmitStaged")>>))
    /\ UNCHANGED <<bufferVars, io, otherVars>>

\* How many of `count` IOs the kernel may take: EAGAIN and partial submits happen.
KernelTakes(count) == 0..count

MethodTakes(p) ==
    LET count == Len(actor[p].staged)
        room == QueueSize - Len(queue[QueueOf[p]].entries)
    IN CASE Method = "io_uring" -> KernelTakes(count)
         [] Method = "worker" -> {IF count < room THEN count ELSE room}
         [] OTHER -> {0}

\* Hands the first `count` staged IOs to the method, and gives Finally the wake-up owed.
\* @type: (Str, Int, Seq($task) => Bool) => Bool;
HandOver(p, count, Finally(_)) ==
    LET taken == SubSeq(actor[p].staged, 1, count)
        place == IF Method = "worker" THEN "queue" ELSE "kernel"
    IN /\ io' = [h \in Handles |->
                    IF h \in Elements(taken) THEN [io[h] EXCEPT !.place = place] ELSE io[h]]
       /\ IF Method = "worker"
          THEN LeaveQueue(p, queue[QueueOf[p]].entries \o taken, queue[QueueOf[p]].idle, Finally)
          ELSE UNCHANGED queue /\ Finally(<<>>)

\* Submitting never fails and never leaves IO behind: what the method does not
\* take, the owner does itself.
SubmitStaged(p) ==
    /\ At(p, "SubmitStaged")
    /\ \E count \in MethodTakes(p):
        LET staged == actor[p].staged
            note == OnHandles("NoteSubmitted", SubSeq(staged, 1, count),
                              IF Method = "io_uring" THEN {"inRing"} ELSE {})
            Finally(wake) ==
                ThenAs(p, [actor[p] EXCEPT !.staged = <<>>],
                       wake \o When(count > 0, <<note>>)
                            \o RunInline(SubSeq(staged, count + 1, Len(staged)), {}))
        IN HandOver(p, count, Finally)
    /\ UNCHANGED <<bufferVars, handle, lock, ring, fileVars>>

\* Comes after the hand-over, so that `inRing` promises a completion.  It is
\* refused, harmlessly, if the completer got there first.
NoteSubmitted(p) ==
    /\ At(p, "NoteSubmitted")
    /\ LET h == TaskHandle(p)
           step == HandleSubmit(handle[h], "inRing" \in Task(p).options)
       IN /\ handle' = [handle EXCEPT ![h] = step.word]
          /\ Then(p, WakeHandle(h, step.word) \o NextHandle(Task(p)))
    /\ UNCHANGED <<bufferVars, io, otherVars>>

SubmissionStep(p) == Define(p) \/ Publish(p) \/ Stage(p) \/ SubmitStaged(p) \/ NoteSubmitted(p)

=============================================================================
