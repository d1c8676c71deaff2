------------------------- MODULE InterferenceCheck --------------------------
(***************************************************************************)
(* Interference is true of Protocol: for each backend and each word, the   *)
(* rely admits every step of another actor or the device, and the          *)
(* guarantee every step of its own.  tools/concurrent/protocol.py runs this*)
(* on the instances of model/checks.toml.                                  *)
(***************************************************************************)
EXTENDS Bugs, Interference

CustodyOps == {"ReadInline", "CompleteIo", "TerminateBufferIO", "CompleteShared"}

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
    IN [buffers |-> [buf \in Buffers |->
            [word |-> header[buf], tag |-> frame[buf].tag, ref |-> frame[buf].ref,
             held |-> [pins |-> me.pins[buf],
                       claimed |-> buf \in me.hostClaims \cup Elements(me.claims),
                       custody |-> \E h \in custody: buf \in io[h].holds]]],
        handles |-> [h \in Handles |->
            Move(handle[h], [own |-> Owner(h) = p, custody |-> h \in custody,
                             reaping |-> Owner(h) \in reaping, ringed |-> Method = "io_uring"])],
        rings |-> [q \in Backends |-> Move(ring[q], [mine |-> q \in reaping])]]

EachKind(p, OfBuffer(_, _), OfHandle(_, _), OfRing(_, _)) ==
    LET before == Side(p)
        after == Side(p)'
    IN /\ EachChange(before.buffers, after.buffers, OfBuffer)
       /\ EachChange(before.handles, after.handles, OfHandle)
       /\ EachChange(before.rings, after.rings, OfRing)

SeeHandle(s) == HandleView(s.word, s.held)
SeeRing(s) == RingView(s.word, s.held)

HandleRelied(s, t) ==
    HandleRely(SeeHandle(s), SeeHandle(t),
               Facts([sameGeneration |-> t.word.generation = s.word.generation,
                      noEarlier |-> t.word.generation >= s.word.generation]))
RingRelied(s, t) == RingRely(SeeRing(s), SeeRing(t), {})

BufferGuaranteed(s, t) == BufferStepped(s, t, NoTag, NoRef)
HandleGuaranteed(s, t) == t \in HandleMoves(s.word, s.held) /\ HandleOk(SeeHandle(t))
RingGuaranteed(s, t) == t \in RingMoves(s.word, s.held) /\ RingOk(SeeRing(t))

Steps == Init /\ [][Next]_vars

OwnStep(p) == LibraryStep(p) \/ Duty(p) \/ ApplicationStep(p)

\* Conditionals, so that TLC takes these for tests of a step, and asks whose it is only if it must.
RelyAdmitsOthers ==
    [][\A p \in Backends:
          IF EachKind(p, BufferRelied, HandleRelied, RingRelied) THEN TRUE ELSE OwnStep(p)]_vars

GuaranteeAdmitsOwn ==
    [][\A p \in Backends:
          IF EachKind(p, BufferGuaranteed, HandleGuaranteed, RingGuaranteed) THEN TRUE
          ELSE ~OwnStep(p)]_vars

\* The first state is one that a harness can begin in.
BeginsOk ==
    \A p \in Backends:
        /\ \A buf \in Buffers: BufferOk(SeeBuffer(Side(p).buffers[buf]))
        /\ \A h \in Handles: HandleOk(SeeHandle(Side(p).handles[h]))
        /\ \A q \in Backends: RingOk(SeeRing(Side(p).rings[q]))

-----------------------------------------------------------------------------
(* Mistakes that must be rejected *)

\* As if a pin kept others from finishing the buffer's IO.
PinFreezesIo(s, t) == BufferRelied(s, t) /\ (s.held.pins > 0 => t.word.valid = s.word.valid)
TooStrongRely ==
    [][\A p \in Backends:
          IF EachKind(p, PinFreezesIo, HandleRelied, RingRelied) THEN TRUE ELSE OwnStep(p)]_vars

\* As if only its owner completed an IO.
OwnerCompletes(s, t) == HandleGuaranteed(s, t) /\ (t.held.custody => t.held.own)
TooNarrowGuarantee ==
    [][\A p \in Backends:
          IF EachKind(p, BufferGuaranteed, OwnerCompletes, RingGuaranteed) THEN TRUE
          ELSE ~OwnStep(p)]_vars

=============================================================================
