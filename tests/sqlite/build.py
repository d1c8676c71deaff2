"""Compiles the extension, and programs that hold it."""

from pathlib import Path

from tools.process import run

COMPILE = ("gcc", "-std=c11", "-D_GNU_SOURCE", "-pthread")


def libraries(build: Path) -> list[str]:
    """What the library in that build folder must be linked with."""
    return ["-luring"] if "-luring" in (build / "flags").read_text() else []


def build_from(root: Path, library: Path, target: Path) -> Path:
    """The extension of another source tree, with the archive `library` in it."""
    sources = sorted((root / "src/sqlite").glob("*.c"))
    link = (library, *libraries(library.parent))
    run(*COMPILE, "-shared", "-fPIC", f"-I{root}/src", *sources, *link, "-o", target)
    return target
