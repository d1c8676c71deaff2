"""Runs tests/sqlite/fuzz.c on databases of several shapes."""

import random
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tests.sqlite.build import COMPILE
from tools import toolchain
from tools.paths import ROOT
from tools.process import fixed_addresses, run

HARNESS = ROOT / "tests/sqlite/fuzz.c"
# The rest calls SQLite or the kernel, and the harness stands in for it.
FUZZED = ("page", "tree", "walk", "pace", "scan", "read_around", "overflow", "look_ahead")
FUZZED_FOR_INDEXES = (
    "rowid",
    "marks",
    "shelf",
    "tables",
    "trail",
    "entries",
    "index_scan",
    "index_scans",
)
SANITIZE = ("-g", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
# Page size, rows, and the longest key and value. Long keys make a deep tree.
SHAPES = ((512, 4000, 90, 60), (512, 300, 200, 3000), (4096, 300, 1200, 9000))
LARGE_PAGES = (65536, 60, 20000, 200000)


def _database(path: Path, page_size: int, rows: int, key: int, value: int) -> Path:
    source = random.Random(0)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(
            f"PRAGMA page_size = {page_size}; PRAGMA synchronous = OFF;"
            "CREATE TABLE t(id INTEGER PRIMARY KEY, key, value); CREATE INDEX by_key ON t(key)"
        )
        for _ in range(rows):
            blobs = (source.randbytes(source.randint(1, most)) for most in (key, value))
            rowid = source.choice([1, -1]) * source.getrandbits(source.randint(1, 63))
            db.execute("INSERT OR IGNORE INTO t VALUES (?, ?, ?)", (rowid, *blobs))
    return path


def fuzz(root: Path, seeds: int, *, large_pages: bool = False) -> str:
    """What the harness printed. A finding is a ToolError."""
    toolchain.gcc()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sources = [root / f"src/sqlite/{name}.c" for name in (*FUZZED, *FUZZED_FOR_INDEXES)]
        run(*COMPILE, *SANITIZE, f"-I{root}/src", HARNESS, *sources, "-o", folder / "fuzz")
        shapes = (*SHAPES, LARGE_PAGES) if large_pages else SHAPES
        files = [_database(folder / f"{n}.db", *shape) for n, shape in enumerate(shapes)]
        return run(
            *fixed_addresses(), folder / "fuzz", "1", str(seeds), *files, seconds=3600
        ).strip()
