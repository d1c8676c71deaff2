----------------------------- MODULE Completion -----------------------------
(***************************************************************************)
(* The device reads or writes, and some actor, not necessarily the issuer, *)
(* completes the IO: it ends the claim on each buffer, and then tells the  *)
(* waiters.                                                                *)
(***************************************************************************)
EXTENDS Sleeping

\* How many leading blocks an IO may move: all, some (short) or none (failed).
ReadLengths(h) == 0..Len(io[h].buffers)
WriteLengths(h) == IF "write" \in Faults THEN 0..Len(io[h].buffers) ELSE {Len(io[h].buffers)}

\* A read stops at the file's end.
InFile(block) == file.cache[block].version > 0
Reads(h, n, asked) ==
    /\ n <= asked /\ \A block \in io[h].block..(io[h].block + n - 1): InFile(block)
    /\ n < asked => ~InFile(io[h].block + n)

Lengths(h) ==
    IF io[h].kind = "read" THEN {n \in 0..Len(io[h].buffers): \E asked \in ReadLengths(h): Reads(h, n, asked)}
    ELSE WriteLengths(h)

\* Beyond what was read, the frames may have been scribbled on.
Fill(h, count) ==
    LET run == io[h].buffers
        PageFor(buf) ==
            LET i == CHOOSE k \in DOMAIN run: run[k] = buf
            IN IF i > count \/ io[h].misdirected THEN Junk ELSE file.cache[io[h].block + i - 1]
        Filled(buf) == [frame[buf] EXCEPT !.page = PageFor(buf), !.filledIn = IF PageFor(buf) = Junk THEN 0 ELSE epoch]
    IN frame' = [buf \in Buffers |-> IF buf \in Elements(run) THEN Filled(buf) ELSE frame[buf]]

\* The device looks at no header, and takes whatever the frames hold by then.
\* @type: (Seq(Int), Int, Int) => Bool;
Land(run, first, count) ==
    LET landed == first..(first + count - 1)
    IN file' = [file EXCEPT !.unsynced = @ \cup landed,
                            !.cache = [b \in Blocks |-> IF b \in landed THEN frame[run[b - first + 1]].page ELSE @[b]]]

\* A sync moves nothing here: Checkpoint has what it does to the file.
Transfer(h, count, place) ==
    /\ IF io[h].kind = "read" THEN Fill(h, count) /\ UNCHANGED file
       ELSE Land(io[h].buffers, io[h].block, IF io[h].misdirected THEN 0 ELSE count) /\ UNCHANGED frame
    /\ io' = [io EXCEPT ![h].moved = count, ![h].place = place]
    /\ UNCHANGED <<header, lock, handle, ring, queue, epoch, syncs, durable, history>>

\* The completion lands in the owner's ring, and nothing more happens by itself.
\* Implied by: TakeCompletion
DeviceIo(h) ==
    /\ io[h].place = "kernel"
    /\ \E count \in Lengths(h): Transfer(h, count, "ring")
    /\ UNCHANGED actor

\* A waiter's own retry has brought nothing.  One bad block can fail a whole
\* read, so only a read of one block ends the waiter's call with an error.
\* @type: Str => Seq($task);
AfterFailedRetry(p) ==
    LET waitRead == actor[p].todo[2]
    IN When(Len(io[TaskHandle(p)].buffers) > 1, <<[waitRead EXCEPT !.options = {"singly"}]>>)

\* A system call by a backend or a worker.  With "retry", an error is the caller's own.
InlineIo(a) ==
    /\ At(a, "InlineIo")
    /\ \E count \in Lengths(TaskHandle(a)):
        LET h == TaskHandle(a)
            \* @type: Seq($task);
            complete == <<OnHandles("CompleteIo", <<h>>, {})>>
        IN /\ Transfer(h, count, "none")
           /\ IF count > 0 \/ ~Has(a, "retry") \/ io[h].kind = "sync" THEN Then(a, complete \o NextHandle(Task(a)))
              ELSE IF io[h].kind = "write" THEN FailOn(a, EntryOf(io[h].buffers[1]), complete)
              ELSE actor' = [actor EXCEPT ![a].todo = complete \o AfterFailedRetry(a)]

-----------------------------------------------------------------------------
(* Completing *)

\* The completer has got here before the owner could note the submission, and notes it instead.
OvertakeSubmitter(a) ==
    /\ At(a, "CompleteIo")
    /\ LET h == TaskHandle(a)
           step == HandleSubmit(handle[h], FALSE)
       IN StepHandle(h, step) /\ Then(a, WakeHandle(h, step.word) \o <<Task(a)>>)
    /\ UNCHANGED <<bufferVars, io, otherVars>>

\* @type: Int => Seq($task);
Counting(pages) == <<Numbered(Do("NoteCleaned"), pages)>>

\* Counting comes first: a checkpoint that finds a page clean must find it counted.
\* @type: (Seq($task), Seq($task)) => Seq($task);
Completing(counting, terminating) == counting \o terminating

CompleteIo(a) ==
    /\ At(a, "CompleteIo")
    /\ LET h == TaskHandle(a)
           terminate == [OnHandles("TerminateBufferIO", <<h>>, {}) EXCEPT !.buffers = io[h].buffers]
       IN /\ StepHandle(h, HandleCompleteIo(handle[h]))
          /\ Then(a, Completing(When(io[h].kind = "write", Counting(io[h].moved)),
                                When(io[h].kind # "sync", <<terminate>>))
                         \o <<OnHandles("CompleteShared", <<h>>, {})>>)
    /\ UNCHANGED <<bufferVars, io, otherVars>>

NoteCleaned(a) ==
    /\ At(a, "NoteCleaned")
    /\ syncs' = [syncs EXCEPT !.cleaned = @ + Task(a).number]
    /\ Then(a, <<>>)
    /\ UNCHANGED <<poolVars, epoch, file, durable, history>>

\* Whether the task's first buffer is among those that were moved.
Arrived(a) == Len(io[TaskHandle(a)].buffers) - Len(Task(a).buffers) < io[TaskHandle(a)].moved

\* A block that did not arrive loses its claim like any other.  Whoever wants it
\* reads it again; a page that was not written stays dirty, with IO_ERROR.
TerminateBufferIO(a) ==
    /\ At(a, "TerminateBufferIO")
    /\ LET h == TaskHandle(a)
           buf == TaskBuffer(a)
           step == HeaderTerminate(header[buf], Arrived(a))
       IN /\ StepHeader(buf, step)
          /\ frame' = [frame EXCEPT ![buf].ref = NoRef]
          /\ io' = [io EXCEPT ![h].holds = @ \ {buf}]
          /\ Then(a, WakeBuffer(buf, step.word) \o NextBuffer(Task(a)))
    /\ UNCHANGED <<handle, otherVars>>

CompleteShared(a) ==
    /\ At(a, "CompleteShared")
    /\ LET h == TaskHandle(a)
           step == HandleCompleteShared(handle[h])
       IN /\ StepHandle(h, step)
          /\ io' = [io EXCEPT ![h] = NoIo]
          /\ Then(a, WakeHandle(h, step.word))
    /\ UNCHANGED <<bufferVars, otherVars>>

\* Ends a claim that was never published, and gives the wake-up that this owes to Finally.
\* @type: (Str, Int, Bool, ($actor, Seq($task)) => Bool) => Bool;
EndOwnClaim(p, buf, good, Finally(_, _)) ==
    LET step == HeaderTerminate(header[buf], good)
    IN /\ StepHeader(buf, step)
       /\ Finally([actor[p] EXCEPT !.claims = <<>>, !.hostClaims = @ \ {buf}], WakeBuffer(buf, step.word))
       /\ UNCHANGED <<lock, aioVars, epoch, syncs, file, durable>>

CompletionStep(a) ==
    \/ InlineIo(a) \/ OvertakeSubmitter(a) \/ CompleteIo(a) \/ NoteCleaned(a)
    \/ TerminateBufferIO(a) \/ CompleteShared(a)

=============================================================================
