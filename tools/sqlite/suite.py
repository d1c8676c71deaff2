"""The SQLite extension's checks in `make proofs` and `make verify-deep`."""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

from tools import seeded
from tools.checks import Check
from tools.errors import ToolError, Unavailable
from tools.paths import ROOT
from tools.proofs.verdict import Verdict
from tools.results import Result, Status
from tools.sqlite import proof, upstream
from tools.sqlite.extension import run
from tools.sqlite.fuzz import fuzz
from tools.toolchain.install import exclusive

SEEDS = 1500
DEEP_SEEDS = 200_000
SAFE = "The SQLite page parser has no run-time error, whatever the bytes"
STURDY = "SQLite's look-ahead survives damaged and cyclic b-trees"


def _proved(prove: Callable[[Path], Verdict], root: Path = ROOT) -> str:
    verdict = prove(root)
    if verdict.problems:
        raise ToolError("\n".join(map(str, verdict.problems)))
    return verdict.summary


def _caught(bug: seeded.SeededBug, check: Callable[[Path], str], sign: str) -> str:
    """The check must fail on the bug, and say `sign`: a build that fails catches nothing."""
    with seeded.planted(bug.edits) as root:
        try:
            check(root)
        except Unavailable:
            raise
        except ToolError as error:
            if sign in str(error):
                return f"caught: {sign}"
            raise
    raise ToolError("the seeded bug was not caught")


def _differential(seeds: int) -> str:
    extension = upstream.FOLDER / "waitref_vfs.so"
    with exclusive("sqlite-upstream"):
        run("make", f"BUILD={upstream.FOLDER.relative_to(ROOT)}", extension.relative_to(ROOT))
    hits = 0
    for seed, journal, racing in product(range(seeds), ("delete", "wal"), ([], ["--racing"])):
        parameters = (
            f"waitref_method={('auto', 'worker')[seed % 3 // 2]}&waitref_direct={seed % 5 // 4}"
        )
        options = [f"--seed={seed}", f"--page-size={512 << seed % 8}", "--steps=30", *racing]
        with tempfile.TemporaryDirectory(dir=upstream.FOLDER) as folder:
            script = (sys.executable, "-m", "tests.sqlite.differential", extension, folder, journal)
            hits += json.loads(run(*script, *options, f"--parameters={parameters}"))[
                "prefetch_hits"
            ]
    if not hits:
        raise ToolError("no page was prefetched, so the run shows nothing")
    return f"no difference, {hits:,} prefetch hits"


@dataclass(frozen=True)
class Row:
    name: str
    claim: str
    checker: str
    bound: str
    find: Callable[[], str]
    cost: float

    def run(self) -> Result:
        start = time.monotonic()
        try:
            status, detail = Status.PASSED, self.find()
        except Unavailable:
            raise
        except ToolError as error:
            status, detail = Status.FAILED, str(error)
        outcome, seconds = detail.partition("\n")[0], time.monotonic() - start
        described = (f"sqlite-{self.name}", self.claim, self.checker, self.bound)
        return Result(*described, status, outcome, seconds, detail)


def _seeded(name: str, checker: str, check: Callable[[Path], str]) -> list[Row]:
    return [
        Row(
            f"{name}-{bug.name}",
            bug.title,
            checker,
            "must fail",
            partial(_caught, bug, check, sign),
            5,
        )
        for bug, where, sign in seeded.caught_by("sqlite")
        if where == name
    ]


def _quick_rows() -> list[Row]:
    by_eva = partial(_proved, proof.by_eva)
    return [
        Row("parser", SAFE, "Frama-C Eva", "all bytes, all page sizes", by_eva, 2),
        *_seeded("parser", "Frama-C Eva", by_eva),
        Row("fuzz", STURDY, "ASan", f"{SEEDS:,} seeds", partial(fuzz, ROOT, SEEDS), 5),
    ]


def _deep_rows() -> list[Row]:
    one_function = partial(_proved, partial(proof.by_wp, only="page_children"))
    fuzz_quickly = partial(fuzz, seeds=SEEDS)
    fuzz_long = partial(fuzz, ROOT, DEEP_SEEDS, large_pages=True)
    ends, same = f"{SAFE}, and ends", "SQLite's results are stock's, beside a stock writer"
    rows = [
        Row("contracts", ends, "Frama-C WP", "all inputs", partial(_proved, proof.by_wp), 60),
        *_seeded("contracts", "Frama-C WP", one_function),
        Row("fuzz-long", STURDY, "ASan", f"{DEEP_SEEDS:,} seeds", fuzz_long, 300),
        *_seeded("fuzz", "ASan", fuzz_quickly),
        Row("differential", same, "SQLite", "64 runs of 30 steps", partial(_differential, 16), 200),
    ]
    for journal in ("delete", "wal"):
        for name, bound, find in (
            ("mptest", "5 repeats", partial(upstream.mptest, journal, 5)),
            ("speedtest1", "size 25", partial(upstream.speedtest1, journal, 25)),
        ):
            claim = f"SQLite's {name} passes through the VFS, with journal_mode={journal}"
            rows.append(Row(f"{name}-{journal}", claim, "SQLite", bound, find, 60))
    return rows


def checks() -> list[Check]:
    folders = [ROOT / "src", ROOT / "tests/sqlite"]
    inputs = [p for top in folders for p in top.rglob("*") if p.is_file() and p.suffix != ".pyc"]
    inputs.append(ROOT / seeded.CATALOG)
    return [
        Check(f"sqlite-{row.name}", ("proofs", "sqlite"), inputs, row.run, row.cost, deep)
        for deep, rows in ((False, _quick_rows()), (True, _deep_rows()))
        for row in rows
    ]
