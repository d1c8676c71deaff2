"""Chooses the runs worth validating: recording one costs a thousandth of what TLC takes over it."""

from collections.abc import Hashable, Iterator, Sequence

from tools.conformance.traces import Run

_WITH_RESULT = frozenset({"DeviceIo", "InlineIo", "Define", "FlushLog", "EndSync", "EndCheckpoint"})


def _features(run: Run) -> Iterator[Hashable]:
    """What a backend did after what, with what choices and result, and what it met."""
    previous: dict[int, str] = {}
    options: dict[int, frozenset[str]] = {}
    for before, event in zip(run.events, run.events[1:], strict=False):
        yield previous.get(event.slot), event.action
        previous[event.slot] = event.action
        # A choice is all that shows of some actions, which have no trace point.
        yield event.action, event.options
        if event.action == "CallStart":
            options[event.slot] = event.options
        elif event.action in _WITH_RESULT:
            yield event.action, event.detail
        elif event.action == "StartBufferIO":
            yield options.get(event.slot), before.flags_of(event.subject)
        elif event.action == "Evict":
            yield event.action, before.flags_of(event.subject)


def novel(runs: Sequence[Run]) -> list[Run]:
    """Runs that together show all that any does, picked for the most news in the fewest events."""
    news = {index: set(_features(run)) for index, run in enumerate(runs)}
    chosen = []
    while news:
        best = max(news, key=lambda index: len(news[index]) / len(runs[index].events))
        chosen.append(best)
        shown = news[best]
        news = {index: rest for index, features in news.items() if (rest := features - shown)}
    return [runs[index] for index in sorted(chosen)]
