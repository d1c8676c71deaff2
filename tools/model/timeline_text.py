"""A timeline for the terminal."""

import re
import textwrap
from functools import cache

from tools.model.timeline import Row, Timeline

WIDTH = 118
_NARROWEST_COLUMN, _WIDEST_COLUMN = 10, 64
_GUTTER = 4
_RULE = " | "
_PAIR = re.compile(r"\S+ > \S+|\S+ [A-Z]?\d\S*")
_GLUE = "\N{NO-BREAK SPACE}"


def wrap(text: str, width: int, indent: str = "", hang: str = "  ") -> list[str]:
    """Keeps "block 0" and "IDLE > STAGED" in one piece, where there is room for that."""
    glued = _PAIR.sub(lambda m: m[0].replace(" ", _GLUE) if len(m[0]) < width - 4 else m[0], text)
    lines = textwrap.wrap(
        glued, width, initial_indent=indent, subsequent_indent=indent + hang, break_on_hyphens=False
    )
    return [line.replace(_GLUE, " ") for line in lines]


def column_widths(timeline: Timeline, room: int) -> dict[str, int]:
    """Characters for each column. Where room is short, the one that wraps least gives way."""
    rows = {name: [row for row in timeline.rows if row.column == name] for name in timeline.columns}

    @cache
    def lines(name: str, width: int) -> list[str]:
        return ["".join(line) for row in rows[name] for line in cell(row, width)]

    def loss(name: str) -> tuple[int, int]:
        width = widths[name]
        return len(lines(name, width - 1)) - len(lines(name, width)), -width

    widths = {name: max(map(len, [name, *lines(name, _WIDEST_COLUMN)])) for name in rows}
    narrowest = max(_NARROWEST_COLUMN, room * 2 // (3 * len(widths) or 1))
    while sum(widths.values()) > room and max(widths.values()) > narrowest:
        widths[min((name for name in widths if widths[name] > narrowest), key=loss)] -= 1
    return widths


def cell(row: Row, width: int) -> list[tuple[str, str]]:
    """Lines of (action, change). The first change stands beside the action if there is room."""
    changes = [line for change in row.changes for line in wrap(change, width, "  ")]
    if changes and len(row.action) + 2 + len(row.changes[0]) <= width:
        return [(row.action, changes[0]), *(("", line) for line in changes[1:])]
    return [(line, "") for line in wrap(row.action, width)] + [("", line) for line in changes]


def render(timeline: Timeline) -> str:
    lines = wrap(timeline.title, WIDTH, hang="")
    if timeline.story:
        lines += ["", *wrap(timeline.story, WIDTH, hang="")]
    if timeline.rows:
        lines += ["", *_grid(timeline)]
    lines += ["", *wrap(timeline.verdict, WIDTH, hang="")]
    for sentence in timeline.diagnosis:
        lines += wrap(sentence, WIDTH, "  ")
    return "\n".join(lines)


def _grid(timeline: Timeline) -> list[str]:
    widths = column_widths(timeline, WIDTH - _GUTTER - len(_RULE) * len(timeline.columns))

    def line(number: str, cells: dict[str, str]) -> str:
        padded = (cells.get(name, "").ljust(width) for name, width in widths.items())
        return _RULE.join([number.rjust(_GUTTER), *padded]).rstrip()

    lines = [
        line("step", {name: name[:width] for name, width in widths.items()}),
        "-+-".join("-" * width for width in (_GUTTER, *widths.values())),
    ]
    for row in timeline.rows:
        for index, text in enumerate(map("".join, cell(row, widths[row.column]))):
            lines.append(line("" if index else str(row.number), {row.column: text}))
    return lines
