----------------------------- MODULE Completion -----------------------------
(***************************************************************************)
(* The device reads, and some actor, not necessarily the issuer, completes *)
(* the IO: it ends the claim on each buffer, and then tells the waiters.   *)
(***************************************************************************)
EXTENDS Sleeping

\* How many leading blocks a read may bring in: all, some (short) or none (failed).
ReadLengths(h) == 0..Len(io[h].buffers)

\* Beyond what was read, the frames may have been scribbled on.
Transfer(h, count, place) ==
    LET read == io[h]
        PageFor(buf) ==
            LET i == CHOOSE k \in DOMAIN read.buffers: read.buffers[k] = buf
            IN IF i > count \/ read.misdirected THEN Junk
               ELSE [block |-> read.block + i - 1, version |-> epoch]
    IN /\ frame' = [buf \in Buffers |->
                       IF buf \in Elements(read.buffers)
                       THEN [frame[buf] EXCEPT !.page = PageFor(buf)] ELSE frame[buf]]
       /\ io' = [io EXCEPT ![h].read = count, ![h].place = place]

\* The completion lands in the owner's ring, and nothing more happens by itself.
DeviceRead(h) ==
    /\ io[h].place = "kernel"
    /\ \E count \in ReadLengths(h): Transfer(h, count, "ring")
    /\ UNCHANGED <<header, handle, otherVars, actor>>

\* A waiter's own retry has brought nothing.  One bad block can fail a whole
\* read, so only a read of one block ends the waiter's call with an error.
\* @type: Str => Seq($task);
AfterFailedRetry(p) ==
    LET waitRead == actor[p].todo[2]
    IN When(Len(io[TaskHandle(p)].buffers) > 1, <<[waitRead EXCEPT !.options = {"singly"}]>>)

\* A preadv by a backend or a worker.
ReadInline(a) ==
    /\ At(a, "ReadInline")
    /\ \E count \in ReadLengths(TaskHandle(a)):
        LET \* @type: Seq($task);
            complete == <<OnHandles("CompleteIo", <<TaskHandle(a)>>, {})>>
        IN /\ Transfer(TaskHandle(a), count, "none")
           /\ IF count = 0 /\ "retry" \in Task(a).options
              THEN actor' = [actor EXCEPT ![a].todo = complete \o AfterFailedRetry(a)]
              ELSE Then(a, complete \o NextHandle(Task(a)))
    /\ UNCHANGED <<header, handle, otherVars>>

\* The completer has got here before the owner could note the submission, and notes it instead.
OvertakeSubmitter(a) ==
    /\ At(a, "CompleteIo")
    /\ LET h == TaskHandle(a)
           step == HandleSubmit(handle[h], FALSE)
       IN StepHandle(h, step) /\ Then(a, WakeHandle(h, step.word) \o <<Task(a)>>)
    /\ UNCHANGED <<bufferVars, io, otherVars>>

CompleteIo(a) ==
    /\ At(a, "CompleteIo")
    /\ LET h == TaskHandle(a)
       IN /\ StepHandle(h, HandleCompleteIo(handle[h]))
          /\ Then(a, <<[OnHandles("TerminateBufferIO", <<h>>, {}) EXCEPT !.buffers = io[h].buffers],
                       OnHandles("CompleteShared", <<h>>, {})>>)
    /\ UNCHANGED <<bufferVars, io, otherVars>>

\* A block that did not arrive loses its claim like any other: whoever wants it reads it again.
TerminateBufferIO(a) ==
    /\ At(a, "TerminateBufferIO")
    /\ LET h == TaskHandle(a)
           buf == TaskBuffer(a)
           arrived == Len(io[h].buffers) - Len(Task(a).buffers) < io[h].read
           step == HeaderTerminate(header[buf], arrived)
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

=============================================================================
