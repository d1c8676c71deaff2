"""Compiles a copy of the library against the simulator's seams, reusing what has not changed."""

import os
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from tools import library
from tools.paths import ROOT, files
from tools.process import run
from tools.store import contents, stored

SIMULATOR = ROOT / "tests/simulator"
MAIN = SIMULATOR / "main.c"
FLAGS = (
    *("-std=c11", "-O1", "-Wall", "-Wextra", "-Wshadow", "-D_GNU_SOURCE", "-DWR_HAVE_LIBURING"),
    *("-Isrc", f"-I{SIMULATOR}", f"-I{SIMULATOR / 'seams'}", '-DWR_ATOMIC_SHIM="atomic_shim.h"'),
    # So few that pins collide, and that a backend's memory is quick to clear.
    *("-DWR_PIN_SLOTS=4U", "-DWR_SPARE_DESCRIPTORS=4U"),
    # So few that some runs have no room for a segment, and that short runs reserve locks.
    *("-DWR_SPARE_SEGMENTS=2U", "-DWR_MOST_REFUSALS=0U"),
    # So that spinners join the line, and give up.
    *("-DWR_SPINS_BEFORE_CLOCK=1U", "-DWR_SPIN_GRACE_NS=1U"),
    # So that the larger pools count their dirty pages. A traced one that writes is a single group.
    "-DWR_GROUP_FRAMES=4U",
)


def simulator_sources() -> list[Path]:
    return sorted(set(SIMULATOR.glob("*.c")) - {MAIN})


def inputs() -> list[Path]:
    """Every file that a simulation of this tree depends on."""
    return [*library.files(ROOT), *files("tests/simulator/**/*")]


def compiler(root: Path, arguments: Sequence[str | Path]) -> None:
    command = [*shlex.split(os.environ.get("CC", "cc")), *arguments]
    run(*command, cwd=root, failure="the program does not compile")


def _made(
    name: str, root: Path, arguments: Sequence[str | Path], headers: str, read: Iterable[Path]
) -> Path:
    settings = (os.environ.get("CC"), arguments, headers)
    return stored(name, settings, read, lambda target: compiler(root, [*arguments, "-o", target]))


def build(root: Path = ROOT, main: Sequence[Path] = (MAIN,), flags: Sequence[str] = ()) -> Path:
    """Returns the program made of `root`/src, the simulator and the files in `main`.

    Those include "simulator.h", and may have headers beside them. `flags` apply to every file.
    """
    common = contents([*library.headers(root), *sorted(SIMULATOR.rglob("*.h"))])

    def compiled(source: Path) -> Path:
        beside = sorted(source.parent.glob("*.h")) if source in main else []
        arguments: list[str | Path] = [*FLAGS, *flags, "-c", source]
        return _made(f"{source.stem}.o", root, arguments, common, [root / source, *beside])

    objects = [compiled(file) for file in (*library.sources(root), *simulator_sources(), *main)]
    return _made("simulator", root, [*flags, *objects], common, [])
