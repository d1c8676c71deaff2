"""Has TLC check the helper invariants too, in the instances that together take every action."""

from dataclasses import replace

from tools.any_size.groups import GROUPS
from tools.any_size.system import CONSTANTS, TYPES
from tools.errors import ToolError
from tools.model import catalog, runs
from tools.model.catalog import ModelCheck
from tools.model.explain import report

# It has the models' scripts and bugs as well as the invariants.
MODULE = "LargeBugs"


def instances() -> list[ModelCheck]:
    helpers = [CONSTANTS, TYPES, *(group.helpers for group in GROUPS.values()), "WaitsLeadToAStep"]
    return [
        replace(
            check,
            name=f"{check.name}-helpers",
            module=MODULE,
            invariants=helpers,
            properties=(),
            reaches=(),
            coverage=False,
        )
        for check in catalog.load().tlc
        if check.module == "Bugs" and runs.measures_coverage(check)
    ]


def check_helpers() -> str:
    states = 0
    for instance in (found := instances()):
        if (run := runs.run(instance)).problem:
            raise ToolError(f"{instance.name}: {run.problem}\n{report(run)}")
        states += run.tlc.distinct
    return f"{states:,} states of {len(found)} instances"
