"""The proofs of the SQLite extension's page parser, in `make proofs` and `make verify-deep`.

Eva takes seconds, for the calls that the extension makes. WP takes a minute, and adds every other
call that the contracts allow, the contracts themselves, and termination.
"""

import re
import tempfile
from functools import partial
from pathlib import Path

from tools import seeded, toolchain
from tools.checks import Check, row
from tools.errors import ToolError
from tools.paths import ROOT, files
from tools.process import run
from tools.proofs import wp
from tools.proofs.verdict import Problem, Verdict

PARSER = Path("src/sqlite/page.c")
ROWID_PARSER = Path("src/sqlite/rowid.c")
HARNESS = Path("tests/sqlite/any_page.c")
EVA = ("-c11", "-machdep", "gcc_x86_64", "-no-annot", "-eva", "-eva-no-print")
# The harness's loop is unrolled, so that each page size is analysed by itself.
PRECISION = ("-eva-slevel-function", "main:10", "-eva-domains", "equality")
SAFE = "The SQLite page parser has no run-time error, whatever the bytes"
ROWIDS_SAFE = "The parser of SQLite's rowids has no run-time error, whatever the bytes, and ends"
_ALARM = re.compile(r"\[eva:alarm\] (\S+:\d+): Warning:\s+([^.]*)\.")


def _by_eva(root: Path = ROOT) -> str:
    # Frama-C finds relative paths from PWD, and splits names at commas.
    frama_c = ("env", "PWD=/proc/self/cwd", toolchain.frama_c(), "-cpp-extra-args=-Isrc")
    if root != ROOT:
        (root / HARNESS).parent.mkdir(parents=True)
        (root / HARNESS).write_bytes((ROOT / HARNESS).read_bytes())
    report = run(*frama_c, *EVA, *PRECISION, HARNESS, cwd=root)
    problems = [Problem(place, "run-time error", what) for place, what in _ALARM.findall(report)]
    reached = re.search(r"(\d+) statements reached \(out of \1\)", report)
    functions = re.search(r"(\d+) functions analyzed \(out of \1\)", report)
    if not problems and not (reached and functions and " 0 alarms generated" in report):
        raise ToolError(f"Eva did not reach all of the parser\n{report[-2000:]}")
    return Verdict(f"no alarm in {reached and reached[1]} statements", problems).outcome()


def _by_wp(root: Path = ROOT, only: str | None = None, file: Path = PARSER) -> str:
    with tempfile.TemporaryDirectory() as workdir:
        return wp.prove(root, file, Path(workdir), only).outcome()


def checks() -> list[Check]:
    inputs = files("src/*.h", "src/core/*", "src/sqlite/*", HARNESS)
    check = partial(row, tags=("proofs", "sqlite"), inputs=inputs)
    eva, by_wp = (
        partial(check, checker="Frama-C Eva"),
        partial(check, checker="Frama-C WP", deep=True),
    )
    rowids = partial(_by_wp, file=ROWID_PARSER)
    return [
        eva("sqlite-parser", SAFE, "all bytes, all page sizes", _by_eva),
        *seeded.sqlite_rows(eva, "parser", _by_eva),
        by_wp("sqlite-contracts", f"{SAFE}, and ends", "all inputs", _by_wp, cost=60),
        *seeded.sqlite_rows(by_wp, "contracts", partial(_by_wp, only="page_children")),
        by_wp("sqlite-rowids", ROWIDS_SAFE, "all inputs", partial(rowids, ROOT), cost=60),
        *seeded.sqlite_rows(by_wp, "rowids", partial(rowids, only="index_entry")),
    ]
