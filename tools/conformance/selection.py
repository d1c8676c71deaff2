"""Chooses the runs worth validating: recording one costs a thousandth of what TLC takes over it."""

from collections.abc import Hashable, Iterator, Sequence

from tools.conformance.traces import Run

_WORDS_PER_BUFFER = 6
_FLAGS = 1


def _features(run: Run) -> Iterator[Hashable]:
    """What a backend did after what, and each start with its options and the flags that it met."""
    previous: dict[int, str] = {}
    options: dict[int, frozenset[str]] = {}
    for before, event in zip(run.events, run.events[1:], strict=False):
        yield previous.get(event.slot), event.action
        previous[event.slot] = event.action
        if event.action == "CallStart":
            options[event.slot] = event.options
        elif event.action == "StartBufferIO":
            yield options.get(event.slot), before.state[event.subject * _WORDS_PER_BUFFER + _FLAGS]


def novel(runs: Sequence[Run]) -> list[Run]:
    """Each run that shows something that no earlier one does."""
    seen: set[Hashable] = set()
    chosen = []
    for run in runs:
        if new := set(_features(run)) - seen:
            seen |= new
            chosen.append(run)
    return chosen
