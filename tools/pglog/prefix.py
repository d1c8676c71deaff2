"""Finds the process id in a line's prefix, given log_line_prefix."""

import re

from tools.errors import ToolError

TIMESTAMP = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d{3})?(?: [A-Za-z]+| [-+]\d\d(?:\d\d)?(?!\d))?"
EPOCH = r"\d{10}\.\d{3}"

_ESCAPE = re.compile(r"%(-?\d*)(.?)|(\s+)|([^%\s]+)", re.DOTALL)
_NOT_INSIDE_A_NUMBER = r"(?!(?<=\d)\d)"
# Each `~` becomes a lazy or a greedy repetition: if the two read a line differently, its prefix
# does not tell which number is the pid.
_TEXT = rf"{_NOT_INSIDE_A_NUMBER}.*~{_NOT_INSIDE_A_NUMBER}"
_FIELDS = {
    **dict.fromkeys("abdhiruL", _TEXT),
    **dict.fromkeys("mst", TIMESTAMP),
    **dict.fromkeys("lx", r"\d+~"),
    "p": r"(\d{1,10}~)",
    "c": r"[0-9a-f]{8}\.([0-9a-f]{1,8}~)",
    "n": EPOCH,
    "P": r"\d*~",
    "Q": r"-?\d+~",
    "e": r"[0-9A-Z]{5}",
    "v": r"(?:\d+~/\d+~)?",
    "%": "%",
}


class PrefixFormat:
    """A value of log_line_prefix."""

    def __init__(self, setting: str) -> None:
        self.setting = setting
        pieces = _ESCAPE.findall(setting.strip())
        pid_escapes = [letter for _, letter, _, _ in pieces if letter in ("p", "c")]
        if not pid_escapes:
            raise ToolError(
                f"LOG_PREFIX {setting!r} has neither %p nor %c, so the log does not say which "
                "process took each step. Record it again with %p in log_line_prefix."
            )
        self._base = 10 if pid_escapes[0] == "p" else 16
        self._lazy, self._greedy = (_compile(pieces, repetition) for repetition in ("?", ""))

    def fits(self, prefix: str) -> bool:
        return self._lazy.fullmatch(prefix) is not None

    def pid(self, prefix: str) -> int | None:
        """None unless the prefix has this form, and one reading."""
        lazy, greedy = self._lazy.fullmatch(prefix), self._greedy.fullmatch(prefix)
        if lazy and greedy and lazy[1] and lazy[1] == greedy[1]:
            return int(lazy[1], self._base)
        return None


def _compile(pieces: list[tuple[str, str, str, str]], repetition: str) -> re.Pattern[str]:
    pattern, closing = "", ""
    for padding, letter, space, literal in pieces:
        if space or literal:
            pattern += r"\s+" if space else re.escape(literal)
        elif letter == "q":  # a process without a session stops here
            pattern, closing = pattern + "(?:", closing + ")?"
        else:  # the server ignores an escape that it does not know
            field = _FIELDS.get(letter, "").replace("~", repetition)
            pattern += f" *{field} *" if padding else field
    return re.compile(rf"\s*{pattern}{closing}\s*", re.ASCII)
