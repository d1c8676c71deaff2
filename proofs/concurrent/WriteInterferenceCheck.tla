----------------------- MODULE WriteInterferenceCheck -----------------------
(***************************************************************************)
(* As InterferenceCheck, for WritePath: its headers, pages and content     *)
(* locks, on the instances of model/write/checks.toml.  It has no handles, *)
(* rings or references.  A crash ends every call, so it is nobody's step.  *)
(***************************************************************************)
EXTENDS WriteBugs, LockInterference

CustodyOps == {"Submit", "WriteInline", "ReadInline", "TerminateWrite", "TerminateRead"}

Side(p) ==
    LET me == actor[p]
        inHand == UNION {Elements(t.run): t \in {t \in Elements(me.todo): t.op \in CustodyOps}}
        custody == {buf \in inHand: header[buf].published}
        claims == Elements(me.claims) \cup me.hostClaims \cup (inHand \ custody)
        Owns(buf) == buf \in me.locks /\ lock[buf].exclusive
    IN [buffers |-> [buf \in Buffers |->
            [word |-> header[buf], tag |-> frame[buf].block, ref |-> 0,
             held |-> [pins |-> me.pins[buf], claimed |-> buf \in claims, custody |-> buf \in custody]]],
        pages |-> [buf \in Buffers |->
            [word |-> [valid |-> header[buf].valid, dirty |-> header[buf].dirty,
                       inProgress |-> header[buf].inProgress],
             position |-> frame[buf].position, tagged |-> header[buf].tagValid,
             held |-> [locked |-> buf \in me.locks, alone |-> Owns(buf), io |-> buf \in claims \cup custody]]],
        locks |-> [buf \in DOMAIN lock |->
            Move(lock[buf], [shares |-> buf \in me.locks /\ ~Owns(buf), owns |-> Owns(buf)])]]

EachKind(p, OfBuffer(_, _), OfPage(_, _), OfLock(_, _)) ==
    LET before == Side(p)
        after == Side(p)'
    IN /\ EachChange(before.buffers, after.buffers, OfBuffer)
       /\ EachChange(before.pages, after.pages, OfPage)
       /\ EachChange(before.locks, after.locks, OfLock)

SeePage(s) == PageView(s.word, s.held)
SeeLock(s) == LockView(s.word, s.held)

PageRelied(s, t) == PageRely(SeePage(s), SeePage(t), Facts([samePosition |-> t.position = s.position]))
LockRelied(s, t) == LockRely(SeeLock(s), SeeLock(t), {})

BufferGuaranteed(s, t) == BufferStepped(s, t, EmptyFrame.block, 0)
\* The specification forgets a position at eviction, and the C when the next page arrives.
PageGuaranteed(s, t) ==
    /\ Move(t.word, t.held) \in PageMoves(s.word, s.held) /\ PageOk(SeePage(t))
    /\ t.position # s.position /\ t.tagged => PageMaySetPosition(SeePage(s))
LockGuaranteed(s, t) == t \in LockMoves(s.word, s.held) /\ LockOk(SeeLock(t))

Steps == WarmInit /\ [][Next]_vars

OwnStep(p) == LibraryStep(p) \/ TakeCompletion(p) \/ Poll(p) \/ Duty(p) \/ ApplicationStep(p)

Relies(OfPage(_, _)) ==
    \A p \in Backends: IF EachKind(p, BufferRelied, OfPage, LockRelied) THEN TRUE ELSE OwnStep(p) \/ Crash

RelyAdmitsOthers == [][Relies(PageRelied)]_vars

GuaranteeAdmitsOwn ==
    [][\A p \in Backends:
          IF EachKind(p, BufferGuaranteed, PageGuaranteed, LockGuaranteed) THEN TRUE
          ELSE ~OwnStep(p)]_vars

BeginsOk ==
    \A p \in Backends: \A buf \in Buffers:
        /\ BufferOk(SeeBuffer(Side(p).buffers[buf]))
        /\ PageOk(SeePage(Side(p).pages[buf]))
        /\ LockOk(SeeLock(Side(p).locks[buf]))

-----------------------------------------------------------------------------
(* A mistake that must be rejected *)

\* As if a lock kept a write that has begun from ending.
LockFreezesPage(s, t) == PageRelied(s, t) /\ (s.held.locked => t.word = s.word)
TooStrongLock == [][Relies(LockFreezesPage)]_vars

=============================================================================
