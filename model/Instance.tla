------------------------------ MODULE Instance ------------------------------
(***************************************************************************)
(* Makes the protocol finite: each backend follows a script (see Scripts), *)
(* and may stop for ever before any call of it.  checks.toml chooses the   *)
(* script, the sizes and the faults.                                       *)
(***************************************************************************)
EXTENDS Dependence, Refinement, TLC

CONSTANTS
    Script,       \* backend -> sequence of steps
    Interrupted,  \* backends to which ...
    Interruption, \* ... any one of these may happen, at any point
    Dirty,        \* blocks that start changed in the pool, with the log not yet durable,
    Absent        \* and those that start beyond the file's end

\* As reading, changing and unpinning the dirty blocks would leave it.  Block n is in buffer n + 1.
WarmInit ==
    LET cold == NewPool([block \in Blocks |-> Page(block, IF block \in Absent THEN 0 ELSE 1)], NoVersions, "running")
        Warmed(all, Warm(_)) == [buf \in Buffers |-> IF buf - 1 \in Dirty THEN Warm(buf) ELSE all[buf]]
        Header(buf) == [EmptyHeader EXCEPT !.tagValid = TRUE, !.valid = TRUE, !.dirty = TRUE]
        Frame(buf) == [EmptyFrame EXCEPT !.tag.block = buf - 1, !.position = buf,
                                         !.page = [block |-> buf - 1, version |-> 2, logged |-> buf]]
    IN /\ StartsAs([cold EXCEPT !.header = Warmed(@, Header), !.frame = Warmed(@, Frame),
                                !.history.latest = [block \in Blocks |-> IF block \in Dirty THEN 2 ELSE @[block]]])
       /\ durable = 0

\* Ownership's invariant.  Its variables are given as values, or TLC would compute them at each mention.
OwnersOf(frames, ios, holdings) == INSTANCE OwnershipInvariant WITH frame <- frames, io <- ios, held <- holdings
Inductive == \E frames \in {Frames}, ios \in {Ios}, holdings \in {Holdings}: OwnersOf(frames, ios, holdings)!Inductive

\* Scripts name blocks.  This is the buffer that p has pinned for one, the newest if several.
BufferFor(p, block) ==
    LET pinned == {buf \in Buffers: actor[p].asked[buf].tag.block = block}
    IN {buf \in pinned: \A other \in pinned: actor[p].asked[other].tag.epoch <= actor[p].asked[buf].tag.epoch}

\* Giving up or a crash ends a script.  After an exit, the slot's next backend follows the one named "successor".
ScriptOf(p) ==
    CASE actor[p].status = "running" /\ p \in DOMAIN Script -> Script[p]
      [] actor[p].status \in {"exited", "attached"} /\ "successor" \in DOMAIN Script -> Script["successor"]
      [] OTHER -> <<>>

CallsOfStep(p, name, step) ==
    LET call == [OnBuffers(name, <<>>, step.options) EXCEPT !.number = step.number]
    IN IF step.name # name THEN {}
       ELSE CASE name \in {"Pin", "ChangeFile", "Truncate"} -> {Numbered(call, step.blocks[1])}
              [] name \in {"Invalidate", "Extend"} -> {[call EXCEPT !.blocks = Elements(step.blocks)]}
              \* A stream or the cleaner needs no pin to name a page.
              [] name = "List" -> {On(name, buf): buf \in Current(step.blocks[1])}
              [] name = "WaitRef" -> IF actor[p].ref = NoRef THEN {} ELSE {OnRef(name, actor[p].ref)}
              [] name \in {"Poll", "Reclaim"} -> {OnHandles(name, <<h>>, {}): h \in Handles}
              [] OTHER ->
                   IF \E block \in Elements(step.blocks): BufferFor(p, block) = {} THEN {}
                   ELSE {[call EXCEPT !.buffers = [i \in DOMAIN step.blocks |->
                             CHOOSE buf \in BufferFor(p, step.blocks[i]): TRUE]]}

ScriptedCalls(p, name) ==
    IF actor[p].calls >= Len(ScriptOf(p)) THEN {} ELSE CallsOfStep(p, name, ScriptOf(p)[actor[p].calls + 1])

\* A check fails unless each of ScriptSteps is among StepsTaken in some state.  A step is taken when
\* its call begins, so the return from the last call is a step too.
StepOf(who, n) == <<who, n, IF n > Len(Script[who]) THEN "the last call returns" ELSE Script[who][n]>>
ScriptSteps == UNION {{StepOf(who, n): n \in 1..Len(Script[who]) + 1}: who \in DOMAIN Script}
StepsTaken ==
    UNION {LET who == IF actor[p].status = "running" THEN p ELSE "successor"
               n == actor[p].calls
           IN {StepOf(who, k): k \in 1..(IF n = Len(Script[who]) /\ ~InCall(p) THEN n + 1 ELSE n)}:
           p \in {p \in Backends: ScriptOf(p) # <<>>}}

NextStepIsRefused(p) ==
    /\ Free(p) /\ actor[p].calls < Len(ScriptOf(p))
    /\ ~ENABLED (ApplicationStep(p) /\ actor'[p].calls = actor[p].calls + 1)

ScriptedInterruptions(p) ==
    IF p \in Interrupted /\ actor[p].status = "running" THEN Interruption ELSE {}

\* For simulation, where an interruption that is always possible would come at once.
\* It is likelier while there is most to undo.
RareInterruptions(p) ==
    LET odds == IF actor[p].staged # <<>> \/ actor[p].claims # <<>> THEN 8 ELSE 100
    IN IF RandomElement(1..odds) = 1 THEN ScriptedInterruptions(p) ELSE {}

\* Faults that come now and then.  They depend on the state alone, since TLC cannot
\* retrace a counterexample that used RandomElement.
OneIn(odds) ==
    LET Steps[ps \in SUBSET Backends] ==
            IF ps = {} THEN 0
            ELSE LET p == CHOOSE p \in ps: TRUE
                 IN (Steps[ps \ {p}] * 31 + actor[p].calls * 17 + Len(actor[p].todo)) % 10007
    IN (((Steps[Backends] + syncs.cleaned + 1) * 7919) % 10007) % odds = 0

RareFaults == IF OneIn(587) THEN {"crash"} ELSE IF OneIn(11) THEN {"write", "log", "sync", "cancelled sync", "hook"} ELSE {}
RareDeadlines(p) == IF OneIn(11) THEN {"deadline", "abandon"} ELSE {}
RareShortReads(h) == (IF OneIn(11) THEN 0 ELSE Len(io[h].buffers))..Len(io[h].buffers)
RareAdvances == IF OneIn(23) THEN {durable + 1} ELSE {}

ReadyRings(p) == {h \in Handles: io[h].place = "ring"}

\* Any call at all, with two pins at most.  Each change has a later record, or none.
AnyCalls(p, name) ==
    LET pinned == {buf \in Buffers: HasPin(p, buf)}
        unread == {buf \in pinned: ~header[buf].valid}
        runs == {<<buf>>: buf \in unread} \cup {run \in unread \X unread: IsPinnedRun(p, run)}
        Each(buffers, choices) == {OnBuffers(name, <<buf>>, options): buf \in buffers, options \in choices}
        Sometimes(odds, calls) == IF OneIn(odds) THEN calls ELSE {}
    IN CASE name = "Pin" -> IF Cardinality(pinned) > 1 \/ \E buf \in pinned: actor[p].pins[buf] > 1 THEN {}
                            ELSE {Numbered(OnBuffers(name, <<>>, {"unlocked"}), block): block \in Blocks}
         [] name = "WaitRead" -> {OnBuffers(name, run, {}): run \in runs}
         [] name = "Start" -> {OnBuffers(name, run, {"join"}): run \in runs}
                                  \cup Sometimes(2, Each(actor[p].locks, {{"host", "output"}}))
         [] name = "Lock" -> Each(pinned, SUBSET {"alone", "wait"} \cup {{"alone", "wait", "cleanup"}})
         [] name = "Convert" -> Sometimes(3, Each(pinned, {{}}))
         [] name = "MarkDirty" -> {Numbered(On(name, buf), end): buf \in pinned, end \in {0, durable + 1, durable + 2}}
         [] name = "New" -> Each(pinned, {{}})
         [] name \in {"Unpin", "Write"} -> Sometimes(2, Each(pinned, {{}}))
         [] name = "List" -> Each({buf \in Buffers: header[buf].dirty /\ EntryOf(buf) \notin actor[p].list.waiting}, {{}})
         [] name = "WriteList" -> IF HasList(p) THEN {Do(name)} ELSE {}
         [] name = "Invalidate" ->
                Sometimes(2, {OverRange(name, {block \in Blocks: Unsettled(block)}, {})})
         [] name = "Checkpoint" -> Sometimes(7, {OnBuffers(name, <<>>, options): options \in SUBSET {"wait"}})
         [] name \in {"Forget", "InvalidateFile", "BeginBatch", "CloseFile"} -> Sometimes(41, {Do(name)})
         [] name = "Poll" -> {OnHandles(name, <<h>>, {}): h \in ReadyRings(p)}
         [] name \in {"WaitRef", "Reclaim", "Submit"} -> {}
         [] OTHER -> Sometimes(19, {Numbered(OverRange(name, {block}, {}), block): block \in Blocks})

\* Any window of distinct pages, in any order.
AnyArrangement(entries) ==
    {pages \in UNION {[1..n -> entries]: n \in 1..Cardinality(entries)}: Cardinality(Elements(pages)) = Len(pages)}

-----------------------------------------------------------------------------
(* Switches *)

WholeReads(h) == {Len(io[h].buffers)}
TakesAll(count) == {count}
PastEpochs == 0..epoch

Exactly(position) == {position}
UpToOne == {1} \ (0..durable)
NoPolls(p) == {}

\* The opposite of a window's order, which is the worst.
Descending(held, wanted) == BlockIn(held) > BlockIn(wanted)

\* The library's own policy: a whole list in one window, in block order, and then confirmed in that order.
Sorted(entries) ==
    LET Before(e, f) == e.block < f.block \/ (e.block = f.block /\ e.buffer < f.buffer)
    IN [i \in 1..Cardinality(entries) |-> CHOOSE e \in entries: Cardinality({f \in entries: Before(f, e)}) = i - 1]
WholeList(p) ==
    LET all == actor[p].list.waiting
    IN {[pages |-> Sorted(all), latest |-> e, position |-> frame[e.buffer].position]:
        e \in {e \in all: \A other \in all: frame[other.buffer].position <= frame[e.buffer].position}}
LongestRun(p) ==
    LET lengths == {n \in DOMAIN actor[p].claims: IsRun(SubSeq(actor[p].claims, 1, n))}
    IN {n \in lengths: n + 1 \notin lengths}
OldestFirst(p) ==
    LET list == actor[p].list
        all == list.left \cup list.seen
    IN IF list.waiting # {} THEN {} ELSE {<<e, e \notin list.left>>: e \in {e \in all: \A other \in all: e.block <= other.block}}
ColdAndCovered(p) ==
    {Sorted({TaskPage(p)} \cup {EntryOf(buf): buf \in {buf \in Buffers \ {TaskPage(p).buffer}:
                                   header[buf].dirty /\ header[buf].pins = 0 /\ IsCovered(p, buf)}})}

QueuePerBackend == [a \in Actors |-> CASE a \in {"A", "W1"} -> "A" [] a \in {"B", "W2"} -> "B" [] OTHER -> "C"]
OneQueue == [a \in Actors |-> "shared"]

\* Idle handles differ only in a generation that no reference has, and empty
\* buffers not at all, so it is enough to try the first of each.
FirstIdleHandle(p) == {h \in IdleHandles(p): \A other \in IdleHandles(p): h[2] <= other[2]}
TaggedOrFirstEmpty ==
    {buf \in Buffers: header[buf] = EmptyHeader => \A other \in 1..(buf - 1): header[other] # EmptyHeader}

\* For a script that is not about eviction.
Untagged == IF \E buf \in Buffers: ~header[buf].tagValid THEN {buf \in TaggedOrFirstEmpty: ~header[buf].tagValid} ELSE Buffers

-----------------------------------------------------------------------------
(* Who waits for what, printed at the end of a counterexample *)

Name(h) == Owner(h) \o ToString(h[2])

Whereabouts(h) ==
    CASE io[h].place = "ring" -> ", and its completion lies unreaped in the ring of " \o Owner(h)
      [] io[h].place = "queue" -> ", and it lies in the workers' queue"
      [] io[h].place = "kernel" -> ", and the device has it"
      [] OTHER -> ""

DescribeHandle(h) == "handle " \o Name(h) \o ", which is " \o handle[h].state \o Whereabouts(h)

DescribeBuffer(buf) ==
    "buffer " \o ToString(buf) \o
    CASE frame[buf].ref # NoRef -> ", under " \o DescribeHandle(frame[buf].ref.handle)
      [] Claimants(buf) # {} -> ", claimed by " \o (CHOOSE p \in Claimants(buf): TRUE)
      [] OTHER -> ""

DescribeChannel(c) ==
    CASE c[1] = "buffer" -> DescribeBuffer(c[3])
      [] c[1] = "handle" -> DescribeHandle(<<c[2], c[3]>>)
      [] c[1] \in {"lock", "drain"} ->
             (IF c[3] = CheckpointLock THEN "the checkpoint lock" ELSE "the lock of buffer " \o ToString(c[3]))
                 \o ", held by " \o ToString({p \in Backends: c[3] \in actor[p].locks})
                 \o IF lock[c[3]].reserved THEN ", reserved by " \o (CHOOSE p \in Backends: HasReserved(p, c[3])) ELSE ""
      [] c[1] = "ring" -> "the lock of the ring of " \o c[2]
      [] OTHER -> "its queue, which holds " \o ToString(Len(queue[QueueOf[c[2]]].entries)) \o " IO"

Situation(a) ==
    CASE Dead(a) -> a \o " has been killed"
      [] actor[a].asleep # NoChannel /\ ~Dead(a) -> a \o " sleeps on " \o DescribeChannel(actor[a].asleep)
      [] At(a, "WaitInKernel") -> a \o " waits in the kernel for " \o DescribeHandle(TaskHandle(a))
      [] InCall(a) -> a \o " is at " \o Task(a).op
      [] actor[a].status = "exited" -> a \o " has exited"
      [] NextStepIsRefused(a) ->
             LET step == ScriptOf(a)[actor[a].calls + 1]
             IN a \o " cannot take step " \o ToString(actor[a].calls + 1) \o " of its script: " \o step.name \o " " \o ToString(step.blocks)
      [] OTHER -> a \o " is outside the library, and need never call again"

DescribePage(page) ==
    IF page = Junk THEN "bytes that are no block of this file"
    ELSE "block " \o ToString(page.block) \o " as of version " \o ToString(page.version)

WrongPages(p) ==
    {p \o " asked for block " \o ToString(actor[p].asked[buf].tag.block) \o " at version "
       \o ToString(actor[p].asked[buf].since) \o ", and was given " \o DescribePage(frame[buf].page):
     buf \in {buf \in actor[p].delivered: ~Answers(frame[buf].page, actor[p].asked[buf])}}

ExposedFrames ==
    {"buffer " \o ToString(buf) \o " has been evicted, and IO on it is still to come":
     buf \in {buf \in Buffers: ~header[buf].tagValid /\ \E h \in IosHolding(buf): Undone(h)}}

Versions ==
    {"block " \o ToString(block) \o " was last changed to version " \o ToString(history.latest[block])
         \o "; the file has " \o ToString(file.cache[block].version)
         \o ", a crash would leave " \o ToString(file.disk[block].version)
         \o ", and checkpoints have promised " \o ToString(history.promised[block]):
     block \in {block \in Blocks: Writes /\ history.latest[block] > 0}}
        \cup {"buffer " \o ToString(buf) \o " is being written, and needs the log up to "
                  \o ToString(frame[buf].page.logged) \o "; it is durable up to " \o ToString(durable):
              buf \in BeingWritten}

Diagnosis ==
    {Situation(a): a \in Actors} \cup UNION {WrongPages(p): p \in Backends} \cup ExposedFrames \cup Versions \cup
    {Owner(h) \o " has not submitted handle " \o Name(h): h \in {h \in Handles: Unsubmitted(h)}}

=============================================================================
