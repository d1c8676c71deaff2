"""The simulator's checks in `make conformance` and `make verify-deep`."""

from functools import partial

from tools import seeded
from tools.checks import Check, row
from tools.errors import ToolError
from tools.simulator.build import build, inputs
from tools.simulator.run import run_seeds

SEEDS = 10_000
DEEP_SEEDS = 1_000_000
# A search ends at its first catch. This is far more than any needs, so that none depends on luck.
SEARCHED_SEEDS = 100_000
CLAIM = "The library delivers the right pages, loses no change and never hangs, under faults"


def _simulate(seeds: int) -> str:
    outcome = run_seeds(build(), seeds)
    if outcome.kind is None:
        return "no failure"
    if outcome.seed is None:
        raise ToolError(f"{outcome.kind}\n{outcome.report}")
    replay = f"To see every step: make simulate SEED={outcome.seed}"
    raise ToolError(f"{outcome.kind} at seed {outcome.seed}\n{outcome.report}{replay}")


def _catch(bug: seeded.SeededBug) -> str:
    with seeded.planted(bug.edits) as root:
        program = build(root)
    found = []
    for kind in bug.simulator:
        outcome = run_seeds(program, SEARCHED_SEEDS, seek=kind)
        if outcome.kind is None:
            raise ToolError(f"no seed ends in {kind}\n{outcome.report}")
        found.append(f"{kind} at seed {outcome.seed}")
    return f"caught: {', '.join(found)}"


def checks() -> list[Check]:
    check = partial(row, checker="simulator", tags=("conformance", "simulator"), inputs=inputs())
    found = [
        check(name, CLAIM, f"{n:,} seeds", partial(_simulate, n), cost=cost, deep=n > SEEDS)
        for name, n, cost in (
            ("simulator-seeds", SEEDS, 15),
            ("simulator-million", DEEP_SEEDS, 900),
        )
    ]
    return found + [
        check(f"simulator-{name}", bug.title, "must fail", partial(_catch, bug), entry=bug)
        for name, bug in seeded.bugs().items()
        if bug.simulator
    ]
