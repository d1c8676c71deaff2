"""Chooses the runs worth validating: recording one costs a thousandth of what TLC takes over it."""

from collections.abc import Hashable, Iterator, Sequence

from tools.conformance.traces import Run

_WORDS_PER_BUFFER = 6
_FLAGS = 1
_WITH_RESULT = frozenset({"Device", "Inline", "FlushLog", "EndSync", "EndCheckpoint"})


def _features(run: Run) -> Iterator[Hashable]:
    """What a backend did after what, with what result, and what starts and evictions met."""
    previous: dict[int, str] = {}
    options: dict[int, frozenset[str]] = {}
    for before, event in zip(run.events, run.events[1:], strict=False):
        yield previous.get(event.slot), event.action
        previous[event.slot] = event.action
        if event.action == "CallStart":
            options[event.slot] = event.options
        elif event.action in _WITH_RESULT:
            yield event.action, len(event.buffers), event.detail
        elif event.action == "StartBufferIO":
            yield options.get(event.slot), before.state[event.subject * _WORDS_PER_BUFFER + _FLAGS]
        elif event.action == "Evict" and not run.shape.write_combine:
            yield event.action, before.state[event.subject * _WORDS_PER_BUFFER + _FLAGS]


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
