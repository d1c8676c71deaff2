"""`make explain BUG=B1`, and what any failed check prints."""

import os
from collections.abc import Sequence
from pathlib import Path

from tools.errors import ToolError
from tools.model import catalog, records, runs, timeline, timeline_svg, timeline_text
from tools.model.catalog import ModelCheck
from tools.model.diagnosis import diagnose
from tools.model.runs import Run
from tools.model.timeline import Timeline


def timeline_of(run: Run) -> Timeline:
    check, tlc = run.check, run.tlc
    verdict = tlc.summary().partition("\n")[0]
    if len(tlc.trace.steps) == 1 and not tlc.trace.stutters:
        verdict += " in the initial state"
    telling = timeline.telling_step(tlc.trace)
    diagnosis = diagnose(check, tlc.trace.steps[telling].state)
    if diagnosis and tlc.trace.loops_to is not None:
        diagnosis.insert(0, f"After step {telling}:")
    # A story is about the bug that was expected, and would mislead about any other.
    story = check.story if tlc.violated == check.violates else ""
    return timeline.build(check.claim, story, tlc.trace, verdict, diagnosis)


def report(run: Run) -> str:
    """The timeline if there is one, what went wrong if anything did, and where to look next."""
    folder = records.workdir(run.check)
    picture = folder / "timeline.svg"
    picture.unlink(missing_ok=True)
    parts, pointers = [], []
    if run.tlc.trace.steps:
        drawn = timeline_of(run)
        picture.write_text(timeline_svg.render(drawn), encoding="utf-8")
        parts.append(timeline_text.render(drawn))
        pointers.append(f"Picture:      {_shown(picture)}")
    if run.problem and not (parts and run.problem == f"{run.tlc.violated} is violated"):
        parts.append(f"{run.check.name}: {run.problem}")
    pointers.append(f"TLC's output: {_shown(run.tlc.log)}")
    pointers.append(f"To run again: sh {_shown(run.tlc.log.with_suffix('.sh'))}")
    return "\n\n".join([*parts, "\n".join(pointers)])


def matching(checks: Sequence[ModelCheck], bug: str) -> list[ModelCheck]:
    """The check of that name, or else the known bugs with that tag."""
    wanted = bug.casefold()
    named = {run.name: run for check in checks for run in (check, *check.planted)}
    return [run for name, run in named.items() if name.casefold() == wanted] or [
        check for check in checks if check.violates and wanted in map(str.casefold, check.tags)
    ]


def main(bug: str) -> int:
    checks = catalog.load().tlc
    found = matching(checks, bug)
    if not found:
        known = _listing([check for check in checks if check.violates])
        if bug:
            raise ToolError(
                f"no known bug is called {bug}. Give one of these names or tags:\n{known}"
            )
        print(f"To see a bug, give one of these names or tags to make explain BUG=name:\n{known}")
        return 0
    run = runs.run(found[0])
    if run.problem or run.check.violates:
        print(report(run))
    else:
        print(f"{run.check.name} passes ({run.extent}), so it has no counterexample to show.")
    if others := found[1:]:
        print(f"\nAlso tagged {bug} (make explain BUG=name):\n{_listing(others)}")
    return 1 if run.problem else 0


def _listing(checks: Sequence[ModelCheck]) -> str:
    lines = []
    for check in checks:
        tags = f" ({', '.join(check.tags)})" if check.tags else ""
        claim = check.claim.removeprefix(f"{check.name.partition('-')[0]}: ")
        lines += timeline_text.wrap(
            f"{check.name}{tags}: {claim}", timeline_text.WIDTH, "  ", "    "
        )
    return "\n".join(lines)


def _shown(path: Path) -> str:
    return os.path.relpath(path)
