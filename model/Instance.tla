------------------------------ MODULE Instance ------------------------------
(***************************************************************************)
(* Makes the protocol finite: each backend follows a script (see Scripts), *)
(* and may stop for ever before any call of it.  checks.toml chooses the   *)
(* script, the sizes and the faults.                                       *)
(***************************************************************************)
EXTENDS Refinement, TLC

CONSTANTS
    Script,       \* backend -> sequence of steps
    Interrupted,  \* backends to which ...
    Interruption  \* ... any one of these may happen, at any point

\* Scripts name blocks.  This is the buffer that p has pinned for one, the newest if several.
BufferFor(p, block) ==
    LET pinned == {buf \in Buffers: actor[p].asked[buf].block = block}
    IN {buf \in pinned: \A other \in pinned: actor[p].asked[other].epoch <= actor[p].asked[buf].epoch}

\* Giving up ends a script.  After an exit, the slot's next backend follows the one named "successor".
ScriptOf(p) ==
    CASE actor[p].status = "running" -> Script[p]
      [] actor[p].status \in {"exited", "attached"} /\ "successor" \in DOMAIN Script -> Script["successor"]
      [] OTHER -> <<>>

ScriptedCalls(p, name) ==
    IF actor[p].calls >= Len(ScriptOf(p)) THEN {}
    ELSE LET step == ScriptOf(p)[actor[p].calls + 1]
             call == OnBuffers(name, <<>>, step.options)
         IN IF step.name # name THEN {}
            ELSE CASE name = "Pin" -> {[call EXCEPT !.number = step.blocks[1]]}
                   [] name = "WaitRef" -> IF actor[p].ref = NoRef THEN {} ELSE {OnRef(name, actor[p].ref)}
                   [] name \in {"Poll", "Reclaim"} -> {OnHandles(name, <<h>>, {}): h \in Handles}
                   [] OTHER ->
                        IF \E block \in Elements(step.blocks): BufferFor(p, block) = {} THEN {}
                        ELSE {[call EXCEPT !.buffers = [i \in DOMAIN step.blocks |->
                                  CHOOSE buf \in BufferFor(p, step.blocks[i]): TRUE]]}

\* A check fails unless each of ScriptSteps is among StepsTaken in some state.  A step is taken when
\* its call begins, so the return from the last call is a step too.
StepOf(who, n) == <<who, n, IF n > Len(Script[who]) THEN "the last call returns" ELSE Script[who][n]>>
ScriptSteps == UNION {{StepOf(who, n): n \in 1..Len(Script[who]) + 1}: who \in DOMAIN Script}
StepsTaken ==
    UNION {LET who == IF actor[p].status = "running" THEN p ELSE "successor"
               n == actor[p].calls
           IN {StepOf(who, k): k \in 1..(IF n = Len(Script[who]) /\ ~InCall(p) THEN n + 1 ELSE n)}:
           p \in {p \in Backends: ScriptOf(p) # <<>>}}

ScriptedInterruptions(p) ==
    IF p \in Interrupted /\ actor[p].status = "running" THEN Interruption ELSE {}

\* For simulation, where an interruption that is always possible would come at once.
\* It is likelier while there is most to undo.
RareInterruptions(p) ==
    LET odds == IF actor[p].staged # <<>> \/ actor[p].claims # <<>> THEN 8 ELSE 100
    IN IF RandomElement(1..odds) = 1 THEN ScriptedInterruptions(p) ELSE {}

-----------------------------------------------------------------------------
(* Switches *)

WholeReads(h) == {Len(io[h].buffers)}
TakesAll(count) == {count}
FewEpochs == 0..2

QueuePerBackend == [a \in Actors |-> CASE a \in {"A", "W1"} -> "A" [] a \in {"B", "W2"} -> "B" [] OTHER -> "C"]
OneQueue == [a \in Actors |-> "shared"]

\* Idle handles differ only in a generation that no reference has, and empty
\* buffers not at all, so it is enough to try the first of each.
FirstIdleHandle(p) == {h \in IdleHandles(p): \A other \in IdleHandles(p): h[2] <= other[2]}
TaggedOrFirstEmpty ==
    {buf \in Buffers: header[buf] = EmptyHeader => \A other \in 1..(buf - 1): header[other] # EmptyHeader}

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
      [] c[1] = "ring" -> "the lock of the ring of " \o c[2]
      [] OTHER -> "its queue, which holds " \o ToString(Len(queue[QueueOf[c[2]]].entries)) \o " IO"

Situation(a) ==
    CASE Dead(a) -> a \o " has been killed"
      [] actor[a].asleep # NoChannel /\ ~Dead(a) -> a \o " sleeps on " \o DescribeChannel(actor[a].asleep)
      [] At(a, "WaitInKernel") -> a \o " waits in the kernel for " \o DescribeHandle(TaskHandle(a))
      [] InCall(a) -> a \o " is at " \o Task(a).op
      [] actor[a].status = "exited" -> a \o " has exited"
      [] OTHER -> a \o " is outside the library, and need never call again"

DescribePage(page) ==
    IF page = Junk THEN "bytes that are no block of this file"
    ELSE "block " \o ToString(page.block) \o " as of version " \o ToString(page.version)

WrongPages(p) ==
    {p \o " asked for block " \o ToString(actor[p].asked[buf].block) \o " at version "
       \o ToString(actor[p].asked[buf].epoch) \o ", and was given " \o DescribePage(frame[buf].page):
     buf \in {buf \in actor[p].delivered: ~Answers(frame[buf].page, actor[p].asked[buf])}}

ExposedFrames ==
    {"buffer " \o ToString(buf) \o " has been evicted, and a read into it is still to come":
     buf \in {buf \in Buffers: ~header[buf].tagValid /\ \E h \in IosHolding(buf): Unread(h)}}

Diagnosis ==
    {Situation(a): a \in Actors} \cup UNION {WrongPages(p): p \in Backends} \cup ExposedFrames \cup
    {Owner(h) \o " has not submitted handle " \o Name(h): h \in {h \in Handles: Unsubmitted(h)}}

=============================================================================
