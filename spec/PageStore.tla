------------------------------ MODULE PageStore -----------------------------
(***************************************************************************)
(* All that a client of the pool may see.  It asks for a block, and is     *)
(* given a buffer with that block as it was at some time since it asked.   *)
(* The page then stays as it is until the client lets go, or somebody      *)
(* changes it in that buffer.  A crash loses no change that was made       *)
(* before the start of a checkpoint that succeeded.                        *)
(*                                                                         *)
(* A block's version counts its changes, and is 0 beyond the file's end.   *)
(***************************************************************************)
EXTENDS Integers

\* @typeAlias: asking = { block: Int, since: Int, own: Int };
\* @typeAlias: holding = { request: $asking, page: { block: Int, version: Int } };
\* @typeAlias: undertaking = { kind: Str, versions: Int -> Int };
PageStoreAliases == TRUE

CONSTANTS
    \* @type: Set(Str);
    Clients,
    \* @type: Set(Int);
    Buffers,
    \* @type: Set(Int);
    Blocks

VARIABLES
    \* Each block's last change,
    \* @type: Int -> Int;
    latest,
    \* that change again if a call to the pool made it and has returned, or else 0,
    \* @type: Int -> Int;
    own,
    \* the last change that was made behind the pool,
    \* @type: Int -> Int;
    behind,
    \* the last of those that an invalidation has answered,
    \* @type: Int -> Int;
    floor,
    \* the last that a truncation threw away,
    \* @type: Int -> Int;
    discarded,
    \* and the last that is sure to survive a crash.
    \* @type: Int -> Int;
    promised,
    \* The blocks for which a new page has been made.
    \* @type: Set(Int);
    zeroed,
    \* The request that each client is making.
    \* @type: Str -> $asking;
    asking,
    \* What each client has of each buffer.
    \* @type: Str -> (Int -> $holding);
    holds,
    \* Each client's running checkpoint, invalidation or truncation, and the versions that it is about.
    \* @type: Str -> $undertaking;
    running

\* @type: <<Int -> Int, Int -> Int, Int -> Int, Int -> Int, Int -> Int, Int -> Int, Set(Int)>>;
versions == <<latest, own, behind, floor, discarded, promised, zeroed>>
vars == <<latest, own, behind, floor, discarded, promised, zeroed, asking, holds, running>>

Zeros == [block \in Blocks |-> 0]
NoRequest == [block |-> -1, since |-> 0, own |-> 0]
NoPage == [block |-> -1, version |-> -1]
Nothing == [request |-> NoRequest, page |-> NoPage]
Idle == [kind |-> "", versions |-> Zeros]

NobodyHasBegun ==
    /\ asking = [c \in Clients |-> NoRequest] /\ running = [c \in Clients |-> Idle]
    /\ holds = [c \in Clients |-> [buf \in Buffers |-> Nothing]]

\* Some blocks may have been changed through the pool already.
Init ==
    /\ behind \in [Blocks -> Nat] /\ own \in [Blocks -> Nat]
    /\ latest = [block \in Blocks |-> IF own[block] = 0 THEN behind[block] ELSE own[block]]
    /\ floor = behind /\ discarded = Zeros /\ promised = Zeros /\ zeroed = {}
    /\ NobodyHasBegun

-----------------------------------------------------------------------------
(* Reads *)

Ask(c) ==
    /\ \E block \in Blocks: asking' = [asking EXCEPT ![c] = [block |-> block, since |-> floor[block], own |-> own[block]]]
    /\ UNCHANGED <<versions, holds, running>>

\* With a buffer, or with an error.
Answer(c) ==
    /\ asking[c] # NoRequest /\ asking' = [asking EXCEPT ![c] = NoRequest]
    /\ \/ UNCHANGED holds
       \/ \E buf \in Buffers: holds' = [holds EXCEPT ![c][buf] = [request |-> asking[c], page |-> NoPage]]
    /\ UNCHANGED <<versions, running>>

\* The version after the latest is a new page that its maker has zeroed, and has yet to mark.
Receive(c) ==
    /\ \E buf \in Buffers:
        LET r == holds[c][buf].request
        IN /\ r # NoRequest /\ holds[c][buf].page = NoPage
           /\ \E v \in r.since..(latest[r.block] + (IF r.block \in zeroed THEN 1 ELSE 0)):
                /\ v >= r.own \/ r.own <= discarded[r.block]
                /\ holds' = [holds EXCEPT ![c][buf].page = [block |-> r.block, version |-> v]]
    /\ UNCHANGED <<versions, asking, running>>

LetGo(c) == \E buf \in Buffers: holds' = [holds EXCEPT ![c][buf] = Nothing] /\ UNCHANGED <<versions, asking, running>>

-----------------------------------------------------------------------------
(* Changes *)

\* All who read that buffer see it.
Change(c) ==
    /\ \E buf \in Buffers:
        LET block == holds[c][buf].request.block
            page == [block |-> block, version |-> latest[block] + 1]
        IN /\ block \in Blocks
           /\ latest' = [latest EXCEPT ![block] = page.version] /\ own' = [own EXCEPT ![block] = page.version]
           /\ holds' = [other \in Clients |->
                           [holds[other] EXCEPT ![buf].page = IF @ = NoPage THEN NoPage ELSE page]]
    /\ UNCHANGED <<behind, floor, discarded, promised, zeroed, asking, running>>

Zero(c) ==
    /\ \E buf \in Buffers: holds[c][buf].request # NoRequest /\ zeroed' = zeroed \cup {holds[c][buf].request.block}
    /\ UNCHANGED <<latest, own, behind, floor, discarded, promised, asking, holds, running>>

\* It takes the place of any change through the pool, and may go unseen until it is invalidated.
ChangeBehind ==
    /\ \E block \in Blocks:
        /\ latest' = [latest EXCEPT ![block] = @ + 1] /\ own' = [own EXCEPT ![block] = 0]
        /\ behind' = [behind EXCEPT ![block] = latest[block] + 1]
    /\ UNCHANGED <<floor, discarded, promised, zeroed, asking, holds, running>>

\* The file grows, and then the call that extends it returns.
Extend ==
    /\ \E added \in SUBSET Blocks:
        \/ /\ \A block \in added: latest[block] = 0
           /\ latest' = [block \in Blocks |-> IF block \in added THEN 1 ELSE latest[block]] /\ UNCHANGED own
        \/ /\ \A block \in added: latest[block] = 1 /\ behind[block] = 0
           /\ own' = [block \in Blocks |-> IF block \in added THEN 1 ELSE own[block]] /\ UNCHANGED latest
    /\ UNCHANGED <<behind, floor, discarded, promised, zeroed, asking, holds, running>>

InvalidateFile == floor' = behind /\ UNCHANGED <<latest, own, behind, discarded, promised, zeroed, asking, holds, running>>

-----------------------------------------------------------------------------
(* Calls that take their time *)

Begin(c) ==
    /\ running[c] = Idle
    /\ \E blocks \in SUBSET Blocks:
        LET \* @type: (Int -> Int) => (Int -> Int);
            Of(all) == [block \in Blocks |-> IF block \in blocks THEN all[block] ELSE 0]
        IN \E call \in {[kind |-> "checkpoint", versions |-> own], [kind |-> "survey", versions |-> own],
                        [kind |-> "invalidate", versions |-> Of(behind)],
                        [kind |-> "truncate", versions |-> Of([block \in Blocks |-> 1])]}:
            running' = [running EXCEPT ![c] = call]
    /\ UNCHANGED <<versions, asking, holds>>

\* @type: (Int -> Int, Int -> Int) => (Int -> Int);
Later(one, other) == [block \in Blocks |-> IF one[block] > other[block] THEN one[block] ELSE other[block]]

Succeed(c) ==
    /\ LET call == running[c]
           kept == [block \in Blocks |-> IF call.versions[block] > discarded[block] THEN call.versions[block] ELSE 0]
       IN /\ promised' = IF call.kind \in {"checkpoint", "survey"} THEN Later(promised, kept) ELSE promised
          /\ floor' = IF call.kind = "invalidate" THEN Later(floor, call.versions) ELSE floor
    /\ running' = [running EXCEPT ![c] = Idle]
    /\ UNCHANGED <<latest, own, behind, discarded, zeroed, asking, holds>>

\* wr_oldest_needed tells its client that a block still needs its log, and so does not answer for it.
Excuse(c) ==
    /\ running[c].kind = "survey" /\ \E block \in Blocks: running' = [running EXCEPT ![c].versions[block] = 0]
    /\ UNCHANGED <<versions, asking, holds>>

Fail(c) == running' = [running EXCEPT ![c] = Idle] /\ UNCHANGED <<versions, asking, holds>>

\* Only a truncation throws changes away, and only in its range.  This may be its last step.
Discard(c) ==
    /\ running[c].kind = "truncate"
    /\ \E blocks \in SUBSET {block \in Blocks: running[c].versions[block] = 1}:
        discarded' = [block \in Blocks |-> IF block \in blocks THEN latest[block] ELSE discarded[block]]
    /\ running' \in {running, [running EXCEPT ![c] = Idle]}
    /\ UNCHANGED <<latest, own, behind, floor, promised, zeroed, asking, holds>>

Crash ==
    /\ own' = Zeros /\ discarded' = Zeros /\ zeroed' = {} /\ UNCHANGED promised
    /\ latest' \in [Blocks -> Nat] /\ \A block \in Blocks: latest'[block] \in promised[block]..latest[block]
    /\ behind' = latest' /\ floor' = latest'
    /\ NobodyHasBegun'

Next ==
    \/ Crash
    \/ \E c \in Clients:
        Ask(c) \/ Answer(c) \/ Receive(c) \/ LetGo(c) \/ Change(c) \/ Zero(c)
            \/ Begin(c) \/ Succeed(c) \/ Excuse(c) \/ Fail(c) \/ Discard(c)
    \/ ChangeBehind \/ Extend \/ InvalidateFile

Spec == Init /\ [][Next]_vars

=============================================================================
