----------------------------- MODULE WriteState -----------------------------
(***************************************************************************)
(* The constants and variables of the write path, and how a backend runs.  *)
(* Start here, or at WritePath, which lists every action.                  *)
(*                                                                         *)
(* As in Protocol, a backend's `todo` list stands for its call stack, and  *)
(* one action is one linearisation point of the C.  What Protocol settles  *)
(* is left out: there are no handles or rings, only IOs, and a sleeper is  *)
(* woken by the very step that clears its flag.                            *)
(***************************************************************************)
EXTENDS Integers, Sequences, FiniteSets, BufferHeader, ContentLock

\* @typeAlias: contents = { version: Int, logged: Int };
\* @typeAlias: entry = { buffer: Int, block: Int };
\* @typeAlias: job = { op: Str, buffer: Int, block: Int, purpose: Str, number: Int,
\*     run: Seq(Int), entries: Set($entry), blocks: Set(Int), versions: Int -> Int };
\* @typeAlias: transfer = { run: Seq(Int), output: Bool, issuer: Str, place: Str, done: Int };
\* @typeAlias: backend = { todo: Seq($job), asleep: <<Str, Int>>, pins: Int -> Int,
\*     locks: Set(Int), claims: Seq(Int), hostClaims: Set(Int), covered: Int, victim: Int,
\*     listed: Set($entry), left: Set($entry), seen: Set($entry), failed: Bool, status: Str,
\*     taken: Set(Int), asked: Int -> Int, owed: Int -> Int, calls: Int };
\* @typeAlias: storage = { cache: Int -> $contents, disk: Int -> $contents, unsynced: Set(Int),
\*     syncing: Set(<<Int, $contents>>) };
\* @typeAlias: past = { latest: Int -> Int, discarded: Int -> Int, behind: Int -> Int, floor: Int -> Int,
\*     promised: Int -> Int, doomed: Set(<<Str, Int>>), gone: Set(Int), syncFailed: Bool };
WriteStateAliases == TRUE

CONSTANTS
    \* A worker, or a thread of the host's method, is a backend that only polls.
    \* @type: Set(Str);
    Backends,
    \* @type: Int;
    PoolSize,
    \* The blocks of the one file.
    \* @type: Set(Int);
    Blocks

ASSUME PoolSize >= 1 /\ \A block \in Blocks: block >= 0

VARIABLES
    \* Each buffer's state word.
    \* @type: Int -> $header;
    header,
    \* Each buffer's content lock, and at 0 the pool's checkpoint lock.
    \* @type: Int -> $lock;
    lock,
    \* Each buffer's tag, the log position in its header, and its contents.
    \* @type: Int -> { block: Int, position: Int, page: $contents };
    frame,
    \* IOs that nobody has begun to complete: in the "kernel", and then in a "ring".
    \* @type: Set($transfer);
    ios,
    \* The file as a read sees it and as a crash leaves it; the blocks that a sync
    \* has yet to take, and the pages that the running one took.
    \* @type: $storage;
    file,
    \* The pool's own record of the file: blocks written, how many of those
    \* are synced, and the sticky error.
    \* @type: { cleaned: Int, synced: Int, failed: Bool };
    syncs,
    \* How far the host's log is durable.
    \* @type: Int;
    durable,
    \* Each backend's private state.
    \* @type: Str -> $backend;
    actor,
    \* For properties, and for the host's promises.  No step of the library depends on it.
    \* @type: $past;
    history

poolVars == <<header, lock, frame, ios>>
storageVars == <<file, syncs, durable>>
sharedVars == <<header, lock, frame, ios, file, syncs, durable, history>>
vars == <<header, lock, frame, ios, file, syncs, durable, actor, history>>

\* Which of these may happen.
Faults == {"read", "write", "log", "sync", "hook", "deadline", "crash"}

Buffers == 1..PoolSize
CheckpointLock == 0

\* A page's version counts its changes.  `logged` is how far the log must be durable for them.
Original == [version |-> 0, logged |-> 0]
Junk == [version |-> -1, logged |-> 0]
EmptyFrame == [block |-> -1, position |-> 0, page |-> Junk]
NoVersions == [block \in Blocks |-> 0]

\* @type: <<Str, Int>>;
Awake == <<"", 0>>

\* @type: Str => $backend;
NewBackend(status) ==
    [todo |-> <<>>,
     asleep |-> Awake,      \* or on a "lock", a "buffer" that is claimed, or a buffer's "io"
     pins |-> [buf \in Buffers |-> 0],
     locks |-> {},
     claims |-> <<>>,       \* not yet published, in block order
     hostClaims |-> {},     \* for writes that the host does itself
     covered |-> 0,         \* how far it saw the log durable, for this window
     victim |-> 0,          \* the buffer to evict, until a write of it is seen
     listed |-> {},         \* pages that it is to write; after a window,
     left |-> {},           \* those of which it has seen no write,
     seen |-> {},           \* and the others
     failed |-> FALSE,      \* the checkpoint or the search has met an error
     status |-> status,     \* "running", or "restarted" after a crash
     \* The rest is history.
     taken |-> {},          \* pages that the host may change
     asked |-> [buf \in Buffers |-> 0],  \* the oldest version that each pin may be given
     owed |-> NoVersions,   \* the versions that it has undertaken to write
     calls |-> 0]

\* @type: (Int -> Int, Int -> Int) => $past;
NewHistory(latest, promised) ==
    [latest |-> latest,         \* each block's last change,
     discarded |-> NoVersions,  \* the last that a truncation threw away,
     behind |-> NoVersions,     \* the last behind the pool,
     floor |-> NoVersions,      \* and the last of those that an invalidation has answered
     promised |-> promised,     \* what checkpoints have said will survive
     doomed |-> {},             \* the buffers that each running truncation found past the end,
     gone |-> {},               \* and those of one that has returned
     syncFailed |-> FALSE]

\* @type: Seq(a) => Set(a);
Elements(s) == {s[i]: i \in DOMAIN s}

\* @type: (Int, Int) => Int;
Larger(a, b) == IF a > b THEN a ELSE b

Holding(block) == {buf \in Buffers: frame[buf].block = block /\ header[buf].tagValid /\ ~header[buf].outdated}
EntryOf(buf) == [buffer |-> buf, block |-> frame[buf].block]

\* Changed behind the pool, and not yet invalidated.
Unsettled(block) == history.behind[block] > history.floor[block]

-----------------------------------------------------------------------------
(* Tasks *)

\* @type: (Str, Int, Str) => $job;
On(op, buf, purpose) ==
    [op |-> op, buffer |-> buf, block |-> -1, purpose |-> purpose, number |-> 0,
     run |-> <<>>, entries |-> {}, blocks |-> {},
     versions |-> NoVersions]  \* history: what a pin or an invalidation answers for
\* @type: Str => $job;
Do(op) == On(op, 0, "")
\* @type: (Str, $entry, Str) => $job;
OnEntry(op, e, purpose) == [On(op, e.buffer, purpose) EXCEPT !.block = e.block]
\* @type: $job => $entry;
EntryIn(t) == [buffer |-> t.buffer, block |-> t.block]
\* @type: (Set($entry), Str) => $job;
Visit(entries, purpose) == [On("Visit", 0, purpose) EXCEPT !.entries = entries]

\* @type: (Bool, Seq($job)) => Seq($job);
When(condition, tasks) == IF condition THEN tasks ELSE <<>>

Task(p) == Head(actor[p].todo)
At(p, op) == actor[p].todo # <<>> /\ actor[p].todo[1].op = op /\ actor[p].asleep = Awake
Free(p) == actor[p].todo = <<>>

\* p's private state becomes `me`, and its first task gives way to `tasks`.
\* @type: (Str, $backend, Seq($job)) => Bool;
ThenAs(p, me, tasks) == actor' = [actor EXCEPT ![p] = [me EXCEPT !.todo = tasks \o Tail(@)]]
\* @type: (Str, Seq($job)) => Bool;
Then(p, tasks) == ThenAs(p, actor[p], tasks)

\* p's private state becomes `me`, and whoever sleeps on one of `channels` wakes.
\* @type: (Str, $backend, Set(<<Str, Int>>)) => Bool;
Waking(p, me, channels) ==
    actor' = [q \in Backends |->
                 IF q = p THEN me
                 ELSE IF actor[q].asleep \in channels THEN [actor[q] EXCEPT !.asleep = Awake] ELSE actor[q]]

\* @type: (Str, Int, Bool, Bool) => Set(<<Str, Int>>);
IfCleared(kind, buf, before, after) == IF before /\ ~after THEN {<<kind, buf>>} ELSE {}

\* After an error a call only lets go, except that a search may still find a clean victim.
\* @type: ($backend, Seq($job)) => $backend;
Failing(me, todo) ==
    LET \* @type: $job => Bool;
        Remains(t) == t.op \in {"Unpin", "EndCheckpoint", "FindVictim"}
    IN [me EXCEPT !.todo = SelectSeq(todo, Remains), !.asleep = Awake, !.covered = 0, !.victim = 0,
                  !.failed = \E t \in Elements(todo): t.op \in {"EndCheckpoint", "FindVictim"}]

\* The same, when the error names a page.  A list drops that one, and keeps the others.
\* @type: ($backend, Seq($job), $entry) => $backend;
FailingOn(me, todo, e) ==
    IF \E t \in Elements(todo): t.op = "FindVictim" THEN Failing(me, todo)
    ELSE [Failing(me, todo) EXCEPT !.listed = @ \ {e}, !.left = @ \ {e}, !.seen = @ \ {e}, !.owed[e.block] = 0]

\* @type: $backend => $backend;
WithoutList(me) == [me EXCEPT !.listed = {}, !.left = {}, !.seen = {}, !.owed = NoVersions]

\* A step that must apply.  If it is refused the backend is stuck, and DeadlockFree fails.
\* @type: (Int, $headerStep) => Bool;
StepHeader(buf, step) == step.outcome = "DONE" /\ header' = [header EXCEPT ![buf] = step.word]

=============================================================================
