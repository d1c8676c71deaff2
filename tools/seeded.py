"""Reads proofs/seeded_bugs.toml, whose head explains the keys, and plants a bug in a copy."""

import shutil
import tempfile
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tools.checks import Check
from tools.errors import ToolError
from tools.paths import ROOT

CATALOG = Path("proofs/seeded_bugs.toml")

Edit = Sequence[str]  # a file, its old text and the new


@dataclass(frozen=True, kw_only=True)
class SeededBug:
    name: str
    claim: str
    edits: Sequence[Edit]
    simulator: Sequence[str] = ()
    wp: Mapping[str, str] = field(default_factory=dict)
    cbmc: Mapping[str, str] = field(default_factory=dict)
    harness: Mapping[str, str] = field(default_factory=dict)
    relacy: Mapping[str, str] = field(default_factory=dict)
    traces: Mapping[str, str] = field(default_factory=dict)
    log_traces: Mapping[str, str] = field(default_factory=dict)
    sqlite: Mapping[str, str] = field(default_factory=dict)
    differential: Mapping[str, str] = field(default_factory=dict)
    sizes: Mapping[str, int] = field(default_factory=dict)
    deep: bool = False

    @property
    def title(self) -> str:
        return f"Seeded bug: {self.claim}"


def bugs() -> dict[str, SeededBug]:
    entries = tomllib.loads((ROOT / CATALOG).read_text("utf-8"))
    return {name: SeededBug(name=name, **entry) for name, entry in entries.items()}


def caught_by(checker: str) -> list[tuple[SeededBug, str, str]]:
    """Each bug that has this key, with where the checker must look and what it must say."""
    return [(bug, *how) for bug in bugs().values() for how in getattr(bug, checker).items()]


def edit(file: Path, old: str, new: str) -> None:
    text = file.read_text("utf-8")
    if (count := text.count(old)) != 1:
        raise ToolError(f"{CATALOG} is out of date: {file.name} has `{old}` {count} times")
    file.write_text(text.replace(old, new), "utf-8")


def copy_tree(
    copy: Path, edits: Iterable[Edit] = (), folders: Iterable[str | Path] = ("src",)
) -> Path:
    """Makes `copy` a fresh copy of those folders, with those edits."""
    shutil.rmtree(copy, ignore_errors=True)
    for folder in folders:
        shutil.copytree(ROOT / folder, copy / folder)
    for file, old, new in edits:
        edit(copy / file, old, new)
    return copy


@contextmanager
def planted(edits: Iterable[Edit]) -> Iterator[Path]:
    """A temporary root whose src/ has those edits."""
    with tempfile.TemporaryDirectory() as folder:
        yield copy_tree(Path(folder) / "tree", edits)


def _must_fail(bug: SeededBug, check: Callable[[Path], str], sign: str) -> str:
    """The check must say `sign`: a build that fails catches nothing."""
    with planted(bug.edits) as root:
        try:
            check(root)
        except ToolError as error:
            if sign in str(error):
                return f"caught: {sign}"
            raise
    raise ToolError("the seeded bug was not caught")


def sqlite_rows(row: Callable[..., Check], name: str, check: Callable[[Path], str]) -> list[Check]:
    """A row for each bug of the check sqlite-NAME, which takes the root of a tree."""
    return [
        row(
            f"sqlite-{name}-{bug.name}",
            bug.title,
            "must fail",
            partial(_must_fail, bug, check, sign),
            entry=bug,
        )
        for bug, where, sign in caught_by("sqlite")
        if where == name
    ]
