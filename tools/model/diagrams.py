"""`python3 -m tools diagrams`: regenerates what the docs take from the specification."""

import os

from tools.errors import ToolError
from tools.model import bounds_table, catalog, explain, runs, state_diagrams, timeline_svg
from tools.model.state_diagrams import IMAGES

_BUG = "B1"


def main() -> int:
    IMAGES.mkdir(parents=True, exist_ok=True)
    for diagram in state_diagrams.DIAGRAMS:
        state_diagrams.draw(diagram)
        print(f"wrote {os.path.relpath(diagram.path)}")

    listed = catalog.load()
    if not (bugs := explain.matching(listed.tlc, _BUG)):
        raise ToolError(f"no known bug in {catalog.catalog_file()} is tagged {_BUG}")
    run = runs.run(bugs[0])
    if run.problem:
        raise ToolError(explain.report(run))
    picture = IMAGES / f"{_BUG.lower()}-timeline.svg"
    picture.write_text(timeline_svg.render(explain.timeline_of(run)), encoding="utf-8")
    print(f"wrote {os.path.relpath(picture)}")

    not_run = bounds_table.update(listed)
    print(f"wrote the table in {os.path.relpath(bounds_table.PAGE)}")
    if not_run:
        print(f"warning: not run on the model as it is now: {', '.join(not_run)}")
    return 0
