"""Compiles a copy of the library against the simulator's seams, reusing what has not changed."""

import hashlib
import os
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path

from tools.errors import ToolError
from tools.paths import BUILD, ROOT

SIMULATOR = ROOT / "tests/simulator"
MAIN = SIMULATOR / "main.c"
OUTPUT = BUILD / "simulator"
LAYERS = ("core", "os", "aio", "pool", "buffer", "stream", "log")
REPLACED = tuple(
    Path(f"src/os/{name}.c") for name in ("event", "file", "process", "sleep", "takeover", "thread")
)
FLAGS = (
    *("-std=c11", "-O1", "-Wall", "-Wextra", "-Wshadow", "-D_GNU_SOURCE", "-DWR_HAVE_LIBURING"),
    *("-Isrc", f"-I{SIMULATOR}", f"-I{SIMULATOR / 'seams'}", '-DWR_ATOMIC_SHIM="atomic_shim.h"'),
    # So few that pins collide, and that a backend's memory is quick to clear.
    *("-DWR_PIN_SLOTS=4U", "-DWR_SPARE_DESCRIPTORS=4U"),
)

# Checks that start together would otherwise each compile the same objects.
_compiling = threading.Lock()


def library_sources(root: Path) -> list[Path]:
    """The shipped files that run in the simulator, relative to `root`."""
    found = (path for layer in LAYERS for path in (root / "src" / layer).glob("*.c"))
    return sorted({path.relative_to(root) for path in found} - set(REPLACED))


def simulator_sources() -> list[Path]:
    return sorted(set(SIMULATOR.glob("*.c")) - {MAIN})


def inputs() -> list[Path]:
    """Every file that a simulation of this tree depends on."""
    folders = (SIMULATOR, *(ROOT / "src" / layer for layer in LAYERS))
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [ROOT / "src/waitref.h", *files]


def compiler(root: Path, arguments: Sequence[str | Path]) -> None:
    command = [*shlex.split(os.environ.get("CC", "cc")), *arguments]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    if done.returncode:
        raise ToolError(f"the program does not compile\n{done.stderr}")


def _fingerprint(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:20]


def _produce(root: Path, arguments: Sequence[str | Path], target: Path) -> Path:
    """A target is named for all that went into it, and appears whole or not at all."""
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            compiler(root, [*arguments, "-o", Path(folder) / target.name])
            (Path(folder) / target.name).replace(target)
    return target


def build(root: Path = ROOT, main: Sequence[Path] = (MAIN,), flags: Sequence[str] = ()) -> Path:
    """Returns the program made of `root`/src, the simulator and the files in `main`.

    Those include "simulator.h", and may have headers beside them. `flags` apply to every file.
    """
    headers = [root / "src/waitref.h", *sorted(SIMULATOR.rglob("*.h"))]
    headers += [path for layer in LAYERS for path in sorted((root / "src" / layer).glob("*.h"))]
    words = (os.environ.get("CC", ""), *FLAGS, *flags)
    common = _fingerprint([*map(str.encode, words), *map(Path.read_bytes, headers)])

    def compiled(source: Path) -> Path:
        beside = sorted(source.parent.glob("*.h")) if source in main else []
        texts = map(Path.read_bytes, [root / source, *beside])
        name = f"{source.stem}-{_fingerprint([common.encode(), bytes(source), *texts])}.o"
        return _produce(root, [*FLAGS, *flags, "-c", source], OUTPUT / "objects" / name)

    with _compiling:
        objects = [compiled(file) for file in (*library_sources(root), *simulator_sources(), *main)]
    program = OUTPUT / "programs" / _fingerprint(map(bytes, objects))
    return _produce(root, [*flags, *objects], program)
