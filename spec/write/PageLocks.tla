------------------------------ MODULE PageLocks -----------------------------
(***************************************************************************)
(* Content locks, and changing a page under one.                           *)
(*                                                                         *)
(* A lock is taken for a purpose.  The host's are "shared", "exclusive",   *)
(* "try shared", "try exclusive" and "new".  A write's are "window",       *)
(* "eager" (a window of eviction), "now" and "victim" (now, for eviction). *)
(***************************************************************************)
EXTENDS PageIo

Alone(purpose) == purpose \in {"exclusive", "try exclusive", "new", "checkpoint"}

\* A window holds claims, and an evictor may hold locks, so neither may wait for one.
Patient(purpose) == purpose \in {"shared", "exclusive", "new", "now", "checkpoint"}

InWindow(purpose) == purpose \in {"window", "eager"}

\* @type: $job => $lockStep;
Attempt(t) == LockAcquire(lock[t.buffer], Alone(t.purpose), Patient(t.purpose))

\* @type: (Str, $backend, Seq($job)) => Bool;
Acquire(p, me, tasks) ==
    LET step == Attempt(Task(p))
    IN /\ step.outcome = "DONE"
       /\ lock' = [lock EXCEPT ![Task(p).buffer] = step.word]
       /\ ThenAs(p, [me EXCEPT !.locks = @ \cup {Task(p).buffer}], tasks)
       /\ UNCHANGED <<header, frame, ios, storageVars, history>>

LockShared(p) ==
    /\ At(p, "Lock") /\ ~Alone(Task(p).purpose)
    /\ Acquire(p, actor[p], When(Task(p).purpose \notin {"shared", "try shared"},
                                 <<[Task(p) EXCEPT !.op = "ClaimOutput"]>>))

LockExclusive(p) ==
    /\ At(p, "Lock") /\ Alone(Task(p).purpose) /\ Task(p).buffer # CheckpointLock
    /\ Acquire(p, actor[p], <<[Task(p) EXCEPT !.op = "TakePage"]>>)

FindLocked(p) ==
    /\ At(p, "Lock")
    /\ LET t == Task(p)
           step == Attempt(t)
       IN /\ step.outcome # "DONE"
          /\ lock' = [lock EXCEPT ![t.buffer] = step.word]
          /\ IF step.outcome = "SLEEP"
             THEN actor' = [actor EXCEPT ![p].asleep = <<"lock", t.buffer>>]
             ELSE Then(p, <<>>)
    /\ UNCHANGED <<header, frame, ios, storageVars, history>>

\* @type: (Str, $backend, Int) => Bool;
Release(p, me, buf) ==
    LET step == LockRelease(lock[buf])
    IN /\ step.outcome = "DONE"
       /\ lock' = [lock EXCEPT ![buf] = step.word]
       /\ Waking(p, [me EXCEPT !.locks = @ \ {buf}, !.taken = @ \ {buf}],
                 IfCleared("lock", buf, lock[buf].waiters, step.word.waiters))
       /\ UNCHANGED <<header, frame, ios, storageVars>>

Unlock(p) == At(p, "Unlock") /\ Release(p, [actor[p] EXCEPT !.todo = Tail(@)], Task(p).buffer) /\ UNCHANGED history

-----------------------------------------------------------------------------
(* The exclusive lock is not enough: a write keeps the page still until it ends *)

UnderIo(buf) == header[buf].inProgress

\* No write can begin now, since its claim needs the lock.
TakePage(p) ==
    /\ At(p, "TakePage") /\ ~UnderIo(Task(p).buffer)
    /\ ThenAs(p, [actor[p] EXCEPT !.taken = @ \cup {Task(p).buffer}],
              When(Task(p).purpose = "new", <<[Task(p) EXCEPT !.op = "ClaimNew"]>>))
    /\ UNCHANGED sharedVars

\* It waits without the lock, so that readers go on meanwhile.
FindBusy(p) ==
    /\ At(p, "TakePage") /\ UnderIo(Task(p).buffer)
    /\ LET t == Task(p)
       IN Then(p, <<On("Unlock", t.buffer, "")>>
                      \o When(Patient(t.purpose), <<On("WaitIO", t.buffer, ""), [t EXCEPT !.op = "Lock"]>>))
    /\ UNCHANGED sharedVars

-----------------------------------------------------------------------------
(* Changes *)

\* The host's change, whose record ends at the task's number, and its call of wr_mark_dirty.
MarkDirty(p) ==
    /\ At(p, "MarkDirty")
    /\ LET buf == Task(p).buffer
           block == frame[buf].block
           step == HeaderMarkDirty(header[buf])
           version == history.latest[block] + 1
       IN IF step.outcome = "REFUSED" THEN UNCHANGED <<header, frame, history>>
          ELSE /\ header' = [header EXCEPT ![buf] = step.word]
               /\ frame' = [frame EXCEPT ![buf].position = Larger(@, Task(p).number),
                                         ![buf].page = [version |-> version,
                                                        logged |-> Larger(@.logged, Task(p).number)]]
               /\ history' = [history EXCEPT !.latest[block] = version]
    /\ Then(p, <<>>)
    /\ UNCHANGED <<lock, ios, storageVars>>

\* A new page that is not valid yet is claimed like a read, so that none overwrites it.
\* A read needs no lock, so one that has begun can be waited for under this one.
ClaimNew(p) ==
    /\ At(p, "ClaimNew")
    /\ LET t == Task(p)
           step == HeaderStartIo(header[t.buffer], FALSE, TRUE, FALSE)
           dirty == On("MarkDirty", t.buffer, "")
       IN /\ header' = [header EXCEPT ![t.buffer] = step.word]
          /\ CASE step.outcome = "READY" ->
                      ThenAs(p, [actor[p] EXCEPT !.claims = <<t.buffer>>], <<On("ZeroPage", t.buffer, ""), dirty>>)
               [] step.outcome = "MUST_WAIT" -> Then(p, <<On("WaitIO", t.buffer, ""), t>>)
               [] OTHER -> Then(p, <<dirty>>)
    /\ UNCHANGED <<lock, frame, ios, storageVars, history>>

ZeroPage(p) ==
    /\ At(p, "ZeroPage")
    /\ Terminate(p, [actor[p] EXCEPT !.claims = <<>>], TRUE, <<>>)
    /\ frame' = [frame EXCEPT ![Task(p).buffer].page =
                    [version |-> history.latest[frame[Task(p).buffer].block] + 1, logged |-> 0]]

=============================================================================
