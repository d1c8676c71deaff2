---------------------------- MODULE ReplayModel -----------------------------
(* Bounds for Replay, and mistakes that it must not survive.                *)
EXTENDS Replay

CONSTANT LogLength

\* Blocks are alike, so the first record may as well name the first of them.
EveryLog ==
    {records \in [1..LogLength -> [block: Blocks, image: BOOLEAN]]: records[1].block = 0}

(* ---- States that a check must reach ----------------------------------- *)

EveryReadInFlight == Cardinality(Reading) = MaxReads

EvictedBeforeItsTurn ==
    \E r \in Window: verdicts[r] = "PRESENT" /\ pool[log[r].block].state = "absent"

TornPageRepaired == \E b \in Blocks: crashed[b] = Torn /\ Len(PageNow(b)) > 1

(* ---- Known bugs ------------------------------------------------------- *)

\* Only blocks that were read are remembered, so a change behind an image reads the torn page.
RepeatsOnlyReads(b) == \E r \in Window: log[r].block = b /\ verdicts[r] = "READ"

NothingRepeats(b) == FALSE
AnyNumberOfReads == TRUE
WheneverItHasOne(r) == verdicts[r] = "READ" \/ stream # <<>>
RepeatsToo(r) == verdicts[r] \in {"READ", "REPEAT"}

\* A block that was in the pool is taken to be there still.
TrustsTheVerdict(b) ==
    IF delivered + 1 \in Window /\ verdicts[delivered + 1] = "PRESENT" /\ log[delivered + 1].block = b
    THEN pool[b].page
    ELSE IF pool[b].state = "valid" THEN pool[b].page ELSE disk[b]

=============================================================================
