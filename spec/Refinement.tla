----------------------------- MODULE Refinement -----------------------------
(***************************************************************************)
(* The protocol implements two smaller modules: PageStore, which is what a *)
(* client sees, and Ownership, which has the inductive invariant.          *)
(*                                                                         *)
(* Each property says [][Next]_vars of the smaller module.  It asks first  *)
(* whether the step stutters there, as most do, since that is far cheaper. *)
(***************************************************************************)
EXTENDS Properties

\* @type: $request => { block: Int, since: Int, own: Int };
AsAsked(request) == [block |-> request.tag.block, since |-> request.since, own |-> request.own]

Store == INSTANCE PageStore WITH
    Clients <- Backends,
    latest <- history.latest, own <- OwnChanges, behind <- history.behind, floor <- history.floor,
    discarded <- history.discarded, promised <- history.promised, zeroed <- history.zeroed,
    asking <- [p \in Backends |-> AsAsked(actor[p].want)],
    holds <- [p \in Backends |-> [buf \in Buffers |->
                 [request |-> AsAsked(actor[p].asked[buf]),
                  page |-> IF buf \in actor[p].delivered
                           THEN [block |-> frame[buf].page.block, version |-> frame[buf].page.version]
                           ELSE [block |-> -1, version |-> -1]]]],
    running <- [p \in Backends |-> actor[p].vow]

RefinesPageStore == [][IF UNCHANGED Store!vars THEN TRUE ELSE Store!Next]_vars

\* Claims pass to the handle when it is defined.
ClaimsOf(h) == IF handle[h].state = "DEFINED" THEN Elements(io[h].buffers) \ io[h].holds ELSE {}

IoOf(h) ==
    LET run == io[h].buffers
    IN [output |-> io[h].kind = "write",
        claimed |-> ClaimsOf(h),
        holds |-> io[h].holds,
        undone |-> IF Undone(h) THEN Elements(run) ELSE {},
        arrived |-> {run[i]: i \in 1..io[h].moved},
        blocks |-> [buf \in Buffers |->
                       IF buf \in Elements(run)
                       THEN io[h].block + (CHOOSE i \in DOMAIN run: run[i] = buf) - 1 ELSE -1]]

HeldBy(p) ==
    [pins |-> actor[p].pins, asked |-> [buf \in Buffers |-> actor[p].asked[buf].tag], delivered |-> actor[p].delivered,
     claims |-> (actor[p].hostClaims \cup Elements(actor[p].claims))
                    \ UNION {ClaimsOf(h): h \in HandlesOf(p)}]

Epochs == Nat

\* There a page's version is the epoch in which it arrived.
Frames == [buf \in Buffers |-> [tag |-> frame[buf].tag, ref |-> frame[buf].ref,
                                page |-> [block |-> frame[buf].page.block, version |-> frame[buf].filledIn]]]
Ios == [h \in Handles |-> IoOf(h)]
Holdings == [p \in Backends |-> HeldBy(p)]

Owners == INSTANCE Ownership WITH frame <- Frames, io <- Ios, held <- Holdings

\* After a crash it starts again.
RefinesOwnership == [][IF UNCHANGED Owners!vars THEN TRUE ELSE (Owners!Init' /\ Crash) \/ Owners!Next]_vars

\* The other halves of the refinements.  They stand apart so that TLC names each.
StartsAsPageStore == Store!Init
StartsAsOwnership == Owners!Init

=============================================================================
