"""Proves one function, or recalls that it has been proved with the same meaning."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tools import toolchain
from tools.errors import ToolError
from tools.paths import BUILD, ROOT
from tools.proofs.verdict import Problem, Verdict
from tools.store import stored
from tools.wp import frama, unit
from tools.wp.tree import Tree
from tools.wp.unit import Unit

WORK = BUILD / "wp"


def _recalled(kind: str, one: Unit, find: Callable[[], object]) -> Any:
    read = (one.function.name, one.meaning, toolchain.identity("WP"))
    code = [Path(frama.__file__), ROOT / "requirements/z3.txt"]

    def write(target: Path) -> None:
        target.write_text(json.dumps(find()), "utf-8")

    return json.loads(stored(f"wp-{kind}", read, code, write).read_text("utf-8"))


def goals(tree: Tree, name: str) -> int:
    """How many were proved. Raises a ToolError that names each clause that was not."""
    one = unit.build(tree, name)

    def prove() -> int:
        found = frama.prove(one, WORK / name)
        Verdict("", found.problems).outcome()
        return found.goals

    return int(_recalled("goals", one, prove))


def unproved(tree: Tree, name: str, work: int = frama.GOAL_WORK) -> list[Problem]:
    """For a tree with a bug in it, of which nothing is kept."""
    with tempfile.TemporaryDirectory() as scratch:
        return frama.prove(unit.build(tree, name), Path(scratch), work).problems


def dead_code(tree: Tree, name: str) -> set[tuple[str, int]]:
    """What its smoke tests show that no input gets to: functions, and lines from their starts."""
    one = unit.build(tree, name)

    def find() -> list[tuple[str, int]]:
        dead = []
        for file, line in frama.dead_lines(one, WORK / f"{name}-smoke"):
            if not (place := tree.program.place_of(file, line)):
                raise ToolError(f"a smoke test of {name} fails at {file}:{line}")
            dead.append(place)
        return dead

    return {(function, line) for function, line in _recalled("smoke", one, find)}
