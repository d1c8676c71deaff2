"""A private copy of src/, which holds one mutant at a time."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tools import toolchain
from tools.mutation.mutants import Mutant
from tools.mutation.verdicts import WORK
from tools.process import attempt
from tools.seeded import copy_tree

C_FLAGS = ("-std=c11", "-Isrc", "-D_GNU_SOURCE", "-DWR_HAVE_LIBURING")


@contextmanager
def copy_of(*folders: str) -> Iterator[Path]:
    """It is on the checkout's disk, because /tmp may not support O_DIRECT."""
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="tree-", dir=WORK) as root:
        yield copy_tree(Path(root), folders=folders)


@contextmanager
def replaced(file: Path, text: str) -> Iterator[None]:
    original = file.read_bytes()
    file.write_text(text, "utf-8")
    try:
        yield
    finally:
        file.write_bytes(original)


def compiles(root: Path, mutant: Mutant) -> bool:
    command = (toolchain.gcc(), *C_FLAGS, "-fsyntax-only", "-xc", "-")
    return attempt(*command, cwd=root, stdin=mutant.text).returncode == 0
