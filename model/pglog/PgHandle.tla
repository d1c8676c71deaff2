------------------------------ MODULE PgHandle ------------------------------
(***************************************************************************)
(* What one "updating state to" line of a PostgreSQL log may do.           *)
(*                                                                         *)
(* An event says that `process` moved `handle` `from` one state `to`       *)
(* another. The server writes the line before it stores the state, so a    *)
(* step's line precedes the line of any step that depends on it.           *)
(*                                                                         *)
(* A handle's word changes only through IoHandle's operators. PostgreSQL's *)
(* COMPLETED_LOCAL is a step by the owner that leaves the word alone and   *)
(* must come before the reclaim; the flag `local` records it.              *)
(***************************************************************************)
EXTENDS IoHandle

CONSTANTS Handles, Processes   \* sets of positive numbers

None == 0

\* The log does not say whether an IO is in a ring, and no rule here depends on it.
Submit(w) == HandleSubmit(w, FALSE)

StateOf(h) == IF h.local THEN "COMPLETED_LOCAL" ELSE h.word.state

\* The operator by which handle h would reach the state `to`.
Step(h, to) ==
    LET w == h.word IN
    CASE to = "HANDED_OUT"       -> HandleAcquire(w)
      [] to = "DEFINED"          -> HandleDefine(w)
      [] to = "STAGED"           -> HandleStage(w)
      [] to = "SUBMITTED"        -> Submit(w)
      [] to = "COMPLETED_IO"     -> HandleCompleteIo(w)
      [] to = "COMPLETED_SHARED" -> HandleCompleteShared(w)
      [] to = "COMPLETED_LOCAL"  ->
             HandleStep(IF StateOf(h) = "COMPLETED_SHARED" THEN "DONE" ELSE "REFUSED", w)
      [] to = "IDLE"             -> IF h.local THEN HandleReclaim(w) ELSE HandleRelease(w)

IsCompletion(to) == to \in {"COMPLETED_IO", "COMPLETED_SHARED"}

\* Ownership lapses at IDLE, because the next process in the same slot inherits the handle.
Moved(h, to, process) ==
    [word      |-> Step(h, to).word,
     local     |-> to = "COMPLETED_LOCAL",
     owner     |-> IF to = "IDLE" THEN None ELSE IF IsCompletion(to) THEN h.owner ELSE process,
     completer |-> IF to = "COMPLETED_IO" THEN process ELSE None,
     known     |-> TRUE]

-----------------------------------------------------------------------------
(* A server's start is known; the start of an excerpt is not *)

Untouched(known) ==
    [word |-> FreshHandle, local |-> FALSE, owner |-> None, completer |-> None, known |-> known]

\* `holds` is the handle that a process has handed out; it is `known` once the log has shown
\* the process taking a handle or giving one up.
Server(known) ==
    [handles   |-> [h \in Handles |-> Untouched(known)],
     processes |-> [p \in Processes |-> [holds |-> None, known |-> known]]]

LifeCycle == <<"IDLE", "HANDED_OUT", "DEFINED", "STAGED", "SUBMITTED",
               "COMPLETED_IO", "COMPLETED_SHARED", "COMPLETED_LOCAL">>

\* A handle first met in mid-life went there legally, moved by processes unknown.
Adopted(state) ==
    LET walk[n \in DOMAIN LifeCycle] ==
            IF n = 1 THEN Untouched(TRUE) ELSE Moved(walk[n - 1], LifeCycle[n], None)
    IN  walk[CHOOSE n \in DOMAIN LifeCycle : LifeCycle[n] = state]

HandleOf(server, e) ==
    IF server.handles[e.handle].known THEN server.handles[e.handle] ELSE Adopted(e.from)

-----------------------------------------------------------------------------
(* The rules, for event e by process p on handle h *)

StateFollows(h, e) == e.from = StateOf(h)

LegalTransition(h, e) == Step(h, e.to).outcome = "DONE"

OwnerActs(h, e) == ~IsCompletion(e.to) => h.owner \in {None, e.process}

OneCompleter(h, e) == e.to = "COMPLETED_SHARED" => h.completer \in {None, e.process}

\* The second conjunct catches a handle that was handed out before the excerpt began.
OneHandedOut(p, e) ==
    /\ e.to = "HANDED_OUT" => p.holds = None
    /\ e.from = "HANDED_OUT" /\ p.known => p.holds = e.handle

\* The first rule that e breaks.
Broken(server, e) ==
    LET h == HandleOf(server, e) IN
    IF ~StateFollows(h, e) THEN "StateFollows"
    ELSE IF ~LegalTransition(h, e) THEN "LegalTransition"
    ELSE IF ~OwnerActs(h, e) THEN "OwnerActs"
    ELSE IF ~OneCompleter(h, e) THEN "OneCompleter"
    ELSE IF ~OneHandedOut(server.processes[e.process], e) THEN "OneHandedOut"
    ELSE "none"

After(server, e) ==
    [server EXCEPT
        !.handles[e.handle] = Moved(HandleOf(server, e), e.to, e.process),
        !.processes[e.process] =
            IF e.to = "HANDED_OUT" THEN [holds |-> e.handle, known |-> TRUE]
            ELSE IF e.from = "HANDED_OUT" THEN [holds |-> None, known |-> TRUE]
            ELSE @]

=============================================================================
