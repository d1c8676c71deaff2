----------------------------- MODULE KernelFile -----------------------------
(***************************************************************************)
(* One file as Linux keeps it, behind the kernel's cache.                  *)
(*                                                                         *)
(* A write only dirties the cache.  The kernel writes pages back when it   *)
(* likes, and a page that the disk refuses stays in the cache, clean, so a *)
(* reader takes it for what is on the disk.  All that is left of the       *)
(* failure is the inode's error sequence (errseq_t): a counter and a SEEN  *)
(* bit.  Each open file description has a cursor into that sequence.       *)
(*                                                                         *)
(* A flush, which is a sync or a durable write, fails if its description's *)
(* cursor is behind.  It then moves the cursor up and sets SEEN.  A new    *)
(* description starts behind only if SEEN is clear.  Cursors are only ever *)
(* compared with the newest value, so a set of those that differ from it   *)
(* stands for the counter and the cursors exactly.                         *)
(*                                                                         *)
(* A page's contents are the numbers of the changes that have made it.     *)
(***************************************************************************)
EXTENDS Integers

CONSTANTS
    \* @type: Set(Int);
    Blocks,
    \* @type: Set(Str);
    Descriptions

\* @typeAlias: pageWrite = { block: Int, page: Set(Int) };
\* @typeAlias: kernel = {
\*     cache: Int -> Set(Int), dirty: Set(Int), disk: Int -> Set(Int),
\*     open: Set(Str), behind: Set(Str), unseen: Bool, orphans: Set($pageWrite) };
KernelFileAliases == TRUE

VARIABLE
    \* cache:   what a read gets, which for a page that is not cached is what the disk has
    \* behind:  the open descriptions whose next flush will fail
    \* unseen:  there has been an error, and SEEN is clear
    \* orphans: writes that a killed process has left in its rings
    \* @type: $kernel;
    kernel

\* @type: (Int -> Set(Int)) => $kernel;
Booted(disk) ==
    [cache |-> disk, dirty |-> {}, disk |-> disk, open |-> {}, behind |-> {}, unseen |-> FALSE,
     orphans |-> {}]

\* Clean in the cache, and yet not on the disk.
LostPages == {block \in Blocks \ kernel.dirty: kernel.cache[block] # kernel.disk[block]}

(* ---- What a process can ask of it ------------------------------------- *)

\* @type: Str => $kernel;
AfterOpen(d) ==
    [kernel EXCEPT !.open = @ \cup {d}, !.behind = IF kernel.unseen THEN @ \cup {d} ELSE @]

\* Closing reports nothing.
\* @type: Str => $kernel;
AfterClose(d) == [kernel EXCEPT !.open = @ \ {d}, !.behind = @ \ {d}]

\* @type: $pageWrite => $kernel;
AfterWrite(write) ==
    [kernel EXCEPT !.cache[write.block] = write.page, !.dirty = @ \cup {write.block}]

\* The end of a flush, once its pages have been written back (file_check_and_advance_wb_err).
FlushFails(d) == d \in kernel.behind

\* @type: Str => $kernel;
AfterFlush(d) ==
    IF FlushFails(d) THEN [kernel EXCEPT !.behind = @ \ {d}, !.unseen = FALSE] ELSE kernel

\* POSIX_FADV_DONTNEED leaves dirty pages where they are.
\* @type: $kernel;
AfterDontNeed ==
    [kernel EXCEPT !.cache = [block \in Blocks |->
                                 IF block \in LostPages THEN kernel.disk[block] ELSE @[block]]]

\* The file is truncated to nothing, durably.  It keeps its inode, and so its error sequence.
\* @type: $kernel;
AfterEmptying ==
    LET empty == [block \in Blocks |-> {}]
    IN [kernel EXCEPT !.cache = empty, !.dirty = {}, !.disk = empty]

\* The process's descriptors are closed, but the writes in its rings go on.
\* @type: Set($pageWrite) => $kernel;
AfterExit(writes) == [kernel EXCEPT !.open = {}, !.behind = {}, !.orphans = @ \cup writes]

\* @type: $kernel;
AfterPowerCut == Booted(kernel.disk)

(* ---- What happens unasked --------------------------------------------- *)

WriteBack(block) ==
    /\ block \in kernel.dirty
    /\ kernel' = [kernel EXCEPT !.dirty = @ \ {block}, !.disk[block] = kernel.cache[block]]

FailWriteBack(block) ==
    /\ block \in kernel.dirty
    /\ kernel' = [kernel EXCEPT !.dirty = @ \ {block}, !.behind = kernel.open, !.unseen = TRUE]

\* Memory is wanted.  To drop any other clean page changes nothing that can be seen.
ReclaimPage(block) ==
    /\ block \in LostPages
    /\ kernel' = [kernel EXCEPT !.cache[block] = kernel.disk[block]]

\* The error sequence goes with the inode.
EvictInode ==
    /\ kernel.open = {} /\ kernel.dirty = {} /\ kernel.orphans = {}
    /\ kernel' = Booted(kernel.disk)

\* Another program opens the file, syncs it and closes it.  A sync that a killed process has left in
\* its ring does the same: it takes the error, and tells nobody.
SyncFromOutside == kernel.unseen /\ kernel' = [kernel EXCEPT !.unseen = FALSE]

\* It lands or is cancelled, at any time after the process has gone.
EndOrphan ==
    \E write \in kernel.orphans: \E after \in {kernel, AfterWrite(write)}:
        kernel' = [after EXCEPT !.orphans = @ \ {write}]

=============================================================================
