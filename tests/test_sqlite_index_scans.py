"""The rows behind an index scan are prefetched, but not for a query that would not use them."""

import random
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.sqlite import orders
from tests.sqlite.differential import PAGE_SIZES
from tests.sqlite.host import EAGER, Stock, connect, outcome, stats
from tests.sqlite.orders import SCANS, through
from tools.paths import BUILD
from tools.sqlite.extension import drop_from_kernel_cache

pytest_plugins = ["tests.sqlite.fixtures"]

ROWS = 4000
WINDOW = 256  # pages, with the default pool
ASCENDING = SCANS["ascending"]


@pytest.fixture(scope="module")
def sample(extension):
    with tempfile.TemporaryDirectory(prefix="test-", dir=BUILD) as folder:
        yield orders.create(Path(folder) / "orders.db", ROWS)


def totals_of(path, sql, *setup, **parameters):
    """What `sql` adds to the statistics. Its rows must be stock SQLite's."""
    with closing(connect(path, **{**EAGER, **parameters})) as db:
        for statement in ("PRAGMA cache_size = 200", *setup):
            db.execute(statement).fetchall()
        before, rows = stats(db), db.execute(sql).fetchall()
        after = stats(db)
    with closing(sqlite3.connect(path)) as stock:
        assert rows == stock.execute(sql).fetchall()
    counts = ("prefetched", "prefetch_hits", "misses")
    return {"rows": len(rows), **{name: after[name] - before[name] for name in counts}}


def assert_prefetched(totals, share=0.8):
    assert totals["prefetch_hits"] > share * totals["rows"] > 100
    assert totals["prefetched"] < 1.1 * (totals["prefetch_hits"] + totals["misses"]) + WINDOW


@pytest.mark.parametrize("name", SCANS)
def test_most_rows_are_prefetched(sample, name):
    totals = totals_of(sample, SCANS[name])
    assert_prefetched(totals)
    if name != "join":  # whose inner lookups are left to SQLite
        assert totals["misses"] < 0.15 * totals["prefetch_hits"]


@pytest.mark.parametrize("page_size", PAGE_SIZES)
def test_each_page_size_and_journal(extension, disk, page_size):
    journal = ("delete", "wal")[PAGE_SIZES.index(page_size) % 2]
    path = orders.create(disk / "db", 1500 if page_size < 16384 else 600, page_size, journal)
    for name in ("descending", "keys that overflow"):
        totals = totals_of(path, SCANS[name], "PRAGMA cache_size = 100")
        assert_prefetched(totals)
        assert totals["misses"] < 0.25 * totals["prefetch_hits"]


def test_a_cold_scan_is_noticed_with_default_settings(sample, method, caching):
    drop_from_kernel_cache(sample)
    chosen = {"waitref_method": method, "waitref_direct": caching == "direct"}
    assert totals_of(sample, ASCENDING, waitref_prefetch="auto", **chosen)["prefetch_hits"] > 0


def test_a_warm_scan_starts_nothing(sample):
    sample.read_bytes()
    assert totals_of(sample, ASCENDING, waitref_prefetch="auto")["prefetched"] == 0


def first_rows(count, start="500000"):
    return f"{through('by_number', f'number >= {start}', 'number')} LIMIT {count}"


def for_many_starts(query):
    starts = [random.Random(n).randrange(1000003) for n in range(200)]
    return f"SELECT (SELECT sum(stamp) FROM ({query})) FROM json_each('{starts}')"


@pytest.mark.parametrize("count", [1, 10, 25])
def test_a_short_scan_starts_no_read(sample, count):
    assert totals_of(sample, first_rows(count))["prefetched"] == 0


@pytest.mark.parametrize("count", [1, 10])
def test_many_short_scans_in_one_statement_start_next_to_none(sample, count):
    """In so small an index, some of them follow each other by chance."""
    totals = totals_of(sample, for_many_starts(first_rows(count, "value")))
    assert totals["prefetched"] < 0.1 * totals["misses"]


def test_a_covering_scan_reads_no_row(sample):
    totals = totals_of(sample, through("by_name", order="name", columns="name"))
    assert totals["prefetched"] < totals["prefetch_hits"] + 5 < ROWS / 50


@pytest.mark.parametrize(
    "wanted", ["number % 2 = 0", "number % 5 > 0", "number < 300000 OR number % 50 = 0"]
)
def test_rows_that_the_index_rules_out_are_not_read_for_long(sample, wanted):
    totals = totals_of(sample, through("by_number", f"number > 0 AND (+({wanted}))", "number"))
    assert totals["prefetched"] - totals["prefetch_hits"] < 0.1 * totals["rows"] + WINDOW


def assert_little_is_wasted(totals):
    read = totals["prefetch_hits"] + totals["misses"]
    assert totals["prefetched"] - totals["prefetch_hits"] < 0.1 * read + WINDOW


def test_a_connection_that_has_read_every_row_still_stops_for_a_filter(sample):
    filtered = through("by_number", "number > 0 AND +(number % 3 = 0)", "number")
    assert_little_is_wasted(totals_of(sample, filtered, ASCENDING))


def test_a_second_run_is_prefetched_unless_sqlite_has_the_rows(sample):
    assert_prefetched(totals_of(sample, ASCENDING, ASCENDING))
    cached = ("PRAGMA cache_size = 100000", through("by_region", "region = 0"))
    totals = totals_of(sample, ASCENDING, *cached)
    assert totals["prefetched"] < 1.1 * totals["prefetch_hits"] > 100


def test_ranges_that_are_left_one_after_another_share_one_window_of_waste(sample):
    starts = list(range(0, 1000003, 80000))
    ranges = f"""SELECT stamp FROM json_each('{starts}') CROSS JOIN orders INDEXED BY by_number
        ON number BETWEEN value AND value + 25000"""
    totals = totals_of(sample, ranges)
    assert_little_is_wasted(totals)
    assert totals["prefetch_hits"] > 0.2 * totals["rows"]


def test_a_scan_that_stops_early_wastes_one_window_at_most(sample):
    for name in ("ascending", "keys that overflow"):
        totals = totals_of(sample, f"{SCANS[name]} LIMIT 600")
        assert 0 < totals["prefetched"] - totals["prefetch_hits"] < WINDOW + 0.1 * totals["rows"]


def test_rows_that_sqlite_has_cached_do_not_close_the_window(sample):
    assert totals_of(sample, ASCENDING, "PRAGMA cache_size = 100000")["misses"] < 0.05 * ROWS


def test_a_root_that_sqlite_read_long_ago_is_found(extension, disk):
    path = orders.create(disk / "db", ROWS, page_size=512)
    lookups = for_many_starts(first_rows(8, "value"))
    assert_prefetched(totals_of(path, ASCENDING, "BEGIN", lookups, lookups))


def test_a_join_is_noticed_after_many_lookups_in_its_transaction(sample):
    lookups = for_many_starts(first_rows(1, "value"))
    assert_prefetched(totals_of(sample, SCANS["join"], "BEGIN", lookups), share=0.7)


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16le", "UTF-16be"])
def test_the_table_is_found_in_a_large_schema(extension, disk, encoding):
    others = [f"CREATE TABLE other_{n}(a UNIQUE, {'b' * 100})" for n in range(300)]
    before = (f"PRAGMA encoding = '{encoding}'", "BEGIN", *others, "COMMIT")
    path = orders.create(disk / "db", 1500, page_size=1024, before=before)
    assert_prefetched(totals_of(path, ASCENDING))


def test_the_table_is_found_while_its_root_is_in_the_wal(extension, disk):
    path = orders.create(disk / "db", ROWS, journal="wal")
    with Stock(path) as writer:
        # Each new row is a leaf of its own, and enough of them split a page below the root.
        writer(
            "PRAGMA wal_autocheckpoint = 0",
            "INSERT INTO orders(pad) SELECT zeroblob(3000) FROM orders LIMIT 400",
        )
        # The index's root is there too, so the scan has to be found again in each leaf.
        assert_prefetched(totals_of(path, SCANS["from the middle of a leaf"]), share=0.7)


@pytest.mark.parametrize("seed", range(6))
def test_damage_gives_the_rows_and_the_error_that_stock_gives(sample, disk, seed):
    path, choose = Path(shutil.copy(sample, disk / "db")), random.Random(seed)
    with closing(sqlite3.connect(path)) as stock, path.open("r+b") as file:
        query = "SELECT pageno FROM dbstat WHERE name IN ('orders', 'by_number', 'by_title')"
        pages = [page for (page,) in stock.execute(f"{query} AND pagetype != 'overflow'")]
        for page in choose.sample(pages, 2 << seed):
            file.seek((page - 1) * 4096 + choose.choice([0, 3, 8, 4000, choose.randrange(4090)]))
            file.write(choose.randbytes(4))
    with Stock(path) as stock, closing(connect(path, **EAGER)) as ours:
        for name in ("ascending", "descending", "keys that overflow"):
            for sql in (f"{SCANS[name]} LIMIT 100", SCANS[name]):
                assert outcome(ours, sql) == stock(sql)
