"""A timeline for the terminal."""

import textwrap

from tools.model.timeline import Row, Timeline

WIDTH = 118
_WIDEST_COLUMN = 60
_GUTTER = 4
_RULE = " | "


def wrap(text: str, width: int, indent: str = "", hang: str = "  ") -> list[str]:
    return textwrap.wrap(
        text, width, initial_indent=indent, subsequent_indent=indent + hang, break_on_hyphens=False
    )


def column_widths(timeline: Timeline, room: int) -> dict[str, int]:
    """Characters for each column: a narrow one takes what it needs, and the rest share alike."""
    needs = {name: len(name) for name in timeline.columns}
    for row in timeline.rows:
        longest = max([len(row.action), *(len(change) + 2 for change in row.changes)])
        needs[row.column] = min(_WIDEST_COLUMN, max(needs[row.column], longest))
    widths = {}
    for left, name in zip(
        range(len(needs), 0, -1), sorted(needs, key=needs.__getitem__), strict=True
    ):
        widths[name] = min(needs[name], max(8, room // left))
        room -= widths[name]
    return {name: widths[name] for name in timeline.columns}


def change_lines(row: Row, width: int) -> list[str]:
    return [line for change in row.changes for line in wrap(change, width, "  ")]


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
        width = widths[row.column]
        for index, text in enumerate([*wrap(row.action, width), *change_lines(row, width)]):
            lines.append(line("" if index else str(row.number), {row.column: text}))
    return lines
