--------------------------- MODULE PostgreSQLLocal --------------------------
(***************************************************************************)
(* PostgreSQL's backend-local buffers.  They have no IO_IN_PROGRESS: a wait*)
(* reference is the only sign of IO.  Anybody may take the completion, but *)
(* the buffer is terminated only when its owner reclaims the handle.       *)
(* (In waitref a local pool is Protocol itself, with one backend.)         *)
(*                                                                         *)
(* One backend starts and waits for reads of pinned buffers, in any order, *)
(* in a batch that it may submit at any time.                              *)
(***************************************************************************)
EXTENDS Integers, IoHandle

CONSTANTS
    Buffers,
    Handles,
    Inline,     \* the worker and sync methods read local buffers in the submitter
    Joins,      \* 19 joins an IO in flight; 18 waits for it
    MaxGeneration

VARIABLES
    buffer,  \* valid, and the handle that its wait reference names, or 0
    handle,
    target,  \* the buffer that each handle reads into, or 0
    owner    \* the owner's call: its step, buffer, and the VALID bit as it read it

vars == <<buffer, handle, target, owner>>
Outside == [at |-> "outside", buffer |-> 0, sawValid |-> FALSE]

Init ==
    /\ buffer = [buf \in Buffers |-> [valid |-> FALSE, ref |-> 0]]
    /\ handle = [h \in Handles |-> FreshHandle]
    /\ target = [h \in Handles |-> 0]
    /\ owner = Outside

In(state) == {h \in Handles: handle[h].state = state}

\* What makes the model finite.
Usable == {h \in In("IDLE"): handle[h].generation < MaxGeneration}

\* Every operator in turn, which nobody else can come between.
Staged(w) == HandleStage(HandleDefine(HandleAcquire(w).word).word).word
Completed(w) == HandleCompleteShared(HandleCompleteIo(w).word).word

\* The local callback runs for each of these handles, whose reads succeeded if `good`.
Reclaim(finished, words, good) ==
    /\ handle' = [h \in Handles |-> IF h \in finished THEN HandleReclaim(words[h]).word ELSE words[h]]
    /\ target' = [h \in Handles |-> IF h \in finished THEN 0 ELSE target[h]]
    /\ buffer' = [buf \in Buffers |->
                     IF buffer[buf].ref \in finished THEN [valid |-> good, ref |-> 0] ELSE buffer[buf]]

\* Inline, submitting completes the reads, and so changes the buffers.
SubmitStaged ==
    LET submitted == [h \in Handles |-> HandleSubmit(handle[h], ~Inline).word]
    IN IF Inline
       THEN \E good \in BOOLEAN: Reclaim(In("STAGED"), [h \in Handles |-> Completed(submitted[h])], good)
       ELSE handle' = submitted /\ UNCHANGED <<buffer, target>>

EndBatch == owner = Outside /\ In("STAGED") # {} /\ SubmitStaged /\ UNCHANGED owner

\* By the owner while it waits, or by any backend that drains the ring.
CompleteShared ==
    /\ \E h \in In("SUBMITTED"): handle' = [handle EXCEPT ![h] = Completed(@)]
    /\ UNCHANGED <<buffer, target, owner>>

CallStart ==
    /\ owner = Outside
    /\ Usable # {}
    /\ \E buf \in Buffers: owner' = [at |-> "start", buffer |-> buf, sawValid |-> buffer[buf].valid]
    /\ UNCHANGED <<buffer, handle, target>>

CallWait ==
    /\ owner = Outside
    /\ \E buf \in Buffers: buffer[buf].ref # 0 /\ owner' = [Outside EXCEPT !.at = "wait", !.buffer = buf]
    /\ UNCHANGED <<buffer, handle, target>>

Ref == buffer[owner.buffer].ref
\* A known bug: it does not look.
NoRefSeen == 0
MustWait == owner # Outside /\ Ref # 0 /\ (owner.at = "wait" \/ ~Joins)

SubmitBeforeWait == MustWait /\ In("STAGED") # {} /\ SubmitStaged /\ UNCHANGED owner

ReclaimAwaited ==
    /\ MustWait /\ In("STAGED") = {} /\ Ref \in In("COMPLETED_SHARED")
    /\ \E good \in BOOLEAN: Reclaim({Ref}, handle, good)
    /\ UNCHANGED owner

\* Read after anything that may have completed IO.
IsValid == buffer[owner.buffer].valid
\* B16: read before.
WasValid == owner.sawValid

Return ==
    /\ owner # Outside /\ ~MustWait
    /\ owner.at = "wait" \/ Ref # 0 \/ IsValid
    /\ owner' = Outside
    /\ UNCHANGED <<buffer, handle, target>>

Stage ==
    /\ owner.at = "start" /\ Ref = 0 /\ ~IsValid
    /\ \E h \in Usable:
        /\ handle' = [handle EXCEPT ![h] = Staged(@)]
        /\ target' = [target EXCEPT ![h] = owner.buffer]
        /\ buffer' = [buffer EXCEPT ![owner.buffer].ref = h]
    /\ owner' = Outside

Progress == CompleteShared \/ SubmitBeforeWait \/ ReclaimAwaited \/ Return \/ Stage
Next == Progress \/ CallStart \/ CallWait \/ EndBatch
Spec == Init /\ [][Next]_vars /\ WF_vars(Progress)

NoReadIntoValid == \A h \in Handles: target[h] # 0 => ~buffer[target[h]].valid
OneReadPerBuffer == \A h \in Handles: target[h] # 0 => buffer[target[h]].ref = h
EveryWaitEnds == []<>(owner = Outside)

Diagnosis ==
    {<<"handle", h, "will read into buffer", target[h], "although it is VALID">>:
        h \in {h \in Handles: target[h] # 0 /\ buffer[target[h]].valid}}
    \cup (IF MustWait THEN {<<"the owner waits for handle", Ref>>} ELSE {})

=============================================================================
