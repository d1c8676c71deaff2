"""One step of a recorded run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Event:
    action: str
    slot: int
    subject: int = 0
    detail: int = 0
    buffers: tuple[int, ...] = ()
    state: tuple[int, ...] = ()  # Of the pool, just after the action.
    options: frozenset[str] = frozenset()
