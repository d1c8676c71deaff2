"""A private copy of src/, which holds one mutant at a time."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tools import toolchain
from tools.mutation.mutants import Mutant
from tools.mutation.verdicts import WORK
from tools.paths import ROOT

C_FLAGS = ("-std=c11", "-Isrc", "-D_GNU_SOURCE", "-DWR_HAVE_LIBURING")


@contextmanager
def copy_of(*folders: str) -> Iterator[Path]:
    """It is on the checkout's disk, because /tmp may not support O_DIRECT."""
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="tree-", dir=WORK) as root:
        for folder in folders:
            shutil.copytree(ROOT / folder, Path(root, folder))
        yield Path(root)


@contextmanager
def replaced(file: Path, text: str) -> Iterator[None]:
    original = file.read_bytes()
    file.write_text(text, "utf-8")
    try:
        yield
    finally:
        file.write_bytes(original)


def compiles(root: Path, mutant: Mutant) -> bool:
    command = [str(toolchain.gcc()), *C_FLAGS, "-fsyntax-only", "-xc", "-"]
    done = subprocess.run(
        command, cwd=root, input=mutant.text.encode(), capture_output=True, check=False
    )
    return done.returncode == 0
