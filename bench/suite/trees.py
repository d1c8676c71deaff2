"""The rows about trees: dependent visits in a warm pool, and the B+tree in a small one."""

from functools import partial

from bench.suite import workloads
from bench.suite.measure import OURS, Entry, Row, Target, count
from bench.suite.stage import Stage

SMALL_TREE, LARGE_TREES = 32, (10_000, 50_000, 100_000)
"""Leaves. A small tree fits in the processor's cache, and a large one does not."""
LEAVES = (SMALL_TREE, 1_000, *LARGE_TREES)
WAYS = {
    "memory": "plain memory",
    "peek": "peek",
    "lock": "pin and shared lock",
    "count": "two atomic additions",
    "berkeley_db": "Berkeley DB",
}


def _most(way: str, leaves: int, threads: int) -> float | None:
    """The most time that it may take, over plain memory's."""
    large = leaves in LARGE_TREES
    if way == "peek":
        return 1.15 if large else 2
    if way == "lock" and threads == 1:
        return 1.5 if large else 4
    return None


def _descent(stage: Stage, leaves: int, threads: int, pool: str = "empty") -> Row:
    """The targets are for a tree that is read into an empty pool."""
    sizes = (
        workloads.scaled(leaves, stage.blocks),
        threads,
        workloads.scaled(200_000, stage.blocks),
    )
    targets = [Target(f"ns a lookup, {words}", count(OURS, way)) for way, words in WAYS.items()]
    targets += [
        Target(
            f"time over plain memory's, {words}",
            count(OURS, f"{way}_ratio"),
            at_most=_most(way, leaves, threads) if pool == "empty" else None,
        )
        for way, words in WAYS.items()
        if way != "memory"
    ]
    entry = Entry(OURS, partial(stage.program, "descent", *sizes, pool))
    suffix = "" if pool == "empty" else "-away-from-home"
    return Row(f"descent/{leaves}-leaves-on-{threads}{suffix}", [entry], targets)


def _skewed(stage: Stage, threads: int) -> Row:
    frames = max(workloads.scaled(4_096, stage.blocks), 8 * threads)
    milliseconds = workloads.scaled(2_000, stage.blocks)
    run = partial(stage.program, "btree_skewed", stage.scratch, frames, threads, milliseconds)
    figures = {
        "operations_a_second": "operations a second",
        "hit_rate": "hit rate",
        "share_of_device": "share of the device's rate",
        "hit_rate_before_scan": "hit rate just before a scan",
        "hit_rate_after_scan": "hit rate just after it",
    }
    targets = [Target(words, count(OURS, key)) for key, words in figures.items()]
    return Row(f"tree/btree-skewed-on-{threads}", [Entry(OURS, run)], targets)


def tree_rows(stage: Stage) -> list[Row]:
    return [
        *(_descent(stage, leaves, threads) for leaves in LEAVES for threads in (1, 2)),
        *(_descent(stage, leaves, 1, "full") for leaves in (SMALL_TREE, LARGE_TREES[1])),
        *(_skewed(stage, threads) for threads in (1, 2, 16)),
    ]
