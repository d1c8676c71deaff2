"""The table in docs/soundness.md: how much of the library is under each kind of check."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from tools.concurrent import program
from tools.concurrent.harnesses import WORK, harnesses
from tools.layers import LAYERS
from tools.library import SEAMS
from tools.paths import ROOT
from tools.wp import gate, tree
from tools.wp.program import Function, Program

PAGE = ROOT / "docs/soundness.md"
PROVED = "Proved: `src/core/`, and the concurrent code that has contracts"
BOUNDED = "Checked within bounds: other functions that a CBMC harness runs"
TESTED = "Tested only: most of the streams and the log, set-up, statistics"
TRUSTED = "Trusted, and tested: atomics, futexes, threads and system calls in `src/os/`"

_TRUSTED_FILES = ("atomic.h", *(path.name for path in SEAMS))
_MARKED = re.compile("(<!-- begin shares -->).*?(<!-- end shares -->)", re.DOTALL)


def _functions(path: Path) -> Iterable[Function]:
    alone = Program()
    alone.add(path, path.read_text("utf-8"))
    return alone.functions.values()


def _kind(path: Path, function: str, proved: Collection[str], in_harness: Collection[str]) -> str:
    if path.parent.name == "os" and path.name in _TRUSTED_FILES:
        return TRUSTED
    if path.parent.name == "core" or function in proved:
        return PROVED
    # A call through a pointer counts as reaching every method, but no harness uses these.
    return BOUNDED if function in in_harness and not path.name.startswith("method_") else TESTED


def count(in_harness: Collection[str] = ()) -> Counter[str]:
    proved = gate.proved(tree.sources_alone(ROOT))
    lines: Counter[str] = Counter()
    for path in (path for layer in LAYERS for path in (ROOT / "src" / layer).glob("*.[ch]")):
        for function in _functions(path):
            lines[_kind(path, function.name, proved, in_harness)] += function.lines
    return lines


def update() -> None:
    runs = (each for each in harnesses() if not each.deep)
    lines = count(
        {f for each in runs for f in program.reached(ROOT, each, WORK / "reach" / each.name)}
    )
    rows = [
        f"| {kind} | {lines[kind]:,} | {lines[kind] / lines.total():.0%} |"
        for kind in (PROVED, BOUNDED, TESTED, TRUSTED)
    ]
    table = "\n".join(["| Strongest check | Lines | Share |", "|---|---:|---:|", *rows])
    page = _MARKED.sub(
        lambda marks: f"{marks[1]}\n\n{table}\n\n{marks[2]}", PAGE.read_text("utf-8")
    )
    PAGE.write_text(page, "utf-8")
