"""The extension as a user meets it: loading, settings, statistics, and when it prefetches."""

import ctypes
import json
import os
import re
import resource
import shutil
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.sqlite.host import EAGER, Stock, connect, outcome, stats
from tools.paths import ROOT
from tools.process import attempt, run
from tools.sqlite.extension import drop_from_kernel_cache

pytest_plugins = ["tests.sqlite.fixtures"]

SCAN = "SELECT sum(v) FROM t"
BLOBS = "SELECT sum(length(substr(body, -1))) FROM (SELECT body FROM b ORDER BY k {} LIMIT -1)"
SCANS = {
    "table": SCAN,
    "table backwards": "SELECT v FROM t ORDER BY k DESC",
    "index": "SELECT name FROM t ORDER BY name",
    "index backwards": "SELECT name FROM t ORDER BY name DESC",
    "without rowid": "SELECT sum(v) FROM w",
    "two cursors": "SELECT sum(t.v * w.v) FROM t CROSS JOIN w USING (k)",
    "overflow": BLOBS.format("ASC"),
    "overflow backwards": BLOBS.format("DESC"),
}


def shell(extension, *lines):
    script = "\n".join([f".load '{extension.with_suffix('')}'", *lines])
    return attempt("sqlite3", stdin=script)


def stats_after(database, *queries, cold=False, **parameters):
    if cold:
        drop_from_kernel_cache(database)
    with closing(connect(database, **parameters)) as db:
        for sql in queries:
            db.execute(sql).fetchall()
        return stats(db)


def stats_after_waiting(database, query, **parameters):
    """For a while, a virtual disk may answer so fast that a cold scan rightly passes for warm."""
    for _ in range(30):
        totals = stats_after(database, query, cold=True, **parameters)
        if totals["prefetch_hits"] > 0:
            break
        time.sleep(0.5)
    return totals


def test_from_the_shell(extension, database):
    opening = f".open file:{quote(str(database))}?vfs=waitref"
    done = shell(extension, opening, f"{SCAN};", ".vfsname", "PRAGMA waitref_stats;")
    total, name, report = done.stdout.splitlines()
    assert (total, name, done.stderr) == ("0", "waitref/unix", "")
    assert {"method", "prefetched", "prefetch_hits"} <= json.loads(report).keys()


def test_the_manuals_program_builds_as_written_and_names_its_errors(launcher, disk):
    launcher("plain", "libwaitref_vfs.a")
    page = (ROOT / "docs/sqlite.md").read_text()
    ((program, command),) = re.findall(r"^```c\n(.*?)^```\s+```sh\n(.*?)^```", page, re.M | re.S)
    (disk / "app.c").write_text(program)
    for folder in ("src", "build"):
        (disk / folder).symlink_to(ROOT / folder)
    run("sh", "-c", command, cwd=disk)
    assert "unable to open database file" in attempt("./app", cwd=disk).stderr

    with closing(sqlite3.connect(disk / "app.db")) as db:
        db.executescript(
            "CREATE TABLE orders(total, customer);"
            "INSERT INTO orders VALUES (1, 99), (20, 100), (300, 200)"
        )
    total, report = run("./app", cwd=disk).splitlines()
    assert total == "320"
    assert "prefetch_hits" in json.loads(report)


def test_loading_twice_leaves_the_default_vfs(extension, database):
    done = shell(extension, f".load '{extension}'", f".open '{database}'", ".vfsname")
    assert (done.stdout, done.stderr) == ("unix\n", "")
    with closing(sqlite3.connect(database)) as db:
        assert outcome(db, "PRAGMA waitref_stats") == []


def test_only_the_entry_point_is_visible(launcher, extension):
    archive = launcher("plain", "libwaitref_vfs.a")[0]
    for which, file in (("--dynamic", extension), ("--extern-only", archive)):
        names = run("nm", which, "--defined-only", "--format=just-symbols", file).split()
        assert [name for name in names if not name.endswith(":")] == ["sqlite3_waitrefvfs_init"]


def test_a_second_copy_of_sqlite_is_turned_away(extension, disk):
    maps = Path("/proc/self/maps").read_text().split()
    copy = shutil.copy(next(word for word in maps if "libsqlite3" in word), disk / "second.so")
    second = ctypes.CDLL(str(copy), os.RTLD_DEEPBIND)
    db, message = ctypes.c_void_p(), ctypes.c_char_p()
    second.sqlite3_open(b":memory:", ctypes.byref(db))
    second.sqlite3_enable_load_extension(db, 1)
    assert second.sqlite3_load_extension(db, bytes(extension), None, ctypes.byref(message))
    second.sqlite3_close(db)
    assert b"another copy of SQLite" in message.value


@pytest.mark.parametrize(
    ("size", "expected"),
    [("256K", 1 << 18), ("16m", 1 << 24), ("16MB", 1 << 24), ("1GiB", 1 << 30), ("300000", 300000)],
)
def test_pool_sizes(database, size, expected):
    assert stats_after(database, waitref_pool_size=size)["pool_size"] == expected


WRONG = [
    *(("waitref_pool_size", size) for size in ("", "0", "255K", "2G", "-1M", "4X", "9" * 30, "M")),
    *(("waitref_method", method) for method in ("", "host", "uring", "%s%n")),
    ("waitref_direct", "2"),
    ("waitref_prefetch", "on"),
]


@pytest.mark.parametrize(("key", "value"), WRONG)
def test_a_wrong_value_is_named_and_creates_no_file(extension, disk, key, value):
    with pytest.raises(sqlite3.OperationalError, match=f"{key} must be .*, not '{value}'"):
        connect(disk / "new.db", **{key: value})
    assert list(disk.iterdir()) == []


@pytest.mark.parametrize("how", [".open {}", "ATTACH '{}' AS a;", ".open {}&immutable=1"])
def test_the_shell_shows_a_misspelt_parameter(extension, database, how):
    done = shell(extension, how.format(f"file:{quote(str(database))}?vfs=waitref&waitref_metod=x"))
    assert "unknown parameter waitref_metod" in done.stderr
    assert "unable to open database" in done.stderr


def test_a_missing_file_is_stocks_error(extension, disk):
    with pytest.raises(sqlite3.OperationalError, match=r"^unable to open database file$"):
        connect(disk / "absent.db", mode="rw")


def test_statistics_are_fresh_and_take_no_value(database):
    with closing(connect(database, **EAGER)) as db:
        assert stats(db)["prefetched"] == 0
        db.execute(SCAN)
        assert stats(db)["prefetched"] > 0
        with pytest.raises(sqlite3.OperationalError, match="takes no value"):
            db.execute("PRAGMA waitref_stats = 1")


@pytest.mark.parametrize("name", SCANS)
def test_nearly_all_of_a_scan_is_prefetched_and_used(database, name):
    totals = stats_after(database, SCANS[name], **EAGER)
    assert totals["prefetch_hits"] > 8 * totals["misses"]
    assert totals["prefetch_hits"] > 0.9 * totals["prefetched"]


def test_a_cold_scan_is_noticed(database, method, caching):
    parameters = {"waitref_method": method, "waitref_direct": caching == "direct"}
    assert stats_after_waiting(database, SCAN, **parameters)["prefetch_hits"] > 0


def test_a_short_cold_scan_does_without_the_pool(database):
    totals = stats_after_waiting(database, "SELECT * FROM t LIMIT 1000")
    assert totals["prefetch_hits"] > 0
    assert totals["ios"] == 0


def test_a_scan_is_found_under_parents_that_sqlite_has_cached(database):
    lookups = [f"SELECT name FROM t WHERE name = printf('%0200d', {n * 211})" for n in range(28)]
    totals = stats_after(database, *lookups, SCANS["index"], **EAGER)
    assert totals["prefetch_hits"] > 250


def test_a_chain_is_followed_from_a_point_lookup(database):
    with Stock(database) as stock:
        stock("INSERT INTO b VALUES (-1, 0, zeroblob(4092 * 300))")
    totals = stats_after(database, "SELECT body FROM b WHERE k = -1", **EAGER)
    assert 290 < totals["prefetch_hits"] <= totals["prefetched"] <= 300


@pytest.mark.parametrize(
    ("queries", "most"),
    [
        (["SELECT * FROM t LIMIT 10"], 0),
        ([f"SELECT * FROM t WHERE k = {n * 2731 % 6000}" for n in range(200)], 0),
        (["SELECT * FROM t LIMIT 100"], 12),
        (["SELECT title FROM b"], 120),
    ],
    ids=["limit 10", "point lookups", "limit 100", "chains that are not read"],
)
def test_little_is_prefetched_in_vain(database, queries, most):
    assert stats_after(database, *queries, **EAGER)["prefetched"] <= most


def test_a_warm_file_gets_no_pool(database):
    with closing(connect(database, waitref_method="worker")) as db:
        threads = len(list(Path("/proc/self/task").iterdir()))
        for sql in SCANS.values():
            db.execute(sql).fetchall()
        assert len(list(Path("/proc/self/task").iterdir())) <= threads
        assert stats(db)["prefetched"] == 0


def test_prefetching_stops_where_the_file_is_warm(database):
    drop_from_kernel_cache(database)
    with Stock(database) as stock:
        stock("SELECT sum(v) FROM t WHERE k > 300")
    assert stats_after(database, SCAN)["prefetched"] < 150


def test_a_vacuumed_file_is_left_to_the_kernel_unless_read_backwards(database):
    with Stock(database) as stock:
        stock("VACUUM")
    assert stats_after(database, SCAN, cold=True)["prefetched"] == 0
    assert stats_after_waiting(database, SCANS["table backwards"])["prefetched"] > 0


@pytest.mark.parametrize(("filler", "read_around"), [(0, True), (4000, False)])
def test_the_file_is_read_around_only_if_the_scan_needs_most(extension, disk, filler, read_around):
    with Stock(disk / "db") as stock:
        stock(
            "PRAGMA page_size = 2048",
            "PRAGMA synchronous = OFF",
            "CREATE TABLE t(k INTEGER PRIMARY KEY, v, pad)",
            "CREATE TABLE other(pad)",
            f"CREATE TRIGGER grow AFTER INSERT ON t BEGIN INSERT INTO other VALUES "
            f"(zeroblob({filler})); END",
            "WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 12000) "
            "INSERT OR IGNORE INTO t SELECT i * i * 48271 % 1000003, 0, zeroblob(900) FROM n",
        )
    totals = stats_after(disk / "db", SCAN, cold=True)
    assert totals["prefetch_hits"] > 500
    assert (totals["bytes_read_around"] > 0) == read_around


def test_chains_in_the_order_of_the_file_are_left_to_the_kernel(database):
    with Stock(database) as stock:
        stock("VACUUM")
    assert stats_after(database, SCANS["overflow"], cold=True)["prefetched"] < 150


@pytest.mark.parametrize(
    ("setup", "parameters"),
    [("PRAGMA mmap_size = 100000000", EAGER), ("", {"waitref_prefetch": "off"})],
)
def test_nothing_is_prefetched_under_mmap_or_when_off(database, setup, parameters):
    assert stats_after(database, setup, SCAN, cold=True, **parameters)["prefetched"] == 0


def test_a_file_system_that_cannot_say_what_is_cached(database):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        copy = shutil.copy(database, folder)
        with closing(connect(copy)) as db:
            assert outcome(db, SCAN) == [(0,)]
            assert stats(db)["misses"] < 100


def test_without_a_descriptor_to_spare(database):
    """An insisted method is refused with the reason; otherwise queries go on."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with closing(connect(database, **EAGER)) as db:
        os.close(lowest_free := os.dup(0))
        try:
            resource.setrlimit(resource.RLIMIT_NOFILE, (lowest_free + 1, limits[1]))
            with pytest.raises(sqlite3.OperationalError, match=r"waitref: .*Too many open files"):
                connect(database, waitref_method="io_uring")
            resource.setrlimit(resource.RLIMIT_NOFILE, (lowest_free, limits[1]))
            assert outcome(db, SCAN) == [(0,)]
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        assert stats(db)["method"] != "none"
