"""A counterexample as a timeline: who took each step, and what it changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tools.model.words import PRIVATE, plain, shared_changes
from tools.tla.tlc import Step, Trace
from tools.tla.values import State, Value

ENVIRONMENT = "device, environment"
_ASLEEP = "asleep"


@dataclass(frozen=True)
class Row:
    number: int
    column: str
    action: str
    changes: Sequence[str]


@dataclass(frozen=True)
class Timeline:
    title: str
    story: str
    columns: Sequence[str]
    rows: Sequence[Row]
    verdict: str
    diagnosis: Sequence[str]


def build(title: str, story: str, trace: Trace, verdict: str, diagnosis: Sequence[str]) -> Timeline:
    steps = list(trace.steps)
    if trace.loops_to is not None:
        steps.append(Step(trace.loop_action, steps[trace.loops_to].state))
        first, last = trace.loops_to + 1, len(steps) - 1
        repeat = f"steps {first} to {last} repeat" if first < last else f"step {last} repeats"
        verdict += f": {repeat} for ever"
    elif trace.stutters:
        verdict += ": nothing more is bound to happen"
    rows = [_row(n, a.state, b) for n, (a, b) in enumerate(pairwise(steps), start=1)]
    columns = sorted({row.column for row in rows}, key=lambda name: (name == ENVIRONMENT, name))
    return Timeline(title, story, columns, rows, f"{verdict}.", diagnosis)


def _actors(state: State) -> Mapping[Value, Value]:
    actors = state.get(PRIVATE)
    return actors if isinstance(actors, Mapping) else {}


def _asleep(entry: Value) -> bool:
    return isinstance(entry, Mapping) and bool(entry.get(_ASLEEP))


def _only_woken(old: Value, new: Value) -> bool:
    return _asleep(old) and not _asleep(new) and {**old, _ASLEEP: new.get(_ASLEEP)} == new


def _row(number: int, before: State, step: Step) -> Row:
    old, new = _actors(before), _actors(step.state)
    changed = [name for name in new if name in old and old[name] != new[name]]
    woken = [name for name in changed if _only_woken(old[name], new[name])]
    movers = [name for name in changed if name not in woken]
    by_actor = len(movers) == 1 and not step.action.startswith("Device")
    changes = shared_changes(before, step.state)
    changes += [f"wakes {plain(name)}" for name in woken]
    if by_actor and _asleep(new[movers[0]]) and not _asleep(old[movers[0]]):
        changes.append("sleeps")
    return Row(number, plain(movers[0]) if by_actor else ENVIRONMENT, step.action, changes)
