"""What is measured, and the target for each figure."""

import os
import time
from collections.abc import Callable
from functools import partial
from itertools import product

from bench.suite import workloads
from bench.suite.measure import OURS, Entry, Medians, Row, Sample, Target, count
from bench.suite.stage import PASSES, Stage
from bench.suite.trees import tree_rows

VERSIONS = {"PostgreSQL 18": 18, "PostgreSQL 19": 19}
PEER_SETTINGS = ["--depth 64", "--depth 256 --combine 128"]
LARGER = 10
CHECKPOINT_DEPTH = 128
CHECKPOINT_PAGES = 50_000
CHECKPOINT_RATE = 10_000
WAITS = {"median_us": "median", "p999_us": "99.9th percentile", "worst_us": "worst"}

BATCHED = "--iodepth_batch_submit=32 --iodepth_batch_complete_max=32"
FIO_READS = {
    "random": [
        "--rw=randread --bs=8k --iodepth=64",
        f"--rw=randread --bs=8k --iodepth=128 {BATCHED}",
        f"--rw=randread --bs=8k --iodepth=256 {BATCHED} --fixedbufs",
    ],
    "sequential": [
        "--rw=read --bs=128k --iodepth=64",
        "--rw=read --bs=256k --iodepth=32 --fixedbufs",
        "--rw=read --bs=1m --iodepth=16 --fixedbufs",
    ],
}
FIO_WRITES = [
    f"--rw=randwrite --bs=8k --iodepth={CHECKPOINT_DEPTH} {BATCHED}",
    f"--rw=write:16k --bs=8k --iodepth={CHECKPOINT_DEPTH}",
    f"--rw=write:16k --bs=8k --iodepth={CHECKPOINT_DEPTH} {BATCHED} --fixedbufs",
]


def _speed_up(*rivals: str, of: str = OURS) -> Callable[[Medians], float]:
    """Over the fastest of the rivals."""
    return lambda m: min(m[rival]["seconds"] for rival in rivals) / m[of]["seconds"]


def _over_postgres(factor: float) -> Target:
    return Target("speed-up over the faster PostgreSQL", _speed_up(*VERSIONS), at_least=factor)


def _postgres(stage: Stage, name: str, kind: str, options: list[str]) -> list[Entry]:
    run = partial(stage.postgres, VERSIONS[name], kind, *options)
    return [Entry(name, partial(run, *s.split()), s, "peer") for s in PEER_SETTINGS]


def _plain(stage: Stage, kind: str, cache: str) -> list[Entry]:
    def run(call: str) -> Sample:
        return stage.program("plain", call, cache, stage.data(), stage.listing(kind))

    return [Entry(c, partial(run, c), f"{cache} page cache") for c in ("pread", "mmap")]


def _fio_reads(stage: Stage, kind: str) -> list[Entry]:
    def run(setting: str) -> Sample:
        blocks = len(workloads.generate(kind, stage.blocks))
        return stage.fio(stage.data(), blocks, f"--readonly {setting}", loops=PASSES)

    return [Entry("fio", partial(run, s), s, "fio") for s in FIO_READS.get(kind, [])]


def _main(stage: Stage, kind: str, targets: list[Target], **variants: str) -> Row:
    """Each variant is a further contender: waitref with that option."""
    hot = ["--hot"] if kind == "hits" else []
    read = partial(stage.read, kind, "--direct", *hot)
    entries = [Entry(OURS, read)]
    for version in VERSIONS:
        entries += _postgres(stage, version, kind, hot)
    entries += _fio_reads(stage, kind) + _plain(stage, kind, "warm" if hot else "cold")
    entries += [Entry(label, partial(read, option), option) for label, option in variants.items()]
    return Row(f"main/{kind}", entries, targets)


def _main_rows(stage: Stage) -> list[Row]:
    near_fio = Target("share of fio's speed", _speed_up("fio"), at_least=0.9)
    over_waiting = Target("speed-up over --on-busy wait", _speed_up("waiting"), at_least=7.5)
    batching = Target("speed-up from probing in batches", _speed_up("unbatched"))
    return [
        _main(stage, "repeat", [_over_postgres(3), over_waiting], waiting="--on-busy=wait"),
        _main(stage, "index", [_over_postgres(1.3)]),
        _main(stage, "random", [_over_postgres(0.95), near_fio]),
        _main(stage, "sequential", [_over_postgres(1.1), near_fio]),
        _main(stage, "hits", [_over_postgres(5), batching], unbatched="--no-batch-probe"),
    ]


def _against_19(
    stage: Stage, group: str, factors: dict[str, float], ours: str, theirs: str
) -> list[Row]:
    rival = "PostgreSQL 19"
    rows = []
    for kind, factor in factors.items():
        entries = [Entry(OURS, partial(stage.read, kind, *ours.split()))]
        entries += _postgres(stage, rival, kind, theirs.split())
        entries += _plain(stage, kind, "warm") if group == "buffered" else []
        targets = [Target(f"speed-up over {rival}", _speed_up(rival), at_least=factor)]
        if kind in ("descending", "interleaved"):
            entries.append(Entry("forward", partial(stage.read, "sequential", *ours.split())))
            slowdown = _speed_up(OURS, of="forward")
            targets.append(Target("time, over a forward scan's", slowdown, at_most=1.3))
        rows.append(Row(f"{group}/{kind}", entries, targets))
    return rows


def _pool_rows(stage: Stage) -> list[Row]:
    def probe(what: str) -> list[Entry]:
        return [Entry(OURS, lambda: stage.program("probe", what, stage.data()))]

    scan = partial(stage.read, "sequential", "--direct", passes=0)
    hits = partial(stage.read, "hits", "--direct", "--hot")
    return [
        Row(
            "pool/shared-scan",
            [Entry(f"2 {kind}", partial(scan, f"--{kind}=2")) for kind in ("threads", "processes")],
            [
                Target(
                    "reads of each block",
                    lambda m: max(
                        m[f"2 {kind}"]["blocks_read"] for kind in ("threads", "processes")
                    )
                    / stage.blocks,
                    at_most=1,
                )
            ],
        ),
        Row(
            "pool/two-threads",
            [Entry(OURS, hits), Entry("2 threads", partial(hits, "--threads=2"))],
            [
                Target(
                    "hits a second, over one thread's",
                    lambda m: 2 * _speed_up(OURS, of="2 threads")(m),
                    at_least=1.7,
                )
            ],
        ),
        Row(
            "pool/pin",
            probe("pin"),
            [Target("ns for a cached pin and unpin", lambda m: m[OURS]["seconds"] * 1e9)],
        ),
        Row(
            "pool/early-stop",
            probe("stop"),
            [Target("blocks read to deliver one", count(OURS, "blocks_read"), at_most=32)],
        ),
        Row(
            "pool/memory",
            probe("memory"),
            [
                Target("bytes a frame, beyond its page", count(OURS, "bytes_a_frame"), at_most=128),
                Target("bytes a backend, without its ring", count(OURS, "bytes_a_backend")),
            ],
        ),
    ]


def _scale(stage: Stage, kind: str) -> Row:
    def slowdown(m: Medians) -> float:
        small, large = (m[name]["seconds"] / m[name]["blocks"] for name in (OURS, "ten times"))
        return large / small

    read = partial(stage.read, kind, "--direct", *(["--hot"] if kind == "hits" else []))
    entries = [
        Entry(OURS, read),
        Entry("ten times", partial(read, scale=LARGER, passes=1)),
    ]
    target = Target("time a block at ten times the size", slowdown, at_most=1.5)
    return Row(f"scale/{kind}", entries, [target])


def _checkpoint(stage: Stage) -> Row:
    pages = workloads.scaled(CHECKPOINT_PAGES, stage.blocks)
    file = partial(stage.own_file, "scattered", 3 * pages)

    def ours(depth: int, method: str) -> Sample:
        return stage.program("checkpoint", file(), pages, depth, method)

    def fio(setting: str) -> Sample:
        # Synced here, because with --fixedbufs fio's own --end_fsync flushes nothing.
        writing = stage.fio(file(), pages, setting)["seconds"]
        with file().open("rb") as written:
            started = time.perf_counter()
            os.fdatasync(written)
            syncing = time.perf_counter() - started
        return {"seconds": writing + syncing, "sync_seconds": syncing}

    single = "one at a time"
    entries = [Entry(OURS, partial(ours, CHECKPOINT_DEPTH, "auto"))]
    entries += [Entry(single, partial(ours, 1, m), m, single) for m in ("auto", "sync")]
    entries += [Entry("fio", partial(fio, setting), setting, "fio") for setting in FIO_WRITES]
    targets = [
        Target("speed-up over one write at a time", _speed_up(single), at_least=3),
        Target("time, over fio's at the same depth", _speed_up(OURS, of="fio"), at_most=1.2),
        Target(
            "share of fio's time that is the sync",
            lambda m: m["fio"]["sync_seconds"] / m["fio"]["seconds"],
        ),
    ]
    return Row("write/checkpoint", entries, targets)


def _bulk_load(stage: Stage, loaders: int) -> Row:
    pages = workloads.scaled(16_384, stage.blocks)
    load = partial(stage.program, "bulk_load", stage.scratch, pages, loaders)
    modes = ("eager", "lazy")
    gain = _speed_up("lazy", of="eager")
    targets = [Target("speed-up from eager eviction", gain, at_least=1.2 if loaders > 1 else None)]
    counts = {"log_flushes": "calls to flush the log", "log_syncs": "log syncs", "writes": "writes"}
    for key, words in counts.items():
        targets += [Target(f"{words}, {mode}", count(mode, key)) for mode in modes]
    return Row(f"write/load-{loaders}", [Entry(m, partial(load, m)) for m in modes], targets)


def _waits(what: str, contender: str) -> list[Target]:
    return [
        Target(f"us for {what}, {contender}: {words}", count(contender, key))
        for key, words in WAITS.items()
    ]


def _btree_insert(stage: Stage) -> Row:
    run = partial(stage.program, "btree_insert", stage.scratch)
    inserts = workloads.scaled(200_000, stage.blocks)
    readers = {"8 readers": 8, "no reader": 0}
    entries = [Entry(name, partial(run, inserts, n)) for name, n in readers.items()]
    targets = [target for name in readers for target in _waits("an insert", name)]
    counts = {"calls": "inserts", "splits": "splits", "lookups": "lookups"}
    targets += [Target(f"{words}, 8 readers", count("8 readers", k)) for k, words in counts.items()]
    return Row("latency/btree-insert", entries, targets)


def _paced_checkpoint(stage: Stage) -> Row:
    pages = workloads.scaled(CHECKPOINT_PAGES, stage.blocks)

    def run(mode: str) -> Sample:
        written = stage.own_file("scattered", 3 * pages)
        return stage.program(
            "paced_checkpoint", written, stage.data(), pages, CHECKPOINT_RATE, mode
        )

    modes = ("paced", "unpaced", "idle")
    targets = []
    for mode in modes:
        targets += [*_waits("a read", mode), Target(f"reads, {mode}", count(mode, "calls"))]
    return Row("latency/paced-checkpoint", [Entry(m, partial(run, m)) for m in modes], targets)


def _contended_lock(stage: Stage, threads: int) -> Row:
    milliseconds = workloads.scaled(1000, stage.blocks)
    entries, targets = [], []
    for percent, hold in product((100, 10), (0, 20)):
        mix = f"{percent}% exclusive, held {hold} us"
        run = partial(stage.program, "contended_lock", threads, percent, hold, milliseconds)
        entries.append(Entry(mix, run))
        targets += [
            Target(f"locks a second, {mix}", count(mix, "locks_a_second")),
            Target(f"least thread's share of the mean, {mix}", count(mix, "least_share")),
        ]
    return Row(f"lock/contended-{threads}", entries, targets)


def all_rows(stage: Stage) -> list[Row]:
    combining = Target(
        "blocks a write", lambda m: m[OURS]["blocks_written"] / m[OURS]["writes"], at_least=8
    )
    # Each further pattern has the target of the main row that it is most like.
    patterns = {"descending": 1.1, "interleaved": 1.1, "strided": 0.95, "skewed": 0.95}
    # Hits are left out: they do no IO, whatever the method or the cache.
    no_slower = dict.fromkeys(("repeat", "index", "random", "sequential"), 1.0)
    return [
        *_main_rows(stage),
        *_against_19(stage, "pattern", patterns, "--direct", ""),
        *_against_19(stage, "buffered", no_slower | {"sequential": 1.1}, "", "--buffered"),
        *_against_19(stage, "worker", no_slower, "--direct --method=worker", "--method worker"),
        *_pool_rows(stage),
        *tree_rows(stage),
        *(_scale(stage, kind) for kind in ("random", "sequential", "hits")),
        Row("write/copy", [Entry(OURS, stage.copy)], [combining]),
        _checkpoint(stage),
        *(_bulk_load(stage, loaders) for loaders in (1, 4, 16)),
        _btree_insert(stage),
        _paced_checkpoint(stage),
        *(_contended_lock(stage, threads) for threads in (2, 16)),
    ]
