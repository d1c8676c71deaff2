"""The simulator's checks in `make conformance` and `make verify-deep`."""

import time
from collections.abc import Callable
from functools import partial

from tools import seeded
from tools.checks import Check
from tools.paths import ROOT
from tools.results import Result, Status
from tools.simulator.build import build, inputs
from tools.simulator.run import run_seeds

SEEDS = 10_000
DEEP_SEEDS = 1_000_000
# A search ends at its first catch. This is far more than any needs, so that none depends on luck.
SEARCHED_SEEDS = 100_000
CLAIM = "The library delivers the right pages, loses no change and never hangs, under faults"

Finding = tuple[Status, str, str]  # with its outcome and its detail


def _simulate(seeds: int) -> Finding:
    outcome = run_seeds(build(), seeds)
    if outcome.kind is None:
        return Status.PASSED, "no failure", ""
    if outcome.seed is None:
        return Status.FAILED, outcome.kind, outcome.report
    replay = f"To see every step: make simulate SEED={outcome.seed}"
    return Status.FAILED, f"{outcome.kind} at seed {outcome.seed}", outcome.report + replay


def _catch(bug: seeded.SeededBug) -> Finding:
    with seeded.planted(bug.edits) as root:
        program = build(root)
    found = []
    for kind in bug.simulator:
        outcome = run_seeds(program, SEARCHED_SEEDS, seek=kind)
        if outcome.kind is None:
            return Status.FAILED, f"no seed ends in {kind}", outcome.report
        found.append(f"{kind} at seed {outcome.seed}")
    return Status.PASSED, f"caught: {', '.join(found)}", ""


def _check(name: str, claim: str, bound: str, find: Callable[[], Finding], *, deep: bool) -> Check:
    def run() -> Result:
        start = time.monotonic()
        status, outcome, detail = find()
        seconds = time.monotonic() - start
        return Result(name, claim, "simulator", bound, status, outcome, seconds, detail)

    files = [*inputs(), ROOT / seeded.CATALOG]
    return Check(name, ("conformance", "simulator"), files, run, 120 if deep else 2, deep)


def checks() -> list[Check]:
    found = [
        _check(name, CLAIM, f"{seeds:,} seeds", partial(_simulate, seeds), deep=seeds > SEEDS)
        for name, seeds in (("simulator-seeds", SEEDS), ("simulator-million", DEEP_SEEDS))
    ]
    for name, bug in seeded.bugs().items():
        if bug.simulator:
            catch = partial(_catch, bug)
            found.append(_check(f"simulator-{name}", bug.title, "must fail", catch, deep=False))
    return found
