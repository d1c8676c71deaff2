"""The library's files, for the checkers that compile it with seams of their own."""

from collections.abc import Iterable
from pathlib import Path

from tools.layers import LAYERS

# The system calls, for which the simulator and Relacy each have a model.
SEAMS = tuple(
    Path(f"src/os/{name}.c") for name in ("event", "file", "process", "sleep", "takeover", "thread")
)


def headers(root: Path, layers: Iterable[str] = LAYERS) -> list[Path]:
    found = (path for layer in layers for path in (root / "src" / layer).glob("*.h"))
    return [root / "src/waitref.h", *sorted(found)]


def sources(root: Path, layers: Iterable[str] = LAYERS) -> list[Path]:
    """Without the seams, and relative to `root`."""
    found = (path for layer in layers for path in (root / "src" / layer).glob("*.c"))
    return sorted({path.relative_to(root) for path in found} - set(SEAMS))


def files(root: Path) -> list[Path]:
    return [*headers(root), *(root / source for source in sources(root))]
