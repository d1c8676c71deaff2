------------------------------ MODULE FileLock ------------------------------
(***************************************************************************)
(* What the end of forgetting a file waits for: its IO, and its lock.      *)
(***************************************************************************)
EXTENDS State

\* IO that no lookup finds is found by its handle: a read of a page that was outdated earlier, or a sync.
\* @type: Str => Set($ref);
FileIos(p) ==
    {RefTo(h): h \in {h \in Handles: /\ handle[h].state \in {"DEFINED", "STAGED", "SUBMITTED", "COMPLETED_IO"}
                                     /\ io[h].kind = "sync" \/ RefTo(h) \in actor[p].awaited}}

\* A checkpoint has the file's lock from StartSync or RetrySync until it has defined that sync, and
\* the end of forgetting has it too.  So forgetting waits for no other part of a checkpoint.
HasFileLock(q) == Within(q, {"EndSync"}) /\ Within(q, {"Define"})
StartingSync == \E q \in Backends: HasFileLock(q)
AwaitsFileLock(p) == At(p, "EndForget") /\ ~Has(p, "failed") /\ FileIos(p) = {} /\ actor[p].staged = <<>> /\ StartingSync

=============================================================================
