"""The memory-order checks in `make proofs` and `make verify-deep`."""

import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from tools import seeded
from tools.checks import Check
from tools.errors import ToolError
from tools.memory.build import build, inputs
from tools.memory.orders import WEAKER, Order, orders
from tools.memory.search import SCENARIOS, Outcome, Scenario, Search, run, scenarios
from tools.paths import BUILD, ROOT
from tools.results import Result, Status

DEEP_FACTOR = 20
# These catch most weakenings, which spares the longer searches.
FIRST_TRIES = (Search("random", 200), Search("random", 2000))

Finding = tuple[Status, str, str]  # with its outcome and its detail


def _log(name: str, text: str) -> Path:
    path = BUILD / "proofs" / f"memory-{name}" / "relacy.log"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


@cache
def _as_written(program: Path, scenario: Scenario, search: Search) -> Outcome:
    """A program is named for its contents, and a search is deterministic."""
    return run(program, scenario, search)


def _holds(scenario: Scenario, searches: Sequence[Search]) -> Finding:
    program, executions = build(), 0
    for search in searches:
        outcome = _as_written(program, scenario, search)
        if outcome.failure:
            log = _log(scenario.name, outcome.history)
            detail = f"{scenario.name}, {search}: {outcome.failure}\nEvery step is in {log}"
            return Status.FAILED, outcome.failure, detail
        executions += outcome.executions
    return Status.PASSED, f"{executions:,} executions", ""


def _require_all_listed(program: Path) -> None:
    compiled = subprocess.run([program], capture_output=True, text=True, check=True).stdout.split()
    if odd := set(compiled) ^ {scenario.name for scenario in scenarios()}:
        raise ToolError(f"{SCENARIOS} and the checker disagree on {', '.join(sorted(odd))}")


def _tries(order: Order) -> Iterator[tuple[Scenario, Search]]:
    likely = [each for each in scenarios() if any(text in order.code for text in each.first_for)]
    for group in (likely, [each for each in scenarios() if each not in likely]):
        yield from ((scenario, search) for search in FIRST_TRIES for scenario in group)
        yield from ((scenario, search) for scenario in group for search in scenario.searches)


def _catch_weakening(program: Path, order: Order, weaker: str) -> str | None:
    """A failure counts only if the same search passes with the order as it is written."""
    for scenario, search in _tries(order):
        outcome = run(program, scenario, search, (str(order.file), str(order.line), weaker))
        if outcome.failure and not _as_written(program, scenario, search).failure:
            return f"{scenario.name}: {outcome.failure}"
    return None


def weakenings(root: Path = ROOT) -> Finding:
    found, program = orders(root), build(root)
    _require_all_listed(program)
    faults = [
        f'{order.place}: no comment above says "{word}: why"'
        for order in found
        for word in order.unexplained
    ]
    caught = []
    for order in found:
        for weaker in WEAKER[order.name]:
            change = f"{order.place}: {order.name} weakened to {weaker}"
            if failure := _catch_weakening(program, order, weaker):
                caught.append(f"{change}\n    {failure}\n")
            else:
                faults.append(f"{change} fails no scenario: relax it, or add one")
    if root == ROOT:
        _log("weakenings", "".join(caught))
    if faults or not caught:
        return Status.FAILED, faults[0] if faults else "no order was found", "\n".join(faults)
    return Status.PASSED, f"{len(found)} orders, {len(caught)} weakenings caught", ""


def _catch_bug(bug: seeded.SeededBug, name: str, expected: str) -> Finding:
    with seeded.planted(bug.edits) as root:
        program = build(root)
    scenario = next(each for each in scenarios() if each.name == name)
    for search in scenario.searches:
        if failure := run(program, scenario, search).failure:
            if expected not in failure:
                return Status.FAILED, f'{scenario.name} does not say "{expected}"', failure
            return Status.PASSED, f"caught by {scenario.name}: {expected}", ""
    return Status.FAILED, f"{scenario.name} passes", ""


def _check(
    name: str, claim: str, bound: str, find: Callable[[], Finding], *, deep: bool = False
) -> Check:
    def checked() -> Result:
        start = time.monotonic()
        status, outcome, detail = find()
        seconds = time.monotonic() - start
        return Result(f"memory-{name}", claim, "Relacy", bound, status, outcome, seconds, detail)

    files = [*inputs(), ROOT / seeded.CATALOG]
    return Check(f"memory-{name}", ("proofs", "relacy"), files, checked, 30 if deep else 2, deep)


def checks() -> list[Check]:
    found = []
    for scenario in scenarios():
        searches, longer = scenario.searches, [Search("random", scenario.seeds * DEEP_FACTOR)]
        name, claim = scenario.name, scenario.claim
        found += [
            _check(name, claim, "; ".join(map(str, searches)), partial(_holds, scenario, searches)),
            _check(
                f"{name}-deep", claim, str(longer[0]), partial(_holds, scenario, longer), deep=True
            ),
        ]
    claim = "Each order that is not relaxed says why, and weakening it alone is caught"
    found.append(_check("weakenings", claim, "each must fail", weakenings))
    for bug, name, expected in seeded.caught_by("relacy"):
        catch = partial(_catch_bug, bug, name, expected)
        found.append(_check(bug.name, bug.title, "must fail", catch))
    return found
