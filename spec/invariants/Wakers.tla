-------------------------------- MODULE Wakers ------------------------------
(***************************************************************************)
(* Who holds each lock, and who is to wake each sleeper.                   *)
(***************************************************************************)
EXTENDS Claims

-----------------------------------------------------------------------------
(* Locks *)

Holders(buf) == {p \in Backends: buf \in actor[p].locks}

\* The word and the backend's set change in one step, and no backend takes a lock that it has.
HoldersAreCounted ==
    \A buf \in Locks:
        /\ Cardinality(Holders(buf)) = (IF lock[buf].exclusive THEN 1 ELSE lock[buf].sharers)
        /\ lock[buf].exclusive => lock[buf].sharers = 0

\* The lock is held, and the library is not about to drop it.
KeepsLocked(p, buf) == buf \in actor[p].locks /\ ~PendingOn(p, {"ClaimOutput", "Unlock"}, buf)

\* A call that writes a list is refused under a lock, and an evictor writes only pages that it has not pinned.
NoLockIsTakenTwice ==
    \A a \in Actors: \A t \in TasksOf(a):
        /\ t.op \in {"Lock", "WriteVictim"} => ~KeepsLocked(a, t.buffers[1])
        /\ t.op \in {"ConfirmWrite", "AddCompanions"} \/ (t.op = "Visit" /\ ("output" \in t.options \/ "survey" \in t.options))
               => \A e \in Elements(t.pages): ~KeepsLocked(a, e.buffer)
        /\ t.op \in {"WriteList", "SurveyPage"} \/ "checkpoint" \in t.options => \A buf \in Buffers: ~KeepsLocked(a, buf)

\* Each of these is pushed under its lock, with no task above it that drops the lock.
TasksHaveTheirLocks ==
    \A a \in Actors: \A t \in TasksOf(a):
        /\ t.op \in {"Unlock", "ClaimOutput", "Downgrade", "CountPins"} => t.buffers[1] \in actor[a].locks
        /\ t.op = "EndCheckpoint" => CheckpointLock \in actor[a].locks

\* Only its holder can downgrade a lock, and doing so gives the page up.
ChangersAreAlone ==
    \A a \in Backends:
        /\ \A buf \in actor[a].taken: lock[buf].exclusive
        /\ \A t \in TasksOf(a):
            /\ t.op \in {"TakePage", "Downgrade"} => lock[t.buffers[1]].exclusive
            /\ t.op = "ClaimOutput" => ~lock[t.buffers[1]].exclusive
            /\ t.op = "CountPins" => t.buffers[1] \in actor[a].taken

\* A page is taken only when no IO is in progress, and a claim for output needs its lock.
TakenIsStill == StillUnderWrite

\* The host cannot drop the pin of a page that it has locked, and the library unlocks before it unpins.
LockedIsPinned == \A p \in Backends: \A buf \in actor[p].locks \ {CheckpointLock}: HasPin(p, buf)

\* Only a waiter joins the line, and only one that will not wait looks into a ring first.
OnlyWaitersQueue ==
    \A a \in Actors: \A t \in TasksOf(a):
        /\ "reserved" \in t.options \/ "queued" \in t.options => MayWait(t)
        /\ "poll" \in t.options => ~MayWait(t)

\* @type: ($task, Int) => Bool;
Reserves(t, buf) == ("reserved" \in t.options \/ t.op = "Withdraw") /\ t.buffers[1] = buf
Reserving(p, buf) == \E t \in TasksOf(p): Reserves(t, buf)

\* Reserve marks the word and the task in one step, and the task goes only when it redeems or withdraws.
ReservationsAreKnown ==
    \A buf \in Locks:
        /\ lock[buf].draining => lock[buf].reserved
        /\ lock[buf].reserved <=> \E p \in Backends: Reserving(p, buf)
        /\ \A p, q \in Backends: Reserving(p, buf) /\ Reserving(q, buf) => p = q

-----------------------------------------------------------------------------
(* Sleepers *)

\* @type: (Str, $channel) => Bool;
MaySleepOn(a, c) ==
    /\ c[1] = "worker" => c[2] = a
    /\ c[1] = "drain" => \E t \in TasksOf(a): t.op = "Lock" /\ Reserves(t, c[3])

\* These two flags are cleared without a wake-up, but only by the one actor that sleeps on them.
PrivateChannelsStayPrivate ==
    \A a \in Actors: MaySleepOn(a, actor[a].asleep) /\ \A t \in TasksOf(a): t.op = "Sleep" => MaySleepOn(a, t.channel)

\* WakeUp makes each of them.
WakeUpsAreBare == \A a \in Actors: \A t \in TasksOf(a): t.op = "Wake" => t = WakeUp(t.channel)

\* The kernel puts nobody to sleep once the flag is clear, and whoever clears it pushes a wake-up that no error drops.
SleepersAreKnown ==
    \A a \in Actors:
        LET c == actor[a].asleep
        IN c \notin {NoChannel, ForEver} =>
            \/ HasWaiters(c)
            \/ \E waker \in Actors: actor[waker].todo # <<>> /\ Task(waker).op = "Wake" /\ Task(waker).channel = FutexOf(c)

WakersAreSound ==
    /\ HoldersAreCounted /\ NoLockIsTakenTwice /\ TasksHaveTheirLocks /\ LockedIsPinned /\ OnlyWaitersQueue
    /\ ChangersAreAlone /\ TakenIsStill /\ ReservationsAreKnown
    /\ PrivateChannelsStayPrivate /\ WakeUpsAreBare /\ SleepersAreKnown

=============================================================================
