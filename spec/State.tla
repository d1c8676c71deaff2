------------------------------- MODULE State --------------------------------
(***************************************************************************)
(* The constants and variables of the protocol, and how an actor runs.     *)
(* Start here, or at Protocol, which lists every action.                   *)
(*                                                                         *)
(* An actor is a backend or an IO worker.  Its `todo` list stands for its  *)
(* call stack: an action performs the first task, and puts in its place    *)
(* whatever must follow.  One action is one linearisation point of the C:  *)
(* a compare-and-swap, a load that decides something, or a system call.    *)
(* A backend with an empty list is in the application's hands.             *)
(***************************************************************************)
EXTENDS Integers, Sequences, FiniteSets, BufferHeader, IoHandle

\* @typeAlias: id = <<Str, Int>>;
\* @typeAlias: ref = { handle: $id, generation: Int };
\* @typeAlias: tag = { block: Int, epoch: Int };
\* @typeAlias: page = { block: Int, version: Int };
\* @typeAlias: channel = <<Str, Str, Int>>;
\* @typeAlias: task = { op: Str, buffers: Seq(Int), handles: Seq($id), number: Int,
\*     options: Set(Str), channel: $channel };
\* @typeAlias: io = { buffers: Seq(Int), block: Int, holds: Set(Int), place: Str,
\*     read: Int, misdirected: Bool };
\* @typeAlias: actor = { todo: Seq($task), asleep: $channel, pins: Int -> Int,
\*     want: $tag, claims: Seq(Int), hostClaims: Set(Int), handedOut: $id,
\*     staged: Seq($id), batch: Bool, ref: $ref, status: Str,
\*     asked: Int -> $tag, delivered: Set(Int), calls: Int };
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
    QueueSize

ASSUME /\ Method \in {"io_uring", "worker", "sync"}
       /\ PoolSize >= 1 /\ Depth >= 1 /\ QueueSize >= 1
       /\ \A block \in Blocks: block >= 0
       /\ Backends \cap Workers = {}
       /\ Method = "worker" => \A p \in Backends: \E w \in Workers: QueueOf[w] = QueueOf[p]

VARIABLES
    \* Each buffer's state word.
    \* @type: Int -> $header;
    header,
    \* Each buffer's tag, wait reference and contents.
    \* @type: Int -> { tag: $tag, ref: $ref, page: $page };
    frame,
    \* Each handle's state word.
    \* @type: $id -> $handle;
    handle,
    \* The read that a handle describes, and where it has got to.
    \* @type: $id -> $io;
    io,
    \* The lock under which completions are taken from each backend's ring.
    \* @type: Str -> { held: Bool, waiters: Bool };
    ring,
    \* The worker method's queues.
    \* @type: Str -> { entries: Seq($id), idle: Set(Str) };
    queue,
    \* Rises when the file is changed and invalidated; also its contents' version.
    \* @type: Int;
    epoch,
    \* Each actor's private state.
    \* @type: Str -> $actor;
    actor

bufferVars == <<header, frame>>
handleVars == <<handle, io>>
otherVars == <<ring, queue, epoch>>
sharedVars == <<header, frame, handle, io, ring, queue, epoch>>
vars == <<header, frame, handle, io, ring, queue, epoch, actor>>

Actors == Backends \cup Workers
Buffers == 1..PoolSize
Queues == {QueueOf[w]: w \in Workers}
\* @type: Set($id);
Handles == Backends \X (1..Depth)
\* @type: Str => Set($id);
HandlesOf(p) == {p} \X (1..Depth)
\* @type: $id => Str;
Owner(h) == h[1]

\* @type: $id;
NoHandle == <<"", 0>>
\* @type: $channel;
NoChannel == <<"", "", 0>>
NoRef == [handle |-> NoHandle, generation |-> 0]
NoTag == [block |-> -1, epoch |-> 0]
\* What a frame holds when it holds no block of this file.
Junk == [block |-> -1, version |-> 0]

RefTo(h) == [handle |-> h, generation |-> handle[h].generation]

\* @type: Seq(a) => Set(a);
Elements(s) == {s[i]: i \in DOMAIN s}

\* @type: $io;
NoIo == [buffers |-> <<>>,      \* the frames to fill, in block order
         block |-> -1,          \* the first of them
         holds |-> {},          \* buffers published and not yet terminated
         place |-> "none",      \* unread: "actor", "queue", "kernel"; read: "ring", "none"
         read |-> 0,            \* the result: how many leading blocks arrived
         misdirected |-> FALSE] \* its descriptor was closed before it was read

\* @type: Seq($task) => $actor;
NewActor(todo) ==
    [todo |-> todo,
     asleep |-> NoChannel,
     pins |-> [buf \in Buffers |-> 0],
     want |-> NoTag,            \* the block being pinned
     claims |-> <<>>,           \* claimed for the next IO, and not yet published
     hostClaims |-> {},         \* claimed for IO that the host does itself
     handedOut |-> NoHandle,
     staged |-> <<>>,
     batch |-> FALSE,
     ref |-> NoRef,             \* a wait reference that the application has kept
     status |-> "running",      \* or "gave up", "exited", "attached" (in an exited one's slot),
                                \* "killed", "missed" (by the supervisor)
     \* The rest is history, for properties and models; no step depends on it.
     asked |-> [buf \in Buffers |-> NoTag],  \* what each pin was taken for
     delivered |-> {},          \* buffers whose pages the application may read
     calls |-> 0]

\* Which of these may happen to p.
\* @type: Str => Set(Str);
Interruptions(p) == {"abandon", "give up", "exit", "deadline", "kill"}

Dead(a) == actor[a].status \in {"killed", "missed"}
Poisoned == \E p \in Backends: actor[p].status = "missed"

-----------------------------------------------------------------------------
(* Tasks *)

\* @type: Str => $task;
Do(op) == [op |-> op, buffers |-> <<>>, handles |-> <<>>, number |-> 0,
           options |-> {}, channel |-> NoChannel]
\* @type: (Str, Seq(Int), Set(Str)) => $task;
OnBuffers(op, buffers, options) == [Do(op) EXCEPT !.buffers = buffers, !.options = options]
\* @type: (Str, Seq($id), Set(Str)) => $task;
OnHandles(op, handles, options) == [Do(op) EXCEPT !.handles = handles, !.options = options]
\* @type: (Str, $ref) => $task;
OnRef(op, ref) == [Do(op) EXCEPT !.handles = <<ref.handle>>, !.number = ref.generation]

\* @type: (Bool, Seq($task)) => Seq($task);
When(condition, tasks) == IF condition THEN tasks ELSE <<>>

\* The same task again, for the rest of its buffers or handles.
\* @type: $task => Seq($task);
NextBuffer(t) == When(Len(t.buffers) > 1, <<[t EXCEPT !.buffers = Tail(@)]>>)
\* @type: $task => Seq($task);
NextHandle(t) == When(Len(t.handles) > 1, <<[t EXCEPT !.handles = Tail(@)]>>)

Task(a) == Head(actor[a].todo)
TaskBuffer(a) == Head(Task(a).buffers)
TaskHandle(a) == Head(Task(a).handles)

At(a, op) == actor[a].todo # <<>> /\ Task(a).op = op /\ actor[a].asleep = NoChannel
InCall(p) == actor[p].todo # <<>> \/ actor[p].asleep # NoChannel

\* The actor's private state becomes `me`, and its first task gives way to `tasks`.
\* @type: (Str, $actor, Seq($task)) => Bool;
ThenAs(a, me, tasks) == actor' = [actor EXCEPT ![a] = [me EXCEPT !.todo = tasks \o Tail(@)]]
\* @type: (Str, Seq($task)) => Bool;
Then(a, tasks) == ThenAs(a, actor[a], tasks)

\* A step that must apply.  If it is refused the actor is stuck, and DeadlockFree fails.
\* @type: (Int, $headerStep) => Bool;
StepHeader(buf, step) == step.outcome = "DONE" /\ header' = [header EXCEPT ![buf] = step.word]
\* @type: ($id, $handleStep) => Bool;
StepHandle(h, step) == step.outcome = "DONE" /\ handle' = [handle EXCEPT ![h] = step.word]

=============================================================================
