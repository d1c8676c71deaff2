"""Rejects a call or an include in src/ that goes up a layer, or round a circle of files.

A .c file and the header of its name count as one. A call is a symbol that the compiler leaves
undefined, so taking a function's address is one too. A header's inline functions are compiled with
it, and a call of one needs an include.
"""

import graphlib
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from tools.errors import ToolError
from tools.paths import ROOT

LAYERS = ("os", "core", "aio", "pool", "buffer", "stream", "log")  # each may use those before it
HOSTS = ("cli", "sqlite")
INTERFACE = Path("waitref.h")

_FLAGS = (
    *("-std=c11", "-D_GNU_SOURCE", "-DWR_HAVE_LIBURING", "-O0", "-fkeep-inline-functions"),
    "-gdwarf-4",  # with DWARF 5, nm misnames an included file
)
_INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
_SYMBOL = re.compile(r"^[\da-f ]+ ([A-Z]) (\w+)(?:\t(.+):\d+)?", re.MULTILINE)


@dataclass(frozen=True, order=True)
class Use:
    """Both paths are relative to src/."""

    user: Path
    used: Path
    symbol: str = ""  # none, for an include

    def __str__(self) -> str:
        verb = f"uses {self.symbol} of" if self.symbol else "includes"
        return f"src/{self.user} {verb} src/{self.used}"


def _run(src: Path, *command: str | Path) -> str:
    done = subprocess.run(command, cwd=src, capture_output=True, text=True, check=False)
    if done.returncode:
        raise ToolError(f"{command[0]} failed\n{done.stderr}")
    return done.stdout


def _includes(src: Path, file: Path) -> Iterator[Use]:
    """From the text, so that one under a false #if counts too."""
    for name in _INCLUDE.findall((src / file).read_text("utf-8")):
        places = ((folder / name).resolve() for folder in (src / file.parent, src))
        if found := next((place for place in places if place.is_file()), None):
            yield Use(file, Path(os.path.relpath(found, src)))


def _symbols(src: Path, file: Path) -> list[tuple[str, str, Path]]:
    """The kind and the name of each global symbol, and the file that defines or uses it."""
    with tempfile.NamedTemporaryFile(suffix=".o") as output:
        _run(src, "gcc", *_FLAGS, "-I.", "-c", "-xc", file, "-o", output.name)
        listing = _run(src, "nm", "--line-numbers", output.name)
    found = []
    for kind, name, text in _SYMBOL.findall(listing):
        place = (src / text).resolve()
        own = kind == "U" and place.is_file() and place.is_relative_to(src)
        found.append((kind, name, place.relative_to(src) if own else file))
    return found


def _calls(src: Path, files: Sequence[Path]) -> Iterator[Use]:
    code = [f for f in files if f.suffix == ".c" or "inline" in (src / f).read_text("utf-8")]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        symbols = [each for found in pool.map(lambda f: _symbols(src, f), code) for each in found]
    homes = defaultdict(set)
    for kind, name, file in symbols:
        if kind != "U":
            homes[name].add(file)
    for kind, name, file in symbols:
        if kind == "U":
            # Hosts are separate programs, so each may have a function of the same name.
            near = {home for home in homes[name] if home.parent == file.parent}
            yield from (Use(file, home, name) for home in near or homes[name])


def _trespass(use: Use, public: set[str]) -> str | None:
    user, used = use.user.parts[0], use.used.parts[0]
    if user == used or use.used == INTERFACE:
        return None
    if user in HOSTS:
        return None if use.symbol in public else f"a host may use only {INTERFACE}"
    below = LAYERS[: LAYERS.index(user)] if user in LAYERS else ()
    return None if used in below else "up a layer"


def _circles(uses: Sequence[Use]) -> Iterator[list[Use]]:
    """Enough of them that every circle shares a step with one."""
    graph: dict[Path, dict[Path, Use]] = defaultdict(dict)
    for use in uses:
        user, used = use.user.with_suffix(""), use.used.with_suffix("")
        if user != used and (use.symbol or used not in graph[user]):
            graph[user][used] = use
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            yield [graph[user].pop(used) for user, used in pairwise(reversed(error.args[1]))]


def problems(src: Path) -> list[str]:
    src = src.resolve()
    files = sorted(path.relative_to(src) for path in src.rglob("*.[ch]"))
    public = set(re.findall(r"^WR_API [^;(]*?(\w+)\(", (src / INTERFACE).read_text("utf-8"), re.M))
    uses = sorted({*_calls(src, files), *(use for file in files for use in _includes(src, file))})
    known = (*LAYERS, *HOSTS, str(INTERFACE))
    found = [f"in no layer: src/{file}" for file in files if file.parts[0] not in known]
    found += [f"{why}: {use}" for use in uses if (why := _trespass(use, public))]
    # A circle through two layers has been reported already, by its step up.
    level = [use for use in uses if not _trespass(use, public)]
    return found + ["\n    ".join(["a circle:", *map(str, steps)]) for steps in _circles(level)]


if __name__ == "__main__":
    sys.exit("\n".join(problems(ROOT / "src")) or None)
