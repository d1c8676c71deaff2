"""Reads what tests/conformance/recorder.c writes, and puts each run's actions in order."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from tools.conformance import write_events
from tools.conformance.events import Event

# The flags of wr_claim. A start that takes no handle is the host's own.
_OPTIONS = {0x1: "output", 0x2: "wait", 0x100: "join"}
_WITH_HANDLE = 0x200


@dataclass(frozen=True)
class Shape:
    method: str
    backends: int
    buffers: int
    depth: int
    queue: int = 1  # Of the worker method.
    write_combine: int = 0  # The most blocks in an IO, for runs of the write path alone.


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


def _retry_length(later: Sequence[Event], slot: int) -> int:
    """How many buffers a retry offered: the C knows that only once it has located them."""
    count = 1
    for event in (event for event in later if event.slot == slot):
        if event.action in ("Define", "Deliver", "AwaitRead", "RetryRead", "AbandonCall"):
            break
        count += event.action == "ClaimNext"
    return count


def _completed(events: Sequence[Event]) -> Iterator[Event]:
    for index, event in enumerate(events):
        if event.action == "TakeCompletion":
            # Nothing can tell when the device read, so it is placed as late as it can have been.
            yield replace(event, action="DeviceRead")
        if event.action == "RetryRead":
            options = frozenset(() if event.detail else {"retry"})
            length = _retry_length(events[index + 1 :], event.slot)
            yield replace(event, subject=length, options=options)
        elif event.action == "CallStart":
            named = {name for flag, name in _OPTIONS.items() if event.detail & flag}
            host = () if event.detail & _WITH_HANDLE else ("host",)
            yield replace(event, options=frozenset({*named, *host}))
        else:
            yield event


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
                adapt = write_events.translated if recording.shape.write_combine else _completed
                events = [*adapt([start, *recording.in_order()])]
                runs.append(Run(recording.shape, events, outcome))
            case _:
                raise ValueError(f"not a line of a trace: {line!r}")
    return runs
