"""A counterexample as a timeline: who took each step, and what it changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from tools.model.actors import ActorChanges, sleepers
from tools.model.words import PRIVATE, shared_changes
from tools.tla.tlc import Step, Trace
from tools.tla.values import State

ENVIRONMENT = "environment"
_ONE_COLUMN = "action"  # For a model that has no actors.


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


def telling_step(trace: Trace) -> int:
    """The last step, or in a loop the one that leaves most asleep: spurious wake-ups hide waits."""
    last = len(trace.steps) - 1
    loop = range(last, (last if trace.loops_to is None else trace.loops_to) - 1, -1)
    return max(loop, key=lambda number: sleepers(trace.steps[number].state))


def _row(number: int, before: State, step: Step) -> Row:
    actors = ActorChanges(before, step.state)
    changes = shared_changes(before, step.state) + actors.remarks()
    if not changes and (subject := actors.subject()):
        changes = [f"({subject})"]
    if actors.ends_call():
        changes.append("the call returns")
    by_device = step.action.startswith("Device")
    column = ENVIRONMENT if by_device or actors.mover is None else actors.mover
    return Row(number, column if PRIVATE in before else _ONE_COLUMN, step.action, changes)
