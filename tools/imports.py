"""Finds the code that a Python file of this project can run, from its import statements."""

import ast
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from tools.paths import ROOT


@cache
def _imported(source: bytes) -> frozenset[str]:
    """Every name that may be a module."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return frozenset(names)


@cache
def files_of(module: str, root: Path = ROOT) -> list[Path]:
    """Those of this project that importing it runs first: its own, and its packages'."""
    parts = module.split(".")
    stems = [root.joinpath(*parts[: n + 1]) for n in range(len(parts))]
    candidates = (
        file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py")
    )
    return [file for file in candidates if file.is_file()]


def closure(files: Iterable[Path], root: Path = ROOT) -> list[Path]:
    """These files, and all that the Python among them imports, with its packages' Java."""
    found: set[Path] = set()
    pending = list(files)
    while pending:
        if (file := pending.pop()) not in found:
            found.add(file)
            if file.suffix == ".py" and file.exists():
                pending += (
                    f for name in _imported(file.read_bytes()) for f in files_of(name, root)
                )
                pending += file.parent.glob("*.java") if file.name == "__init__.py" else ()
    return sorted(found)
