"""Runs SQLite's own mptest and speedtest1, from Debian's source package, through the VFS."""

import json
import re
import shutil
import tempfile
from pathlib import Path

from tools.errors import ToolError, Unavailable
from tools.paths import BUILD, ROOT
from tools.sqlite.extension import COMPILE, libraries, run
from tools.toolchain.install import announce, exclusive, installed, once, output_of

PRELOAD = ROOT / "tests/sqlite/preload.c"
FOLDER = BUILD / "sqlite-upstream"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
# The files are small and freshly written, so nothing would be prefetched otherwise.
DATABASE = "file:test.db?waitref_prefetch=always"
MPTEST_SCRIPTS = ("multiwrite01", "crash01", "config01", "config02")


def _download(scratch: Path) -> Path:
    if not shutil.which("apt-get"):
        raise Unavailable("SQLite's test programs are fetched with apt-get, and there is none here")
    query = ("apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE)", "Label: Debian")
    if not (sources := output_of("list apt's sources", *query).splitlines()):
        raise Unavailable("apt knows no Debian mirror: run `apt-get update`")
    announce("unpacking SQLite's test programs from Debian's source package into .tools/")
    for folder in ("lists/partial", "parts", "root"):
        (scratch / folder).mkdir(parents=True)
    (scratch / "sources").write_text(f"deb-src [signed-by={KEYRING}] {sources[0]} main\n")
    places = {"": "Cache", "sources": "Etc::sourcelist", "parts": "Etc::sourceparts"}
    apt = ["apt-get", f"-oDir::State::lists={scratch}/lists"]
    apt += [f"-oDir::{option}={scratch / name}" for name, option in places.items()]
    output_of("list Debian's sources", *apt, "--error-on=any", "update")
    output_of("download SQLite", *apt, "source", "--download-only", "sqlite3", cwd=scratch)
    members = ("--strip-components=1", "--wildcards", "*/mptest/*", "*/test/speedtest1.c")
    tarball = next(scratch.glob("sqlite3_*.orig.tar.*z"))
    output_of("unpack SQLite", "tar", "-xf", tarball, *members, cwd=scratch / "root")
    return scratch / "root"


@once
def _sources() -> Path:
    return installed("sqlite-test-programs", _download)


def _program(source: str, folder: Path) -> Path:
    archive, program = FOLDER / "libwaitref_vfs.a", folder / Path(source).stem
    with exclusive("sqlite-upstream"):
        run("make", f"BUILD={FOLDER.relative_to(ROOT)}", archive.relative_to(ROOT))
    link = ("-Wl,--wrap=sqlite3_close", "-lsqlite3", "-lm", *libraries(FOLDER))
    inputs = (_sources() / source, PRELOAD, archive)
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
        for script in (_sources() / "mptest").glob("*test"):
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
