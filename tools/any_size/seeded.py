"""Plants known bugs in the specification, to show that the proofs can fail."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

from tools.any_size import syntax
from tools.any_size.goals import Goals
from tools.any_size.groups import GROUPS, Group, Subject
from tools.any_size.prover import provers
from tools.any_size.system import clauses
from tools.errors import ToolError
from tools.model import catalog, modules
from tools.paths import ROOT

BUGS_FILE = ROOT / "model/any_size/bugs.toml"


@dataclass(frozen=True)
class Bug:
    """With it, `action` breaks a helper. If there is no action, a lemma or a property fails."""

    name: str
    plants: Mapping[str, str]
    claim: str
    action: str = ""


def bugs() -> list[Bug]:
    known = {check.name: check.plants for check in catalog.load().tlc}
    found = []
    for name, entry in tomllib.loads(BUGS_FILE.read_text("utf-8-sig")).items():
        plants = entry.get("plants") or known.get(name)
        if not plants or len(breaks := entry.get("breaks", "").split()) not in (1, 2):
            needs = 'plants, and breaks = "Action Helper" or "Property"'
            raise ToolError(f"{BUGS_FILE.name}: {name} needs {needs}")
        overrides = {k: v.removeprefix("<-").strip() for k, v in plants.items()}
        found.append(Bug(name, overrides, *reversed(breaks)))
    return found


@cache
def _module(subject: Subject) -> syntax.Module:
    return syntax.read(modules.find(subject.with_bugs))


def _home(bug: Bug) -> Group:
    for group in GROUPS.values():
        module = _module(group.subject)
        lists = [group.helpers] if bug.action else filter(None, [group.lemmas, group.properties])
        if any(clause.name == bug.claim for each in lists for clause in clauses(module, each)):
            return group
    kind = "helper invariant" if bug.action else "lemma or property"
    raise ToolError(f"{BUGS_FILE.name}: {bug.name}: no {kind} is called {bug.claim}")


def _is_caught(bug: Bug) -> bool:
    group = _home(bug)
    planted = Goals(replace(_module(group.subject), overrides=bug.plants), group)
    steps = (step for step in planted.plain.steps if step.action == bug.action)
    goals = (
        chain.from_iterable(map(planted.of_helpers, steps)) if bug.action else planted.of_claims()
    )
    chosen = (goal for goal in goals if goal.subject == bug.claim)
    return any(prover.small_counterexample(goal) for goal, prover in provers(chosen))


def catch_bugs() -> str:
    listed = bugs()
    if missed := [bug for bug in listed if not _is_caught(bug)]:
        raise ToolError(
            "\n".join(f"nothing shows that {bug.name} breaks {bug.claim}" for bug in missed)
        )
    return f"{len(listed)} bugs"
