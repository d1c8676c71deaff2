"""Has TLC check the helper invariants too, in the instances that together take every action."""

from dataclasses import replace

from tools.any_size.groups import GROUPS, PEEKING, PROTOCOL, Subject
from tools.any_size.system import CONSTANTS, TYPES
from tools.errors import ToolError
from tools.model import catalog, runs
from tools.model.catalog import ModelCheck
from tools.model.explain import report


def instances(subject: Subject) -> list[ModelCheck]:
    """A watcher adds no action to Protocol, so its few instances are all taken."""
    helpers = [group.helpers for group in GROUPS.values() if group.subject == subject]
    more = [] if subject.prefix else ["WaitsLeadToAStep"]
    return [
        replace(
            check,
            name=f"{check.name}-helpers",
            module=subject.with_bugs,
            invariants=[CONSTANTS, subject.prefix + TYPES, *helpers, *more],
            properties=(),
            reaches=(),
            coverage=False,
        )
        for check in catalog.load().tlc
        # PostgreSQL's instances put another protocol in its place, which the proof is not about.
        if check.module == subject.model and "postgresql" not in check.tags
        if (not check.plants if subject.prefix else runs.measures_coverage(check))
    ]


def check_helpers() -> str:
    states = 0
    for instance in (found := [*instances(PROTOCOL), *instances(PEEKING)]):
        if (run := runs.run(instance)).problem:
            raise ToolError(f"{instance.name}: {run.problem}\n{report(run)}")
        states += run.tlc.distinct
    return f"{states:,} states of {len(found)} instances"
