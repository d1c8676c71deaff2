----------------------------- MODULE PageChange -----------------------------
(***************************************************************************)
(* A change to one page that does not come off: its record cannot be       *)
(* appended, or replay cannot apply its image.  Protocol has only changes  *)
(* that are logged.                                                        *)
(*                                                                         *)
(* A change is open from when the page is marked dirty until its record    *)
(* has been appended, which describes all that is open.  If an append      *)
(* has failed and the page is unlocked, the page is put back from a copy.  *)
(* Without a copy it is condemned: it is never written or locked again,    *)
(* and no checkpoint succeeds, so recovery makes it afresh from the log.   *)
(*                                                                         *)
(* A page's contents are the numbers of the edits that have made it, and 0 *)
(* for what it had to begin with, so a zeroed page is the empty set.       *)
(***************************************************************************)
EXTENDS Integers, Sequences

CONSTANT
    \* @type: Set(Int);
    Edits

ASSUME 0 \notin Edits

VARIABLES
    \* position: how far the log must be durable before the page is written
    \* @type: { valid: Bool, page: Set(Int), dirty: Bool, position: Int, condemned: Bool };
    frame,
    \* purpose: what the exclusive lock is held for, which is "change", "image", or "" if it is free
    \* copies: the page as it was, if that has been kept; failed: an append has failed
    \* @type: { purpose: Str, open: Bool, failed: Bool, copies: Set(Set(Int)) };
    holder,
    \* This page's records.  Each is the page that replay would make.
    \* @type: Seq(Set(Int));
    log,
    \* @type: Int;
    durable,
    \* @type: Set(Int);
    file,
    \* The log's length when a checkpoint last succeeded.
    \* @type: Int;
    checkpointed,
    \* @type: Set(Int);
    unusedEdits

vars == <<frame, holder, log, durable, file, checkpointed, unusedEdits>>

Original == {0}
\* @type: Set(Int);
Zeroed == {}

\* @type: Str => { purpose: Str, open: Bool, failed: Bool, copies: Set(Set(Int)) };
Held(purpose) == [purpose |-> purpose, open |-> FALSE, failed |-> FALSE, copies |-> {}]
Free == Held("")
EmptyFrame == [valid |-> FALSE, page |-> Zeroed, dirty |-> FALSE, position |-> 0, condemned |-> FALSE]

Logged(position) == IF position = 0 THEN Original ELSE log[position]

Init ==
    /\ frame = EmptyFrame /\ holder = Free /\ file = Original
    /\ log = <<>> /\ durable = 0 /\ checkpointed = 0 /\ unusedEdits = Edits

OnlyInMemory == UNCHANGED <<log, durable, file, checkpointed, unusedEdits>>

(* ---- Changes ---------------------------------------------------------- *)

Lock ==
    /\ holder = Free /\ ~frame.condemned
    /\ holder' = Held("change")
    /\ frame' = IF frame.valid THEN frame ELSE [frame EXCEPT !.valid = TRUE, !.page = file]
    /\ OnlyInMemory

\* A copy that was taken with a change already open would hold that change.
MayCopy == ~holder.open

\* wr_begin_change asks for a copy, and wr_mark_dirty does not.  The host then edits the page.
Change(edit, wantsCopy) ==
    /\ holder.purpose = "change" /\ edit \in unusedEdits
    /\ holder' = [holder EXCEPT !.open = TRUE,
                                !.copies = IF wantsCopy /\ MayCopy THEN {frame.page} ELSE @]
    /\ frame' = [frame EXCEPT !.page = @ \cup {edit}, !.dirty = TRUE]
    /\ unusedEdits' = unusedEdits \ {edit}
    /\ UNCHANGED <<log, durable, file, checkpointed>>

\* With the host's mark.  It raises the page's position, and the copy is thrown away.
AppendRecord ==
    /\ holder.open
    /\ log' = Append(log, frame.page)
    /\ frame' = [frame EXCEPT !.position = Len(log) + 1]
    /\ holder' = Held("change")
    /\ UNCHANGED <<durable, file, checkpointed, unusedEdits>>

FailToAppend ==
    /\ holder.open
    /\ holder' = [holder EXCEPT !.failed = TRUE]
    /\ UNCHANGED frame /\ OnlyInMemory

\* Only the host's mark, which AppendRecord includes, says whose record an append was.
HolderAfterOtherRecord == holder

\* After a failure the host may log something that is no record of this page, such as an abort.
AppendOtherRecord ==
    /\ holder.failed
    /\ holder' = HolderAfterOtherRecord
    /\ UNCHANGED frame /\ OnlyInMemory

\* Puts the old page back, or condemns the frame if there is no copy.
BackOut ==
    IF holder.copies = {} THEN frame' = [frame EXCEPT !.condemned = TRUE]
    ELSE \E copy \in holder.copies: frame' = [frame EXCEPT !.page = copy]

\* The page stays dirty, since it may have earlier changes.
CancelChange ==
    /\ holder.open /\ holder.copies # {}
    /\ BackOut
    /\ holder' = Held("change")
    /\ OnlyInMemory

\* A host that unlocks an open change without trying to log it has chosen not to, which is not here.
Unlock ==
    /\ holder.purpose = "change" /\ (holder.open => holder.failed)
    /\ IF holder.failed THEN BackOut ELSE frame' = frame
    /\ holder' = Free
    /\ OnlyInMemory

(* ---- Replay of an image ----------------------------------------------- *)

\* The page is not read.  If the pool has it, it may be newer than the file's, so it is copied.
HandOutImage ==
    /\ holder = Free /\ ~frame.condemned
    /\ holder' = [Held("image") EXCEPT !.copies = IF frame.valid THEN {frame.page} ELSE {}]
    /\ frame' = [frame EXCEPT !.valid = TRUE, !.page = Zeroed]
    /\ OnlyInMemory

\* The host fills the page and marks it.
ApplyImage ==
    /\ holder.purpose = "image"
    /\ frame' = [frame EXCEPT !.page = Logged(Len(log)), !.dirty = TRUE, !.position = Len(log)]
    /\ holder' = Held("change")
    /\ OnlyInMemory

\* The host unlocks the page without marking it.
SkipImage ==
    /\ holder.purpose = "image"
    /\ IF holder.copies = {} THEN frame' = EmptyFrame
       ELSE \E copy \in holder.copies: frame' = [frame EXCEPT !.page = copy]
    /\ holder' = Free
    /\ OnlyInMemory

(* ---- The way to the file ---------------------------------------------- *)

FlushLog ==
    /\ durable' \in durable + 1..Len(log)
    /\ UNCHANGED <<frame, holder, log, file, checkpointed, unusedEdits>>

WritePage ==
    /\ holder = Free /\ frame.dirty /\ ~frame.condemned /\ frame.position <= durable
    /\ file' = frame.page
    /\ frame' = [frame EXCEPT !.dirty = FALSE]
    /\ UNCHANGED <<holder, log, durable, checkpointed, unusedEdits>>

Evict ==
    /\ holder = Free /\ frame.valid /\ ~frame.dirty
    /\ frame' = EmptyFrame
    /\ UNCHANGED holder /\ OnlyInMemory

\* It succeeds only once the page is clean, which a condemned page never is.
EndCheckpoint ==
    /\ ~frame.dirty
    /\ checkpointed' = Len(log)
    /\ UNCHANGED <<frame, holder, log, durable, file, unusedEdits>>

Next ==
    \/ Lock
    \/ \E edit \in Edits, wantsCopy \in BOOLEAN: Change(edit, wantsCopy)
    \/ AppendRecord
    \/ FailToAppend
    \/ AppendOtherRecord
    \/ CancelChange
    \/ Unlock
    \/ HandOutImage
    \/ ApplyImage
    \/ SkipImage
    \/ FlushLog
    \/ WritePage
    \/ Evict
    \/ EndCheckpoint

Spec == Init /\ [][Next]_vars

(* ---- Properties ------------------------------------------------------- *)

\* The file's page is one that the durable log describes, and no older than the last checkpoint.
FileHoldsALoggedPage == \E position \in 0..durable: position >= checkpointed /\ file = Logged(position)

\* Whoever next gets the lock sees every logged change, and no other.
NextHolderSeesTheLog ==
    holder = Free /\ ~frame.condemned => (IF frame.valid THEN frame.page ELSE file) = Logged(Len(log))

=============================================================================
