"""Adds to each event the choices that its action makes, which the C shows only in later events."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from tools.conformance.events import Event

# The flags of wr_claim. A start that takes no handle is the host's own.
_START_OPTIONS = {0x1: "output", 0x2: "wait", 0x100: "join"}
_WITH_HANDLE = 0x200
_LOCK_OPTIONS = ({"wait"}, {"wait", "alone"}, set[str](), {"alone"})  # By wr_lock_buffer's mode.
_FOR_CLEANUP = 0x4
_VALID = 0x2
_FLUSHES = ("FlushLog", "SkipFlush")
_ENDS_OF_WINDOW = ("BeginWindow", "ConfirmWrite", "ChooseVictim", "Return")
_VISITS = ("PinFrame", "SkipFrame")


def _own_next(events: Sequence[Event], index: int, until: Sequence[str] = ()) -> Iterator[Event]:
    later = (events[i] for i in range(index + 1, len(events)))
    own = (event for event in later if event.slot == events[index].slot)
    return takewhile(lambda event: event.action not in until, own)


def _after(events: Sequence[Event], index: int, action: str) -> str:
    """What the backend does just after it next takes that action, within the same call."""
    later = (event.action for event in _own_next(events, index, ("Return",)))
    return next(later, "") if action in later else ""


def _window(later: Iterator[Event]) -> tuple[int, ...]:
    """How far the log is flushed, and then the buffer and the block of each page."""
    own = list(later)
    position = next((event.subject for event in own if event.action in _FLUSHES), 0)
    pages = (n for event in own if event.action in _VISITS for n in (event.subject, event.detail))
    return (position, *pages)


def _as_believed(events: Sequence[Event], index: int) -> Event:
    """A read that any file's loss has overtaken counts as having brought nothing.

    The simulator's monitor checks that no other is disbelieved.
    """
    ends = _own_next(events, index, ("CompleteShared",))
    end = next((event for event in ends if event.action == "TerminateBufferIO"), None)
    overtaken = end is not None and not end.flags_of(end.subject) & _VALID
    return replace(events[index], detail=0) if overtaken else events[index]


def _with_choices(events: Sequence[Event], index: int) -> Event:
    event, options = events[index], set[str]()
    match event.action:
        case "RetryRead":
            # How many buffers it offered: the C knows that only once it has located them.
            ends = ("Define", "Deliver", "AwaitRead", "RetryRead", "AbandonCall")
            claims = sum(each.action == "ClaimNext" for each in _own_next(events, index, ends))
            options = set() if event.detail else {"retry"}
            event = replace(event, subject=1 + claims)
        case "CallStart":
            options = {name for flag, name in _START_OPTIONS.items() if event.detail & flag}
            options |= set() if event.detail & _WITH_HANDLE else {"host"}
        case "CallLock":
            options = _LOCK_OPTIONS[event.detail % _FOR_CLEANUP]
            options = options | {"cleanup"} if event.detail & _FOR_CLEANUP else options
        case "CallCheckpoint":
            options = {"wait"} if event.detail else set()
        case "StartBufferIO":
            options = {"hurried"} if _after(events, index, "Stage") == "SubmitStaged" else set()
        case "EndOutputClaim" if _after(events, index, "Unpin") == "CallCloseFile":
            options = {"relocate"}
        case "EndWindow":
            later = _own_next(events, index, _ENDS_OF_WINDOW)
            options = {"cut"} if any(each.action in _VISITS for each in later) else set()
        case "CallInvalidate" | "BeginTruncate":
            options = {"scan"} if next(_own_next(events, index)).action == "ScanBuffer" else set()
        case "ConfirmWrite":
            options = {"seen"} if event.detail % 2 else set()
            event = replace(event, detail=event.detail // 2)
        case "ReadCleaned" if next(_own_next(events, index)).action == "StartSync":
            event = replace(event, detail=1)  # Needed or not.
        case "BeginWindow" | "WriteVictim" | "AddCompanions":
            event = replace(event, buffers=_window(_own_next(events, index, _ENDS_OF_WINDOW)))
    return replace(event, options=frozenset(options))


def _without_io(earlier: Sequence[Event], start: Event) -> list[Event]:
    """A sync of nothing: what was cleaned has been truncated, or its file forgotten since."""
    since_counted = takewhile(lambda event: event.action != "ReadCleaned", reversed(earlier))
    if any(event.action == "EndForget" for event in since_counted):
        return [replace(start, action="SkipSync")]
    return [start, replace(start, action="EndSync")]


def completed(events: Sequence[Event], *, writes: bool) -> list[Event]:
    result: list[Event] = []
    for index in range(len(events)):
        event = _with_choices(events, index)
        if writes and event.action in ("TakeCompletion", "InlineIo"):
            event = _as_believed(events, index)
        if event.action == "TakeCompletion":
            # Nothing can tell when the device did it, so it is placed as late as it can have been.
            result += [replace(event, action="DeviceIo"), event]
        elif event.action == "StartSync" and event.detail:
            result += _without_io(result, event)
        elif event.action == "FlushLog" and not event.detail:
            # It began when the log fell short, which another's flush may have ended since.
            after = max(i for i, each in enumerate(result) if each.slot == event.slot)
            result.insert(after + 1, replace(event, state=result[after].state))
        else:
            result.append(event)
    return result
