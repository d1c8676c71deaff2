"""A table whose rows lie in no index's order, and queries that fetch them through its indexes."""

import sqlite3
from contextlib import closing

# Rowids of every stored size and both signs, so that each way of decoding one is needed.
ROWID = "(i % 2 * 2 - 1) * (i / 2 + (1 << (i / 2 % 7 * 10)) * (i / 2 % 7 > 0) * 4)"
INDEXES = {
    "by_number": "(number)",
    "by_name": "(name)",
    "by_region": "(region, name DESC)",
    "by_title": "(title)",
    "by_open": "(number DESC) WHERE region < 2",
    "by_digits": "(substr(name, 12))",
}


def through(index, condition="true", order="", columns="stamp"):
    ordered = f"ORDER BY {order}" if order else ""
    return f"SELECT {columns} FROM orders INDEXED BY {index} WHERE {condition} {ordered}"


def region(number):
    return through("by_region", f"region = {number}", columns="name, stamp")


SCANS = {
    "ascending": through("by_number", order="number"),
    "descending": through("by_number", order="number DESC"),
    "from the middle of a leaf": through("by_number", "number > 400000"),
    "back from the middle": through("by_number", "number < 700000", "number DESC"),
    "text": through("by_name", order="name"),
    "several columns": through("by_region", "region > 0"),
    "keys that overflow": through("by_title", order="title"),
    "keys that overflow, backwards": through("by_title", order="title DESC"),
    "partial": through("by_open", "region < 2", "number"),
    "expression": through("by_digits", order="substr(name, 12)"),
    "join": """SELECT stamp, rate FROM orders INDEXED BY by_number
        CROSS JOIN rates ON rates.code = orders.name ORDER BY number""",
    "two by turns": f"{region(0)} UNION ALL {region(1)} ORDER BY name DESC",
}


def statements(rows, page_size):
    """Few rows share a leaf. Titles end at every distance from the end of an overflow page."""
    number = "(i * i * 7919 + i * 48271) % 1000003"
    title = f"printf('%-*d', {page_size} * (i % 3 + 1) * 3 / 8 + i % 97, {number})"
    return [
        "CREATE TABLE orders(id INTEGER PRIMARY KEY, number, name, region, stamp, title, pad)",
        *(f"CREATE INDEX {name} ON orders{key}" for name, key in INDEXES.items()),
        "CREATE TABLE rates(code UNIQUE, rate)",
        f"""WITH RECURSIVE n(i) AS (VALUES (0) UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {rows})
        INSERT OR IGNORE INTO orders
        SELECT {ROWID}, {number}, printf('name %012d', {number} * 31 % 1000003), i * i % 7 % 3, 0,
               {title}, '' FROM n ORDER BY i * 2731 % {rows}""",
        "INSERT OR IGNORE INTO rates SELECT name, number % 100 FROM orders",
    ]


def create(path, rows, page_size=4096, journal="delete", before=()):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript(f"PRAGMA page_size = {page_size}; PRAGMA synchronous = OFF")
        for sql in (*before, "BEGIN", *statements(rows, page_size), "COMMIT"):
            db.execute(sql)
        db.execute(f"PRAGMA journal_mode = {journal}")
    return path
