-------------------------- MODULE InterferenceCheck -------------------------
(***************************************************************************)
(* Interference is true of Protocol: for each backend and each word, the   *)
(* rely admits every step of another actor or the device, and the          *)
(* guarantee every step of its own.  A crash ends every call, so it is     *)
(* nobody's step.  tools/concurrent/protocol.py runs this on the instances *)
(* of model/checks.toml.                                                   *)
(***************************************************************************)
EXTENDS Bugs, LockInterference

CustodyOps == {"InlineIo", "CompleteIo", "TerminateBufferIO", "CompleteShared"}

Custody(p) ==
    LET me == actor[p]
    IN {h \in {me.handedOut} \ {NoHandle}: handle[h].state = "DEFINED"} \cup Elements(me.staged)
           \cup UNION {Elements(t.handles): t \in {t \in Elements(me.todo): t.op \in CustodyOps}}

Reaping(p) == {Owner(Head(t.handles)): t \in {t \in Elements(actor[p].todo): t.op = "UnlockRing"}}

\* Each word, with what p holds of it.
Side(p) ==
    LET me == actor[p]
        custody == Custody(p)
        reaping == Reaping(p)
        inHand == UNION {io[h].holds: h \in custody}
        claims == me.hostClaims \cup Elements(me.claims)
        Owns(buf) == buf \in me.locks /\ lock[buf].exclusive
    IN [buffers |-> [buf \in Buffers |->
            [word |-> header[buf], tag |-> frame[buf].tag, ref |-> frame[buf].ref,
             held |-> [pins |-> me.pins[buf], claimed |-> buf \in claims, custody |-> buf \in inHand]]],
        handles |-> [h \in Handles |->
            Move(handle[h], [own |-> Owner(h) = p, custody |-> h \in custody,
                             reaping |-> Owner(h) \in reaping, ringed |-> Method = "io_uring"])],
        rings |-> [q \in Backends |-> Move(ring[q], [mine |-> q \in reaping])],
        pages |-> [buf \in Buffers |->
            [word |-> [valid |-> header[buf].valid, dirty |-> header[buf].dirty, inProgress |-> header[buf].inProgress],
             position |-> frame[buf].position, tagged |-> header[buf].tagValid,
             held |-> [locked |-> buf \in me.locks, alone |-> Owns(buf), io |-> buf \in claims \cup inHand]]],
        locks |-> [buf \in DOMAIN lock |->
            Move(lock[buf], [shares |-> buf \in me.locks /\ ~Owns(buf), owns |-> Owns(buf), reserves |-> HasReserved(p, buf)])]]

SeeHandle(s) == HandleView(s.word, s.held)
SeeRing(s) == RingView(s.word, s.held)
SeePage(s) == PageView(s.word, s.held)
SeeLock(s) == LockView(s.word, s.held)

Relied(kind, s, t) ==
    CASE kind = "buffers" -> BufferRelied(s, t)
      [] kind = "handles" -> HandleRely(SeeHandle(s), SeeHandle(t),
                                        Facts([sameGeneration |-> t.word.generation = s.word.generation,
                                               noEarlier |-> t.word.generation >= s.word.generation]))
      [] kind = "rings" -> RingRely(SeeRing(s), SeeRing(t), {})
      [] kind = "pages" -> PageRely(SeePage(s), SeePage(t), Facts([samePosition |-> t.position = s.position]))
      [] kind = "locks" -> LockRely(SeeLock(s), SeeLock(t), {})

\* The specification forgets a position at eviction, and the C when the next page arrives.
Guaranteed(kind, s, t) ==
    CASE kind = "buffers" -> BufferStepped(s, t, NoTag, NoRef)
      [] kind = "handles" -> t \in HandleMoves(s.word, s.held) /\ HandleOk(SeeHandle(t))
      [] kind = "rings" -> t \in RingMoves(s.word, s.held) /\ RingOk(SeeRing(t))
      [] kind = "pages" -> /\ Move(t.word, t.held) \in PageMoves(s.word, s.held) /\ PageOk(SeePage(t))
                           /\ t.position # s.position /\ t.tagged => PageMaySetPosition(SeePage(s))
      [] kind = "locks" -> t \in LockMoves(s.word, s.held) /\ LockOk(SeeLock(t))

\* A word that stays as it was needs no look: each rely is reflexive, and stuttering is a move.
EachChange(p, Admits(_, _, _)) ==
    \E before \in {Side(p)}, after \in {Side(p)'}:
        \A kind \in DOMAIN before: \A x \in DOMAIN before[kind]:
            before[kind][x] = after[kind][x] \/ Admits(kind, before[kind][x], after[kind][x])

Steps == Init /\ [][Next]_vars

OwnStep(p) == Runs(p) \/ Duty(p) \/ ApplicationStep(p)

\* Conditionals, so that TLC takes these for tests of a step, and asks whose it is only if it must.
Relies(Admits(_, _, _)) == \A p \in Backends: IF EachChange(p, Admits) THEN TRUE ELSE OwnStep(p) \/ Crash
Guarantees(Admits(_, _, _)) == \A p \in Backends: IF EachChange(p, Admits) THEN TRUE ELSE ~OwnStep(p)

RelyAdmitsOthers == [][Relies(Relied)]_vars
GuaranteeAdmitsOwn == [][Guarantees(Guaranteed)]_vars

\* The first state is one that a harness can begin in.
BeginsOk ==
    \A p \in Backends:
        /\ \A buf \in Buffers: BufferOk(SeeBuffer(Side(p).buffers[buf])) /\ PageOk(SeePage(Side(p).pages[buf]))
        /\ \A buf \in DOMAIN lock: LockOk(SeeLock(Side(p).locks[buf]))
        /\ \A h \in Handles: HandleOk(SeeHandle(Side(p).handles[h]))
        /\ \A q \in Backends: RingOk(SeeRing(Side(p).rings[q]))

-----------------------------------------------------------------------------
(* Mistakes that must be rejected *)

\* As if a pin kept others from finishing the buffer's IO.
PinFreezesIo(kind, s, t) == Relied(kind, s, t) /\ (kind = "buffers" /\ s.held.pins > 0 => t.word.valid = s.word.valid)
TooStrongRely == [][Relies(PinFreezesIo)]_vars

\* As if a lock kept a write that has begun from ending.
LockFreezesPage(kind, s, t) == Relied(kind, s, t) /\ (kind = "pages" /\ s.held.locked => t.word = s.word)
TooStrongLock == [][Relies(LockFreezesPage)]_vars

\* As if only its owner completed an IO.
OwnerCompletes(kind, s, t) == Guaranteed(kind, s, t) /\ (kind = "handles" /\ t.held.custody => t.held.own)
TooNarrowGuarantee == [][Guarantees(OwnerCompletes)]_vars

=============================================================================
