"""Finds the process id in a line's prefix when nobody has said what log_line_prefix was.

A number counts only if every transition has it and it could be a pid. Whether it would make the
log pass plays no part in the choice, and the choice is shown to the user.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tools.pglog.prefix import EPOCH, TIMESTAMP

# Linux's range, without init; Windows stays well within it too.
_PIDS = range(2, 2**22 + 1)
_TIME = re.compile(rf"{TIMESTAMP}|{EPOCH}(?!\d)", re.ASCII)
_FIELD = re.compile(
    rf"{_TIME.pattern}"
    r"|\d+(?:\.\d+){3}(?:\(\d+\))?"  # a client's address and port
    r"|\d+/\d+"  # a virtual transaction id
    r"|[0-9a-f]{8}\.(?P<session>[0-9a-f]{1,6})(?![0-9a-f])"
    r"|(?i:pid)?(?P<number>-\d{11,20}|\d{1,20})(?![0-9A-Za-z])"  # only a query id is negative
    r"|[0-9A-Za-z]+(?:_\w+)?",  # a name, whatever digits it has
    re.ASCII,
)

# What stands before a number, how many numbers follow that same character, and which this is.
# Other fields come and go from line to line, so a position alone would not do. Last, whether the
# prefix has a timestamp: the remains of one that was cut through would pass for numbers.
Place = tuple[str, int, int, bool]


@dataclass(frozen=True)
class PidField:
    place: Place

    def pid(self, prefix: str) -> int | None:
        found = _numbers(prefix).get(self.place)
        return _value(found) if found else None

    def marked(self, prefix: str) -> str:
        """The prefix with the field pointed out."""
        found = _numbers(prefix)[self.place]
        start, end = found.span(found.lastindex or 0)
        return f"{prefix[:start]}>>{prefix[start:end]}<<{prefix[end:]}".strip()


def pid_fields(steps: Sequence[tuple[int, str]], bystanders: Iterable[str]) -> list[PidField]:
    """The different fields that could be the pid.

    `steps` has the handle and the prefix of each transition. `bystanders` are prefixes written by
    the postmaster or an IO worker, neither of which is the only process that ever does IO.
    """
    columns: dict[Place, list[int]] = {place: [] for place in _numbers(steps[0][1])}
    for _, prefix in steps:
        numbers = _numbers(prefix)
        for place in list(columns):
            if place in numbers and (value := _value(numbers[place])) in _PIDS:
                columns[place].append(value)
            else:
                del columns[place]

    handles, others = [handle for handle, _ in steps], set(bystanders)
    distinct: dict[tuple[int, ...], PidField] = {}  # %p and %c give the same column
    for place, column in columns.items():
        field = PidField(place)
        shared_by_all = len(set(column)) == 1 and {field.pid(p) for p in others} == {column[0]}
        if not shared_by_all and not _is_counter(handles, column):
            distinct.setdefault(tuple(column), field)
    sessions = [field for field in distinct.values() if field.place[0] == "session"]
    return sessions or list(distinct.values())


def _is_counter(handles: list[int], column: list[int]) -> bool:
    """A handle's next step is mostly by the same process, but never has the same line number."""
    latest: dict[int, int] = {}
    repeats = []
    for handle, value in zip(handles, column, strict=True):
        if handle in latest:
            repeats.append(latest[handle] == value)
        latest[handle] = value
    enough_to_tell = 4
    return len(repeats) >= enough_to_tell and 4 * sum(repeats) < len(repeats)


def _numbers(prefix: str) -> dict[Place, re.Match[str]]:
    after: dict[str, list[re.Match[str]]] = {}
    for found in _FIELD.finditer(prefix):
        if found["session"]:
            after.setdefault("session", []).append(found)
        elif found["number"]:
            after.setdefault(prefix[: found.start("number")][-1:], []).append(found)
    dated = _TIME.search(prefix) is not None
    return {
        (before, len(group), index, dated): found
        for before, group in after.items()
        for index, found in enumerate(group)
    }


def _value(found: re.Match[str]) -> int:
    return int(found["session"], 16) if found["session"] else int(found["number"])
