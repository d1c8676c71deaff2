"""Plants known bugs in the specification, to show that the proofs can fail."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace

from tools.any_size.goals import Goals
from tools.any_size.groups import GROUPS
from tools.any_size.prover import provers
from tools.any_size.syntax import Module
from tools.any_size.system import clauses
from tools.errors import ToolError
from tools.model import catalog
from tools.paths import ROOT

BUGS_FILE = ROOT / "model/any_size/bugs.toml"


@dataclass(frozen=True)
class Bug:
    name: str
    plants: Mapping[str, str]
    action: str
    helper: str


def bugs() -> list[Bug]:
    known = {check.name: check.plants for check in catalog.load().tlc}
    found = []
    for name, entry in tomllib.loads(BUGS_FILE.read_text("utf-8-sig")).items():
        plants = entry.get("plants") or known.get(name)
        if not plants or len(breaks := entry.get("breaks", "").split()) != 2:
            raise ToolError(f'{BUGS_FILE.name}: {name} needs plants, and breaks = "Action Helper"')
        found.append(
            Bug(name, {k: v.removeprefix("<-").strip() for k, v in plants.items()}, *breaks)
        )
    return found


def catch_bugs(module: Module) -> str:
    homes = {c.name: group for group in GROUPS.values() for c in clauses(module, group.helpers)}
    listed, missed = bugs(), []
    for bug in listed:
        if bug.helper not in homes:
            raise ToolError(
                f"{BUGS_FILE.name}: {bug.name}: no helper invariant is called {bug.helper}"
            )
        planted = Goals(replace(module, overrides=bug.plants), homes[bug.helper])
        steps = [step for step in planted.plain.steps if step.action == bug.action]
        goals = (goal for step in steps for goal in planted.of_helpers(step))
        chosen = (goal for goal in goals if goal.own and goal.own.clause.name == bug.helper)
        if not any(prover.small_counterexample(g) for g, prover in provers(chosen, planted.facts)):
            missed.append(f"with {bug.name}, nothing shows that {bug.action} breaks {bug.helper}")
    if missed:
        raise ToolError("\n".join(missed))
    return f"{len(listed)} bugs"
