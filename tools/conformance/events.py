"""One step of a recorded run."""

from dataclasses import dataclass

_WORDS_PER_BUFFER = 7
_FLAGS = 1


@dataclass(frozen=True)
class Event:
    action: str
    slot: int
    subject: int = 0
    detail: int = 0
    buffers: tuple[int, ...] = ()
    state: tuple[int, ...] = ()  # Of the pool, just after the action.
    options: frozenset[str] = frozenset()

    def flags_of(self, buffer: int) -> int:
        return self.state[buffer * _WORDS_PER_BUFFER + _FLAGS]
