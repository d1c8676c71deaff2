------------------------------- MODULE PageIo -------------------------------
(***************************************************************************)
(* From a run of claims to a finished IO, and waiting for one.  An IO that *)
(* the device has finished lies in a ring until somebody who waits for it, *)
(* or polls, completes it.  Its issuer is under no obligation to.          *)
(***************************************************************************)
EXTENDS WriteState

\* @type: (Str, Seq(Int), Str) => $job;
OnRun(op, run, purpose) == [On(op, Head(run), purpose) EXCEPT !.run = run]

\* The same task again, for the rest of its run.
\* @type: $job => Seq($job);
RestOfRun(t) == When(Len(t.run) > 1, <<[t EXCEPT !.buffer = t.run[2], !.run = Tail(@), !.number = @ - 1]>>)

\* Sleepers are woken: they now have a reference to follow.
\* @type: (Str, Seq($job)) => Bool;
Publish(p, tasks) ==
    LET buf == Task(p).buffer
        step == HeaderPublish(header[buf])
    IN /\ StepHeader(buf, step)
       /\ Waking(p, [actor[p] EXCEPT !.claims = Tail(@), !.todo = tasks \o Tail(@)],
                 IfCleared("buffer", buf, header[buf].waiters, step.word.waiters))
       /\ UNCHANGED <<lock, frame, ios, storageVars, history>>

PublishRead(p) == At(p, "PublishRead") /\ Publish(p, <<>>)

PublishWrite(p) == At(p, "PublishWrite") /\ Publish(p, RestOfRun(Task(p)))

\* Staging and submitting, neither of which waits.
Submit(p) ==
    /\ At(p, "Submit")
    /\ ios' = ios \cup {[run |-> Task(p).run, output |-> Task(p).purpose = "write", issuer |-> p,
                         place |-> "kernel", done |-> 0]}
    /\ Then(p, <<>>)
    /\ UNCHANGED <<header, lock, frame, storageVars, history>>

-----------------------------------------------------------------------------
(* The device *)

\* How many leading blocks an IO moves: all, some (short) or none (failed).
\* @type: (Str, Seq(Int)) => Set(Int);
Lengths(kind, run) == IF kind \in Faults THEN 0..Len(run) ELSE {Len(run)}

\* @type: (Seq(Int), Int) => Set(Int);
Leading(run, count) == {run[i]: i \in {i \in DOMAIN run: i <= count}}

\* It looks at no header, and takes whatever the frames hold by then.
\* @type: (Seq(Int), Int) => Bool;
Land(run, count) ==
    LET landed == Leading(run, count)
        blocks == {frame[buf].block: buf \in landed}
        PageFor(block) == frame[CHOOSE buf \in landed: frame[buf].block = block].page
    IN /\ file' = [file EXCEPT !.unsynced = @ \cup blocks,
                               !.cache = [b \in Blocks |-> IF b \in blocks THEN PageFor(b) ELSE file.cache[b]]]
       /\ UNCHANGED frame

\* @type: (Seq(Int), Int) => Bool;
Fill(run, count) ==
    /\ frame' = [buf \in Buffers |->
                    IF buf \in Leading(run, count) THEN [frame[buf] EXCEPT !.page = file.cache[frame[buf].block]]
                    ELSE frame[buf]]
    /\ UNCHANGED file

\* @type: ($transfer, Int) => Bool;
Post(io, count) ==
    /\ ios' = (ios \ {io}) \cup {[io EXCEPT !.place = "ring", !.done = count]}
    /\ UNCHANGED <<header, lock, syncs, durable, actor, history>>

\* The IO that starts at this buffer.
DeviceWrite(buf) ==
    \E io \in ios:
        /\ io.place = "kernel" /\ io.output /\ Head(io.run) = buf
        /\ \E count \in Lengths("write", io.run): Land(io.run, count) /\ Post(io, count)

DeviceRead(buf) ==
    \E io \in ios:
        /\ io.place = "kernel" /\ ~io.output /\ Head(io.run) = buf
        /\ \E count \in Lengths("read", io.run): Fill(io.run, count) /\ Post(io, count)

-----------------------------------------------------------------------------
(* Completing *)

\* Counting comes first: a checkpoint that finds a page clean must find it counted.
\* @type: (Seq(Int), Bool, Int) => Seq($job);
Completing(run, output, count) ==
    When(output, <<[Do("NoteCleaned") EXCEPT !.number = count]>>)
        \o <<[OnRun(IF output THEN "TerminateWrite" ELSE "TerminateRead", run, "") EXCEPT !.number = count]>>

\* The caller's own system call, and so its own error.
\* @type: (Str, Bool, Int) => Bool;
AfterInline(p, output, count) ==
    LET rest == Tail(actor[p].todo)
        me == IF count = 0 /\ output THEN FailingOn(actor[p], rest, EntryOf(Task(p).buffer))
              ELSE [actor[p] EXCEPT !.todo = rest]
    IN /\ actor' = [actor EXCEPT ![p] = [me EXCEPT !.todo = Completing(Task(p).run, output, count) \o @]]
       /\ UNCHANGED <<header, lock, ios, syncs, durable, history>>

WriteInline(p) ==
    /\ At(p, "WriteInline")
    /\ \E count \in Lengths("write", Task(p).run): Land(Task(p).run, count) /\ AfterInline(p, TRUE, count)

ReadInline(p) ==
    /\ At(p, "ReadInline")
    /\ \E count \in Lengths("read", Task(p).run): Fill(Task(p).run, count) /\ AfterInline(p, FALSE, count)

\* @type: (Str, $transfer) => Bool;
Take(p, io) ==
    /\ io.place = "ring"
    /\ ios' = ios \ {io}
    /\ actor' = [actor EXCEPT ![p].asleep = Awake, ![p].todo = Completing(io.run, io.output, io.done) \o @]
    /\ UNCHANGED <<header, lock, frame, storageVars, history>>

\* A waiter completes the IO that it waits for, whoever issued it.
TakeCompletion(p) ==
    /\ actor[p].asleep[1] = "io"
    /\ \E io \in ios: actor[p].asleep[2] \in Elements(io.run) /\ Take(p, io)

\* Anybody may complete any IO: a worker, a poll, a wait for a handle, or a wait
\* for something else in the same ring.  Nothing relies on it.
Pollers == Backends
Poll(p) == p \in Pollers /\ \E io \in ios: Take(p, io)

NoteCleaned(p) ==
    /\ At(p, "NoteCleaned")
    /\ syncs' = [syncs EXCEPT !.cleaned = @ + Task(p).number]
    /\ Then(p, <<>>)
    /\ UNCHANGED <<poolVars, file, durable, history>>

\* @type: (Str, $backend, Bool, Seq($job)) => Bool;
Terminate(p, me, good, tasks) ==
    LET buf == Task(p).buffer
        step == HeaderTerminate(header[buf], good)
    IN /\ StepHeader(buf, step)
       /\ Waking(p, [me EXCEPT !.todo = tasks \o Tail(@)],
                 {<<"io", buf>>} \cup IfCleared("buffer", buf, header[buf].waiters, step.word.waiters))
       /\ UNCHANGED <<lock, ios, storageVars, history>>

\* Whether the task's first page is among those that were moved.
\* @type: $job => Bool;
Arrived(t) == t.number > 0

\* A page that was not written stays dirty, with IO_ERROR.
TerminateWrite(p) ==
    At(p, "TerminateWrite") /\ Terminate(p, actor[p], Arrived(Task(p)), RestOfRun(Task(p))) /\ UNCHANGED frame

TerminateRead(p) ==
    At(p, "TerminateRead") /\ Terminate(p, actor[p], Arrived(Task(p)), RestOfRun(Task(p))) /\ UNCHANGED frame

-----------------------------------------------------------------------------
(* Waiting *)

\* One pass; the caller looks at the buffer again.
WaitIO(p) ==
    /\ At(p, "WaitIO")
    /\ LET buf == Task(p).buffer
           step == HeaderAwait(header[buf])
           \* @type: <<Str, Int>>;
           channel == CASE step.outcome = "SLEEP" -> <<"buffer", buf>>
                        [] step.outcome = "JOINED" -> <<"io", buf>>
                        [] OTHER -> Awake
       IN /\ header' = [header EXCEPT ![buf] = step.word]
          /\ ThenAs(p, [actor[p] EXCEPT !.asleep = channel], <<>>)
    /\ UNCHANGED <<lock, frame, ios, storageVars, history>>

WakeSpuriously(p) ==
    /\ actor[p].asleep # Awake
    /\ actor' = [actor EXCEPT ![p].asleep = Awake]
    /\ UNCHANGED sharedVars

-----------------------------------------------------------------------------
(* Reading one pinned page: to "start" it, or to "wait" until it is valid *)

StartRead(p) ==
    /\ At(p, "StartRead")
    /\ LET t == Task(p)
           step == HeaderStartIo(header[t.buffer], FALSE, t.purpose = "wait", FALSE)
           read == OnRun(IF t.purpose = "wait" THEN "ReadInline" ELSE "Submit", <<t.buffer>>, "read")
       IN /\ header' = [header EXCEPT ![t.buffer] = step.word]
          /\ CASE step.outcome = "READY" ->
                      ThenAs(p, [actor[p] EXCEPT !.claims = <<t.buffer>>], <<On("PublishRead", t.buffer, ""), read>>)
               [] step.outcome = "MUST_WAIT" -> Then(p, <<On("WaitIO", t.buffer, ""), t>>)
               [] OTHER -> Then(p, <<>>)
    /\ UNCHANGED <<lock, frame, ios, storageVars, history>>

=============================================================================
