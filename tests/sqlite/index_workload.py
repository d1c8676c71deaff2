"""The differential test's index scans, beside a writer that changes the rows and the schema."""

import random
import select
from collections import Counter

from tests.sqlite import orders
from tests.sqlite.host import expect, must, outcome, run_all, stats

# An order-dependent sum of what a query gives, for a reader that has no stock twin to ask.
DIGEST = """SELECT count(*) || ' ' || total(stamp * place)
    FROM (SELECT stamp, row_number() OVER () AS place FROM ({} LIMIT -1))"""


class Workload:
    def __init__(self, seed, page_size):
        self.random = random.Random(seed)
        self.page_size = page_size
        self.rows = 900 if page_size <= 8192 else 300
        self.stamp = 0
        self.hits = Counter()

    def schema(self, journal):
        return [
            f"PRAGMA page_size = {self.page_size}",
            f"PRAGMA auto_vacuum = {self.random.choice(['NONE', 'FULL'])}",
            "PRAGMA synchronous = OFF",
            f"PRAGMA journal_mode = {journal}",
            "CREATE TABLE early(pad)",
            *orders.statements(self.rows, self.page_size),
            "CREATE TABLE digests(name PRIMARY KEY, digest)",
            "PRAGMA wal_checkpoint(TRUNCATE)",
        ]

    def scan(self, step):
        """Each kind in turn."""
        return list(orders.SCANS.items())[step % len(orders.SCANS)]

    def change(self):
        """Rows change in place, which leaves each leaf where a scan has already found it."""
        self.stamp += 1
        return f"UPDATE orders SET stamp = {self.stamp} + id % 7 WHERE (id + {self.stamp}) % 3 != 0"

    def reshaping(self):
        """Afterwards roots, leaves and rowids are not what the extension has learnt."""
        index, key = self.random.choice(list(orders.INDEXES.items()))
        table, *indexes = orders.statements(0, 0)[: 1 + len(orders.INDEXES)]
        rebuilt = [table.replace("orders", "copy"), "INSERT INTO copy SELECT * FROM orders"]
        rebuilt += ["DROP TABLE orders", "ALTER TABLE copy RENAME TO orders", *indexes]
        return self.random.choice(
            [
                [f"DROP INDEX {index}", f"CREATE INDEX {index} ON orders{key}"],
                # Under auto_vacuum, another tree's root moves into the freed page.
                ["DROP TABLE early", "CREATE TABLE early AS SELECT title FROM orders LIMIT 30"],
                ["UPDATE OR IGNORE orders SET id = id + 1000 WHERE number % 3 = 0"],
                rebuilt,
            ]
        )

    def maintenance(self):
        vacuum = ["VACUUM"] * (self.random.random() < 0.15)
        return [*vacuum, f"PRAGMA wal_checkpoint({self.random.choice(['PASSIVE', 'TRUNCATE'])})"]

    def counting_hits(self, name, ours, sql):
        before = stats(ours)["prefetch_hits"]
        found = outcome(ours, sql)
        self.hits[name] += stats(ours)["prefetch_hits"] - before
        return found

    def require_hits(self):
        """More than the index's own leaves could account for."""
        if idle := [name for name, hits in self.hits.items() if hits < self.rows // 8]:
            raise AssertionError(f"too few rows were prefetched for {idle}: {self.hits}")


def interleave(ours, stock, workload, steps):
    """A scan stops short of prefetched rows, which then change, by either connection."""

    def read(sql):
        expect(step, sql, workload.counting_hits(name, ours, sql), stock(sql))

    def write(*statements, mine=False):
        must(step, statements, run_all(ours, statements) if mine else stock(*statements))

    for step in range(steps):
        name, sql = workload.scan(step)
        part = f"{sql} LIMIT {workload.rows // 6}"
        read(part)
        write(workload.change(), *workload.maintenance())
        read(sql)
        # The cache is too small for the second change, which reaches the file with no lock call.
        changes = [workload.change(), workload.change()]
        wanted = stock("BEGIN", *changes, sql)
        stock("ROLLBACK")
        expect(step, sql, run_all(ours, ["BEGIN", changes[0], part, changes[1], sql]), wanted)
        ours.execute("COMMIT")
        write(*workload.maintenance())
        read(part)
        write("BEGIN", *workload.reshaping(), "COMMIT", mine=step % 4 == 0)
        read(sql)
        write(*workload.maintenance())
    workload.require_hits()


def race(ours, stock, workload, steps):
    """The writer stores, in each transaction, what a reader of that snapshot must find."""
    for step in range(steps):
        name, sql = workload.scan(step)
        digest = DIGEST.format(sql)
        certify = [f"REPLACE INTO digests VALUES ('last', ({digest}))", "COMMIT"]
        must(step, certify, stock("BEGIN IMMEDIATE", *certify, "PRAGMA wal_checkpoint(TRUNCATE)"))
        statements = []
        for changes in ([workload.change()], workload.reshaping()):
            statements += ["BEGIN IMMEDIATE", *changes, *certify, *workload.maintenance()]
        # The first look is made before the writer starts, and the last after it has ended.
        has_started = has_ended = False
        while not has_ended:
            has_ended = has_started and select.select([stock.process.stdout], [], [], 0.001)[0]
            ours.execute("BEGIN")
            wanted = outcome(ours, "SELECT digest FROM digests")
            expect(step, digest, workload.counting_hits(name, ours, digest), wanted)
            ours.execute("COMMIT")
            must(step, [sql], outcome(ours, f"{sql} LIMIT {workload.rows // 6}"))
            if not has_started:
                stock.send(*statements)
                has_started = True
        must(step, statements, stock.receive())
    workload.require_hits()
