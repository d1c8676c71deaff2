"""Compiles a copy of the library, as C++, into the checker of proofs/memory/."""

import hashlib
import subprocess
import tempfile
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path

from tools import toolchain
from tools.errors import ToolError
from tools.paths import BUILD, ROOT

HARNESS = Path("proofs/memory")
OUTPUT = BUILD / "memory"
LAYERS = ("core", "os", "aio", "pool", "buffer", "stream", "log")
SEAMS = ("event", "file", "process", "sleep", "takeover", "thread")
REPLACED = (
    Path("src/aio/method_io_uring.c"),
    *(Path(f"src/os/{seam}.c") for seam in SEAMS),
)
UNWATCHED_SOURCES = ("checker.cpp", "plain.cpp")
# A backend must fit the region, and is cleared for each execution. Two slots make pins collide.
SMALL_BACKEND = ("-DWR_PIN_SLOTS=2U", "-DWR_SPARE_DESCRIPTORS=2U")
FLAGS = ("-std=c++17", "-Isrc", f"-I{HARNESS}", '-DWR_ATOMIC_SHIM="shim.hpp"', *SMALL_BACKEND)
# Relacy switches stacks with longjmp, which a fortified build takes for an error.
UNWATCHED = ("-O1", "-U_FORTIFY_SOURCE")
# Each plain access becomes a call into plain.cpp. -Og keeps them as they are written.
WATCHED = (
    *("-Og", "-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0"),
    *("-gdwarf-4", "-g1"),  # with DWARF 5, addr2line misnames an included file
)

# Checks that start together would otherwise each compile the same objects.
_compiling = threading.Lock()


def library_files(root: Path) -> list[Path]:
    files = (path for layer in LAYERS for path in (root / "src" / layer).glob("*.[ch]"))
    return [root / "src/waitref.h", *sorted(files)]


def inputs() -> list[Path]:
    return [
        *library_files(ROOT),
        *(ROOT / HARNESS).glob("*.[ch]pp"),
        *(ROOT / HARNESS).glob("*.toml"),
    ]


def _made(
    root: Path, arguments: Sequence[str | Path], files: Iterable[Path], text: str = ""
) -> Path:
    """What g++ makes of the arguments. It is named for all that went into it, and kept."""
    parts = [repr(arguments).encode(), text.encode(), *map(Path.read_bytes, files)]
    target = OUTPUT / hashlib.sha256(b"\0".join(parts)).hexdigest()[:20]
    if not target.exists():
        OUTPUT.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=OUTPUT) as folder:
            command = [toolchain.relacy(), *arguments, "-o", Path(folder) / "output"]
            done = subprocess.run(
                command, cwd=root, input=text, capture_output=True, text=True, check=False
            )
            if done.returncode:
                raise ToolError(f"the library does not compile as C++ for Relacy\n{done.stderr}")
            (Path(folder) / "output").replace(target)
    return target


def _watched(root: Path, sources: Iterable[Path], files: Iterable[Path]) -> Path:
    """One translation unit. Paths stay relative, so that a failure names the shipped file."""
    unit = "".join(f'#include "{source}"\n' for source in sources)
    arguments = [*FLAGS, f"-I{ROOT / HARNESS}", *WATCHED, "-c", "-xc++", "-"]
    return _made(root, arguments, files, unit)


def _layer_sources(root: Path, layer: str) -> list[Path]:
    found = (path.relative_to(root) for path in (root / "src" / layer).glob("*.c"))
    return sorted(set(found) - set(REPLACED))


def build(root: Path = ROOT) -> Path:
    """The checker for the library in `root`/src. A change to a .c file costs only its layer."""
    toolchain.relacy()
    own_headers = sorted((ROOT / HARNESS).glob("*.hpp"))
    headers = [*own_headers, *(path for path in library_files(root) if path.suffix == ".h")]
    objects = []
    with _compiling:
        for sources in (_layer_sources(root, layer) for layer in LAYERS):
            objects.append(_watched(root, sources, [*headers, *(root / s for s in sources)]))
        for file in sorted((ROOT / HARNESS).glob("*.cpp")):
            if file.name in UNWATCHED_SOURCES:
                arguments = [*FLAGS, *UNWATCHED, "-c", str(HARNESS / file.name)]
                objects.append(_made(ROOT, arguments, [*own_headers, file]))
            else:
                objects.append(_watched(root, [Path(file.name)], [*headers, file]))
    return _made(ROOT, ["-no-pie", *objects], [])
