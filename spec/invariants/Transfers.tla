------------------------------ MODULE Transfers -----------------------------
(***************************************************************************)
(* An IO, from the handing out of its handle to its completion.  At each   *)
(* moment it is in one place, and one actor at most is working on it.      *)
(***************************************************************************)
EXTENDS Stacks, Files

StateOf(h) == handle[h].state
InFlight(h) == StateOf(h) \in {"STAGED", "SUBMITTED"}
Described(h) == StateOf(h) \in {"DEFINED", "STAGED", "SUBMITTED", "COMPLETED_IO"}

-----------------------------------------------------------------------------
(* Handles *)

\* Acquire sets `handedOut`, and Stage and Release clear it.
HandedOutIsKnown ==
    \A p \in Backends:
        /\ actor[p].handedOut \in HandlesOf(p) \cup {NoHandle}
        /\ \A h \in HandlesOf(p): StateOf(h) \in {"HANDED_OUT", "DEFINED"} <=> h = actor[p].handedOut

\* Whoever acquires a handle goes on to stage or to release it, even after an error.
HandedOutWillBeUsed ==
    \A p \in Backends: actor[p].handedOut # NoHandle =>
        /\ ~Pending(p, {"Acquire"})
        /\ IF StateOf(actor[p].handedOut) = "DEFINED" THEN Pending(p, {"Stage"})
           ELSE \E t \in TasksOf(p):
                    t.op \in {"ClaimNext", "Define", "Release"} \/ (t.op = "StartBufferIO" /\ "host" \notin t.options)

\* Acquire comes just before Define, or a start that claims has been through it.
TasksHaveTheirHandles ==
    \A a \in Actors: \A t \in TasksOf(a):
        LET h == actor[a].handedOut
        IN /\ t.op = "Define" /\ ~Pending(a, {"Acquire"}) =>
                h # NoHandle /\ Task(a).op = "Define" /\ actor[a].asleep \in {NoChannel, ForEver}
           /\ t.op \in {"ClaimNext", "Release"} => h # NoHandle
           /\ t.op = "StartBufferIO" /\ Pending(a, {"Acquire"}) => "host" \notin t.options
           /\ t.op = "Stage" => h # NoHandle /\ t.handles = <<h>> /\ StateOf(h) = "DEFINED"
           /\ t.op = "Publish" => Pending(a, {"Stage"})

\* A window claims a page only with a handle to spare, and leaves claims only if it has another.
WindowHasAHandle ==
    \A p \in Backends:
        LET claims == actor[p].claims
            unissued == Len(claims) > 0 /\ \A t \in TasksOf(p): t.op = "Publish" => Len(t.buffers) < Len(claims)
        IN PendingKind(p, {"WindowLock", "WindowClaim"}) \/ (unissued /\ PendingKind(p, {"Window", "WindowEnd"}))
                \/ PendingKind(p, {"WindowDefine"})
           => IdleHandles(p) # {} \/ (Pending(p, {"Define"}) /\ actor[p].handedOut # NoHandle)

\* A reference is taken from a handle in use, whose generation rises when it next becomes idle.
ReferencesAreFromThePast ==
    \A a \in Actors: \A t \in TasksOf(a):
        t.op = "AwaitHandle" =>
            LET h == t.handles[1]
            IN t.number <= handle[h].generation /\ (IsCurrent(t) => StateOf(h) \notin {"IDLE", "HANDED_OUT"})

-----------------------------------------------------------------------------
(* What an IO holds *)

\* Publish and TerminateBufferIO change the header, the reference and the IO together.
ReferencesNameHolders ==
    /\ \A buf \in Buffers:
        LET ref == frame[buf].ref
        IN IF header[buf].published THEN ref.handle \in Handles /\ buf \in io[ref.handle].holds ELSE ref = NoRef
    /\ \A h \in Handles: \A buf \in io[h].holds:
        header[buf].published /\ frame[buf].ref = RefTo(h) /\ Described(h) /\ buf \in Elements(io[h].buffers)

\* Define describes an IO, CompleteShared wipes it, and its place follows its handle's state in between.
IosAreDescribed ==
    \A h \in Handles:
        LET run == io[h].buffers
        IN /\ IF Described(h) THEN io[h].kind \in (IF run = <<>> THEN {"sync"} ELSE {"read", "write"})
              ELSE io[h].kind = "" /\ run = <<>>
           /\ io[h].place \in (IF StateOf(h) = "DEFINED" THEN {"actor"}
                               ELSE IF InFlight(h) THEN {"actor", "queue", "kernel", "ring", "none"} ELSE {"none"})
           /\ io[h].moved <= (IF Undone(h) THEN 0 ELSE Len(run))
           /\ \A i \in DOMAIN run: io[h].block + i - 1 \in Blocks
           /\ ~io[h].misdirected

\* Until it is terminated, each buffer of the run is held, or claimed and about to be published.  So it is pinned.
RunsStayPut ==
    \A h \in Handles: \A i \in DOMAIN io[h].buffers:
        LET buf == io[h].buffers[i]
        IN /\ InFlight(h) => buf \in io[h].holds
           /\ StateOf(h) # "COMPLETED_IO" \/ buf \in io[h].holds =>
                /\ header[buf].inProgress /\ header[buf].valid = (io[h].kind = "write")
                /\ BlockIn(buf) = io[h].block + i - 1
           /\ StateOf(h) = "DEFINED" /\ buf \notin io[h].holds => Pending(Owner(h), {"Publish"})

\* Publish takes the run's buffers in order, from the front of the claims.
PublishingGoesInOrder ==
    \A a \in Actors: \A t \in TasksOf(a):
        t.op = "Publish" =>
            LET run == io[actor[a].handedOut].buffers
                claims == actor[a].claims
                done == Len(run) - Len(t.buffers)
            IN /\ done >= 0 /\ Len(t.buffers) <= Len(claims)
               /\ Len(t.buffers) < Len(claims) => PendingKind(a, {"WindowEnd"})
               /\ \A k \in DOMAIN t.buffers: t.buffers[k] = claims[k] /\ t.buffers[k] = run[done + k]
               /\ \A i \in DOMAIN run: IF i <= done THEN run[i] \in io[actor[a].handedOut].holds ELSE run[i] = t.buffers[i - done]

\* So does TerminateBufferIO, and CompleteShared comes after it.
TerminatingGoesInOrder ==
    \A a \in Actors: \A t \in TasksOf(a):
        LET h == t.handles[1]
            run == io[h].buffers
            done == Len(run) - Len(t.buffers)
        IN /\ t.op = "TerminateBufferIO" =>
                /\ done >= 0 /\ io[h].holds = Elements(t.buffers)
                /\ \A k \in DOMAIN t.buffers: t.buffers[k] = run[done + k]
           /\ t.op = "CompleteShared" /\ ~Pending(a, {"TerminateBufferIO"}) => io[h].holds = {}

-----------------------------------------------------------------------------
(* Who works on an IO *)

Working == {"InlineIo", "CompleteIo", "TerminateBufferIO", "CompleteShared"}

\* Each of these is pushed by the step that moves the IO there, and nobody else moves it on.
WorkMatchesPlace ==
    \A a \in Actors: \A t \in TasksOf(a):
        /\ t.op = "InlineIo" => Distinct(t.handles)
        /\ \A h \in Elements(t.handles):
            /\ t.op = "InlineIo" => InFlight(h) /\ io[h].place = "actor" /\ h \notin Elements(actor[Owner(h)].staged)
            /\ t.op = "CompleteIo" => InFlight(h) /\ io[h].place = "none"
            /\ t.op \in {"TerminateBufferIO", "CompleteShared"} => StateOf(h) = "COMPLETED_IO"

\* An actor gets an IO by taking it out of a list, a queue or a ring.
OneWorkerAnIo ==
    \A a, b \in Actors: \A t \in TasksOf(a), u \in TasksOf(b):
        a # b /\ t.op \in Working /\ u.op \in Working => Elements(t.handles) \cap Elements(u.handles) = {}

\* Stage lists a handle once, and SubmitStaged empties the list.
StagedIsListedOnce ==
    \A p \in Backends:
        /\ Distinct(actor[p].staged)
        /\ \A h \in Elements(actor[p].staged): Owner(h) = p /\ InFlight(h) /\ io[h].place = "actor"

\* SubmitStaged moves each staged IO into its owner's queue, and Dequeue takes it out.
QueuedIsListedOnce ==
    \A q \in Queues:
        /\ Distinct(queue[q].entries) /\ Len(queue[q].entries) <= QueueSize
        /\ \A h \in Elements(queue[q].entries): QueueOf[Owner(h)] = q /\ io[h].place = "queue"

\* Only WaitRead reads with "retry".
RetryHasItsWaiter ==
    \A a \in Actors: \A t \in TasksOf(a):
        LET reads == \/ t.op \in {"StartBufferIO", "ClaimNext"}
                     \/ KindOf(t) = "Define" /\ actor[a].claims # <<>>
                     \/ t.op \in {"Stage", "InlineIo"} /\ io[t.handles[1]].kind = "read"
        IN "retry" \in t.options /\ reads => Pending(a, {"WaitRead"})

\* Drain comes first, and ends only when every handle is idle.
ClosingFindsNoIo ==
    \A p \in Backends: Pending(p, {"CloseFile"}) /\ ~Pending(p, {"Drain"}) => BusyHandles(p) = {}

-----------------------------------------------------------------------------
(* Each page is of its own block *)

\* Pages move only between a block and the buffer that stands for it, and a buffer is valid only once its page has come.
PagesStayInTheirBlocks ==
    /\ \A block \in Blocks: file.cache[block].block = block /\ file.disk[block].block = block
    /\ \A page \in file.syncing: page.block \in Blocks
    /\ \A buf \in Buffers: header[buf].valid => frame[buf].page.block = BlockIn(buf)
    /\ \A h \in Handles: \A i \in 1..io[h].moved:
        LET buf == io[h].buffers[i] IN buf \in io[h].holds => frame[buf].page.block = BlockIn(buf)

TransfersAreSound ==
    /\ HandedOutIsKnown /\ HandedOutWillBeUsed /\ TasksHaveTheirHandles /\ WindowHasAHandle /\ ReferencesAreFromThePast
    /\ ReferencesNameHolders /\ IosAreDescribed /\ RunsStayPut /\ PublishingGoesInOrder /\ TerminatingGoesInOrder
    /\ WorkMatchesPlace /\ OneWorkerAnIo /\ StagedIsListedOnce /\ QueuedIsListedOnce /\ RetryHasItsWaiter
    /\ ClosingFindsNoIo /\ PagesStayInTheirBlocks

=============================================================================
