"""The databases and the queries of `make bench-sqlite`."""

from dataclasses import dataclass

ROWS = 1_200_000
ORDERS = 1_000_000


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
    # Rows of 300 bytes, in an order that has nothing to do with any index's.
    "orders": f"""CREATE TABLE orders(id INTEGER PRIMARY KEY, k, name, region, v, pad);
        {series(ORDERS)} INSERT INTO orders
        SELECT i, {KEY}, printf('customer %020d', {KEY} * 16807 % 2147483647), {KEY} % 100, i,
               zeroblob(250) FROM n;
        CREATE INDEX by_k ON orders(k); CREATE INDEX by_name ON orders(name);
        CREATE INDEX by_region ON orders(region, k);
        CREATE TABLE regions(id INTEGER PRIMARY KEY, rate);
        {series(100)} INSERT INTO regions SELECT i - 1, i FROM n""",
    "long keys": f"""CREATE TABLE notes(title, v); CREATE INDEX by_title ON notes(title);
        {series(30_000)} INSERT INTO notes SELECT printf('%-1500d', {KEY}), i FROM n""",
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


def k_range(rows: int, start: int = 1_000_000_000) -> str:
    return f"k BETWEEN {start} AND {start + rows * 2**31 // ORDERS}"


BY_K = f"SELECT v FROM orders WHERE {k_range(8000)}"
BY_K_BACKWARDS = f"{BY_K} ORDER BY k DESC"
BY_NAME = "SELECT v FROM orders WHERE name > 'customer 00000000001' ORDER BY name LIMIT 8000"
JOINED = f"""SELECT v * rate FROM orders CROSS JOIN regions ON regions.id = region
    WHERE {k_range(8000)}"""
MERGED = """SELECT k, v FROM orders WHERE region = 3
    UNION ALL SELECT k, v FROM orders WHERE region = 7 ORDER BY k LIMIT 8000"""
FILTERED = "SELECT v FROM orders WHERE region = 7 AND k % 3 = 0 LIMIT 2000"
BY_TITLE = "SELECT v FROM notes WHERE title > '5' ORDER BY title LIMIT 2000"
COVERED = f"SELECT sum(k) FROM orders WHERE {k_range(100_000)}"
FIRST_ORDERS = "SELECT v FROM orders WHERE k > 1000000000 ORDER BY k LIMIT 10"
ORDER_LOOKUPS = f"""{series(50)}
    SELECT (SELECT v FROM orders WHERE k >= i * 1327217885 % 2147483647 ORDER BY k) FROM n"""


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
    Case("cold rows by index, ascending", "orders", BY_K, 16),
    Case("cold rows by index, descending", "orders", BY_K_BACKWARDS, 16),
    Case("cold rows by index, text key", "orders", BY_NAME, 16),
    Case("cold rows by index, only 2,000", "orders", f"{BY_K} LIMIT 2000", 24),
    Case("cold rows by index, in a join", "orders", JOINED, 16),
    Case("cold rows by two indexes in turn", "orders", MERGED, 16),
    Case("cold rows by index, keys that overflow", "long keys", BY_TITLE, 16),
    Case("cold rows by index, ascending, 64 MB of memory", "orders", BY_K, 8, limited=True),
    Case(
        "cold rows by index, descending, 64 MB of memory", "orders", BY_K_BACKWARDS, 8, limited=True
    ),
    Case("cold rows by index, text key, 64 MB of memory", "orders", BY_NAME, 8, limited=True),
    Case("cold scan, fragmented", "fragmented", SCAN, 4),
    Case("cold scan, a sixth of the file", "shared", SCAN, 4),
    Case("cold scan, 64 MB of memory", "fragmented", SCAN, 1, limited=True),
    Case("cold covering scan, fragmented", "indexed", INDEX_SCAN, 4),
    Case("cold blobs, fragmented", "shared", f"{BLOBS} WHERE k < 400000000", 4),
    Case("cold scan backwards, vacuumed", "vacuumed", BACKWARDS, 4),
    # Where no gain is expected, many short rounds resolve a difference of a few percent.
    Case("cold range scan, vacuumed", "vacuumed", TENTH, 30),
    Case("cold blobs, in order", "blobs", f"{BLOBS} WHERE k <= 300", 30),
    Case("cold point lookups", "fragmented", lookups(50), 96),
    Case("cold point lookups by index", "orders", ORDER_LOOKUPS, 96),
    Case("cold covering scan, in order", "orders", COVERED, 48),
    Case("cold rows by index, a third of them wanted", "orders", FILTERED, 24),
    Case("cold open and LIMIT 10 by index", "orders", FIRST_ORDERS, 120),
    Case("cold open and LIMIT 10", "fragmented", FIRST_ROWS.format(0), 120),
    Case("warm range scan, fragmented", "fragmented", TENTH, 30, cold=False),
    Case("warm rows by index", "orders", BY_K, 60, cold=False),
    Case("warm point lookups", "fragmented", lookups(2000), 60, cold=False),
    Case("warm LIMIT 10", "fragmented", RANGES, 60, cold=False),
    Case("warm open and LIMIT 10", "fragmented", FIRST_ROWS.format(0), 600, cold=False),
    Case("warm writes", "fragmented", UPDATE, 60, cold=False),
]
