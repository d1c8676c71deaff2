------------------------------ MODULE PageStore -----------------------------
(***************************************************************************)
(* All that a client of the pool may see.  It asks for a block, and is     *)
(* given that block as it was at some time since it asked.  The page then  *)
(* stays as it is until the client lets go.                                *)
(***************************************************************************)
EXTENDS Integers

\* @typeAlias: request = { block: Int, epoch: Int };
PageStoreAliases == TRUE

CONSTANTS
    \* @type: Set(Str);
    Clients,
    \* @type: Set(Int);
    Blocks

VARIABLES
    \* How many times the file has changed.
    \* @type: Int;
    version,
    \* What each client has asked for, and at which version.
    \* @type: Str -> Set($request);
    requests,
    \* The pages that each client is reading.
    \* @type: Str -> Set({ request: $request, page: { block: Int, version: Int } });
    pages

vars == <<version, requests, pages>>

Init == version = 0 /\ requests = [c \in Clients |-> {}] /\ pages = [c \in Clients |-> {}]

Ask(c) ==
    /\ \E block \in Blocks:
        requests' = [requests EXCEPT ![c] = @ \cup {[block |-> block, epoch |-> version]}]
    /\ UNCHANGED <<version, pages>>

Receive(c) ==
    /\ \E r \in requests[c]: \E v \in r.epoch..version:
        /\ \A held \in pages[c]: held.request # r
        /\ pages' = [pages EXCEPT ![c] =
                        @ \cup {[request |-> r, page |-> [block |-> r.block, version |-> v]]}]
    /\ UNCHANGED <<version, requests>>

LetGo(c) ==
    /\ \E r \in requests[c]:
        /\ requests' = [requests EXCEPT ![c] = @ \ {r}]
        /\ pages' = [pages EXCEPT ![c] = {held \in @: held.request # r}]
    /\ UNCHANGED version

ChangeFile == version' = version + 1 /\ UNCHANGED <<requests, pages>>

Next == ChangeFile \/ \E c \in Clients: Ask(c) \/ Receive(c) \/ LetGo(c)

Spec == Init /\ [][Next]_vars

=============================================================================
