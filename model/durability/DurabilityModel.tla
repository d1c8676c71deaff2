--------------------------- MODULE DurabilityModel --------------------------
(* Mistakes that Durability must not survive, and what it must not assume.  *)
EXTENDS Durability, TLC

Alike == Permutations(Backends) \cup Permutations(Descriptions)

(* ---- States that a check must reach ----------------------------------- *)

FlushesOverlap == \A b \in Backends: At(b, "flushing")

ErrorIsTakenFromASync ==
    \E b \in Backends, block \in LostPages:
        /\ At(b, "settling") /\ backend[b].owed[block] \notin kernel.disk[block] \cup {0}
        /\ \E other \in backend[b].settles: At(other, "failing")

\* Recovery is about to read a page that is not on the disk, and to skip its change.
NewPoolMeetsLostPage ==
    \E b \in Backends:
        At(b, "reading") /\ backend[b].block \in LostPages /\ LooksUpToDate(backend[b].block)

ReleaseMeetsLoss == \E b \in Backends: backend[b].kind = "release" /\ FlushFails(backend[b].through)

OutsiderHasTakenError == ~MayOpenAnother

\* A backend has yet to drop the cache for a loss that has been forgotten, and there is a new one.
DropIsLate == pool.undropped /\ ~pool.lost /\ LostPages # {}

WriteOutlivesItsPool == kernel.orphans # {}

EverythingIsPromised == \A block \in Blocks: Changes = 1..promised[block]

(* ---- Known bugs ------------------------------------------------------- *)

Never == FALSE
Always == TRUE
NeverFor(x) == FALSE
AlwaysFor(x) == TRUE
NoSuspects(b) == {}

\* The failure is kept only in the transfer, which is started again before anybody has looked.
RecordOrStartAgain(b) ==
    /\ At(b, "failing")
    /\ \/ pool' = [pool EXCEPT !.lost = TRUE, !.undropped = TRUE]
          /\ backend' = Leaving(b, [backend[b] EXCEPT !.at = "dropping"])
       \/ pool' = pool /\ backend' = Leaving(b, Sync(b))
    /\ UNCHANGED <<kernel, applied, promised>>

CacheAsItIs == kernel

DropOnlyTheFirstTime(b) ==
    /\ At(b, "failing")
    /\ pool' = [pool EXCEPT !.lost = TRUE, !.undropped = @ \/ ~pool.lost]
    /\ backend' = Leaving(b, [backend[b] EXCEPT !.at = "dropping"])
    /\ UNCHANGED <<kernel, applied, promised>>

=============================================================================
