"""The trace checks of `make conformance`. Each leaves its files in build/conformance/NAME/."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import product
from pathlib import Path

from tools import seeded
from tools.checks import Check, row
from tools.concurrent.harnesses import CATALOG
from tools.conformance import action_map, record, replay, selection
from tools.conformance.actions import actions
from tools.conformance.traces import Run, Shape
from tools.conformance.validate import Verdict, validate
from tools.errors import ToolError
from tools.model import catalog, modules
from tools.paths import BUILD, ROOT
from tools.simulator import build

OUTPUT = BUILD / "conformance"
SEEDS, WRITE_SEEDS = 1000, 400
DEEP_SEEDS, DEEP_WRITE_SEEDS = 1500, 400
# An action that one run in a thousand takes is looked for among later seeds.
RARE_SEEDS, RARE_BATCH = range(SEEDS, SEEDS + 3000), 250
THREAD_ROUNDS, DEEP_THREAD_ROUNDS = 60, 1000
SHAPES = {
    "traces-crowded": Shape("io_uring", backends=3, buffers=2, depth=1),
    "traces-roomy": Shape("io_uring", backends=3, buffers=5, depth=2),
    "traces-sync": Shape("sync", backends=3, buffers=2, depth=2),
    "traces-worker": Shape("worker", backends=2, buffers=4, depth=3, queue=2),
    "traces-writes": Shape("io_uring", backends=3, buffers=3, depth=2, write_combine=3),
    "traces-writes-sync": Shape("sync", backends=2, buffers=4, depth=1, write_combine=2),
    "traces-writes-worker": Shape("worker", backends=3, buffers=1, depth=2, write_combine=1),
}
_THREADS_MUST_TAKE = {
    "read": ("TakeCompletion",),
    "write": ("TakeCompletion", "IssueWrite", "FlushLog", "EndSync"),
}

_locks = {name: threading.Lock() for name in SHAPES}


def _accepted(runs: Sequence[Run], name: str) -> Verdict:
    verdict = validate(runs, OUTPUT / name)
    if verdict.rejection:
        raise ToolError(verdict.rejection)
    return verdict


def _record_seeds(shape: Shape, seeds: range) -> list[Run]:
    runs = record.seeds(shape, seeds)
    for seed, run in zip(seeds, runs, strict=True):
        if run.outcome != "passed":
            raise ToolError(f"the simulator reports {run.outcome} at seed {seed} of {shape}")
    return runs


def _seeds_of(name: str) -> int:
    return WRITE_SEEDS if SHAPES[name].write_combine else SEEDS


@cache
def _validate_shape(name: str) -> Verdict:
    seeds = range(_seeds_of(name))
    return _accepted(selection.novel(_record_seeds(SHAPES[name], seeds)), name)


def _verdict_of(name: str) -> Verdict:
    """Validates a shape once, whether its own check asks first or the action map does."""
    with _locks[name]:
        return _validate_shape(name)


def _consumed(verdict: Verdict) -> str:
    return f"{verdict.events:,} events, {len(verdict.taken)} actions"


def _simulated(name: str) -> str:
    return _consumed(_verdict_of(name))


def _every_seed(shape: Shape, name: str) -> str:
    count = DEEP_WRITE_SEEDS if shape.write_combine else DEEP_SEEDS
    return _consumed(_accepted(_record_seeds(shape, range(SEEDS, SEEDS + count)), name))


def _threads(rounds: int, mode: str, name: str) -> str:
    verdict = _accepted(record.threads(rounds, mode, OUTPUT / name), name)
    if missing := [action for action in _THREADS_MUST_TAKE[mode] if action not in verdict.taken]:
        raise ToolError(f"the threads never took {' or '.join(missing)}")
    return _consumed(verdict)


def _catch(bug: seeded.SeededBug, shape: str, expected: str, name: str) -> str:
    with seeded.planted(bug.edits) as root:
        runs = selection.novel(record.seeds(SHAPES[shape], range(_seeds_of(shape) // 2), root))
    rejection = validate(runs, OUTPUT / name).rejection
    if not rejection.startswith(expected):
        raise ToolError(f"not caught as: {expected}\n{rejection}")
    return f"caught: {expected}"


def _rare_verdicts(missing: set[str]) -> Iterator[Verdict]:
    """Of the first runs that take those actions, so that having them is not left to luck."""
    for first, (name, shape) in product(RARE_SEEDS[::RARE_BATCH], reversed(SHAPES.items())):
        for run in _record_seeds(shape, range(first, first + RARE_BATCH)) if missing else ():
            if found := missing.intersection(event.action for event in run.events):
                missing -= found
                yield _accepted([run], f"{name}-rare")


def action_table() -> list[action_map.Row]:
    verdicts = [_verdict_of(name) for name in SHAPES]
    if rows := frozenset.intersection(*(verdict.missing_rows for verdict in verdicts)):
        raise ToolError(f"no trace uses these rows of the StartBufferIO table: {[*rows]}")
    taken = sum((Counter(verdict.taken) for verdict in verdicts), Counter[str]())
    missing = {each.name for each in actions() if not each.excuse} - taken.keys()
    return action_map.rows(sum((Counter(v.taken) for v in _rare_verdicts(missing)), taken))


def _map_actions() -> str:
    table = action_table()
    (OUTPUT / action_map.PAGE.name).write_text(action_map.markdown(table), "utf-8")
    if holes := action_map.holes(table):
        raise ToolError("\n".join(holes))
    absent = sum(bool(each.action.excuse) for each in table)
    return f"{len(table) - absent} actions and every row; {absent} more are not in traces"


def _inputs() -> list[Path]:
    found = [*build.inputs(), *record.SOURCES.iterdir(), ROOT / CATALOG, catalog.catalog_file()]
    return found + modules.closure("Trace") + modules.closure("Bugs")


def _check(
    name: str,
    claim: str,
    bound: str,
    find: Callable[[], str],
    cost: float,
    *,
    deep: bool = False,
    entry: object = None,
) -> Check:
    check = partial(row, checker="TLC", tags=("conformance", "traces"), inputs=_inputs())
    return check(name, claim, bound, find, cost=cost, deep=deep, entry=entry)


def _trace_checks() -> Iterator[Check]:
    for name, shape in SHAPES.items():
        claim = f"Simulated runs under {shape.method} are behaviours of Protocol"
        bound = f"tested: {shape.backends} backends, {shape.buffers} buffers, depth {shape.depth}"
        yield _check(name, claim, bound, partial(_simulated, name), 15)
        deep = f"{name}-every-seed"
        yield _check(deep, claim, bound, partial(_every_seed, shape, deep), 120, deep=True)
    for mode, name in (("read", "traces-threads"), ("write", "traces-threads-writes")):
        claim = f"Real threads that {mode} on real io_uring behave as the specification says"
        for title, rounds in ((name, THREAD_ROUNDS), (f"{name}-long", DEEP_THREAD_ROUNDS)):
            find, deep_run = partial(_threads, rounds, mode, title), rounds > THREAD_ROUNDS
            yield _check(title, claim, "tested: 3 threads", find, 10, deep=deep_run)


def checks() -> list[Check]:
    found = list(_trace_checks())
    for route in replay.ROUTES:
        name, claim = f"replay-B1-{route}", f"The C survives B1's schedule, arriving before {route}"
        find = partial(replay.replay, route, OUTPUT / name)
        bug = seeded.bugs()[replay.ROUTES[route][1]]
        found.append(_check(name, claim, "TLC's counterexample", find, 8, entry=bug))
    for bug, shape, expected in seeded.caught_by("traces"):
        name = f"traces-seeded-{bug.name}"
        catch = partial(_catch, bug, f"traces-{shape}", expected, name)
        found.append(_check(name, bug.title, "must fail", catch, 8, entry=bug))
    claim = "Each action has its C function, its proof or harness, and traces"
    return [*found, _check("action-map", claim, "docs/actions.md", _map_actions, -1)]
