"""Which helpers to try first for each goal. A hint that is wrong or missing only costs time."""

import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from tools.any_size.goals import Fact, Goal
from tools.any_size.groups import GROUPS
from tools.any_size.system import CONSTANTS, TYPES
from tools.paths import ROOT

HINTS_FILE = ROOT / "model/any_size/hints.toml"

_HEADING = """\
# For each claim, the helpers that its proof tries first, and those that some actions need as well.
# `make any-size-hints` writes this file. It makes the proofs faster, and is not trusted.
"""
_USUALLY = "usually"
_ALWAYS = {CONSTANTS, "ASSUME", *(group.subject.prefix + TYPES for group in GROUPS.values())}
# A helper is usual if one action in so many needs it.
_RAREST_USE = 12


@cache
def _hints() -> Mapping[str, Mapping[str, str]]:
    return tomllib.loads(HINTS_FILE.read_text("utf-8-sig"))


def _action(goal: Goal) -> str:
    return goal.step.action if goal.step else _USUALLY


def promising(goal: Goal) -> Sequence[Fact]:
    hint = _hints().get(goal.subject, {})
    if goal.cites or not (hint or goal.step):
        return goal.facts
    names = {goal.subject, *_ALWAYS, *hint.get(_USUALLY, "").split()}
    names.update(hint.get(_action(goal), "").split())
    return [fact for fact in goal.facts if fact.clause.name in names]


def _table(subject: str, needs: Mapping[str, set[str]]) -> list[str]:
    uses = Counter(name for names in needs.values() for name in names)
    usual = {name for name, times in uses.items() if times * _RAREST_USE >= len(needs)}
    rows = {_USUALLY: usual | needs.get(_USUALLY, set())}
    rows |= {action: needs[action] - rows[_USUALLY] for action in sorted(needs.keys() - {_USUALLY})}
    lines = [f'{key} = "{" ".join(sorted(names))}"' for key, names in rows.items() if names]
    return ["", f"[{subject}]", *lines] if lines else []


def write(proofs: Iterable[tuple[Goal, Sequence[str]]]) -> None:
    """Each goal comes with the names of the facts that its proof used."""
    needs: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for goal, used in (proof for proof in proofs if not proof[0].cites):
        helpers = {fact.clause.name for fact in goal.facts if fact.name in used}
        needs[goal.subject][_action(goal)] |= helpers - {goal.subject, *_ALWAYS}
    lines = (line for subject in sorted(needs) for line in _table(subject, needs[subject]))
    HINTS_FILE.write_text(_HEADING + "".join(f"{line}\n" for line in lines), "utf-8")
