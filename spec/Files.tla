-------------------------------- MODULE Files -------------------------------
(***************************************************************************)
(* Invalidating and closing the file, perhaps under IO.                    *)
(***************************************************************************)
EXTENDS Application

\* The file has changed.  Tags carry the epoch, so older pages and the reads
\* that are filling them can no longer be found, and leave by eviction.
InvalidateFile(p) ==
    /\ Free(p) /\ Calls(p, "InvalidateFile") # {}
    /\ epoch' = epoch + 1
    /\ Enter(p, <<>>)
    /\ UNCHANGED <<bufferVars, handleVars, ring, queue>>

\* @type: Str => Seq($task);
BeforeClose(p) == <<Do("Drain")>>

CallCloseFile(p) ==
    /\ Free(p) /\ Calls(p, "CloseFile") # {}
    /\ Enter(p, BeforeClose(p) \o <<Do("CloseFile")>>)
    /\ UNCHANGED sharedVars

Unread(h) == io[h].place \in {"actor", "queue", "kernel"}

\* Another file takes the descriptor's number at once, and gets any read still to be done.
CloseFile(p) ==
    /\ At(p, "CloseFile")
    /\ io' = [h \in Handles |->
                 IF Owner(h) = p /\ Unread(h) THEN [io[h] EXCEPT !.misdirected = TRUE] ELSE io[h]]
    /\ Then(p, <<>>)
    /\ UNCHANGED <<bufferVars, handle, otherVars>>

=============================================================================
