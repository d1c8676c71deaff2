---------------------------- MODULE WriteInstance ---------------------------
(***************************************************************************)
(* Makes the write path finite.  The pool starts warm, and each backend    *)
(* follows a script, and may stop for ever before any call of it.          *)
(* Unlocking is in no script: it is a duty, and can come between any calls.*)
(***************************************************************************)
EXTENDS WriteProperties, TLC

CONSTANTS
    Script,  \* backend -> sequence of steps
    Clean,   \* blocks that start in the pool as they are in the file,
    Dirty    \* and those that start changed, with the log not yet durable

\* As reading, changing and unpinning those blocks would leave it.  Block n is in buffer n + 1.
WarmInit ==
    /\ header = [buf \in Buffers |-> [EmptyHeader EXCEPT !.tagValid = buf - 1 \in Clean \cup Dirty,
                                         !.valid = buf - 1 \in Clean \cup Dirty, !.dirty = buf - 1 \in Dirty]]
    /\ lock = [buf \in 0..PoolSize |-> FreeLock]
    /\ frame = [buf \in Buffers |->
                   CASE buf - 1 \in Dirty ->
                            [block |-> buf - 1, position |-> buf, page |-> [version |-> 1, logged |-> buf]]
                     [] buf - 1 \in Clean -> [block |-> buf - 1, position |-> 0, page |-> Original]
                     [] OTHER -> EmptyFrame]
    /\ ios = {}
    /\ file = FileOf([block \in Blocks |-> Original])
    /\ syncs = NoSyncs
    /\ durable = 0
    /\ actor = [p \in Backends |-> NewBackend("running")]
    /\ history = NewHistory([block \in Blocks |-> IF block \in Dirty THEN 1 ELSE 0], NoVersions)

WarmSpec == WarmInit /\ [][Next]_vars /\ Fairness

\* Scripts name blocks.  A stream or the cleaner needs no pin to name a page.
BuffersFor(p, step) ==
    CASE step.name = "List" -> Holding(step.block)
      [] step.name \in {"Unpin", "Read", "Lock", "MarkDirty", "New", "Write", "Claim"} ->
             {buf \in Buffers: HasPin(p, buf) /\ frame[buf].block = step.block}
      [] OTHER -> {1}

\* A crash ends every script.
ScriptedCalls(p, name) ==
    IF p \notin DOMAIN Script \/ actor[p].calls >= Len(Script[p]) \/ actor[p].status # "running" THEN {}
    ELSE LET step == Script[p][actor[p].calls + 1]
         IN IF step.name # name THEN {}
            ELSE {[buffer |-> buf, purpose |-> step.purpose, number |-> step.number, blocks |-> {step.block}]:
                  buf \in BuffersFor(p, step)}

\* For simulation, where what is always possible would come at once.  It depends on the
\* state alone, since TLC cannot retrace a counterexample that used RandomElement.
OneIn(odds) ==
    LET Steps[ps \in SUBSET Backends] ==
            IF ps = {} THEN 0
            ELSE LET p == CHOOSE p \in ps: TRUE
                 IN (Steps[ps \ {p}] * 31 + actor[p].calls * 17 + Len(actor[p].todo)) % 10007
    IN (((Steps[Backends] + syncs.cleaned + 1) * 7919) % 10007) % odds = 0

\* Any call at all, with two pins at most.  Each change has a later record, or none.
AnyCalls(p, name) ==
    LET pinned == {buf \in Buffers: HasPin(p, buf)}
        call == [buffer |-> 1, purpose |-> "", number |-> 0, blocks |-> {}]
        Sometimes(odds, calls) == IF OneIn(odds) THEN calls ELSE {}
    IN CASE name = "Pin" -> IF Cardinality(pinned) > 1 \/ \E buf \in pinned: actor[p].pins[buf] > 1 THEN {}
                            ELSE {[call EXCEPT !.number = block]: block \in Blocks}
         [] name = "Read" -> [buffer: {buf \in pinned: ~header[buf].valid}, purpose: {"start", "wait"}]
         [] name = "Lock" -> [buffer: pinned, purpose: {"shared", "exclusive", "try shared", "try exclusive"}]
         [] name = "MarkDirty" -> [buffer: pinned, number: {0, durable + 1, durable + 2}]
         [] name = "New" -> [buffer: pinned]
         [] name \in {"Unpin", "Write", "Claim"} -> Sometimes(2, [buffer: pinned])
         [] name = "List" -> [buffer: {buf \in Buffers: header[buf].dirty}]
         [] name = "WriteList" -> IF HasList(p) THEN {call} ELSE {}
         [] name = "Invalidate" ->
                Sometimes(2, [blocks: {{block \in Blocks: Unsettled(block)}}, purpose: {"lookup", "scan"}])
         [] name = "Checkpoint" -> Sometimes(7, {call})
         [] OTHER -> Sometimes(19, {[call EXCEPT !.number = block]: block \in Blocks})

RareFaults ==
    IF OneIn(293) THEN {"crash"} ELSE IF OneIn(11) THEN {"read", "write", "log", "sync", "hook", "deadline"} ELSE {}
RareAdvances == IF OneIn(23) THEN {durable + 1} ELSE {}

-----------------------------------------------------------------------------
(* Switches *)

Exactly(position) == {position}
UpToOne == {1} \ (0..durable)

\* The opposite of a window's order, which is the worst.
Descending(held, wanted) == frame[held].block > frame[wanted].block

WholeList(listed) == {listed} \ {{}}
LongestRun(claims) ==
    {CHOOSE n \in DOMAIN claims:
        /\ \A i \in 1..n: frame[claims[i]].block = frame[claims[1]].block + i - 1
        /\ n = Len(claims) \/ frame[claims[n + 1]].block # frame[claims[n]].block + 1}
OldestFirst(me) ==
    LET all == me.left \cup me.seen
    IN IF me.listed # {} THEN {} ELSE {e \in all: \A other \in all: e.block <= other.block}
ColdAndCovered(p) ==
    {{buf \in Buffers \ {Task(p).buffer}: header[buf].dirty /\ header[buf].pins = 0 /\ IsCovered(p, buf)}}

-----------------------------------------------------------------------------
(* Who waits for what, printed at the end of a counterexample *)

Holders(buf) == ToString({p \in Backends: buf \in actor[p].locks})

Whereabouts(buf) ==
    IF \E io \in ios: io.place = "ring" /\ buf \in Elements(io.run) THEN ", whose completion lies unreaped" ELSE ""

Situation(p) ==
    LET on == actor[p].asleep
        buffer == "buffer " \o ToString(on[2])
    IN CASE on[1] = "lock" -> p \o " waits for the lock of " \o buffer \o ", held by " \o Holders(on[2])
         [] on[1] = "buffer" -> p \o " waits for a claim on " \o buffer \o " to end"
         [] on[1] = "io" -> p \o " waits for the IO on " \o buffer \o Whereabouts(on[2])
         [] OTHER -> IF Free(p) THEN p \o " is outside the library" ELSE p \o " is at " \o Task(p).op

Versions(block) ==
    "block " \o ToString(block) \o " was last changed to version " \o ToString(history.latest[block])
        \o "; the file has " \o ToString(file.cache[block].version)
        \o ", a crash would leave " \o ToString(file.disk[block].version)
        \o ", and checkpoints have promised " \o ToString(history.promised[block])

Diagnosis ==
    {Situation(p): p \in Backends} \cup {Versions(block): block \in Blocks}
        \cup {"buffer " \o ToString(buf) \o " is being written, and needs the log up to "
                  \o ToString(frame[buf].page.logged) \o "; it is durable up to " \o ToString(durable):
              buf \in BeingWritten}

=============================================================================
