------------------------------- MODULE Replay -------------------------------
(***************************************************************************)
(* Recovery that looks ahead in the log.                                   *)
(*                                                                         *)
(* Each record changes one block, or replaces it with an image.  A record  *)
(* that enters the window gets a verdict: its block is to be read ahead,   *)
(* or there is a reason not to.  A read stream takes the blocks of the     *)
(* first kind, in order.  Records leave the window in the log's order.     *)
(*                                                                         *)
(* A verdict is only a hint: by a record's turn its block may have been    *)
(* evicted, or its file may have grown.  The pool is as PageStore          *)
(* promises.  A page's contents are the records that have made it, so any  *)
(* that is lost, repeated or out of order shows.                           *)
(* src/core/replay_filter.h computes Verdict.                              *)
(***************************************************************************)
EXTENDS Integers, Sequences, FiniteSets

\* @typeAlias: logRecord = { block: Int, image: Bool };
ReplayAliases == TRUE

CONSTANTS
    \* @type: Set(Int);
    Blocks,
    \* @type: Set(Seq($logRecord));
    Logs,
    \* @type: Int;
    WindowSize,
    \* @type: Int;
    MaxReads

ASSUME WindowSize >= 1 /\ MaxReads >= 1

VARIABLES
    \* These two never change: the log, and the pages as the crash left them.
    \* @type: Seq($logRecord);
    log,
    \* @type: Int -> Seq(Int);
    crashed,
    \* @type: Int -> Seq(Int);
    disk,
    \* @type: Int -> { state: Str, page: Seq(Int) };
    pool,
    \* One for each record that has entered the window.
    \* @type: Seq(Str);
    verdicts,
    \* Records that have left it.
    \* @type: Int;
    delivered,
    \* The records whose blocks the stream has pinned, and how far it has searched for them.
    \* @type: Seq(Int);
    stream,
    \* @type: Int;
    offered,
    \* Records whose page could not be read.  The host is told, and skips them.
    \* @type: Set(Int);
    refused

vars == <<log, crashed, disk, pool, verdicts, delivered, stream, offered, refused>>

\* @type: Seq(Int);
Sound == <<0>>
\* @type: Seq(Int);
Torn == <<-1>>
\* @type: Seq(Int);
Missing == <<-2>>
Absent == [state |-> "absent", page |-> Missing]

\* @type: Seq(Int) => Bool;
Readable(page) == page \notin {Torn, Missing}

Verdict(exists, image, repeated, present) ==
    IF ~exists THEN "NEW"
    ELSE IF image THEN "IMAGE"
    ELSE IF repeated THEN "REPEAT"
    ELSE IF present THEN "PRESENT"
    ELSE "READ"

Init ==
    /\ log \in Logs
    /\ crashed \in [Blocks -> {Sound, Torn, Missing}]
    /\ disk = crashed
    /\ pool = [b \in Blocks |-> Absent]
    /\ verdicts = <<>> /\ delivered = 0 /\ stream = <<>> /\ offered = 0 /\ refused = {}

Window == delivered + 1..Len(verdicts)
Reading == {b \in Blocks: pool[b].state = "reading"}
Pinned == {log[stream[i]].block: i \in DOMAIN stream}
IsRepeated(b) == \E r \in Window: log[r].block = b

Decode ==
    /\ Len(verdicts) < Len(log) /\ Len(verdicts) - delivered < WindowSize
    /\ LET record == log[Len(verdicts) + 1]
           b == record.block
       IN verdicts' = Append(verdicts, Verdict(disk[b] # Missing, record.image, IsRepeated(b),
                                               pool[b].state # "absent"))
    /\ UNCHANGED <<log, crashed, disk, pool, delivered, stream, offered, refused>>

MayStartRead == Cardinality(Reading) < MaxReads

\* The stream's callback.
Offer ==
    \E r \in Window:
        /\ r > offered /\ verdicts[r] = "READ"
        /\ \A other \in Window: other > offered /\ verdicts[other] = "READ" => r <= other
        /\ MayStartRead
        /\ offered' = r
        /\ stream' = Append(stream, r)
        /\ pool' = [pool EXCEPT ![log[r].block].state = IF @ = "absent" THEN "reading" ELSE @]
        /\ UNCHANGED <<log, crashed, disk, verdicts, delivered, refused>>

\* The page for a record's turn: the pool's, or else one that is read here and now.
PageNow(b) == IF pool[b].state = "valid" THEN pool[b].page ELSE disk[b]

\* @type: (Seq(Int), Int) => Seq(Int);
Redo(page, r) == IF log[r].image THEN <<r>> ELSE IF Readable(page) THEN Append(page, r) ELSE page

\* The buffer comes from the stream after a verdict of READ, and otherwise from the pool.
ComesFromStream(r) == verdicts[r] = "READ"

Deliver ==
    LET r == delivered + 1
        b == IF ComesFromStream(r) THEN log[Head(stream)].block ELSE log[r].block
        page == Redo(PageNow(b), r)
    IN /\ r \in Window
       /\ IF ComesFromStream(r) THEN stream # <<>> /\ stream' = Tail(stream) ELSE stream' = stream
       /\ pool[b].state # "reading"
       /\ delivered' = r
       /\ IF Readable(page)
          THEN pool' = [pool EXCEPT ![b] = [state |-> "valid", page |-> page]] /\ refused' = refused
          ELSE pool' = pool /\ refused' = refused \cup {r}
       /\ UNCHANGED <<log, crashed, disk, verdicts, offered>>

\* A read in the background may fail for no lasting reason.
EndRead(b) ==
    /\ b \in Reading
    /\ \E works \in {FALSE, Readable(disk[b])}:
          pool' = [pool EXCEPT ![b] = IF works THEN [state |-> "valid", page |-> disk[b]]
                                      ELSE Absent]
    /\ UNCHANGED <<log, crashed, disk, verdicts, delivered, stream, offered, refused>>

Evict(b) ==
    /\ pool[b].state = "valid" /\ b \notin Pinned
    /\ disk' = [disk EXCEPT ![b] = pool[b].page]
    /\ pool' = [pool EXCEPT ![b] = Absent]
    /\ UNCHANGED <<log, crashed, verdicts, delivered, stream, offered, refused>>

EndAnyRead == \E b \in Blocks: EndRead(b)
EvictAny == \E b \in Blocks: Evict(b)

Next == Decode \/ Offer \/ Deliver \/ EndAnyRead \/ EvictAny

Spec == Init /\ [][Next]_vars /\ WF_vars(Decode \/ Offer \/ Deliver) /\ WF_vars(EndAnyRead)

(* ---- Properties ------------------------------------------------------- *)

RecordsOf(b, n) == {r \in 1..n: log[r].block = b}
ImagesOf(b, n) == {r \in RecordsOf(b, n): log[r].image}

\* Replayed one by one with no look-ahead, block b can be read after the first n records.
SeriallyReadable(b, n) == Readable(crashed[b]) \/ ImagesOf(b, n) # {}

\* A page is made of its last image, or of what the crash left, and of each later record in order.
SameAsSerialReplay ==
    \A b \in Blocks:
        LET page == PageNow(b)
            images == ImagesOf(b, delivered)
            makers == {r \in {0} \cup RecordsOf(b, delivered): \A image \in images: r >= image}
        IN IF SeriallyReadable(b, delivered)
           THEN /\ {page[i]: i \in DOMAIN page} = makers
                /\ \A i, j \in DOMAIN page: i < j => page[i] < page[j]
           ELSE page = crashed[b]

RefusesWhatSerialReplayRefuses ==
    refused = {r \in 1..delivered: ~SeriallyReadable(log[r].block, r)}

\* Nothing is read ahead that is missing, or that a record replaces before it could be used.
NoFutileRead ==
    \A i \in DOMAIN stream:
        LET b == log[stream[i]].block
        IN disk[b] # Missing /\ \A r \in delivered + 1..stream[i]: r \notin ImagesOf(b, r)

NoBlockAskedForTwice == Cardinality(Pinned) = Len(stream)

ReadsAreBounded == Cardinality(Reading) <= MaxReads

ReplayEnds == <>(delivered = Len(log) /\ stream = <<>>)

=============================================================================
