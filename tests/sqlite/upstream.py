"""Runs SQLite's own mptest and speedtest1, from Debian's source package, through the VFS."""

import json
import re
import tempfile
from pathlib import Path

from tests.sqlite.build import COMPILE, libraries
from tools.errors import ToolError
from tools.paths import BUILD, ROOT
from tools.process import make, run
from tools.toolchain.sqlite import upstream_programs

PRELOAD = ROOT / "tests/sqlite/preload.c"
FOLDER = BUILD / "sqlite-upstream"
# The files are small and freshly written, so nothing would be prefetched otherwise.
DATABASE = "file:test.db?waitref_prefetch=always"
MPTEST_SCRIPTS = ("multiwrite01", "crash01", "config01", "config02")


def _program(source: str, folder: Path) -> Path:
    archive, program = make(FOLDER, "libwaitref_vfs.a"), folder / Path(source).stem
    link = ("-Wl,--wrap=sqlite3_close", "-lsqlite3", "-lm", *libraries(FOLDER))
    inputs = (upstream_programs() / source, PRELOAD, archive)
    run(*COMPILE, "-w", "-Isrc", *inputs, *link, "-o", program)
    return program


def _take_hits(folder: Path) -> int:
    log = folder / "waitref-stats.jsonl"
    lines = log.read_text().splitlines()
    log.unlink()
    if not (hits := sum(int(json.loads(line)["prefetch_hits"]) for line in lines)):
        raise ToolError("no page was prefetched, so the run shows nothing")
    return hits


def mptest(journal: str, repeat: int) -> str:
    tests = hits = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        program = _program("mptest/mptest.c", folder)
        for script in (upstream_programs() / "mptest").glob("*test"):
            # One would skip itself under any other name of the VFS.
            (folder / script.name).write_text(script.read_text().replace("'unix'", "'*unix'"))
        # The config scripts set journal modes of their own, which cannot be mixed with WAL.
        for name in MPTEST_SCRIPTS[: 2 if journal == "wal" else None]:
            for old in folder.glob("test.db*"):
                old.unlink()
            options = ("--vfs", "waitref", "--journalmode", journal, "--timeout", "60000")
            times = ("--repeat", str(1 if name.startswith("config") else repeat))
            report = run(program, DATABASE, *options, *times, f"{name}.test", cwd=folder)
            if not (summary := re.search(r"Summary: 0 errors out of ([1-9]\d*) tests", report)):
                raise ToolError(f"{name} failed\n{report[-4000:]}")
            tests += int(summary[1])
            hits += _take_hits(folder)
    return f"{tests:,} tests, {hits:,} prefetch hits"


def speedtest1(journal: str, size: int) -> str:
    hashes = set()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        program = _program("test/speedtest1.c", folder)
        options = ("--verify", "--size", str(size), "--journal", journal, "--cachesize", "50")
        for vfs in ("unix", "waitref"):
            database = DATABASE.replace("test", vfs)
            report = run(program, *options, "--nosync", "--vfs", vfs, database, cwd=folder)
            hashes.add(re.findall(r"Verification Hash: ([1-9].*)", report)[0])
        if len(hashes) != 1:
            raise ToolError(f"its results differ from stock SQLite's\n{hashes}")
        return f"the same hash, {_take_hits(folder):,} prefetch hits"
