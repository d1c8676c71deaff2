"""The SQLite extension's fuzzing and its long tests, in `make proofs` and `make verify-deep`."""

import json
import sys
import tempfile
from functools import partial
from itertools import product

from tests.sqlite import upstream
from tests.sqlite.fuzz import fuzz
from tools import seeded
from tools.checks import Check, row
from tools.errors import ToolError
from tools.paths import ROOT, files
from tools.process import make, run

SEEDS = 1500
DEEP_SEEDS = 200_000
STURDY = "SQLite's look-ahead survives damaged and cyclic b-trees"


def _differential(seeds: int, *workload: str) -> str:
    extension, hits = make(upstream.FOLDER, "waitref_vfs.so"), 0
    for seed, journal, racing in product(range(seeds), ("delete", "wal"), ([], ["--racing"])):
        parameters = (
            f"waitref_method={('auto', 'worker')[seed % 3 // 2]}&waitref_direct={seed % 5 // 4}"
        )
        options = [f"--seed={seed}", f"--page-size={512 << seed % 8}", "--steps=30", *racing]
        with tempfile.TemporaryDirectory(dir=upstream.FOLDER) as folder:
            script = (sys.executable, "-m", "tests.sqlite.differential", extension, folder, journal)
            totals = json.loads(run(*script, *options, *workload, f"--parameters={parameters}"))
        hits += totals["prefetch_hits"]
    if not hits:
        raise ToolError("no page was prefetched, so the run shows nothing")
    return f"no difference, {hits:,} prefetch hits"


def checks() -> list[Check]:
    inputs = files("src/**/*", "tests/sqlite/*", "Makefile", "mk/*")
    check = partial(row, tags=("proofs", "sqlite"), inputs=inputs)
    asan = partial(check, checker="ASan")
    stock = partial(check, checker="SQLite", cost=60, deep=True)
    fuzz_long = partial(fuzz, ROOT, DEEP_SEEDS, large_pages=True)
    same = "SQLite's results are stock's, beside a stock writer"
    found = [
        asan("sqlite-fuzz", STURDY, f"{SEEDS:,} seeds", partial(fuzz, ROOT, SEEDS), cost=2),
        asan("sqlite-fuzz-long", STURDY, f"{DEEP_SEEDS:,} seeds", fuzz_long, cost=300, deep=True),
        *seeded.sqlite_rows(partial(asan, deep=True), "fuzz", partial(fuzz, seeds=SEEDS)),
        stock(
            "sqlite-differential", same, "64 runs of 30 steps", partial(_differential, 16), cost=200
        ),
        stock(
            "sqlite-differential-by-index",
            f"{same} that changes the schema, for index scans",
            "32 runs of 30 steps",
            partial(_differential, 8, "--by-index"),
            cost=200,
        ),
    ]
    for journal in ("delete", "wal"):
        for name, bound, find in (
            ("mptest", "5 repeats", partial(upstream.mptest, journal, 5)),
            ("speedtest1", "size 25", partial(upstream.speedtest1, journal, 25)),
        ):
            claim = f"SQLite's {name} passes through the VFS, with journal_mode={journal}"
            found.append(stock(f"sqlite-{name}-{journal}", claim, bound, find))
    return found
