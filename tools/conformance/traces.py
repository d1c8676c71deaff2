"""Reads what tests/conformance/recorder.c writes, and puts each run's actions in order."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tools.conformance import choices
from tools.conformance.events import Event


@dataclass(frozen=True)
class Shape:
    method: str
    backends: int
    buffers: int
    depth: int
    queue: int = 1  # Of the worker method.
    write_combine: int = 0  # The most blocks in an IO, or 0 in a run that only reads.


@dataclass(frozen=True)
class Run:
    shape: Shape
    events: Sequence[Event]  # The first, NextRun, has the state that the run starts in.
    outcome: str  # "passed", or the simulator's name for its failure.


@dataclass
class _Recording:
    shape: Shape
    clocks: list[int] = field(default_factory=list)
    states: list[tuple[int, ...]] = field(default_factory=list)
    actions: list[tuple[int, Event]] = field(default_factory=list)

    def in_order(self) -> list[Event]:
        """A trace point may come some accesses after the one at which its action took effect."""
        return [
            replace(event, state=self.states[bisect_right(self.clocks, clock) - 1])
            for clock, event in sorted(self.actions, key=lambda action: action[0])
        ]


def parse(text: str) -> list[Run]:
    runs = []
    recording = _Recording(Shape("", 0, 0, 0))
    for line in text.splitlines():
        match line.split():
            case ["run", method, *sizes]:
                recording = _Recording(Shape(method, *map(int, sizes)))
            case ["state", clock, *words]:
                recording.clocks.append(int(clock))
                recording.states.append(tuple(map(int, words)))
            case ["action", clock, slot, name, subject, detail, *run]:
                event = Event(name, int(slot), int(subject), int(detail), tuple(map(int, run)))
                recording.actions.append((int(clock), event))
            case ["end", outcome]:
                start = Event("NextRun", 0, state=recording.states[0])
                writes = bool(recording.shape.write_combine)
                events = choices.completed([start, *recording.in_order()], writes=writes)
                runs.append(Run(recording.shape, events, outcome))
            case _:
                raise ValueError(f"not a line of a trace: {line!r}")
    return runs
