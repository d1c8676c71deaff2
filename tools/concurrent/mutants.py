"""For mutation testing: runs, on another copy of src/, only the harnesses that reach a function."""

from functools import cache
from pathlib import Path

from tools.concurrent import cbmc, program
from tools.concurrent.harnesses import Harness, harnesses
from tools.concurrent.store import WORK
from tools.paths import ROOT
from tools.proofs.verdict import Problem


@cache
def functions_reached() -> dict[str, set[str]]:
    """By harness, the functions of this tree that it can run."""
    usual = (each for each in harnesses() if not each.deep)
    return {each.name: program.reached(ROOT, each, WORK / "reach" / each.name) for each in usual}


def reaching(function: str) -> list[Harness]:
    """Cheapest first."""
    found = (each for each in harnesses() if function in functions_reached().get(each.name, ()))
    return sorted(found, key=lambda each: each.cost)


def first_problem(root: Path, function: str, workdir: Path) -> tuple[Harness, Problem] | None:
    """What kills the mutant in root/src, or None. Raises ToolError if it does not compile."""
    for harness in reaching(function):
        if problems := cbmc.prove(root, harness, workdir / harness.name).problems:
            return harness, problems[0]
    return None
