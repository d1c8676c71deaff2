"""Turns a recorded run into events for model/conformance/WriteTrace.tla.

WritePath has IOs where Protocol has handles and rings, so an IO is named by its buffers.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise

from tools.conformance.events import Event

WORDS_PER_BUFFER = 4
_FLAGS, _VALID, _IN_PROGRESS = 1, 0x2, 0x8
_LOCK_PURPOSES = ("shared", "exclusive", "try shared", "try exclusive")  # By wr_lock_buffer's mode.
_RENAMED = {"Publish": "PublishRead", "TerminateBufferIO": "TerminateRead"}
# Protocol's business alone. None of them stores to a header or a content lock.
_PROTOCOL_ONLY = """
    AbandonCall Acquire Attach AwaitFreeHandle AwaitHandle AwaitRead AwaitVictim BeginBatch
    CallCloseFile CallPoll CallStart CallWaitRead CallWaitRef CloseFile CompleteIo CompleteShared
    Define Deliver Dequeue Drain EndBatch Exit FindRingLocked GoIdle LockRing NoteSubmitted
    OvertakeSubmitter PassOver Reclaim Release ReportPoolFull Retire RetryRead Sleep SubmitStaged
    UnlockRing WaitTimesOut Wake WakeSpuriously
"""
_DROPPED = frozenset(_PROTOCOL_ONLY.split())


def _own_next(events: Sequence[Event], index: int) -> Iterator[Event]:
    later = (events[i] for i in range(index + 1, len(events)))
    return (event for event in later if event.slot == events[index].slot)


def _is_inline(events: Sequence[Event], index: int) -> bool:
    """Whether the IO that is next staged is done at once, without being submitted."""
    actions = (event.action for event in chain([events[index]], _own_next(events, index)))
    return next((b for a, b in pairwise(actions) if a == "Stage"), "") == "NoteSubmitted"


def _start(events: Sequence[Event], index: int) -> Iterator[Event]:
    """StartBufferIO: a claim for input, or only a look. One for output has its own event."""
    event, flags = events[index], events[index].subject * WORDS_PER_BUFFER + _FLAGS
    if next(_own_next(events, index)).action == "ClaimOutput":
        return
    if event.state[flags] & ~events[index - 1].state[flags] & _IN_PROGRESS:
        purpose = "wait" if _is_inline(events, index) else "start"
        yield replace(event, action="StartRead", options=frozenset({purpose}))
    else:
        yield replace(event, action="Look")


def _with_choices(events: Sequence[Event], index: int) -> Iterator[Event]:
    event = events[index]
    match event.action:
        case "StartBufferIO":
            yield from _start(events, index)
        case "CallLock" if events[index - 1].action != "CallNew":
            yield replace(event, options=frozenset({_LOCK_PURPOSES[event.detail]}))
        case "CallInvalidate":
            scans = next(_own_next(events, index)).action == "ScanBuffer"
            yield replace(event, options=frozenset({"scan" if scans else "lookup"}))
        case "ConfirmWrite":
            block, seen = divmod(event.detail, 2)
            yield replace(event, detail=block, options=frozenset({"seen" if seen else "left"}))
        case "StartSync" if event.detail:  # Truncation has left nothing to sync.
            yield from (event, replace(event, action="EndSync"))
        case name if name not in _DROPPED and name != "CallLock":
            yield replace(event, action=_RENAMED.get(name, name))


def _as_believed(events: Sequence[Event], index: int) -> Event:
    """A read that any file's loss has overtaken counts as having brought nothing.

    The simulator's monitor checks that no other is disbelieved.
    """
    ends = ("TerminateBufferIO", "TerminateWrite", "CompleteShared")
    end = next((each for each in _own_next(events, index) if each.action in ends), None)
    overtaken = (
        end is not None
        and end.action == "TerminateBufferIO"
        and not end.state[end.subject * WORDS_PER_BUFFER + _FLAGS] & _VALID
    )
    return replace(events[index], detail=0) if overtaken else events[index]


def _with_ios(events: Sequence[Event]) -> Iterator[Event]:
    """An IO is submitted as early, and done by the device as late, as it can have been."""
    published: dict[int, list[int]] = defaultdict(list)
    runs: dict[int, tuple[int, ...]] = {}
    inline: dict[int, bool] = {}
    for index, event in enumerate(events):
        handle = event.subject
        if event.action in ("Publish", "PublishWrite"):
            published[event.slot].append(event.subject)
        if event.action == "Stage":
            runs[handle] = tuple(published.pop(event.slot, ()))
            inline[handle] = _is_inline(events, index)
            names = [] if inline[handle] else ["Submit"]
        elif event.action in ("ReadInline", "TakeCompletion"):
            names = ["Inline"] if inline[handle] else ["Device", "TakeCompletion"]
        else:
            yield from _with_choices(events, index)
            continue
        if runs[handle]:  # Otherwise it is a transfer.
            source = event if event.action == "Stage" else _as_believed(events, index)
            yield from (replace(source, action=name, buffers=runs[handle]) for name in names)


def translated(events: Sequence[Event]) -> list[Event]:
    result: list[Event] = []
    for event in _with_ios(events):
        if event.action == "FlushLog" and not event.detail:
            # It began when the log fell short, which another's flush may have ended since.
            after = max((i for i, each in enumerate(result) if each.slot == event.slot), default=0)
            result.insert(after + 1, replace(event, state=result[after].state))
        else:
            result.append(event)
    return result
