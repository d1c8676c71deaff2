------------------------------ MODULE Sleeping ------------------------------
(***************************************************************************)
(* Sleeping and waking, as a futex does them.                              *)
(*                                                                         *)
(* A sleeper first sets the `waiters` flag of the word that it waits on;   *)
(* in a later step the kernel puts it to sleep if the flag is still set.   *)
(* A waker first clears the flag, and in a later step wakes the sleepers.  *)
(* Whoever wakes up decides afresh.  (A real futex compares more than the  *)
(* flag, so it may stay awake where this sleeps: WakeSpuriously covers it.)*)
(***************************************************************************)
EXTENDS State

\* @type: Int => $channel;
BufferChannel(buf) == <<"buffer", "", buf>>
\* @type: Int => $channel;
LockChannel(buf) == <<"lock", "", buf>>
\* Where the waiter that has reserved a lock sleeps.  In the C it is the same futex.
\* @type: Int => $channel;
DrainChannel(buf) == <<"drain", "", buf>>
\* @type: $id => $channel;
HandleChannel(h) == <<"handle", h[1], h[2]>>
\* @type: Str => $channel;
RingChannel(p) == <<"ring", p, 0>>
\* @type: Str => $channel;
WorkerChannel(w) == <<"worker", w, 0>>

\* @type: $channel => Bool;
HasWaiters(c) ==
    CASE c[1] = "buffer" -> header[c[3]].waiters
      [] c[1] = "handle" -> handle[<<c[2], c[3]>>].waiters
      [] c[1] = "lock" -> lock[c[3]].waiters
      [] c[1] = "drain" -> lock[c[3]].draining
      [] c[1] = "ring" -> ring[c[2]].waiters
      [] OTHER -> c[2] \in queue[QueueOf[c[2]]].idle

\* @type: $channel => $channel;
FutexOf(c) == IF c[1] = "drain" THEN LockChannel(c[3]) ELSE c

SleepOn(c) == [Do("Sleep") EXCEPT !.channel = c]
WakeUp(c) == [Do("Wake") EXCEPT !.channel = c]

\* The wake-up that is owed for changing a word to `new`.
\* @type: (Int, $header) => Seq($task);
WakeBuffer(buf, new) == When(header[buf].waiters /\ ~new.waiters, <<WakeUp(BufferChannel(buf))>>)
\* @type: (Int, $lock) => Seq($task);
WakeLock(buf, new) ==
    When((lock[buf].waiters /\ ~new.waiters) \/ (lock[buf].draining /\ ~new.draining /\ new.reserved),
         <<WakeUp(LockChannel(buf))>>)
\* @type: ($id, $handle) => Seq($task);
WakeHandle(h, new) == When(handle[h].waiters /\ ~new.waiters, <<WakeUp(HandleChannel(h))>>)

\* A handle's word holds its generation, so the kernel's comparison covers that too.
Sleep(a) ==
    /\ At(a, "Sleep")
    /\ LET c == Task(a).channel
           unchanged == /\ HasWaiters(c)
                        /\ c[1] = "handle" => handle[<<c[2], c[3]>>].generation = Task(a).number
       IN ThenAs(a, [actor[a] EXCEPT !.asleep = IF unchanged THEN c ELSE NoChannel], <<>>)
    /\ UNCHANGED sharedVars

Wake(a) ==
    /\ At(a, "Wake")
    /\ actor' = [other \in Actors |->
                    IF other = a THEN [actor[a] EXCEPT !.todo = Tail(@)]
                    ELSE IF FutexOf(actor[other].asleep) = Task(a).channel
                         THEN [actor[other] EXCEPT !.asleep = NoChannel]
                         ELSE actor[other]]
    /\ UNCHANGED sharedVars

\* A signal, a time limit, or a change elsewhere in the word.  It may happen;
\* nothing relies on it, except in a poisoned pool.
WakeSpuriously(a) ==
    /\ actor[a].asleep # NoChannel /\ ~Dead(a)
    /\ actor' = [actor EXCEPT ![a].asleep = NoChannel]
    /\ UNCHANGED sharedVars

SleepingStep(a) == Sleep(a) \/ Wake(a)

=============================================================================
