"""Plants the bugs of proofs/concurrent/seeded_bugs.toml, each in its own copy of src/."""

import shutil
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tools.concurrent import cbmc
from tools.concurrent.harnesses import Harness, harnesses
from tools.concurrent.store import FOLDER
from tools.errors import ToolError
from tools.paths import ROOT
from tools.proofs.verdict import Problem, Verdict

BUGS = FOLDER / "seeded_bugs.toml"


@dataclass(frozen=True, kw_only=True)
class SeededBug:
    name: str
    claim: str
    file: str
    old: str
    new: str
    harness: str
    caught: str
    sizes: Mapping[str, int] = field(default_factory=dict)
    deep: bool = False

    def catcher(self) -> Harness:
        usual = next(each for each in harnesses() if each.name == self.harness)
        return replace(usual, sizes={**usual.sizes, **self.sizes})


def bugs() -> list[SeededBug]:
    entries = tomllib.loads((ROOT / BUGS).read_text("utf-8"))
    return [SeededBug(name=name, **entry) for name, entry in entries.items()]


def plant(bug: SeededBug, copy: Path) -> Path:
    text = (ROOT / bug.file).read_text("utf-8")
    if (count := text.count(bug.old)) != 1:
        raise ToolError(f"{BUGS} is out of date: {bug.file} has `{bug.old}` {count} times")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(ROOT / "src", copy / "src")
    (copy / bug.file).write_text(text.replace(bug.old, bug.new), "utf-8")
    return copy


def catch(bug: SeededBug, workdir: Path) -> Verdict:
    copy = plant(bug, workdir / "tree")
    if found := cbmc.Prepared(copy, bug.catcher(), workdir).refute(bug.caught):
        return Verdict(f"caught at {found.place}", [])
    return Verdict("", [Problem(bug.file, bug.caught, f"{bug.harness} missed {bug.name}")])
