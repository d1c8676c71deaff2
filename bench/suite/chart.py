"""A bar for each contender's time. Each row has a scale of its own."""

from bench.suite.measure import OURS, Outcome
from bench.suite.report import duration, times
from bench.suite.rows import VERSIONS
from tools.model import svg

TITLE = "Median time, shorter is better"
MARGIN, LABEL, BAR, FIGURE = 16, 130, 220, 80
PANEL = LABEL + BAR + FIGURE
COLUMNS = 2
COLOURS = {OURS: "#0b62c4", "eager": "#0b62c4", **dict.fromkeys(VERSIONS, "#d9822b")}
OTHER = "#9aa4af"


def _panel(outcome: Outcome, left: float, top: float) -> list[str]:
    took = times(outcome)
    parts = [svg.text(left, top, outcome.name.removeprefix("main/"), font_weight="bold")]
    for line, (name, seconds) in enumerate(took.items(), start=1):
        y = top + line * svg.LINE
        width = max(1, BAR * seconds / max(took.values()))
        colour = COLOURS.get(name, OTHER)
        parts += [
            svg.text(left, y, name, fill=svg.INK if name == OURS else svg.MUTED),
            svg.element("rect", x=left + LABEL, y=y - 11, width=width, height=13, fill=colour),
            svg.text(left + LABEL + width + 6, y, duration(seconds)),
        ]
    return parts


def draw(outcomes: list[Outcome]) -> str:
    """Shows the main rows and the checkpoint, or without those whatever was timed."""
    timed = [outcome for outcome in outcomes if times(outcome)]
    shown = [o for o in timed if o.name.startswith(("main/", "write/checkpoint"))] or timed
    top = MARGIN + svg.LINE
    parts = [svg.text(MARGIN, top, TITLE)]
    top += 2 * svg.LINE
    for first in range(0, len(shown), COLUMNS):
        side_by_side = shown[first : first + COLUMNS]
        for column, outcome in enumerate(side_by_side):
            parts += _panel(outcome, MARGIN + column * PANEL, top)
        top += (2 + max(len(times(outcome)) for outcome in side_by_side)) * svg.LINE
    return svg.document(TITLE, 2 * MARGIN + COLUMNS * PANEL, top - svg.LINE, parts)
