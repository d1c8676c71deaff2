"""Plants the bugs of proofs/seeded_bugs.toml, each in its own copy of the tree."""

import shutil
import tomllib
from dataclasses import dataclass
from pathlib import Path

from tools.errors import ToolError
from tools.proofs import cbmc, wp
from tools.proofs.verdict import Problem, Verdict
from tools.proofs.words import KINDS

BUGS = Path("proofs/seeded_bugs.toml")
PROVED_FOLDERS = ("spec", "src/core", "proofs")
# The true goals take a small part of this; a false one takes all of it.
GOAL_SECONDS = 2


@dataclass(frozen=True)
class SeededBug:
    name: str
    claim: str
    file: str
    old: str
    new: str
    checker: str
    kind: str
    caught: str
    function: str


def bugs(root: Path) -> list[SeededBug]:
    entries = tomllib.loads((root / BUGS).read_text("utf-8"))
    return [SeededBug(name, **entry) for name, entry in entries.items()]


def copy_tree(root: Path, copy: Path) -> Path:
    """A fresh copy of all that the proofs read."""
    shutil.rmtree(copy, ignore_errors=True)
    for folder in PROVED_FOLDERS:
        shutil.copytree(root / folder, copy / folder)
    return copy


def edit(file: Path, old: str, new: str) -> None:
    text = file.read_text("utf-8")
    if (count := text.count(old)) != 1:
        raise ToolError(f"{BUGS} is out of date: {file.name} has `{old}` {count} times, not once")
    file.write_text(text.replace(old, new), "utf-8")


def catch(root: Path, bug: SeededBug, workdir: Path) -> Verdict:
    copy = copy_tree(root, workdir / "tree")
    edit(copy / bug.file, bug.old, bug.new)
    kind = {kind.name: kind for kind in KINDS}[bug.kind]
    if bug.checker == "WP":
        found = wp.prove(copy, kind.source, workdir, bug.function, GOAL_SECONDS).problems
    else:
        found = cbmc.prove_steps(copy, kind, workdir, bug.function).problems
    if any(bug.caught in problem.name for problem in found):
        return Verdict(f"caught by {bug.caught}", [])
    reported = ", ".join(problem.name for problem in found) or "nothing"
    return Verdict(
        "", [Problem(bug.file, bug.caught, f"missed {bug.name}, and reported {reported}")]
    )
