------------------------- MODULE InterferenceTables -------------------------
(* Prints Interference for tools/concurrent/tables.py.                     *)
EXTENDS LockInterference, TLC

BufferChange(s, t) ==
    Facts([samePins |-> t.word.pins = s.word.pins, pinMore |-> t.word.pins = s.word.pins + 1,
           pinLess |-> t.word.pins = s.word.pins - 1, sameOwn |-> t.held.pins = s.held.pins,
           ownMore |-> t.held.pins = s.held.pins + 1, ownLess |-> t.held.pins = s.held.pins - 1])

Buffer == INSTANCE WordTables WITH
    Words <- HeaderWords, Holdings <- [pins: 0..MaxPins, claimed: BOOLEAN, custody: BOOLEAN],
    Kept <- SUBSET {"sameTag", "sameRef"},
    View <- BufferView, Ok <- BufferOk, Rely <- BufferRely, Moves <- BufferMoves, Change <- BufferChange

HandleChange(s, t) ==
    Facts([sameGeneration |-> t.word.generation = s.word.generation,
           nextGeneration |-> t.word.generation = s.word.generation + 1])

Handle == INSTANCE WordTables WITH
    Words <- [state: HandleStates, generation: 0..2, inRing: BOOLEAN, waiters: BOOLEAN],
    Holdings <- [own: BOOLEAN, custody: BOOLEAN, reaping: BOOLEAN, ringed: BOOLEAN],
    Kept <- {{}, {"noEarlier"}, {"noEarlier", "sameGeneration"}},
    View <- HandleView, Ok <- HandleOk, Rely <- HandleRely, Moves <- HandleMoves, Change <- HandleChange

NoChange(s, t) == {}

Ring == INSTANCE WordTables WITH
    Words <- [held: BOOLEAN, waiters: BOOLEAN], Holdings <- [mine: BOOLEAN], Kept <- {{}},
    View <- RingView, Ok <- RingOk, Rely <- RingRely, Moves <- RingMoves, Change <- NoChange

LockChange(s, t) ==
    Facts([sameSharers |-> t.word.sharers = s.word.sharers, sharerMore |-> t.word.sharers = s.word.sharers + 1,
           sharerLess |-> t.word.sharers = s.word.sharers - 1])

Lock == INSTANCE WordTables WITH
    Words <- LockWords, Holdings <- LockHoldings, Kept <- {{}},
    View <- LockView, Ok <- LockOk, Rely <- LockRely, Moves <- LockMoves, Change <- LockChange

Page == INSTANCE WordTables WITH
    Words <- PageWords, Holdings <- PageHoldings, Kept <- SUBSET {"samePosition"},
    View <- PageView, Ok <- PageOk, Rely <- PageRely, Moves <- PageMoves, Change <- NoChange

Where(tables, Holds(_)) == {i \in DOMAIN tables.views: Holds(tables.views[i])}

\* As strings, because TLC takes far longer to lay a large value out than to compute it.
Show(kind, tables) == PrintT(ToString(<<kind, tables>>))

ASSUME LET tables == Buffer!Tables
       IN Show("buffer", tables @@ [tests |-> [mayRetag |-> Where(tables, BufferMayRetag),
                                               maySetRef |-> Where(tables, BufferMaySetRef)]])
ASSUME Show("handle", Handle!Tables)
ASSUME Show("ring", Ring!Tables)
ASSUME Show("lock", Lock!Tables)
ASSUME LET tables == Page!Tables
       IN Show("page", tables @@ [tests |-> [maySetPosition |-> Where(tables, PageMaySetPosition)]])

=============================================================================
