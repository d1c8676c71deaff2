----------------------------- MODULE Refinement -----------------------------
(***************************************************************************)
(* The protocol implements two smaller modules: PageStore, which is what a *)
(* client sees, and Ownership, which has the inductive invariant.          *)
(***************************************************************************)
EXTENDS Properties

Store == INSTANCE PageStore WITH
    Clients <- Backends,
    version <- epoch,
    requests <- [p \in Backends |->
                    ({actor[p].asked[buf]: buf \in Buffers} \cup {actor[p].want}) \ {NoTag}],
    pages <- [p \in Backends |->
                 {[request |-> actor[p].asked[buf], page |-> frame[buf].page]:
                     buf \in actor[p].delivered}]

RefinesPageStore == [][Store!Next]_(Store!vars)

\* Claims pass to the handle when it is defined.
ClaimsOf(h) == IF handle[h].state = "DEFINED" THEN Elements(actor[Owner(h)].claims) ELSE {}

ReadOf(h) ==
    LET run == io[h].buffers
    IN [claimed |-> ClaimsOf(h),
        holds |-> io[h].holds,
        unread |-> IF Unread(h) THEN Elements(run) ELSE {},
        arrived |-> {run[i]: i \in 1..io[h].read},
        blocks |-> [buf \in Buffers |->
                       IF buf \in Elements(run)
                       THEN io[h].block + (CHOOSE i \in DOMAIN run: run[i] = buf) - 1 ELSE -1]]

HeldBy(p) ==
    [pins |-> actor[p].pins, asked |-> actor[p].asked, delivered |-> actor[p].delivered,
     claims |-> (actor[p].hostClaims \cup Elements(actor[p].claims))
                    \ UNION {ClaimsOf(h): h \in HandlesOf(p)}]

Epochs == Nat

Owners == INSTANCE OwnershipInvariant WITH
    read <- [h \in Handles |-> ReadOf(h)],
    held <- [p \in Backends |-> HeldBy(p)]

RefinesOwnership == [][Owners!Next]_(Owners!vars)
Inductive == Owners!Inductive

\* The other half of both refinements.  It stands apart so that TLC names each of the three.
StartsAsBoth == Store!Init /\ Owners!Init

=============================================================================
