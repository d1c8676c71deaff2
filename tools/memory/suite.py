"""The memory-order checks in `make proofs` and `make verify-deep`."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from tools import process, seeded
from tools.checks import Check, row
from tools.errors import ToolError
from tools.memory.build import build, inputs
from tools.memory.orders import WEAKER, Order, orders
from tools.memory.search import SCENARIOS, Outcome, Scenario, Search, run, scenarios
from tools.paths import BUILD, ROOT, files

DEEP_FACTOR = 20
# These catch most weakenings, which spares the longer searches.
FIRST_TRIES = (Search("random", 200), Search("random", 2000))


def _log(name: str, text: str) -> Path:
    path = BUILD / "proofs" / f"memory-{name}" / "relacy.log"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


@cache
def _as_written(program: Path, scenario: Scenario, search: Search) -> Outcome:
    """A program is named for its contents, and a search is deterministic."""
    return run(program, scenario, search)


def _holds(scenario: Scenario, searches: Sequence[Search]) -> str:
    program, executions = build(), 0
    for search in searches:
        outcome = _as_written(program, scenario, search)
        if outcome.failure:
            log = _log(scenario.name, outcome.history)
            raise ToolError(f"{outcome.failure}\n{scenario.name}, {search}: every step is in {log}")
        executions += outcome.executions
    return f"{executions:,} executions"


def _require_all_listed(program: Path) -> None:
    compiled = process.run(program).split()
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


def weakenings(root: Path = ROOT) -> str:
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
        raise ToolError("\n".join(faults) or "no order was found")
    return f"{len(found)} orders, {len(caught)} weakenings caught"


def _catch_bug(bug: seeded.SeededBug, scenario: Scenario, expected: str) -> str:
    with seeded.planted(bug.edits) as root:
        program = build(root)
    for search in scenario.searches:
        if failure := run(program, scenario, search).failure:
            if expected not in failure:
                raise ToolError(f'{scenario.name} does not say "{expected}"\n{failure}')
            return f"caught by {scenario.name}: {expected}"
    raise ToolError(f"{scenario.name} passes")


def checks() -> list[Check]:
    check = partial(row, checker="Relacy", tags=("proofs", "relacy"), inputs=inputs(), cost=3)
    known, found = {each.name: each for each in scenarios()}, []
    for name, each in known.items():
        longer = [Search("random", each.seeds * DEEP_FACTOR)]
        for suffix, searches, cost in (("", each.searches, each.cost), ("-deep", longer, 30)):
            bound, find = "; ".join(map(str, searches)), partial(_holds, each, searches)
            own = partial(check, entry=each, cost=cost, deep=bool(suffix))
            found.append(own(f"memory-{name}{suffix}", each.claim, bound, find))
    claim = "Each order that is not relaxed says why, and weakening it alone is caught"
    read = [*inputs(), *files("src/**/*.[ch]", SCENARIOS)]
    found.append(
        check("memory-weakenings", claim, "each must fail", weakenings, inputs=read, cost=10)
    )
    for bug, name, expected in seeded.caught_by("relacy"):
        catch, entry = partial(_catch_bug, bug, known[name], expected), (bug, known[name])
        found.append(check(f"memory-{bug.name}", bug.title, "must fail", catch, entry=entry))
    return found
