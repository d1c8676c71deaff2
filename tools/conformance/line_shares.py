"""The table in docs/soundness.md: how much of the library is under each kind of check."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from tools.concurrent import program
from tools.concurrent.harnesses import WORK, harnesses
from tools.layers import LAYERS
from tools.library import SEAMS
from tools.paths import ROOT

PAGE = ROOT / "docs/soundness.md"
PROVED = "Proved for all inputs: `src/core/`"
BOUNDED = "Checked within bounds: functions that a CBMC harness runs"
TESTED = "Tested only: streams, set-up, statistics, error texts"
TRUSTED = "Trusted, and tested: atomics, futexes, threads and system calls in `src/os/`"

_TRUSTED_FILES = ("atomic.h", *(path.name for path in SEAMS))
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_FUNCTION = re.compile(r"(\w+)\([^;{}]*\)\n\{\n(.*?)^\}", re.DOTALL | re.MULTILINE)
_MARKED = re.compile("(<!-- begin shares -->).*?(<!-- end shares -->)", re.DOTALL)


def _functions(path: Path) -> Iterator[tuple[str, int]]:
    """Each with the lines of its body, without blank lines, comments and trace points."""
    for name, body in _FUNCTION.findall(_COMMENT.sub("", path.read_text("utf-8"))):
        code = re.sub(r"WR_TRACE\w*\(.*?\);", "", body, flags=re.DOTALL)
        yield name, sum(bool(line.strip()) for line in code.splitlines())


def _kind(path: Path, function: str, in_harness: Collection[str]) -> str:
    if path.parent.name == "core":
        return PROVED
    if path.parent.name == "os" and path.name in _TRUSTED_FILES:
        return TRUSTED
    # A call through a pointer counts as reaching every method, but no harness uses these.
    return BOUNDED if function in in_harness and path.name != "method_ringless.c" else TESTED


def update() -> None:
    usual = (each for each in harnesses() if not each.deep)
    in_harness = {
        f for each in usual for f in program.reached(ROOT, each, WORK / "reach" / each.name)
    }
    lines: Counter[str] = Counter()
    for path in (path for layer in LAYERS for path in (ROOT / "src" / layer).glob("*.[ch]")):
        for function, count in _functions(path):
            lines[_kind(path, function, in_harness)] += count
    rows = [
        f"| {kind} | {lines[kind]:,} | {lines[kind] / lines.total():.0%} |"
        for kind in (PROVED, BOUNDED, TESTED, TRUSTED)
    ]
    table = "\n".join(["| Strongest check | Lines | Share |", "|---|---:|---:|", *rows])
    page = _MARKED.sub(
        lambda marks: f"{marks[1]}\n\n{table}\n\n{marks[2]}", PAGE.read_text("utf-8")
    )
    PAGE.write_text(page, "utf-8")
