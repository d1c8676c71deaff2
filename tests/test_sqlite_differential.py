"""The extension's results are stock SQLite's, whatever happens to the file."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.sqlite.build import build_from
from tests.sqlite.differential import PAGE_SIZES, compare
from tests.sqlite.host import EAGER, Stock, connect, outcome, stats
from tools.process import attempt, run
from tools.seeded import caught_by, planted
from tools.sqlite.extension import drop_from_kernel_cache

pytest_plugins = ["tests.sqlite.fixtures"]

JOURNALS = ["delete", "wal"]
WHOLE = "SELECT * FROM t"
PART = f"{WHOLE} LIMIT 1000"


@pytest.mark.parametrize("journal", JOURNALS)
@pytest.mark.parametrize("page_size", PAGE_SIZES)
def test_interleaved_with_a_stock_writer(extension, disk, journal, page_size):
    totals = compare(disk / "db", journal, page_size=page_size, seed=page_size, steps=3)
    assert totals["prefetch_hits"] > 0


@pytest.mark.parametrize("journal", JOURNALS)
def test_racing_a_stock_writer(extension, disk, journal):
    assert compare(disk / "db", journal, steps=5, racing=True)["prefetch_hits"] > 0


@pytest.mark.parametrize("journal", JOURNALS)
@pytest.mark.parametrize("racing", [False, True], ids=["interleaved", "racing"])
def test_index_scans_beside_a_writer_that_changes_the_schema(extension, disk, journal, racing):
    """The workload itself fails unless each kind of query has prefetch hits."""
    totals = compare(disk / "db", journal, page_size=1024, steps=12, racing=racing, by_index=True)
    assert totals["prefetch_hits"] > 5000


def test_every_method(extension, disk, method, caching):
    direct = caching == "direct"
    parameters = {"waitref_method": method, "waitref_direct": direct, "waitref_pool_size": "256K"}
    totals = compare(disk / "db", "wal", page_size=1024, steps=3, **parameters)
    assert (totals["method"], totals["direct"]) == (method, direct)
    assert totals["prefetch_hits"] > 0


@pytest.mark.parametrize(
    ("bug", "journal", "message"), caught_by("differential"), ids=lambda v: getattr(v, "name", v)
)
def test_the_comparison_fails_without_invalidation(extension, disk, bug, journal, message):
    with planted(bug.edits) as root:
        mutant = build_from(root, extension.parent / "libwaitref.a", disk / "waitref_vfs.so")
    for name, options in (("scans", []), ("index", ["--by-index", "--page-size=1024"])):
        (folder := disk / name).mkdir()
        script = (sys.executable, "-m", "tests.sqlite.differential")
        done = attempt(*script, mutant, folder, journal, *options)
        assert done.stderr.startswith(message), (name, done.stderr)


@pytest.mark.parametrize("parameters", [{}, {"mode": "ro"}, {"nolock": 1}])
def test_pages_left_over_from_one_query_do_not_reach_the_next(database, parameters):
    with Stock(database) as stock, closing(connect(database, **EAGER, **parameters)) as ours:
        assert outcome(ours, PART) == stock(PART)
        assert stats(ours)["prefetched"] > stats(ours)["prefetch_hits"] + 10
        stock("UPDATE t SET v = v + 1")
        rest = f"{WHOLE} WHERE k > 1100"
        assert outcome(ours, rest) == stock(rest)


@pytest.mark.parametrize("journal", JOURNALS)
def test_exclusive_locking_mode_makes_no_lock_calls(database, journal):
    twin = shutil.copy(database, database.with_name("twin.db"))
    steps = ["PRAGMA locking_mode = EXCLUSIVE", f"PRAGMA journal_mode = {journal}"]
    steps += ["PRAGMA synchronous = OFF", "PRAGMA cache_size = 10"]
    steps += ["UPDATE t SET v = 0 WHERE k > 1000", PART]
    steps += ["PRAGMA wal_checkpoint", PART, "UPDATE t SET v = 1", "PRAGMA wal_checkpoint", WHOLE]
    steps += [PART, "DELETE FROM t WHERE k % 3 = 0", "VACUUM", WHOLE]
    with Stock(twin) as stock, closing(connect(database, **EAGER)) as ours:
        for sql in steps:
            assert outcome(ours, sql) == stock(sql), sql
        assert stats(ours)["prefetch_hits"] > 0


def test_attached_databases_have_pools_of_their_own(database):
    other = shutil.copy(database, database.with_name("other.db"))
    join = "SELECT sum(a.v * b.v) FROM t a JOIN other.t b USING (k)"
    with Stock(database) as stock, closing(connect(database, **EAGER)) as ours:
        stock(f"ATTACH '{other}' AS other")
        ours.execute(f"ATTACH 'file:{other}?waitref_prefetch=always&mode=ro' AS other")
        for _ in range(2):
            assert outcome(ours, join) == stock(join)
            stock("UPDATE other.t SET v = v + k")
        assert min(stats(ours, schema)["prefetch_hits"] for schema in ("main", "other")) > 300


def test_a_hot_journal_is_rolled_back(database):
    with closing(connect(database, **EAGER)) as ours:
        before = outcome(ours, WHOLE)
        outcome(ours, PART)
        intact = database.read_bytes()
        with Stock(database) as killed:
            killed("PRAGMA cache_size = 10", "BEGIN", "UPDATE t SET v = 7")
        assert database.read_bytes() != intact
        assert Path(f"{database}-journal").exists()
        ours.execute("PRAGMA shrink_memory")
        assert outcome(ours, WHOLE) == before
        assert database.read_bytes() == intact


def rows_until_error(connection, sql):
    rows = []
    try:
        for row in connection.execute(sql):
            rows.append(row)
    except sqlite3.Error as error:
        return rows, error.sqlite_errorname
    return rows, None


@pytest.mark.parametrize("cut", [0, 1, 2048, 4095])
def test_a_file_that_is_cut_short_reads_as_under_stock(database, method, cut):
    """A header that gives no size leaves SQLite to find the end by reading past it."""
    with database.open("r+b") as file:
        file.seek(28)
        file.write(bytes(4))
        file.truncate(500 * 4096 + cut)
    ours = connect(database, **EAGER, waitref_method=method)
    with closing(ours), closing(sqlite3.connect(database)) as stock:
        for db in (ours, stock):
            db.execute("PRAGMA writable_schema = ON")
        for sql in (WHOLE, f"{WHOLE} ORDER BY k DESC", "SELECT name FROM t ORDER BY name"):
            found = rows_until_error(ours, sql)
            assert found == rows_until_error(stock, sql)
            assert found[1] == "SQLITE_CORRUPT"


def descriptors_of(path):
    links = Path("/proc/self/fd").iterdir()
    return [int(link.name) for link in links if link.exists() and link.samefile(path)]


@pytest.mark.parametrize("prefetch", ["auto", "always"])
def test_a_failed_read_is_stocks_error(database, method, prefetch):
    """In mid-scan the descriptor becomes one that cannot be read."""

    def scan(connection):
        drop_from_kernel_cache(database)
        with closing(connection):
            cursor = connection.execute(WHOLE)
            rows = cursor.fetchmany(1000)
            (descriptor,) = descriptors_of(database)
            os.dup2(unreadable := os.open(database, os.O_WRONLY), descriptor)
            os.close(unreadable)
            with pytest.raises(sqlite3.OperationalError) as failure:
                for row in cursor:
                    rows.append(row)
        assert [row[0] for row in rows] == list(range(len(rows)))
        return failure.value.sqlite_errorname

    ours = connect(database, waitref_prefetch=prefetch, waitref_method=method)
    assert scan(ours) == scan(sqlite3.connect(database)) == "SQLITE_IOERR_READ"


@pytest.mark.parametrize("holder_vfs", ["unix", "waitref"])
def test_closing_a_connection_leaves_anothers_locks(database, caching, holder_vfs):
    with closing(connect(database, vfs=holder_vfs)) as holder, Stock(database) as stock:
        holder.execute("BEGIN IMMEDIATE")
        for _ in range(5):
            with closing(connect(database, **EAGER, waitref_direct=caching == "direct")) as ours:
                outcome(ours, PART)
                assert stats(ours)["prefetch_hits"] > 0
        assert stock("PRAGMA busy_timeout = 0", "BEGIN IMMEDIATE") == "SQLITE_BUSY"
        assert len(descriptors_of(database)) <= 3
        # It is handed the descriptor that had O_DIRECT.
        with closing(connect(database, vfs="unix", mode="ro")) as heir:
            assert outcome(heir, WHOLE) == stock(WHOLE)
    assert descriptors_of(database) == []


def embed(launcher, variant, case, database, method):
    uri = f"file:{quote(str(database))}?vfs=waitref&waitref_prefetch=always&waitref_method={method}"
    drop_from_kernel_cache(database)
    run(*launcher(variant, "sqlite-embed"), case, uri, seconds=120)


@pytest.mark.parametrize("case", ["moves", "forks", "restarts"])
def test_a_linked_host(launcher, database, method, case):
    # A fork while a worker is starting can leave ASan's own allocator locked in the child.
    embed(
        launcher,
        "plain" if (case, method) == ("forks", "worker") else "asan",
        case,
        database,
        method,
    )


@pytest.mark.parametrize(("variant", "journal"), [("asan", "delete"), ("plain", "wal")])
def test_many_threads_beside_a_writer(launcher, database, method, variant, journal):
    with Stock(database) as stock:
        stock(f"PRAGMA journal_mode = {journal}")
    embed(launcher, variant, "threads", database, method)
