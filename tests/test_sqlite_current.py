"""The extension's other tests, once more under a current SQLite."""

import sys

import pytest

from tools.process import attempt

pytest_plugins = ["tests.sqlite.fixtures"]

FILES = ["tests/test_sqlite_extension.py", "tests/test_sqlite_differential.py"]
FILES += ["tests/test_sqlite_index_scans.py"]
# These try the extension's own code or the kernel's cache, not what is assumed of SQLite.
LEFT_OUT = [
    "without_invalidation",
    "linked_host",
    "many_threads",
    "every_method",
    "read_around",
    "cold_scan",
    "left_to_the_kernel",
    "wrong_value",
    "worker",
    "sync",
    "interleaved_with and not 4096",
    "each_page_size",
    "large_schema",
]


def test_under_a_current_sqlite(current_sqlite):
    probe = "import sqlite3; assert sqlite3.sqlite_version_info >= (3, 48)"
    if attempt(sys.executable, "-c", probe, variables=current_sqlite).returncode:
        pytest.skip("this Python has an SQLite built into it")
    options = ["-q", "-p", "no:cacheprovider", "-k", f"not ({' or '.join(LEFT_OUT)})"]
    done = attempt(
        sys.executable, "-m", "pytest", *options, *FILES, variables=current_sqlite, seconds=600
    )
    assert done.returncode == 0, done.stdout
