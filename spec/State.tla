-------------------------------- MODULE State -------------------------------
(***************************************************************************)
(* The constants and variables of the protocol, and how an actor runs.     *)
(*                                                                         *)
(* An actor is a backend or an IO worker.  Its `todo` list stands for its  *)
(* call stack: an action performs the first task, and puts in its place    *)
(* whatever must follow.  One action is one linearisation point of the C:  *)
(* a compare-and-swap, a load that decides something, or a system call.    *)
(* A backend with an empty list is in the application's hands.             *)
(***************************************************************************)
EXTENDS Integers, Sequences, FiniteSets, BufferHeader, IoHandle, ContentLock

\* @typeAlias: id = <<Str, Int>>;
\* @typeAlias: ref = { handle: $id, generation: Int };
\* @typeAlias: tag = { block: Int, epoch: Int };
\* @typeAlias: page = { block: Int, version: Int, logged: Int };
\* @typeAlias: frame = { tag: $tag, ref: $ref, position: Int, page: $page, filledIn: Int };
\* @typeAlias: entry = { buffer: Int, block: Int };
\* @typeAlias: request = { tag: $tag, since: Int, own: Int };
\* @typeAlias: vow = { kind: Str, versions: Int -> Int };
\* @typeAlias: channel = <<Str, Str, Int>>;
\* @typeAlias: task = { op: Str, buffers: Seq(Int), handles: Seq($id), pages: Seq($entry),
\*     blocks: Set(Int), number: Int, options: Set(Str), channel: $channel };
\* @typeAlias: io = { kind: Str, buffers: Seq(Int), block: Int, holds: Set(Int), place: Str,
\*     moved: Int, misdirected: Bool };
\* @typeAlias: list = { waiting: Set($entry), left: Set($entry), seen: Set($entry), owed: Int -> Int };
\* @typeAlias: actor = { todo: Seq($task), asleep: $channel, pins: Int -> Int, locks: Set(Int),
\*     want: $request, claims: Seq(Int), hostClaims: Set(Int), handedOut: $id,
\*     staged: Seq($id), batch: Bool, ref: $ref, list: $list, covered: Int, victim: Int, status: Str,
\*     asked: Int -> $request, delivered: Set(Int), taken: Set(Int), vow: $vow, awaited: Set($ref),
\*     ahead: Set(Str), calls: Int };
\* @typeAlias: file = { cache: Int -> $page, disk: Int -> $page, unsynced: Set(Int), syncing: Set($page) };
\* @typeAlias: syncs = { cleaned: Int, synced: Int, failed: Bool };
\* @typeAlias: history = { latest: Int -> Int, discarded: Int -> Int, behind: Int -> Int, floor: Int -> Int,
\*     promised: Int -> Int, zeroed: Set(Int), doomed: Set(<<Str, Int>>), gone: Set(Int), syncFailed: Bool };
\* @typeAlias: pool = { header: Int -> $header, frame: Int -> $frame, lock: Int -> $lock,
\*     handle: $id -> $handle, io: $id -> $io, ring: Str -> { held: Bool, waiters: Bool },
\*     queue: Str -> { entries: Seq($id), idle: Set(Str) }, epoch: Int, syncs: $syncs, file: $file,
\*     actor: Str -> $actor, history: $history };
StateAliases == TRUE

CONSTANTS
    \* @type: Set(Str);
    Backends,
    \* @type: Int;
    PoolSize,
    \* The blocks of the one file.
    \* @type: Set(Int);
    Blocks,
    \* Handles that each backend owns.
    \* @type: Int;
    Depth,
    \* @type: Str;
    Method,
    \* @type: Set(Str);
    Workers,
    \* The queue that a backend fills or a worker serves.
    \* @type: Str -> Str;
    QueueOf,
    \* @type: Int;
    QueueSize,
    \* FALSE switches off locks, writes, checkpoints and calls on ranges.
    \* @type: Bool;
    Writes

ASSUME /\ Method \in {"io_uring", "worker", "sync"}
       /\ PoolSize >= 1 /\ Depth >= 1 /\ QueueSize >= 1
       /\ \A block \in Blocks: block >= 0
       /\ Backends \cap Workers = {} /\ "" \notin Backends \cup Workers
       /\ Method = "worker" => \A p \in Backends: \E w \in Workers: QueueOf[w] = QueueOf[p]

VARIABLES
    \* Each buffer's state word.
    \* @type: Int -> $header;
    header,
    \* The rest of each buffer: see EmptyFrame.
    \* @type: Int -> $frame;
    frame,
    \* Each buffer's content lock, and at 0 the pool's checkpoint lock.
    \* @type: Int -> $lock;
    lock,
    \* Each handle's state word.
    \* @type: $id -> $handle;
    handle,
    \* The IO that a handle describes, and where it has got to: see NoIo.
    \* @type: $id -> $io;
    io,
    \* The lock under which completions are taken from each backend's ring.
    \* @type: Str -> { held: Bool, waiters: Bool };
    ring,
    \* The worker method's queues.
    \* @type: Str -> { entries: Seq($id), idle: Set(Str) };
    queue,
    \* Rises when the whole file is invalidated.  It is part of each tag.
    \* @type: Int;
    epoch,
    \* The pool's record of the file: pages written, how many of those are synced, and the sticky error.
    \* @type: $syncs;
    syncs,
    \* The file in the kernel and on the disk: see FileOf.
    \* @type: $file;
    file,
    \* How far the host's log is durable.
    \* @type: Int;
    durable,
    \* Each actor's private state: see NewActor.
    \* @type: Str -> $actor;
    actor,
    \* For properties, and for the host's duties.  No step of the library depends on it.
    \* @type: $history;
    history

bufferVars == <<header, frame>>
handleVars == <<handle, io>>
aioVars == <<handle, io, ring, queue>>
fileVars == <<epoch, syncs, file, durable, history>>
otherVars == <<lock, ring, queue, epoch, syncs, file, durable, history>>
poolVars == <<header, frame, lock, handle, io, ring, queue>>
sharedVars == <<header, frame, lock, handle, io, ring, queue, epoch, syncs, file, durable, history>>
vars == <<header, frame, lock, handle, io, ring, queue, epoch, syncs, file, durable, history, actor>>

Actors == Backends \cup Workers
Writers == IF Writes THEN Backends ELSE {}
Buffers == 1..PoolSize
CheckpointLock == 0
Queues == {QueueOf[w]: w \in Workers}
\* @type: Set($id);
Handles == Backends \X (1..Depth)
\* @type: Str => Set($id);
HandlesOf(p) == {p} \X (1..Depth)
\* @type: $id => Str;
Owner(h) == h[1]

\* The faults that may happen.  A model narrows this, and ReadLengths and KernelTakes for reads and submits.
Faults == {"write", "log", "sync", "cancelled sync", "hook", "crash"}

\* Which of these may happen to p.
\* @type: Str => Set(Str);
Interruptions(p) == {"abandon", "give up", "exit", "deadline", "kill"}

\* @type: Seq(a) => Set(a);
Elements(s) == {s[i]: i \in DOMAIN s}
\* @type: (Int, Int) => Int;
Larger(a, b) == IF a > b THEN a ELSE b

-----------------------------------------------------------------------------
(* Values *)

\* @type: $id;
NoHandle == <<"", 0>>
\* @type: $channel;
NoChannel == <<"", "", 0>>
NoRef == [handle |-> NoHandle, generation |-> 0]
NoTag == [block |-> -1, epoch |-> 0]
NoRequest == [tag |-> NoTag, since |-> 0, own |-> 0]
NoVersions == [block \in Blocks |-> 0]
NoVow == [kind |-> "", versions |-> NoVersions]

\* A page's version counts its changes, from 0 for a block beyond the file's end.
\* `logged` is how far the log must be durable for them.
Page(block, version) == [block |-> block, version |-> version, logged |-> 0]
Junk == Page(-1, 0)

\* @type: $frame;
EmptyFrame ==
    [tag |-> NoTag, ref |-> NoRef,
     position |-> 0,            \* in the log, as the host has marked it
     page |-> Junk,
     filledIn |-> 0]            \* history: the epoch in which the page arrived

\* @type: $io;
NoIo ==
    [kind |-> "",               \* "read", "write" or "sync"
     buffers |-> <<>>,          \* in block order
     block |-> -1,              \* the first of them
     holds |-> {},              \* buffers published and not yet terminated
     place |-> "none",          \* before it is done: "actor", "queue", "kernel"; after: "ring", "none"
     moved |-> 0,               \* the result: how many leading blocks arrived
     misdirected |-> FALSE]     \* its descriptor was closed before it was done

\* @type: (Int -> $page) => $file;
FileOf(pages) ==
    [cache |-> pages,           \* as a read sees it
     disk |-> pages,            \* as a crash may leave it
     unsynced |-> {},           \* blocks that a sync has yet to take
     syncing |-> {}]            \* pages that the running sync took

\* @type: $list;
NoList ==
    [waiting |-> {},            \* pages that a stream or a checkpoint is to write; after a window,
     left |-> {},               \* those of which it has seen no write,
     seen |-> {},               \* and the others
     owed |-> NoVersions]       \* history: the versions that it has undertaken to write

\* @type: (Seq($task), Str) => $actor;
NewActor(todo, status) ==
    [todo |-> todo,
     asleep |-> NoChannel,
     pins |-> [buf \in Buffers |-> 0],
     locks |-> {},
     ahead |-> {},              \* those who were in line for its lock when it joined them
     want |-> NoRequest,        \* the block being pinned
     claims |-> <<>>,           \* claimed by the library, and not yet published
     hostClaims |-> {},         \* claimed for IO that the host does itself
     handedOut |-> NoHandle,
     staged |-> <<>>,
     batch |-> FALSE,
     ref |-> NoRef,             \* a wait reference that the application has kept
     list |-> NoList,
     covered |-> 0,             \* how far it saw the log durable, for this window
     victim |-> 0,              \* the buffer to evict, until a write of it is seen
     status |-> status,         \* "running", "gave up", "exited", "attached" (in an exited one's slot),
                                \* "killed", "missed" (the pool is poisoned), "restarted" (after a crash)
     \* The rest is history, for properties and models; no step of the library depends on it.
     asked |-> [buf \in Buffers |-> NoRequest],  \* what each pin was taken for
     delivered |-> {},          \* buffers whose pages the application may read,
     taken |-> {},              \* and those that it may change
     vow |-> NoVow,             \* what its checkpoint, invalidation or truncation answers for
     awaited |-> {},            \* the IO that was in flight when it began to forget the file
     calls |-> 0]

\* @type: (Int -> $page, Int -> Int) => $history;
NewHistory(pages, promised) ==
    LET stored == [block \in Blocks |-> pages[block].version]
    IN [latest |-> stored,         \* each block's last change,
        discarded |-> NoVersions,  \* the last that a truncation threw away,
        behind |-> stored,         \* the last that did not go through this pool,
        floor |-> stored,          \* and the last of those that an invalidation has answered
        promised |-> promised,     \* what checkpoints have said will survive
        zeroed |-> {},             \* blocks for which a new page has been made
        doomed |-> {},             \* the buffers that each running truncation found past the end,
        gone |-> {},               \* and those of one that has returned
        syncFailed |-> FALSE]

RefTo(h) == [handle |-> h, generation |-> handle[h].generation]
IdleHandles(p) == {h \in HandlesOf(p): handle[h].state = "IDLE"}
IdleCount(p) == Cardinality(IdleHandles(p))
BlockIn(buf) == frame[buf].tag.block
EntryOf(buf) == [buffer |-> buf, block |-> BlockIn(buf)]

\* Whether these buffers, of which there are some, stand for consecutive blocks.
\* @type: Seq(Int) => Bool;
IsRun(buffers) == buffers # <<>> /\ \A i \in DOMAIN buffers: BlockIn(buffers[i]) = BlockIn(buffers[1]) + i - 1

\* Those of these distinct buffers at which a run breaks off, before the last.
\* @type: Seq(Int) => Set(Int);
RunBreaks(buffers) ==
    {buf \in Buffers: \E i \in DOMAIN buffers: buffers[i] = buf /\ i < Len(buffers) /\ BlockIn(buffers[i + 1]) # BlockIn(buf) + 1}

\* How many runs are left once the leading buffers in `issued` have gone.  Each needs an IO.
\* @type: (Seq(Int), Set(Int)) => Int;
RunCount(buffers, issued) == IF Elements(buffers) \subseteq issued THEN 0 ELSE Cardinality(RunBreaks(buffers) \ issued) + 1

Dead(a) == actor[a].status \in {"killed", "missed"}
Poisoned == \E p \in Backends: actor[p].status = "missed"

-----------------------------------------------------------------------------
(* Tasks *)

\* @type: Str => $task;
Do(op) == [op |-> op, buffers |-> <<>>, handles |-> <<>>, pages |-> <<>>, blocks |-> {}, number |-> 0,
           options |-> {}, channel |-> NoChannel]
\* @type: (Str, Seq(Int), Set(Str)) => $task;
OnBuffers(op, buffers, options) == [Do(op) EXCEPT !.buffers = buffers, !.options = options]
\* @type: (Str, Int) => $task;
On(op, buf) == OnBuffers(op, <<buf>>, {})
\* @type: (Str, Seq($id), Set(Str)) => $task;
OnHandles(op, handles, options) == [Do(op) EXCEPT !.handles = handles, !.options = options]
\* @type: (Str, $ref) => $task;
OnRef(op, ref) == [Do(op) EXCEPT !.handles = <<ref.handle>>, !.number = ref.generation]
\* Pages that were noted without a pin, so that their buffers may stand for other blocks by now.
\* @type: (Str, Seq($entry), Set(Str)) => $task;
OnPages(op, pages, options) == [Do(op) EXCEPT !.pages = pages, !.options = options]
\* @type: ($task, Int) => $task;
Numbered(t, number) == [t EXCEPT !.number = number]

\* @type: (Bool, Seq($task)) => Seq($task);
When(condition, tasks) == IF condition THEN tasks ELSE <<>>

\* The same task again, for the rest of its buffers or handles.
\* @type: $task => Seq($task);
NextBuffer(t) == When(Len(t.buffers) > 1, <<[t EXCEPT !.buffers = Tail(@)]>>)
\* @type: $task => Seq($task);
NextHandle(t) == When(Len(t.handles) > 1, <<[t EXCEPT !.handles = Tail(@)]>>)

Task(a) == actor[a].todo[1]
TaskBuffer(a) == Task(a).buffers[1]
TaskHandle(a) == Task(a).handles[1]
TaskPage(a) == Task(a).pages[1]
Has(a, option) == option \in Task(a).options

At(a, op) == actor[a].todo # <<>> /\ actor[a].todo[1].op = op /\ actor[a].asleep = NoChannel
InCall(p) == actor[p].todo # <<>> \/ actor[p].asleep # NoChannel
\* Whether any task of the actor's, first or not, is one of `ops`.
Within(a, ops) == \E i \in DOMAIN actor[a].todo: actor[a].todo[i].op \in ops

\* The actor's private state becomes `me`, and its first task gives way to `tasks`.
\* @type: (Str, $actor, Seq($task)) => Bool;
ThenAs(a, me, tasks) == actor' = [actor EXCEPT ![a] = [me EXCEPT !.todo = tasks \o Tail(@)]]
\* @type: (Str, Seq($task)) => Bool;
Then(a, tasks) == ThenAs(a, actor[a], tasks)

\* Goes before anything that may block: only its owner can submit staged IO.
SubmitFirst(p) == When(actor[p].staged # <<>>, <<Do("SubmitStaged")>>)

\* A step that must apply.  If it is refused the actor is stuck, and DeadlockFree fails.
\* @type: (Int, $headerStep) => Bool;
StepHeader(buf, step) == step.outcome = "DONE" /\ header' = [header EXCEPT ![buf] = step.word]
\* @type: ($id, $handleStep) => Bool;
StepHandle(h, step) == step.outcome = "DONE" /\ handle' = [handle EXCEPT ![h] = step.word]

\* A search counts its setbacks in its task's set of blocks.
\* @type: Set(Int) => Set(Int);
AfterSetback(setbacks) == setbacks \cup {Cardinality(setbacks)}

\* After an error a call only lets go, except that a search for a victim counts it and may go on.
\* @type: Seq($task) => Seq($task);
AfterError(todo) ==
    LET \* @type: $task => Bool;
        Holds(t) == t.op \in {"Install", "TakePage", "ClaimOutput"} \/ "reserved" \in t.options
        \* @type: $task => Bool;
        IsUnpin(t) == t.op = "Unpin"
        held == SelectSeq(todo, Holds)
        undo == CASE held[1].op = "Install" -> "Unpin" [] held[1].op = "Lock" -> "Withdraw" [] OTHER -> "Unlock"
        last == todo[Len(todo)]
    IN When(held # <<>>, <<On(undo, held[1].buffers[1])>>) \o SelectSeq(todo, IsUnpin)
           \o When(todo # <<>> /\ last.op \in {"FindVictim", "EndCheckpoint", "EndForget"},
                   <<[last EXCEPT !.options = {"failed"},
                                  !.blocks = IF last.op = "FindVictim" THEN AfterSetback(@) ELSE @]>>)

\* The first task fails to write a page.  A list drops that page, and keeps the others.
\* @type: (Str, $entry, Seq($task)) => Bool;
FailOn(p, e, first) ==
    actor' = [actor EXCEPT ![p].todo = first \o AfterError(Tail(@)), ![p].covered = 0, ![p].victim = 0,
                 ![p].list = IF Within(p, {"FindVictim"}) THEN @
                             ELSE [waiting |-> @.waiting \ {e}, left |-> @.left \ {e}, seen |-> @.seen \ {e},
                                   owed |-> [@.owed EXCEPT ![e.block] = 0]]]

=============================================================================
