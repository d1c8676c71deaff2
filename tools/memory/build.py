"""Compiles a copy of the library, as C++, into the checker of proofs/memory/."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from tools import library, toolchain
from tools.layers import LAYERS
from tools.paths import ROOT, files
from tools.process import run
from tools.store import stored

HARNESS = Path("proofs/memory")
LEFT_OUT = Path("src/aio/method_io_uring.c")
UNWATCHED_SOURCES = ("checker.cpp", "plain.cpp")
# A backend must fit the region, and is cleared for each execution. Two slots make pins collide.
SMALL_BACKEND = ("-DWR_PIN_SLOTS=2U", "-DWR_SPARE_DESCRIPTORS=2U")
# So that three frames are enough for dirty pages to be counted, and one refusal for a reservation.
SMALL_POOL = ("-DWR_SPARE_SEGMENTS=2U", "-DWR_GROUP_FRAMES=1U", "-DWR_MOST_REFUSALS=1U")
FEW_MISSES = "-DWR_MISSES_REMEMBERED=1U"
FLAGS = (
    "-std=c++17",
    "-Isrc",
    f"-I{HARNESS}",
    '-DWR_ATOMIC_SHIM="shim.hpp"',
    *SMALL_BACKEND,
    *SMALL_POOL,
    FEW_MISSES,
)
# Relacy switches stacks with longjmp, which a fortified build takes for an error.
UNWATCHED = ("-O3", "-U_FORTIFY_SOURCE")
# Each plain access becomes a call into plain.cpp. -Og keeps them as they are written.
WATCHED = (
    *("-Og", "-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0"),
    *("-gdwarf-4", "-g1"),  # with DWARF 5, addr2line misnames an included file
)


def inputs() -> list[Path]:
    return [*library.files(ROOT), *files(HARNESS / "*.[ch]pp")]


def _made(
    root: Path, arguments: Sequence[str | Path], read: Iterable[Path], text: str = ""
) -> Path:
    def compile_to(target: Path) -> None:
        failure = "the library does not compile as C++ for Relacy"
        run(toolchain.relacy(), *arguments, "-o", target, cwd=root, stdin=text, failure=failure)

    return stored("relacy", (arguments, text, toolchain.identity("Relacy")), read, compile_to)


def _watched(root: Path, sources: Iterable[Path], read: Iterable[Path]) -> Path:
    """One translation unit. Paths stay relative, so that a failure names the shipped file."""
    unit = "".join(f'#include "{source}"\n' for source in sources)
    arguments = [*FLAGS, f"-I{ROOT / HARNESS}", *WATCHED, "-c", "-xc++", "-"]
    return _made(root, arguments, read, unit)


def build(root: Path = ROOT) -> Path:
    """The checker for the library in `root`/src. A change to a .c file costs only its layer."""
    toolchain.relacy()
    own_headers = files(HARNESS / "*.hpp")
    headers = [*own_headers, *library.headers(root)]
    objects = []
    for layer in LAYERS:
        if sources := [each for each in library.sources(root, [layer]) if each != LEFT_OUT]:
            objects.append(_watched(root, sources, [*headers, *(root / s for s in sources)]))
    for file in files(HARNESS / "*.cpp"):
        if file.name in UNWATCHED_SOURCES:
            arguments = [*FLAGS, *UNWATCHED, "-c", str(HARNESS / file.name)]
            objects.append(_made(ROOT, arguments, [*own_headers, file]))
        else:
            objects.append(_watched(root, [Path(file.name)], [*headers, file]))
    return _made(ROOT, ["-no-pie", *objects], [])
