"""The extension's other tests, once more under a current SQLite."""

import subprocess
import sys

import pytest

from tools.paths import ROOT

pytest_plugins = ["tests.sqlite.fixtures"]

FILES = ["tests/test_sqlite_extension.py", "tests/test_sqlite_differential.py"]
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
    "interleaved and not 4096",
]


def test_under_a_current_sqlite(current_sqlite):
    options = {"env": current_sqlite, "cwd": ROOT, "capture_output": True, "text": True}
    probe = "import sqlite3; assert sqlite3.sqlite_version_info >= (3, 48)"
    if subprocess.run([sys.executable, "-c", probe], check=False, **options).returncode:
        pytest.skip("this Python has an SQLite built into it")
    chosen = f"not ({' or '.join(LEFT_OUT)})"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", chosen, *FILES]
    done = subprocess.run(command, timeout=600, check=False, **options)
    assert done.returncode == 0, done.stdout
