"""Plants the bugs of tests/simulator/seeded_bugs.toml, each in its own copy of the library."""

import shutil
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tools.errors import ToolError
from tools.paths import ROOT
from tools.proofs import seeded as proofs_seeded

BUGS = Path("tests/simulator/seeded_bugs.toml")


@dataclass(frozen=True)
class SeededBug:
    claim: str
    edits: Sequence[Sequence[str]]
    caught: Sequence[str]


def bugs() -> dict[str, SeededBug]:
    entries = tomllib.loads((ROOT / BUGS).read_text("utf-8"))
    return {name: SeededBug(**entry) for name, entry in entries.items()}


@contextmanager
def planted(edits: Sequence[Sequence[str]]) -> Iterator[Path]:
    """A source root whose src/ has those edits: each a file, its old text and the new."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copytree(ROOT / "src", Path(folder) / "src"))
        for file, old, new in edits:
            try:
                proofs_seeded.edit(copy / file, old, new)
            except ToolError as error:
                raise ToolError(str(error).replace(str(proofs_seeded.BUGS), str(BUGS))) from None
        yield copy.parent
