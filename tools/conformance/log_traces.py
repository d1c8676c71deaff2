"""Records runs of src/log/ in the simulator, and has TLC validate them against LogFlush."""

import subprocess
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

from tools import seeded
from tools.checks import Check, row
from tools.errors import ToolError
from tools.model import modules
from tools.model.runs import write_module
from tools.paths import BUILD, ROOT
from tools.simulator import build as simulator
from tools.tla.tlc import run_tlc
from tools.tla.values import format_value

# The action, committer, subject, detail and window: see tests/conformance/logged.c.
Event: TypeAlias = tuple[str, int, int, int, tuple[int, ...]]

_OUTPUT = BUILD / "conformance"
_SEEDS = 2000
_SOURCES = (ROOT / "tests/conformance/logged.c", ROOT / "tests/conformance/recorder.c")
_SECONDS = 120
_CONTEXT_EVENTS = 12
# The C gives up after fewer attempts than this, which LogFlush allows at any time.
_CONFIG = """SPECIFICATION TraceSpec
CONSTANTS Committers = {0, 1, 2} BlockSize = 2 RingSize = 6 Slots = {0, 1, 2, 3}
    RecordLengths = {1, 2} Attempts = 1000 Cached = %s
INVARIANTS Report DurableSurvives NoBlockInTwoWrites RingKeepsWhatIsNotDurable OnlyALossIsFinal
"""


def _features(events: Sequence[Event]) -> Iterator[object]:
    """Which action follows which, and whether the log has failed or has several flushes open."""
    for (before, *_), (action, _, _, _, window) in pairwise(events):
        failed, ends = window[0], window[5::2]
        yield (action, failed) if failed else (before, action, sum(map(bool, ends)) > 1)


def _record(mode: str, root: Path) -> dict[int, list[Event]]:
    """By seed, the runs that are the first to show some feature."""
    command = [str(simulator.build(root, _SOURCES, ("-DWR_TRACING",))), mode, str(_SEEDS)]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=_SECONDS)
    novel: dict[int, list[Event]] = {}
    seen: set[object] = set()
    events: list[Event] = []
    seed = 0
    for action, *words in map(str.split, done.stdout.splitlines()):
        if action != "end":
            who, subject, detail, *window = map(int, words)
            events.append((action, who, subject, detail, tuple(window)))
            continue
        if words != ["passed"]:
            raise ToolError(f"the simulator reports {words[0]} at seed {seed}")
        if fresh := set(_features(events)) - seen:
            novel[seed] = events
        seen, events, seed = seen | fresh, [], seed + 1
    return novel


def _rejection(seed: int, events: Sequence[Event]) -> str:
    lines = [
        f"{events[-1][0]} is not a step of LogFlush",
        f"Seed {seed}, event {len(events)}. The last events, as in tests/conformance/logged.c:",
    ]
    return "\n".join(lines + [f"  {event}" for event in events[-_CONTEXT_EVENTS:]])


def _validate(mode: str, workdir: Path, root: Path = ROOT) -> str:
    """`mode` is cached or direct. Raises ToolError unless each run is consumed whole."""
    runs = _record(mode, root)
    text = ",\n".join(format_value(tuple(events)) for events in runs.values())
    module = write_module(workdir, "RecordedLog", ["LogTrace"], [f"ASSUME TLCSet(1, <<{text}>>)"])
    tlc = run_tlc(module, _CONFIG % format_value(mode == "cached"), workdir)
    if not tlc.passed:
        raise ToolError(f"{tlc.summary()}\nSee {tlc.log}")
    taken: set[str] = set()
    for number, (seed, events) in enumerate(runs.items(), start=1):
        reports = [report for report in tlc.printed if report[0] == number]
        furthest = max(report[1] for report in reports)
        if furthest < len(events):
            raise ToolError(_rejection(seed, events[: furthest + 1]))
        # An unrecorded step counts only if the run cannot be explained without it.
        taken |= frozenset.intersection(*(r[2] for r in reports if r[1] == furthest))
    spec = modules.definitions("LogFlush")
    actions = {name for name, operator in spec.items() if "UNCHANGED" in operator.body}
    if untaken := actions - taken - ({"DropWrite"} if mode == "direct" else set()):
        raise ToolError(f"no run takes {', '.join(sorted(untaken))}")
    return f"{sum(map(len, runs.values())):,} events, {len(taken)} actions"


def _catch(bug: seeded.SeededBug, mode: str, expected: str, workdir: Path) -> str:
    with seeded.planted(bug.edits) as root:
        try:
            outcome = _validate(mode, workdir, root)
        except ToolError as error:
            outcome = str(error)
    if not outcome.startswith(expected):
        raise ToolError(f"not caught as: {expected}\n{outcome}")
    return f"caught: {expected}"


def checks() -> list[Check]:
    inputs = [*simulator.inputs(), *_SOURCES[0].parent.iterdir(), *modules.closure("LogTrace")]
    check = partial(row, checker="TLC", tags=("conformance", "traces"), inputs=inputs, cost=5)
    found = []
    for mode in ("cached", "direct"):
        name, claim = (
            f"traces-log-{mode}",
            f"Simulated runs of a {mode} log behave as LogFlush says",
        )
        find = partial(_validate, mode, _OUTPUT / name)
        found.append(check(name, claim, "tested: 3 committers, 4 flushes", find))
    for bug, mode, expected in seeded.caught_by("log_traces"):
        name = f"traces-log-seeded-{bug.name}"
        find = partial(_catch, bug, mode, expected, _OUTPUT / name)
        found.append(check(name, bug.title, "must fail", find, entry=bug))
    return found
