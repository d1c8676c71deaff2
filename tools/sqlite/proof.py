"""Proves the page parser free of run-time errors, twice.

Eva takes seconds, for the calls that the extension makes. WP takes a minute, and adds every other
call that the contracts allow, the contracts themselves, and termination.
"""

import re
import tempfile
from pathlib import Path

from tools import toolchain
from tools.errors import ToolError
from tools.paths import ROOT
from tools.proofs import wp
from tools.proofs.verdict import Problem, Verdict
from tools.sqlite.extension import run

PARSER = Path("src/sqlite/page.c")
HARNESS = ROOT / "tests/sqlite/any_page.c"
EVA = ("-c11", "-machdep", "gcc_x86_64", "-no-annot", "-eva", "-eva-no-print")
# The harness's loop is unrolled, so that each page size is analysed by itself.
PRECISION = ("-eva-slevel-function", "main:10", "-eva-domains", "equality")
_ALARM = re.compile(r"\[eva:alarm\] (\S+:\d+): Warning:\s+([^.]*)\.")


def by_eva(root: Path) -> Verdict:
    # Frama-C finds relative paths from PWD, and splits names at commas.
    frama_c = ("env", "PWD=/proc/self/cwd", toolchain.frama_c(), "-cpp-extra-args=-Isrc")
    harness = HARNESS.relative_to(ROOT)
    if root != ROOT:
        (root / harness).parent.mkdir(parents=True)
        (root / harness).write_bytes(HARNESS.read_bytes())
    report = run(*frama_c, *EVA, *PRECISION, harness, cwd=root)
    problems = [Problem(place, "run-time error", what) for place, what in _ALARM.findall(report)]
    reached = re.search(r"(\d+) statements reached \(out of \1\)", report)
    functions = re.search(r"(\d+) functions analyzed \(out of \1\)", report)
    if not problems and not (reached and functions and " 0 alarms generated" in report):
        raise ToolError(f"Eva did not reach all of the parser\n{report[-2000:]}")
    return Verdict(f"no alarm in {reached and reached[1]} statements", problems)


def by_wp(root: Path, only: str | None = None) -> Verdict:
    with tempfile.TemporaryDirectory() as workdir:
        return wp.prove(root, PARSER, Path(workdir), only)
