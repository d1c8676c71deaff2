"""Puts many mutants of one file before WP at once, each as a copy of its function and contract."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tools.errors import ToolError
from tools.mutation.mutants import Mutant
from tools.mutation.tree import replaced
from tools.mutation.verdicts import SURVIVED
from tools.proofs import wp

# A limit in steps gives the same verdict on any machine. The real goals take 35,000 at most.
PROVER_STEPS = 80_000
# Smoke tests would kill an equivalent mutant for its dead code, which says nothing of a contract.
OPTIONS = (*wp.EVERY_PASS, "-wp-no-smoke-tests", "-wp-steps", str(PROVER_STEPS))


def _contract(header: str, function: str) -> str:
    if not (match := re.search(rf"(/\*@(?:(?!\*/).)*\*/\n)[\w *]+\b{function}\(", header, re.S)):
        raise ToolError(f"{function} has no contract just above its prototype")
    return match[1]


def _goals(report: Path) -> Any:
    """By function. The list of properties would not do: it leaves out a loop's variant."""
    return json.loads(report.read_text("utf-8")).get("wp:functions", {})


def _unproved(root: Path, file: Path, names: Sequence[str], only_ensures: bool) -> dict[str, str]:
    """For each of those functions, a goal that neither prover proves."""
    workdir = root / "wp"
    workdir.mkdir(exist_ok=True)
    (workdir / "contracts.h").touch()
    options = [*OPTIONS, "-wp-timeout", str(wp.GOAL_SECONDS), "-wp-fct", ",".join(names)]
    wp.run_frama_c(root, file, workdir, options + ["-wp-prop=@ensures"] * only_ensures)
    if silent := set(names) - set(_goals(workdir / wp.GOALS)):
        raise ToolError(f"WP says nothing of {', '.join(sorted(silent))}")
    return {
        function: f"WP: {goal.removeprefix(function).lstrip('_')}"
        for function, goals in _goals(workdir / "retried.json").items()
        for goal, provers in goals.items()
        if goal != "wp:section" and provers["wp:main"].get("valid") != provers["wp:main"]["total"]
    }


def _round(root: Path, copies: Mapping[str, Mutant], only_ensures: bool) -> dict[str, str]:
    (file,) = {mutant.file for mutant in copies.values()}
    header = (root / file).with_suffix(".h").read_text("utf-8")
    parts = [(root / file).read_text("utf-8")]
    for name, mutant in copies.items():
        original = mutant.function.name
        parts.append(_contract(header, original) + mutant.definition.replace(original, name, 1))
    originals = sorted({mutant.function.name for mutant in copies.values()})
    with replaced(root / file, "\n".join([*parts, ""])):
        unproved = _unproved(root, file, [*originals, *copies], only_ensures)
    for name in originals:
        if name in unproved:
            raise ToolError(f"{name} is not proved even without a mutation\n{unproved[name]}")
    return unproved


def judge(root: Path, mutants: Sequence[Mutant]) -> list[str]:
    """Postconditions kill most mutants, so only the rest get all their other goals."""
    copies = {f"mutant_{index}": mutant for index, mutant in enumerate(mutants)}
    killed = _round(root, copies, only_ensures=True)
    if rest := {name: mutant for name, mutant in copies.items() if name not in killed}:
        killed |= _round(root, rest, only_ensures=False)
    return [killed.get(name, SURVIVED) for name in copies]
