---------------------------- MODULE Interference ----------------------------
(***************************************************************************)
(* One backend's side of the protocol, one shared word at a time.          *)
(*                                                                         *)
(* A view is a word together with what this backend holds of it.  For each *)
(* kind of word:                                                           *)
(*   Ok      is true of every view                                         *)
(*   Rely    is all that the other actors can do, in any number of steps   *)
(*   Moves   are the steps that this backend is entitled to: its guarantee *)
(*                                                                         *)
(* Custody of an IO is the duty to move it on.  The issuer has it from     *)
(* Define until the method takes the IO; whoever reads or reaps it has it  *)
(* until CompleteShared.                                                   *)
(*                                                                         *)
(* LockInterference adds the content locks.  InterferenceTables prints all *)
(* this for CBMC, and InterferenceCheck ties it to Protocol.               *)
(***************************************************************************)
EXTENDS Integers, BufferHeader, IoHandle

Move(word, held) == [word |-> word, held |-> held]

\* The move, if the backend is entitled to it and the operator does not refuse it.
Taking(entitled, step, held) ==
    IF entitled /\ step.outcome \in {"DONE", "READY", "SLEEP"} THEN {Move(step.word, held)} ELSE {}

Facts(record) == {name \in DOMAIN record: record[name]}

-----------------------------------------------------------------------------
(* A buffer.  `held` has pins, claimed (and not yet published) and custody. *)

BufferView(w, held) ==
    [tagValid |-> w.tagValid, valid |-> w.valid, dirty |-> w.dirty, inProgress |-> w.inProgress,
     error |-> w.error, published |-> w.published, waiters |-> w.waiters, outdated |-> w.outdated,
     pinned |-> held.pins > 0, claimed |-> held.claimed, custody |-> held.custody,
     counted |-> w.pins >= held.pins, shared |-> w.pins > held.pins,
     anyPin |-> w.pins > 0, manyPins |-> w.pins > 1, allPins |-> w.pins = MaxPins]

BufferOk(v) ==
    /\ v.counted
    /\ v.valid \/ v.error \/ v.inProgress \/ v.outdated \/ v.manyPins => v.tagValid
    /\ v.dirty => v.valid /\ ~v.outdated
    /\ v.valid /\ v.inProgress => v.dirty
    /\ v.valid /\ v.error => v.dirty \/ v.outdated
    /\ v.published => v.inProgress
    /\ v.waiters => v.inProgress /\ ~v.published
    /\ v.claimed => v.pinned /\ v.inProgress /\ ~v.published
    /\ v.custody \/ v.allPins => v.published
    /\ v.inProgress /\ ~v.claimed => v.shared

\* `kept` says which of "sameTag" and "sameRef" hold from v to u.
BufferRely(v, u, kept) ==
    /\ BufferOk(u)
    /\ u.pinned = v.pinned /\ u.claimed = v.claimed /\ u.custody = v.custody
    /\ v.pinned \/ v.custody => /\ "sameTag" \in kept /\ u.tagValid = v.tagValid
                                /\ (v.valid => u.valid) /\ (v.outdated => u.outdated)
    /\ v.claimed \/ v.custody => "sameRef" \in kept /\ u.valid = v.valid

BufferMoves(w, held) ==
    LET more == [held EXCEPT !.pins = @ + 1]
        ended == [held EXCEPT !.claimed = FALSE, !.custody = FALSE]
        tagged == held.pins > 0 /\ w.tagValid
    IN UNION {
        {Move(w, held), Move(w, [held EXCEPT !.custody = FALSE])},
        Taking(TRUE, HeaderPin(w), more),
        Taking(held.pins > (IF held.claimed THEN 1 ELSE 0), HeaderUnpin(w), [held EXCEPT !.pins = @ - 1]),
        Taking(TRUE, HeaderEvict(w), more),
        Taking(held.pins > 0, HeaderInstall(w), held),
        UNION {Taking(tagged, HeaderStartIo(w, output, FALSE, FALSE), [held EXCEPT !.claimed = TRUE]):
               output \in BOOLEAN},
        Taking(tagged, HeaderMarkDirty(w), held),
        Taking(tagged, HeaderOutdate(w, TRUE), held),
        Taking(held.claimed, HeaderPublish(w), [ended EXCEPT !.custody = TRUE]),
        Taking(held.claimed \/ held.custody, HeaderTerminate(w, TRUE), ended),
        Taking(held.claimed \/ held.custody, HeaderTerminate(w, FALSE), ended),
        \* It needs no pin: an evictor, or whoever confirms a write, has none.
        Taking(~held.claimed, HeaderAwait(w), held),
        \* Reaping the IO that holds it.
        IF w.published THEN {Move(w, [held EXCEPT !.custody = TRUE])} ELSE {}}

\* The C stores a tag or a reference first, and then the word that makes it count.
BufferMayRetag(v) == v.pinned /\ ~v.tagValid
BufferMaySetRef(v) == v.claimed

\* A step from s to t, each of which has a word, a tag, a ref and what is held.
SeeBuffer(s) == BufferView(s.word, s.held)

BufferRelied(s, t) ==
    /\ t.held = s.held
    /\ BufferRely(SeeBuffer(s), SeeBuffer(t), Facts([sameTag |-> t.tag = s.tag, sameRef |-> t.ref = s.ref]))

BufferStepped(s, t, noTag, noRef) ==
    /\ Move(t.word, t.held) \in BufferMoves(s.word, s.held) /\ BufferOk(SeeBuffer(t))
    /\ t.tag \notin {s.tag, noTag} => BufferMayRetag(SeeBuffer(s))
    /\ t.ref \notin {s.ref, noRef} => BufferMaySetRef(SeeBuffer(s))

-----------------------------------------------------------------------------
(* A handle.  `held` has own, custody, reaping (the lock of its owner's    *)
(* ring) and ringed (the method puts completions in rings).                *)

Life == <<"IDLE", "HANDED_OUT", "DEFINED", "STAGED", "SUBMITTED", "COMPLETED_IO", "COMPLETED_SHARED">>
Rank == [state \in HandleStates |-> CHOOSE i \in DOMAIN Life: Life[i] = state]
Pending == {"DEFINED", "STAGED", "SUBMITTED", "COMPLETED_IO"}

HandleView(w, held) ==
    [state |-> w.state, inRing |-> w.inRing, waiters |-> w.waiters,
     own |-> held.own, custody |-> held.custody, reaping |-> held.reaping, ringed |-> held.ringed]

HandleOk(v) ==
    /\ v.inRing => v.state = "SUBMITTED" /\ v.ringed
    /\ v.waiters => v.state \in Pending /\ ~v.inRing
    /\ v.custody => v.state \in Pending
    /\ v.state = "DEFINED" => v.custody = v.own

\* `kept` says which of "sameGeneration" and "noEarlier" hold from v to u.
HandleRely(v, u, kept) ==
    LET same == "sameGeneration" \in kept
    IN /\ HandleOk(u)
       /\ u.own = v.own /\ u.custody = v.custody /\ u.reaping = v.reaping /\ u.ringed = v.ringed
       /\ "noEarlier" \in kept
       /\ same => Rank[u.state] >= Rank[v.state]
       /\ v.own \/ v.custody => same
       /\ v.own /\ (v.custody \/ v.state \in {"IDLE", "HANDED_OUT"}) => u.state = v.state
       /\ v.custody => u.state = v.state \/ (v.state = "STAGED" /\ u.state = "SUBMITTED")
       /\ v.reaping /\ v.inRing => same /\ u.inRing

HandleMoves(w, held) ==
    LET with == [held EXCEPT !.custody = TRUE]
        without == [held EXCEPT !.custody = FALSE]
    IN UNION {
        {Move(w, [held EXCEPT !.reaping = lock]): lock \in IF held.custody THEN {held.reaping} ELSE BOOLEAN},
        Taking(held.own, HandleAcquire(w), held),
        Taking(held.own, HandleRelease(w), held),
        Taking(held.own, HandleDefine(w), with),
        Taking(held.own, HandleStage(w), held),
        Taking(held.own \/ held.custody, HandleSubmit(w, held.ringed /\ ~held.custody), held),
        Taking(held.custody, HandleCompleteIo(w), held),
        Taking(held.custody, HandleCompleteShared(w), without),
        Taking(held.own, HandleReclaim(w), held),
        Taking(~held.custody, HandleAwait(w, TRUE), held),
        \* Handing it to the method, and reaping it.
        IF held.own /\ w.state = "STAGED" THEN {Move(w, without)} ELSE {},
        IF held.reaping /\ (w.inRing \/ (w.state = "STAGED" /\ ~held.own)) THEN {Move(w, with)} ELSE {}}

-----------------------------------------------------------------------------
(* A ring's lock.  `held` has mine. *)

RingView(w, held) == [held |-> w.held, waiters |-> w.waiters, mine |-> held.mine]

RingOk(v) == v.waiters \/ v.mine => v.held

RingRely(v, u, kept) == RingOk(u) /\ u.mine = v.mine

RingMoves(w, held) ==
    {Move(w, held),
     IF held.mine THEN Move([held |-> FALSE, waiters |-> FALSE], [mine |-> FALSE])
     ELSE IF w.held THEN Move([w EXCEPT !.waiters = TRUE], held)
     ELSE Move([w EXCEPT !.held = TRUE], [mine |-> TRUE])}

=============================================================================
