"""A timeline as a picture: a lane for each actor, and a card for each step."""

from itertools import cycle

from tools.model import svg
from tools.model.svg import CHARACTER, LINE
from tools.model.timeline import ENVIRONMENT, Timeline
from tools.model.timeline_text import cell, column_widths, wrap

_CHARACTERS = 116
_NARROWEST = 720
_MARGIN, _GUTTER, _PADDING, _LANE_GAP, _ROW_GAP = 20, 34, 8, 14, 4
# A strong and a pale shade for each lane.
_COLOURS = (
    ("#0b5cad", "#e7f1fb"),
    ("#9a5200", "#fdf1e0"),
    ("#1a7048", "#e5f5ec"),
    ("#7a3e9d", "#f3eafa"),
)
_ENVIRONMENT_COLOURS = (svg.MUTED, "#f0f2f4")


class _Page:
    """Lays things out from the top down."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._characters = column_widths(timeline, _CHARACTERS)
        self._colours = dict(zip(timeline.columns, cycle(_COLOURS)))
        self._colours[ENVIRONMENT] = _ENVIRONMENT_COLOURS
        self._lanes: dict[str, tuple[float, float]] = {}
        left: float = _MARGIN + _GUTTER
        for name, characters in self._characters.items():
            self._lanes[name] = (left, characters * CHARACTER + 2 * _PADDING)
            left += self._lanes[name][1] + _LANE_GAP
        self.width = max(_NARROWEST, left - _LANE_GAP + _MARGIN)
        self.y: float = _MARGIN
        self.parts: list[str] = []

    def paragraph(self, words: str, hang: str = "", inset: int = 0, **style: str) -> None:
        left = _MARGIN + inset
        for line in wrap(words, int((self.width - 2 * left) / CHARACTER), hang=hang):
            self.parts.append(svg.text(left, self.y + LINE - 4, line, **style))
            self.y += LINE

    def lanes(self) -> None:
        behind, top = len(self.parts), self.y
        for name, (left, width) in self._lanes.items():
            self._box(left, width, LINE + _PADDING, fill=self._colours[name][0])
            heading = name[: self._characters[name]]
            self.parts.append(
                svg.text(left + _PADDING, top + LINE, heading, fill="#ffffff", font_weight="bold")
            )
        self.y += LINE + 2 * _PADDING
        for row in self._timeline.rows:
            (left, width), (strong, pale) = self._lanes[row.column], self._colours[row.column]
            lines = cell(row, self._characters[row.column])
            height = LINE * len(lines) + 4
            self._box(left, width, height, fill=pale)
            baseline = self.y + LINE - 2
            number = svg.text(
                _MARGIN + _GUTTER - 10, baseline, str(row.number), fill=svg.MUTED, text_anchor="end"
            )
            self.parts.append(number)
            for index, (action, change) in enumerate(lines):
                x, y = left + _PADDING, baseline + index * LINE
                if action:
                    self.parts.append(svg.text(x, y, action, fill=strong, font_weight="bold"))
                if change:
                    self.parts.append(svg.text(x + len(action) * CHARACTER, y, change))
            self.y += height + _ROW_GAP
        self.parts[behind:behind] = [
            svg.element(
                "path", d=f"M{left + width / 2:.0f} {top:.0f}V{self.y:.0f}", stroke=svg.RULE
            )
            for left, width in self._lanes.values()
        ]

    def ending(self) -> None:
        behind, top = len(self.parts), self.y
        self.y += _PADDING
        self.paragraph(self._timeline.verdict, inset=12, fill=svg.ALARM, font_weight="bold")
        for sentence in self._timeline.diagnosis:
            self.paragraph(sentence, hang="  ", inset=12)
        self.y += _PADDING
        size = {"width": self.width - 2 * _MARGIN, "height": self.y - top}
        frame = svg.element(
            "rect", "", x=_MARGIN, y=top, rx=4, fill="#fdf0ef", stroke=svg.ALARM, **size
        )
        self.parts.insert(behind, frame)

    def _box(self, left: float, width: float, height: float, fill: str) -> None:
        self.parts.append(
            svg.element("rect", x=left, y=self.y, width=width, height=height, rx=4, fill=fill)
        )


def render(timeline: Timeline) -> str:
    page = _Page(timeline)
    page.paragraph(timeline.title, font_weight="bold")
    page.y += _ROW_GAP
    page.paragraph(timeline.story, fill=svg.MUTED)
    page.y += LINE
    if timeline.rows:
        page.lanes()
        page.y += _PADDING
    page.ending()
    return svg.document(timeline.title, page.width, page.y + _MARGIN, page.parts)
