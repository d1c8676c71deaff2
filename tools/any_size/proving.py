"""Proves a group, and remembers each goal's proof for as long as the facts that it used stand."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from tools.any_size.counterexample import describe
from tools.any_size.goals import Goal, Goals
from tools.any_size.groups import Group
from tools.any_size.prover import provers
from tools.any_size.syntax import Module
from tools.cache import digest
from tools.checks import PROGRESS_SECONDS
from tools.errors import ToolError

_MOST_FAILURES = 10


class _Proofs:
    def __init__(self, file: Path) -> None:
        self._file, self._encoder = file, digest([Path(__file__)])
        kept = json.loads(file.read_text("utf-8")) if file.exists() else {}
        self.used: dict[str, Sequence[str]] = kept.get(self._encoder, {})

    def has(self, goal: Goal) -> bool:
        return goal.key in self.used and {f.name for f in goal.facts} >= {*self.used[goal.key]}

    def save(self) -> None:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        scratch = self._file.with_suffix(".partial")
        scratch.write_text(json.dumps({self._encoder: self.used}), "utf-8")
        scratch.replace(self._file)


def recalled(module: Module, group: Group, cache: Path) -> Iterator[tuple[Goal, Sequence[str]]]:
    """Each goal of a group that `prove` has passed, with the facts that it used."""
    proofs = _Proofs(cache)
    return ((goal, proofs.used[goal.key]) for goal in Goals(module, group))


def prove(name: str, module: Module, group: Group, cache: Path) -> str:
    """How many goals there were. Raises ToolError, with the first counterexample, if any fails."""
    goals, proofs = Goals(module, group), _Proofs(cache)
    everything = [*goals]
    left = [goal for goal in everything if not proofs.has(goal)]
    failures: dict[str, None] = {}
    example, shown = "", time.monotonic()
    for done, (goal, prover) in enumerate(provers(left), start=1):
        if (answer := prover.attempt(goal)).used is not None:
            proofs.used[goal.key] = answer.used
        else:
            failures[f"not proved: {goal.what}"] = None
            if not example and (
                found := prover.small_counterexample(goal) or answer.counterexample
            ):
                example = f"\n\n{goal.what}?\n{describe(found, goals.plain.state, goal.step)}"
        if len(failures) == _MOST_FAILURES:
            failures[f"and {len(left) - done:,} goals were not tried"] = None
            break
        if time.monotonic() - shown >= PROGRESS_SECONDS:
            shown = time.monotonic()
            print(f"  {name}: {done:,} of {len(left):,} goals", file=sys.stderr, flush=True)
            proofs.save()
    proofs.save()
    if failures:
        raise ToolError("\n".join(failures) + example)
    return f"{len(everything):,} goals"
