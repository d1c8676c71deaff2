"""Reads what tests/conformance/recorder.c writes, and puts each run's actions in order."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

# The flags of wr_claim. A start that takes no handle is the host's own.
_OPTIONS = {0x1: "output", 0x2: "wait", 0x100: "join"}
_WITH_HANDLE = 0x200


@dataclass(frozen=True)
class Shape:
    method: str
    backends: int
    buffers: int
    depth: int


@dataclass(frozen=True)
class Event:
    action: str
    slot: int
    subject: int = 0
    detail: int = 0
    buffers: tuple[int, ...] = ()
    state: tuple[int, ...] = ()  # Of the pool, just after the action.

    @property
    def options(self) -> frozenset[str]:
        if self.action != "CallStart":
            return frozenset()
        named = {name for flag, name in _OPTIONS.items() if self.detail & flag}
        return frozenset(named if self.detail & _WITH_HANDLE else {*named, "host"})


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
            yield replace(event, detail=_retry_length(events[index + 1 :], event.slot))
        else:
            yield event


def parse(text: str) -> list[Run]:
    runs = []
    recording = _Recording(Shape("", 0, 0, 0))
    for line in text.splitlines():
        match line.split():
            case ["run", backends, buffers, depth, method]:
                recording = _Recording(Shape(method, int(backends), int(buffers), int(depth)))
            case ["state", clock, *words]:
                recording.clocks.append(int(clock))
                recording.states.append(tuple(map(int, words)))
            case ["action", clock, slot, name, subject, detail, *run]:
                event = Event(name, int(slot), int(subject), int(detail), tuple(map(int, run)))
                recording.actions.append((int(clock), event))
            case ["end", outcome]:
                start = Event("NextRun", 0, state=recording.states[0])
                events = [start, *_completed(recording.in_order())]
                runs.append(Run(recording.shape, events, outcome))
            case _:
                raise ValueError(f"not a line of a trace: {line!r}")
    return runs
