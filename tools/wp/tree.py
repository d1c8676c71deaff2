"""Reads all that the proofs rest on from a checkout, or from a copy with a bug planted."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tools.wp import generated, program, vocabulary
from tools.wp.program import Program
from tools.wp.vocabulary import Vocabulary

FOLDER = Path("proofs/wp")
TRUSTED = FOLDER / "trusted"


@dataclass(frozen=True)
class Tree:
    program: Program
    files: dict[Path, str]  # all else that Frama-C and Z3 read

    @cached_property
    def vocabulary(self) -> Vocabulary:
        texts = [text for file, text in self.files.items() if file.suffix == ".h"]
        texts += [text for file, text in self.program.outlines.items() if file.parts[0] != "src"]
        return vocabulary.read([*texts, *(each.text for each in self.program.predicates)])


def _texts(root: Path, folder: Path, pattern: str) -> dict[Path, str]:
    found = (path for path in sorted((root / folder).glob(pattern)) if path.suffix != ".md")
    return {path.relative_to(root): path.read_text("utf-8") for path in found}


def sources_alone(root: Path) -> Program:
    """Enough to tell what is to be proved, without running TLC."""
    return program.read(root, _texts(root, TRUSTED, "*.h"))


def read(root: Path) -> Tree:
    library = sources_alone(root)
    library.add(Path("steps.h"), generated.step_contracts(root))
    files = _texts(root, FOLDER, "*.*") | _texts(root, FOLDER, "include/*")
    files[FOLDER / "interference.h"] = generated.rely_and_guarantee(root)
    return Tree(library, files)
