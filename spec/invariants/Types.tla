-------------------------------- MODULE Types -------------------------------
(***************************************************************************)
(* The type of each constant and variable.  No size is fixed, but each set *)
(* that a constant or a variable holds is finite.                          *)
(***************************************************************************)
EXTENDS State

Constants ==
    /\ MaxPins \in Int /\ MaxSharers \in Int /\ PoolSize \in Int /\ Depth \in Int /\ QueueSize \in Int
    /\ Backends \in SUBSET STRING /\ Workers \in SUBSET STRING /\ Blocks \in SUBSET Int
    /\ Method \in STRING /\ QueueOf \in [Actors -> STRING] /\ Writes \in BOOLEAN

\* @type: Set($id);
AnyId == STRING \X Int
\* @type: Set($channel);
AnyChannel == STRING \X STRING \X Int
AnyRef == [handle: AnyId, generation: Int]
AnyTag == [block: Int, epoch: Int]
AnyRequest == [tag: AnyTag, since: Int, own: Int]
AnyPage == [block: Int, version: Int, logged: Int]
AnyEntry == [buffer: Buffers, block: Int]
AnyVersions == [Blocks -> Int]
Locks == Buffers \cup {CheckpointLock}

AnyTask ==
    [op: STRING, buffers: Seq(Locks), handles: Seq(Handles), pages: Seq(AnyEntry), blocks: SUBSET Int,
     number: Int, options: SUBSET STRING, channel: AnyChannel]

AnyActor ==
    [todo: Seq(AnyTask), asleep: AnyChannel, pins: [Buffers -> Nat], locks: SUBSET Locks, ahead: SUBSET STRING,
     want: AnyRequest, claims: Seq(Buffers), hostClaims: SUBSET Buffers, handedOut: AnyId, staged: Seq(Handles),
     batch: BOOLEAN, ref: AnyRef,
     list: [waiting: SUBSET AnyEntry, left: SUBSET AnyEntry, seen: SUBSET AnyEntry, owed: AnyVersions],
     covered: Int, victim: Int, status: STRING, asked: [Buffers -> AnyRequest], delivered: SUBSET Buffers,
     taken: SUBSET Buffers, vow: [kind: STRING, versions: AnyVersions], awaited: SUBSET AnyRef, calls: Int]

Types ==
    /\ header \in [Buffers -> [pins: Int, tagValid: BOOLEAN, valid: BOOLEAN, dirty: BOOLEAN, inProgress: BOOLEAN,
                               error: BOOLEAN, published: BOOLEAN, waiters: BOOLEAN, outdated: BOOLEAN]]
    /\ frame \in [Buffers -> [tag: AnyTag, ref: AnyRef, position: Int, page: AnyPage, filledIn: Int]]
    /\ lock \in [Locks -> [sharers: Nat, exclusive: BOOLEAN, waiters: BOOLEAN, reserved: BOOLEAN, draining: BOOLEAN]]
    /\ handle \in [Handles -> [state: HandleStates, generation: Int, inRing: BOOLEAN, waiters: BOOLEAN]]
    /\ io \in [Handles -> [kind: STRING, buffers: Seq(Buffers), block: Int, holds: SUBSET Buffers, place: STRING,
                           moved: Nat, misdirected: BOOLEAN]]
    /\ ring \in [Backends -> [held: BOOLEAN, waiters: BOOLEAN]]
    /\ queue \in [Queues -> [entries: Seq(Handles), idle: SUBSET Workers]]
    /\ epoch \in Int
    /\ syncs \in [cleaned: Int, synced: Int, failed: BOOLEAN]
    /\ file \in [cache: [Blocks -> AnyPage], disk: [Blocks -> AnyPage], unsynced: SUBSET Blocks, syncing: SUBSET AnyPage]
    /\ durable \in Int
    /\ actor \in [Actors -> AnyActor]
    /\ history \in [latest: AnyVersions, discarded: AnyVersions, behind: AnyVersions, floor: AnyVersions,
                    promised: AnyVersions, zeroed: SUBSET Int, doomed: SUBSET AnyId, gone: SUBSET Int, syncFailed: BOOLEAN]

=============================================================================
