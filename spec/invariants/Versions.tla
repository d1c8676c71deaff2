------------------------------- MODULE Versions -----------------------------
(***************************************************************************)
(* Which version of its block each page holds, and how much log it needs.  *)
(***************************************************************************)
EXTENDS Claims

-----------------------------------------------------------------------------
(* The log *)

\* Only MarkDirty makes a page need more log, and it raises the position with it.  Only covered pages reach the file.
PositionsCoverPages ==
    /\ durable >= 0
    /\ \A buf \in Buffers: frame[buf].page.logged <= Larger(frame[buf].position, durable)
    /\ \A block \in Blocks: file.cache[block].logged <= durable /\ file.disk[block].logged <= durable
    /\ \A page \in file.syncing: page.logged <= durable

\* The log only grows.
CoveredIsDurable == \A p \in Backends: actor[p].covered <= durable

IsLogged(buf) == frame[buf].page.logged <= durable

\* A window claims only covered pages, and any other write flushes first.  MarkDirty is refused under a claim.
ClaimsAreLogged ==
    \A a \in Actors: \A t \in TasksOf(a):
        KindOf(t) \in {"DefineWrite", "Window", "WindowEnd"} => \A buf \in Elements(actor[a].claims):
            IsLogged(buf) \/ \E u \in TasksOf(a): u.op = "FlushLog" /\ frame[buf].page.logged <= u.number

\* No flush lies beneath a Define, so its claims are logged by then.
WritesAreLogged ==
    \A h \in Handles: io[h].kind = "write" /\ Undone(h) => \A buf \in Elements(io[h].buffers): IsLogged(buf)

-----------------------------------------------------------------------------
(* Changes *)

Findable(buf) == header[buf].tagValid /\ ~header[buf].outdated
IsOfThisEpoch(buf) == frame[buf].tag.epoch = epoch

\* Each is set from the next, and a page goes to the file only in its latest version.
VersionsRise ==
    /\ \A block \in Blocks:
        /\ 0 <= history.floor[block] /\ history.floor[block] <= history.behind[block]
        /\ history.behind[block] <= file.cache[block].version /\ file.cache[block].version <= history.latest[block]
        /\ file.disk[block].version >= 0
    /\ \A page \in file.syncing: page.version >= 0
    /\ \A buf \in Buffers: frame[buf].page.version >= 0

\* A block has one findable page in an epoch.  While that is dirty, the epoch goes on and nothing changes behind the pool.
DirtyIsLatest ==
    \A buf \in Buffers: header[buf].dirty =>
        IsOfThisEpoch(buf) /\ frame[buf].page.version = history.latest[BlockIn(buf)] /\ frame[buf].page.version > 0

\* A tag takes the epoch in which its call began.
EpochsArePast ==
    /\ epoch >= 0
    /\ \A buf \in Buffers: header[buf].tagValid => frame[buf].tag.epoch <= epoch
    /\ \A p \in Backends: actor[p].want.tag.epoch <= epoch

\* The host marks only a page that it has locked, and ClaimNew is a later name of a lock for a new page.
ChangesHaveTheirPages ==
    \A a \in Actors: \A t \in TasksOf(a):
        (t.op = "MarkDirty" \/ "new" \in t.options => PinsPage(a, t.buffers[1])) /\ (t.op = "ClaimNew" => "new" \in t.options)

\* The host begins neither while the other is under way.
NoChangeWhileForgetting ==
    \A p, q \in Backends: Pending(p, {"EndForget"}) => \A t \in TasksOf(q): t.op # "MarkDirty" /\ "new" \notin t.options

-----------------------------------------------------------------------------
(* Walks over a range *)

\* A walk with these options has yet to outdate the buffer.
StillToVisit(p, buf, options) ==
    \E t \in TasksOf(p):
        /\ ("discard" \in t.options <=> "discard" \in options) /\ "output" \notin t.options /\ "survey" \notin t.options
        /\ \/ t.op = "ScanBuffer" /\ t.buffers[1] <= buf /\ BlockIn(buf) \in t.blocks
           \/ t.op = "LookUpBlock" /\ BlockIn(buf) \in t.blocks
           \/ t.op = "Visit" /\ t.pages[1] = EntryOf(buf)
           \/ t.op = "Outdate" /\ t.buffers[1] = buf

\* Its walk takes in every block, and no page is dirtied behind it.
ForgettingDiscardsAll ==
    \A p \in Backends: Pending(p, {"RaiseEpoch"}) =>
        /\ Pending(p, {"EndForget"})
        /\ \/ \E t \in TasksOf(p): t.op = "BeginTruncate" /\ t.number = 0
           \/ \A buf \in Buffers: header[buf].dirty => StillToVisit(p, buf, {"discard"})

\* The frame has its page, or a read has brought it.
HasPage(buf) ==
    \/ header[buf].valid
    \/ header[buf].published /\ BlockIn(buf) < io[frame[buf].ref.handle].block + io[frame[buf].ref.handle].moved

\* No page that a new pin could find is older than these versions, unless it is `excused`.
\* @type: (Int -> Int, Int => Bool) => Bool;
NoneOlderThan(versions, Excused(_)) ==
    \A buf \in Buffers: Findable(buf) /\ IsOfThisEpoch(buf) /\ HasPage(buf) =>
        frame[buf].page.version >= versions[BlockIn(buf)] \/ Excused(buf)

\* A page that comes later comes from the file, which has all that the invalidation answers for.
InvalidationFindsOldPages ==
    \A p \in Backends: Pending(p, {"EndInvalidate"}) =>
        LET IsAhead(buf) == StillToVisit(p, buf, {})
        IN /\ \A block \in Blocks: actor[p].vow.versions[block] <= history.behind[block]
           /\ NoneOlderThan(actor[p].vow.versions, IsAhead)

\* The floor rises only when such a walk has ended, or with the epoch.
FindablePagesAreFresh == LET None(buf) == FALSE IN NoneOlderThan(history.floor, None)

-----------------------------------------------------------------------------
(* Requests *)

\* A request asks for the floor of its time, which every page with its tag had reached.
WantedPagesAreFresh ==
    \A p \in Backends:
        LET want == actor[p].want
        IN want # NoRequest =>
            /\ want.tag.block \in Blocks /\ want.since <= history.floor[want.tag.block]
            /\ \A buf \in Wanted(p): HasPage(buf) => frame[buf].page.version >= want.since

\* The request passes to the pin, under which the tag cannot change.
AskedPagesAreFresh ==
    \A p \in Backends, buf \in Buffers:
        LET asked == actor[p].asked[buf]
        IN /\ asked # NoRequest =>
                /\ PinsPage(p, buf) /\ frame[buf].tag = asked.tag /\ asked.since <= history.floor[BlockIn(buf)]
                /\ HasPage(buf) => frame[buf].page.version >= asked.since
           /\ buf \in actor[p].delivered => asked # NoRequest /\ header[buf].valid

\* The library drops each pin that it takes for itself, so any other answers a request.
OtherPinsWereAskedFor ==
    \A p \in Backends, buf \in Buffers: actor[p].asked[buf] = NoRequest =>
        \/ actor[p].pins[buf] <= Count(WriteNeedsPin(p, buf)) + Count(PendingOn(p, {"Unpin", "Install"}, buf))
        \/ Pending(p, {"CleanUp"})

VersionsAreSound ==
    /\ PositionsCoverPages /\ CoveredIsDurable /\ ClaimsAreLogged /\ WritesAreLogged /\ VersionsRise /\ DirtyIsLatest
    /\ EpochsArePast /\ ChangesHaveTheirPages /\ NoChangeWhileForgetting /\ ForgettingDiscardsAll
    /\ InvalidationFindsOldPages /\ FindablePagesAreFresh /\ WantedPagesAreFresh /\ AskedPagesAreFresh
    /\ OtherPinsWereAskedFor

=============================================================================
