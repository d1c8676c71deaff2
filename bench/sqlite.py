"""Times the SQLite extension against stock SQLite, and against stock SQLite with mmap_size.

Each run opens a connection through SQLite's C interface. The variants take turns; the table gives
median times, and the median of each round's ratio. The databases take 1.4 GB, and are kept.
"""

import argparse
import ctypes
import os
import signal
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import permutations
from operator import truediv
from pathlib import Path
from statistics import median
from urllib.parse import quote

from tools.errors import ToolError, Unavailable
from tools.sqlite.extension import drop_from_kernel_cache, load, sqlite_library

READ_WRITE_URI = 0x42
MEMORY_LIMIT = 64 << 20
PATIENCE = 12  # seconds, after which a run under the memory limit is given up
ROWS = 1_200_000
VARIANTS = {
    "stock": ("", ""),
    "mmap": ("", "PRAGMA mmap_size = 2000000000"),
    "waitref": ("vfs=waitref", ""),
}
ORDERS = list(permutations(VARIANTS))


def series(count: int) -> str:
    return f"WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < {count})"


# Keys in a fixed, random-looking order, so that neighbouring leaves lie far apart.
KEY = "(i * i % 2147483647 * 48271 + i) % 2147483647"
TABLE = "CREATE TABLE t(k INTEGER PRIMARY KEY, v, pad)"
FILL = f"INSERT OR IGNORE INTO t SELECT {KEY}, i, zeroblob(210) FROM n"
RECIPES = {
    "fragmented": f"{TABLE}; {series(ROWS)} {FILL}",
    "vacuumed": f"{TABLE}; INSERT INTO t SELECT * FROM source.t",
    # The table is a sixth of the file, and grew together with the rest.
    "shared": f"""{TABLE}; CREATE TABLE documents(k INTEGER PRIMARY KEY, body);
        CREATE TRIGGER attach AFTER INSERT ON t WHEN new.v % 16 = 0
        BEGIN INSERT INTO documents VALUES (new.k, zeroblob(20000)); END;
        {series(ROWS // 3)} {FILL}""",
    "indexed": f"""CREATE TABLE t(name); CREATE INDEX by_name ON t(name);
        {series(ROWS // 3)} INSERT INTO t SELECT printf('%0120d', {KEY}) FROM n""",
    "blobs": f"""CREATE TABLE documents(k INTEGER PRIMARY KEY, body);
        {series(1000)} INSERT INTO documents SELECT i, zeroblob(100000) FROM n""",
}
SCAN = "SELECT sum(v) FROM t"
TENTH = f"{SCAN} WHERE k < {2**31 // 10}"
BACKWARDS = "SELECT sum(v) FROM (SELECT v FROM t ORDER BY k DESC LIMIT 300000)"
INDEX_SCAN = "SELECT count(*) FROM t INDEXED BY by_name WHERE name > ''"
BLOBS = "SELECT sum(length(substr(body, -1))) FROM documents"
FIRST_ROWS = "SELECT * FROM t WHERE k > {} LIMIT 10;"
RANGES = "".join(FIRST_ROWS.format(i * 1327217885 % 2**31) for i in range(300))
# It leaves the table as it was.
UPDATE = "PRAGMA synchronous = OFF;" + "UPDATE t SET v = -v WHERE k < 5000000;" * 2


def lookups(count: int) -> str:
    return f"{series(count)} SELECT sum((SELECT v FROM t WHERE k = {KEY})) FROM n"


@dataclass(frozen=True)
class Case:
    name: str
    database: str
    sql: str
    rounds: int
    cold: bool = True
    limited: bool = False


CASES = [
    Case("cold scan, fragmented", "fragmented", SCAN, 3),
    Case("cold scan, a sixth of the file", "shared", SCAN, 3),
    Case("cold scan, 64 MB of memory", "fragmented", SCAN, 1, limited=True),
    Case("cold index scan", "indexed", INDEX_SCAN, 3),
    Case("cold blobs, fragmented", "shared", f"{BLOBS} WHERE k < 400000000", 3),
    Case("cold scan backwards, vacuumed", "vacuumed", BACKWARDS, 3),
    # Where no gain is expected, many short rounds resolve a difference of a few percent.
    Case("cold range scan, vacuumed", "vacuumed", TENTH, 30),
    Case("cold blobs, in order", "blobs", f"{BLOBS} WHERE k <= 300", 30),
    Case("cold point lookups", "fragmented", lookups(50), 48),
    Case("cold open and LIMIT 10", "fragmented", FIRST_ROWS.format(0), 120),
    Case("warm range scan, fragmented", "fragmented", TENTH, 30, cold=False),
    Case("warm point lookups", "fragmented", lookups(2000), 60, cold=False),
    Case("warm LIMIT 10", "fragmented", RANGES, 60, cold=False),
    Case("warm open and LIMIT 10", "fragmented", FIRST_ROWS.format(0), 600, cold=False),
    Case("warm writes", "fragmented", UPDATE, 60, cold=False),
]


def database(folder: Path, name: str) -> Path:
    path, partial = folder / f"{name}.db", folder / f"{name}.partial"
    if not path.exists():
        source = str(database(folder, "fragmented")) if name == "vacuumed" else ""
        print(f"writing {path}", file=sys.stderr, flush=True)
        partial.unlink(missing_ok=True)
        with closing(sqlite3.connect(partial, isolation_level=None)) as db:
            db.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -400000")
            if source:
                db.execute("ATTACH ? AS source", [source])
            db.executescript(RECIPES[name])
        partial.rename(path)
    return path


@contextmanager
def memory_limit() -> Iterator[Path]:
    """A control group inside this process's own, so that the limits on that one still hold."""
    groups = dict(line.split(":")[1:3] for line in Path("/proc/self/cgroup").read_text().split())
    if "memory" in groups:
        parent, setting = Path(f"/sys/fs/cgroup/memory{groups['memory']}"), "memory.limit_in_bytes"
    else:
        parent, setting = Path(f"/sys/fs/cgroup{groups.get('', '')}"), "memory.max"
    group = parent / f"waitref-bench-{os.getpid()}"
    try:
        group.mkdir()
        with (group / setting).open("r+") as limit:
            limit.write(str(MEMORY_LIMIT))
    except OSError as error:
        if group.exists():
            group.rmdir()
        raise Unavailable(f"no memory cgroup can be made here: {error.strerror}") from error
    try:
        yield group
    finally:
        group.rmdir()


def execute(uri: str, sql: str) -> float:
    library, db = sqlite_library(), ctypes.c_void_p()
    name, text = uri.encode(), sql.encode()
    start = time.perf_counter()
    failed = library.sqlite3_open_v2(name, ctypes.byref(db), READ_WRITE_URI, None)
    if failed or library.sqlite3_exec(db, text, None, None, None):
        library.sqlite3_errmsg.restype = ctypes.c_char_p
        raise ToolError(library.sqlite3_errmsg(db).decode())
    library.sqlite3_close(db)
    return time.perf_counter() - start


def execute_within(group: Path, uri: str, sql: str) -> float:
    answer, report = os.pipe()
    if (child := os.fork()) == 0:
        try:
            (group / "cgroup.procs").write_text("0")
            signal.alarm(PATIENCE)
            os.write(report, str(execute(uri, sql)).encode())
        except (ToolError, OSError) as error:
            print(error, file=sys.stderr)
        finally:
            os._exit(0)
    os.close(report)
    with os.fdopen(answer) as pipe:
        seconds = pipe.read()
    if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGALRM:
        return PATIENCE
    if not seconds:
        raise Unavailable("the run under the memory limit failed")
    return float(seconds)


def measure(case: Case, path: Path, group: Path | None) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {variant: [] for variant in VARIANTS}
    if not case.cold:
        execute(f"file:{quote(str(path))}", case.sql)
    for turn in range(case.rounds):
        for variant in ORDERS[turn % len(ORDERS)]:
            parameters, setup = VARIANTS[variant]
            uri, sql = f"file:{quote(str(path))}?{parameters}", f"{setup}; {case.sql}"
            if case.cold:
                drop_from_kernel_cache(path)
            times[variant].append(execute_within(group, uri, sql) if group else execute(uri, sql))
    return times


def row(case: Case, path: Path) -> str:
    with memory_limit() if case.limited else nullcontext() as group:
        times = measure(case, path, group)
    over = {variant: "> " * (PATIENCE in each) for variant, each in times.items()}
    medians = {variant: median(each) for variant, each in times.items()}
    cells = [f"{over[v]}{t * 1000:,.{0 if t > 0.1 else 2}f}" for v, t in medians.items()]
    for other in ("stock", "mmap"):
        cells.append(f"{over[other]}{median(map(truediv, times[other], times['waitref'])):.2f}x")
    return " | ".join(cells)


def main() -> int:
    parser = argparse.ArgumentParser(prog="make bench-sqlite", description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds waitref_vfs.so")
    build = parser.parse_args().build.resolve()
    only = os.environ.get("ONLY", "")
    if not (cases := [case for case in CASES if only.lower() in case.name.lower()]):
        parser.error(f"ONLY={only} matches none of: {'; '.join(case.name for case in CASES)}")
    folder = build / "bench-sqlite"
    folder.mkdir(exist_ok=True)
    load(build / "waitref_vfs.so")
    paths = {case.database: database(folder, case.database) for case in cases}
    print("| Milliseconds | File, MB | stock | mmap | waitref | Over stock | Over mmap |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for case in cases:
        path = paths[case.database]
        try:
            cells = row(case, path)
        except Unavailable as error:
            cells = f"NOT RUN: {error}"
        print(f"| {case.name} | {path.stat().st_size / 1e6:.0f} | {cells} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
