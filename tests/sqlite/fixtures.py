"""Fixtures for tests/test_sqlite_*.py, which name this module in `pytest_plugins`."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tools.errors import Unavailable
from tools.paths import BUILD
from tools.sqlite.extension import load
from tools.toolchain.sqlite import environment

ROWS = 6000
# Keys arrive in a scrambled order, so neighbouring leaves lie apart. v sums to 0.
SAMPLE = f"""
PRAGMA synchronous = OFF;
CREATE TABLE t(k INTEGER PRIMARY KEY, v, name);
CREATE INDEX by_name ON t(name);
CREATE TABLE w(k INTEGER PRIMARY KEY, v, name) WITHOUT ROWID;
CREATE TABLE b(k INTEGER PRIMARY KEY, title, body);
WITH RECURSIVE n(i) AS (VALUES (0) UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {ROWS})
INSERT INTO t SELECT i * 2731 % {ROWS}, (i / 2 + 1) * (i % 2 * 2 - 1),
                     printf('%0200d', i * 1013 % {ROWS}) FROM n;
INSERT INTO w SELECT * FROM t ORDER BY name;
INSERT INTO b SELECT k, k, replace(printf('%.*c', 120, 'x'), 'x', name) FROM t
WHERE k < 120 ORDER BY name;
"""


@pytest.fixture(scope="session")
def extension(launcher):
    """Its path. It is loaded into this process."""
    path = Path(launcher("plain", "waitref_vfs.so")[0])
    load(path)
    return path


@pytest.fixture(scope="session")
def sqlite_sample():
    with tempfile.TemporaryDirectory(prefix="test-", dir=BUILD) as folder:
        with closing(sqlite3.connect(path := Path(folder) / "sample.db")) as db:
            db.executescript(SAMPLE)
        yield path


@pytest.fixture
def database(extension, sqlite_sample, disk):
    return Path(shutil.copy(sqlite_sample, disk / "my app.db"))


@pytest.fixture(scope="session")
def current_sqlite():
    """The environment in which a program gets a current SQLite."""
    try:
        return environment()
    except Unavailable as error:
        pytest.skip(str(error))
