"""Times the SQLite extension against stock SQLite, and against stock SQLite with mmap_size.

Each run opens a connection through SQLite's C interface. The variants take turns; the table gives
median times, and the median of each round's ratio. The databases take 2 GB, and are kept.
"""

import argparse
import ctypes
import json
import os
import re
import signal
import sqlite3
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import quote

from bench.sqlite_cases import CASES, RECIPES, Case
from tools.errors import ToolError, Unavailable
from tools.sqlite.extension import drop_from_kernel_cache, load, sqlite_library

READ_WRITE_URI = 0x42
MEMORY_LIMIT = 64 << 20
PATIENCE = 12  # seconds, after which a run under the memory limit is given up
VARIANTS = {
    "stock": ("", ""),
    "mmap": ("", "PRAGMA mmap_size = 2000000000"),
    "waitref": ("vfs=waitref", ""),
    # The same look-ahead with no read by the pool, to show what the kernel alone would gain.
    "advice": ("vfs=waitref&waitref_method=sync", ""),
}
HEADINGS = ["Query", "Stock, ms", "waitref, ms", "Over stock", "Over mmap", "Over advice"]
HEADINGS += ["Read, over stock", "Hits", "Read around"]
# Each variant has each place in every four rounds, and follows each of the others.
ORDERS = [(0, 1, 3, 2), (1, 2, 0, 3), (2, 3, 1, 0), (3, 0, 2, 1)]


class Run(NamedTuple):
    seconds: float
    bytes_read: int  # from the disk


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


def bytes_from_disk() -> int:
    return int(re.findall(r"^read_bytes: (\d+)", Path("/proc/self/io").read_text(), re.M)[0])


def execute(uri: str, sql: str) -> Run:
    library, db = sqlite_library(), ctypes.c_void_p()
    name, text = uri.encode(), sql.encode()
    before, start = bytes_from_disk(), time.perf_counter()
    failed = library.sqlite3_open_v2(name, ctypes.byref(db), READ_WRITE_URI, None)
    if failed or library.sqlite3_exec(db, text, None, None, None):
        library.sqlite3_errmsg.restype = ctypes.c_char_p
        raise ToolError(library.sqlite3_errmsg(db).decode())
    library.sqlite3_close(db)
    return Run(time.perf_counter() - start, bytes_from_disk() - before)


def execute_within(group: Path, uri: str, sql: str) -> Run:
    answer, report = os.pipe()
    if (child := os.fork()) == 0:
        try:
            (group / "cgroup.procs").write_text("0")
            signal.alarm(PATIENCE)
            os.write(report, json.dumps(execute(uri, sql)).encode())
        except (ToolError, OSError) as error:
            print(error, file=sys.stderr)
        finally:
            os._exit(0)
    os.close(report)
    with os.fdopen(answer) as pipe:
        reported = pipe.read()
    if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGALRM:
        return Run(PATIENCE, 0)
    if not reported:
        raise Unavailable("the run under the memory limit failed")
    return Run(*json.loads(reported))


def measure(case: Case, path: Path, group: Path | None) -> dict[str, list[Run]]:
    runs: dict[str, list[Run]] = {variant: [] for variant in VARIANTS}
    if not case.cold:
        execute(f"file:{quote(str(path))}", case.sql)
    for turn in range(case.rounds):
        for variant in (list(VARIANTS)[place] for place in ORDERS[turn % len(ORDERS)]):
            parameters, setup = VARIANTS[variant]
            uri, sql = f"file:{quote(str(path))}?{parameters}", f"{setup}; {case.sql}"
            if case.cold:
                drop_from_kernel_cache(path)
            runs[variant].append(execute_within(group, uri, sql) if group else execute(uri, sql))
    return runs


def statistics(case: Case, path: Path) -> Mapping[str, int]:
    """Of one more run, untimed and with no limit on memory."""
    drop_from_kernel_cache(path)
    with closing(sqlite3.connect(f"file:{quote(str(path))}?vfs=waitref", uri=True)) as db:
        db.executescript(case.sql)
        totals: dict[str, int] = json.loads(db.execute("PRAGMA waitref_stats").fetchone()[0])
    return totals


def milliseconds(runs: Sequence[Run]) -> str:
    seconds = median(run.seconds for run in runs)
    return f"{seconds * 1000:,.{0 if seconds > 0.1 else 2}f}"


def speed_over(rival: Sequence[Run], ours: Sequence[Run]) -> str:
    ratio = median(a.seconds / b.seconds for a, b in zip(rival, ours, strict=True))
    return f"{'> ' * (median(run.seconds for run in rival) == PATIENCE)}{ratio:.2f}"


def row(case: Case, path: Path) -> list[str]:
    with memory_limit() if case.limited else nullcontext() as group:
        runs = measure(case, path, group)
    cells = [milliseconds(runs["stock"]), milliseconds(runs["waitref"])]
    cells += [speed_over(runs[rival], runs["waitref"]) for rival in ("stock", "mmap", "advice")]
    ours, stock = (median(run.bytes_read for run in runs[each]) for each in ("waitref", "stock"))
    if not (case.cold and ours and stock):
        return [*cells, "", "", ""]
    cells.append(f"{ours / stock:.2f}")
    if case.limited:
        return [*cells, "", ""]
    totals = statistics(case, path)
    hits = totals["prefetch_hits"] / max(1, totals["prefetch_hits"] + totals["misses"])
    return [*cells, f"{hits:.0%}", f"{totals['bytes_read_around'] / 1e6:.0f} MB"]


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
    print(f"| {' | '.join(HEADINGS)} |\n|---{'|--:' * (len(HEADINGS) - 1)}|")
    for case in cases:
        try:
            cells = row(case, paths[case.database])
        except Unavailable as error:
            cells = [f"NOT RUN: {error}"]
        print(f"| {' | '.join([case.name, *cells])} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
