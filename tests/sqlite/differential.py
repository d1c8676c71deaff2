"""Compares reads through the extension with a stock process's, while both change the database.

    python3 -m tests.sqlite.differential build/waitref_vfs.so FOLDER delete|wal [--seed N] ...

It prints the extension's statistics, or exits with "mismatch" and the step that differed.
"""

import argparse
import json
import random
import select
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qsl

from tests.sqlite import index_workload
from tests.sqlite.host import EAGER, Stock, connect, expect, must, outcome, run_all, stats
from tools.sqlite.extension import load

PAGE_SIZES = [512 << shift for shift in range(8)]
KEYS = 1500
# Every value depends on the step that wrote it, in all of its bytes.
TEXT = "replace(printf('%.*c', ({size}) / 8, 'x'), 'x', printf('%08x', {key} * 1009 + {stamp}))"
TABLES = ["t", "w", "b"]
DIGEST = (
    "SELECT count(*) || ' ' || total(k) || ' ' || total(stamp * k) || ' ' || total(body = {text}) "
    "FROM (SELECT * FROM {table} ORDER BY k {order} LIMIT -1)"
)


class Workload:
    """Seeded statements. Rows grow with the page size, so that each tree has many leaves."""

    def __init__(self, seed, page_size):
        self.random = random.Random(seed)
        self.page_size = page_size
        self.stamp = 0
        self.keys = min(KEYS, KEYS * 4096 // page_size)
        row = page_size // (12 if page_size <= 8192 else 3)
        self.sizes = {"t": f"{row} + k % 7 * 8", "w": f"{row}", "b": f"{page_size} * (1 + k % 9)"}

    def text(self, table, stamp):
        return TEXT.format(size=self.sizes[table], key="k", stamp=stamp)

    def insert(self, table, count):
        span = self.span(table)
        keys = json.dumps(self.random.sample(range(span), max(1, span * count // 100)))
        return (
            f"REPLACE INTO {table} SELECT k, {self.stamp}, {self.text(table, self.stamp)} "
            f"FROM (SELECT value AS k FROM json_each('{keys}'))"
        )

    def schema(self, journal):
        return [
            f"PRAGMA page_size = {self.page_size}",
            f"PRAGMA auto_vacuum = {self.random.choice(['NONE', 'NONE', 'FULL'])}",
            "PRAGMA synchronous = OFF",
            f"PRAGMA journal_mode = {journal}",
            "CREATE TABLE t(k INTEGER PRIMARY KEY, stamp, body)",
            "CREATE INDEX by_body ON t(body)",
            "CREATE TABLE w(k PRIMARY KEY, stamp, body) WITHOUT ROWID",
            "CREATE TABLE b(k INTEGER PRIMARY KEY, stamp, body)",
            "CREATE TABLE digests(name PRIMARY KEY, digest)",
            *(self.insert(table, 90) for table in TABLES),
        ]

    def span(self, table):
        return self.keys // 16 if table == "b" else self.keys

    def split(self, table):
        """The keys that a scan reads first, its direction, and the keys beyond them."""
        key = self.random.randint(self.span(table) // 4, self.span(table) * 3 // 4)
        low, high = f"k < {key}", f"k >= {key}"
        return self.random.choice([(low, "ASC", high), (high, "DESC", low)])

    def change(self, table, keys="true"):
        self.stamp += 1
        pick = f"k % {self.random.randint(2, 6)} = {self.random.randint(0, 1)} AND {keys}"
        # An update in place leaves the first page, and so the change counter, out of a WAL commit.
        update = f"UPDATE {table} SET stamp = {self.stamp}"
        rewrite = f"{update}, body = {self.text(table, self.stamp)} WHERE {pick}"
        delete = f"DELETE FROM {table} WHERE {pick} AND k % 5 = {self.stamp % 5}"
        return self.random.choice([rewrite, rewrite, rewrite, delete, self.insert(table, 10)])

    def maintenance(self):
        mode = self.random.choice(["PASSIVE", "FULL", "RESTART", "TRUNCATE"])
        if self.random.random() < 0.85:
            return [f"PRAGMA wal_checkpoint({mode})"]
        return [f"PRAGMA page_size = {self.random.choice(PAGE_SIZES)}", "VACUUM"]

    def query(self, table):
        """Most stop early, and so leave pages that were prefetched but not read."""
        key = "body" if table == "t" and self.random.random() < 0.3 else "k"
        order = self.random.choice(["ASC", "DESC"])
        limit = self.random.choice([-1, 20, 50, 100, 200, 400]) * self.keys // KEYS
        columns = "k, body" if key == "body" else "*"
        return f"SELECT {columns} FROM {table} ORDER BY {key} {order} LIMIT {limit}"

    def digest(self, table):
        order = self.random.choice(["ASC", "DESC"])
        return DIGEST.format(table=table, text=self.text(table, "stamp"), order=order)

    def certified_change(self, table):
        """The writer stores, in the same transaction, what a reader of that snapshot must find."""
        store = f"INSERT OR REPLACE INTO digests VALUES ('{table}', ({self.digest(table)}))"
        return ["BEGIN IMMEDIATE", self.change(table), store, "COMMIT"]


def interleave(ours, stock, workload, steps):
    """A scan stops short of prefetched pages that have just changed, or are about to."""

    def read(sql):
        expect(step, sql, outcome(ours, sql), stock(sql))

    def write(*statements):
        mine = workload.random.random() < 0.25
        must(step, statements, run_all(ours, statements) if mine else stock(*statements))

    for step in range(steps):
        table = workload.random.choice(TABLES)
        near, order, far = workload.split(table)
        for disturb in (workload.maintenance(), [workload.change(table, far)]):
            write(workload.change(table, far))
            read(f"SELECT * FROM {table} WHERE {near} ORDER BY k {order}")
            write(*disturb)
            read(f"SELECT * FROM {table} WHERE {far} ORDER BY k {order}")
        read(workload.query(table))
        if step % 4 == 0:
            own_transaction(step, ours, stock, workload, table)


def own_transaction(step, ours, stock, workload, table):
    """The cache is too small for the changes, so they reach the file with no lock call after."""
    whole = f"SELECT * FROM {table}"
    changes = [workload.change(table), workload.change(table)]
    wanted = stock("BEGIN", *changes, whole)
    stock("ROLLBACK")
    found = run_all(ours, ["BEGIN", changes[0], workload.query(table), changes[1], whole])
    expect(step, whole, found, wanted)
    ours.execute(workload.random.choice(["COMMIT", "ROLLBACK"]))
    expect(step, whole, outcome(ours, whole), stock(whole))


def race(ours, stock, workload, steps):
    for table in TABLES:
        stock(*workload.certified_change(table))
    for step in range(steps):
        table = workload.random.choice(TABLES)
        statements = [*workload.certified_change(table), *workload.maintenance()] * 2
        stock.send(*statements)
        finished = False
        while not finished:
            finished = select.select([stock.process.stdout], [], [], 0.001)[0]
            sql = workload.digest(table)
            ours.execute("BEGIN")
            wanted = outcome(ours, f"SELECT digest FROM digests WHERE name = '{table}'")
            expect(step, sql, outcome(ours, sql), wanted)
            ours.execute("COMMIT")
            must(step, ["a partial scan"], outcome(ours, workload.query(table)))
        must(step, statements, stock.receive())


def compare(
    path, journal, *, page_size=4096, seed=0, steps=10, racing=False, by_index=False, **parameters
):
    """Returns the extension's statistics."""
    workload = (index_workload.Workload if by_index else Workload)(seed, page_size)
    ways = (index_workload.interleave, index_workload.race) if by_index else (interleave, race)
    with Stock(path) as stock:
        must(0, ["the schema"], stock(*workload.schema(journal)))
        with closing(connect(path, **EAGER, **parameters)) as ours:
            ours.executescript("PRAGMA cache_size = 10; PRAGMA synchronous = OFF")
            ways[racing](ours, stock, workload, steps)
            totals = stats(ours)
            for check in (outcome(ours, "PRAGMA quick_check"), stock("PRAGMA integrity_check")):
                expect(steps, "the integrity check", check, [("ok",)])
            return totals


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extension", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("journal")
    parser.add_argument("--page-size", type=int, default=4096)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--racing", action="store_true")
    parser.add_argument("--by-index", action="store_true", help="fetch rows through indexes")
    parser.add_argument("--parameters", default="", help="as in a URI")
    options = vars(parser.parse_args())
    load(options.pop("extension"))
    parameters = dict(parse_qsl(options.pop("parameters")))
    print(json.dumps(compare(options.pop("folder") / "compared.db", **options, **parameters)))


if __name__ == "__main__":
    main()
