"""Puts runs of one shape before TLC, as events for model/conformance/Trace.tla."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.conformance import actions
from tools.conformance.events import Event
from tools.conformance.traces import Run, Shape
from tools.errors import ToolError
from tools.model.runs import write_module
from tools.tla.tlc import run_tlc
from tools.tla.values import Value, format_value

_CHUNK = 1000  # SANY slows down on a longer tuple.
_CONTEXT_EVENTS = 12
_NAMES = [*"ABCD", *(f"{owner}{number}" for owner in "ABCD" for number in "12")]
_ANY_SHAPE = """
    MaxPins = 1000000
    MaxSharers = 1000000
    QueueOf <- OwnQueues
    Precedes <- ByBuffer
    Blocks <- SeenBlocks
    Calls <- RecordedCalls
    FlushedTo <- RecordedFlush
    LogAdvances <- RecordedAdvance
    HasTimeLimit <- RecordedHurry
    Surveyed <- RecordedSurvey
    ToAwait <- RecordedAwait
    ToAwaitOfFile <- RecordedFileIo
    Walks <- RecordedWalk
    MayReserve <- RecordedReserve
    HandlesToPoll <- RecordedPoll
    Windows <- RecordedWindow
    PeekAt <- RecordedPeek
    WithCompanions <- RecordedCompanions
    ToConfirm <- RecordedConfirm
    Syncing <- RecordedSync
    Act <- GeneratedAct
    ActionsAt <- GeneratedActionsAt
    EventCount <- RecordedCount
    EventAt <- RecordedEvent
"""


@dataclass(frozen=True)
class Verdict:
    events: int
    taken: Mapping[str, int]
    missing_rows: frozenset[Value]  # Of the StartBufferIO table.
    rejection: str  # Empty if every run was consumed whole; else its first line is the gist.


def _config(shape: Shape) -> str:
    backends = _NAMES[: shape.backends]
    workers = [name for name in _NAMES[4:] if name[0] in backends and shape.method == "worker"]
    return f"""SPECIFICATION TraceSpec
CONSTANTS
    Backends = {format_value(frozenset(backends))}
    PoolSize = {shape.buffers}
    Depth = {shape.depth}
    Method = {format_value(shape.method)}
    Workers = {format_value(frozenset(workers))}
    QueueSize = {shape.queue}
    Writes = {format_value(bool(shape.write_combine))}
{_ANY_SHAPE}"""


def _blocks(events: Sequence[Event]) -> frozenset[int]:
    on_ranges = (e for e in events if e.action in ("CallInvalidate", "ExtendFile"))
    ranges = (range(e.subject, e.subject + e.detail) for e in on_ranges)
    return frozenset(e.subject for e in events if e.action == "CallPin").union(*ranges)


def _rows(events: Sequence[Event]) -> Iterator[str]:
    previous: tuple[int, ...] = ()
    for e in events:
        state = e.state if e.state != previous or e.action == "NextRun" else ()
        previous = e.state
        yield format_value((e.action, e.slot, e.subject, e.detail, e.buffers, e.options, state))


def _module(events: Sequence[Event], workdir: Path) -> Path:
    rows = list(_rows(events))
    chunks = [",\n".join(rows[start : start + _CHUNK]) for start in range(0, len(rows), _CHUNK)]
    lines = [f"Chunk{number} == <<\n{chunk}>>" for number, chunk in enumerate(chunks)]
    lines += [
        # In a register: TLC would walk a definition's whole text for each action that leads to it.
        f"ASSUME TLCSet(1, <<{', '.join(f'Chunk{number}' for number in range(len(chunks)))}>>)",
        f"RecordedCount == {len(rows)}",
        f"RecordedEvent(i) == TLCGet(1)[(i - 1) \\div {_CHUNK} + 1][((i - 1) % {_CHUNK}) + 1]",
        f"SeenBlocks == {format_value(_blocks(events))}",
    ]
    return write_module(workdir, "Recorded", ["Trace"], lines + actions.dispatch())


def _describe(event: Event) -> str:
    return f"{_NAMES[event.slot]} {event.action} {event.subject} {event.detail} {[*event.buffers]}"


def _rejection(events: Sequence[Event], report: Value) -> str:
    index = min(report["position"], len(events)) - 1
    starts = [i for i in range(index + 1) if events[i].action == "NextRun"]
    event = events[index]
    why = (
        "leaves another state than the specification's" if report["possible"] else "is not enabled"
    )
    recent = events[max(starts[-1] + 1, index - _CONTEXT_EVENTS) : index + 1]
    return "\n".join(
        [
            f"{min(report['broken'])} is violated" if report["broken"] else f"{event.action} {why}",
            f"Run {len(starts)}, event {index - starts[-1]}. The last events, as backend, action,"
            " subject, detail and buffers:",
            *(f"  {_describe(each)}" for each in recent),
            f"In the specification, {_NAMES[event.slot]} has yet to: {[*report['tasks']]}",
            f"State before (see recorder.c): {[*report['observed']]}",
            f"State after, in the C:         {[*event.state]}",
        ]
    )


def validate(runs: Sequence[Run], workdir: Path) -> Verdict:
    events = [event for run in runs for event in run.events]
    (shape,) = {run.shape for run in runs}
    module = _module(events, workdir)
    tlc = run_tlc(module, _config(shape), workdir)
    if not tlc.passed or len(tlc.printed) != 1:
        raise ToolError(f"TLC did not follow the trace to one end: {tlc.summary()}\nSee {tlc.log}")
    (report,) = tlc.printed
    whole = report["position"] == len(events) + 1 and not report["broken"]
    rejection = "" if whole else _rejection(events, report)
    return Verdict(len(events), dict(report["taken"]), report["missingRows"], rejection)
