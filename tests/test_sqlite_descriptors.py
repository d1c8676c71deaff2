"""The extension answers as stock SQLite does when the descriptor goes, or the path moves on."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from urllib.parse import urlencode

import pytest

from tests.sqlite.host import EAGER

pytest_plugins = ["tests.sqlite.fixtures"]

SCAN = "SELECT v FROM t"
WHOLE = "rows 6000 0 0"
MOVES = {
    "renamed": "mv main.db away.db",
    "replaced": "mv other.db main.db",
    "unlinked": "rm main.db",
    "linked elsewhere": "ln -sf other.db main.db",
}


@pytest.fixture(scope="module")
def other_sample(sqlite_sample):
    """The same pages in the same places, so one that is read from the wrong file looks right."""
    path = shutil.copy(sqlite_sample, sqlite_sample.with_name("other.db"))
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("UPDATE t SET v = v + 1")
    return path


@pytest.fixture(params=["system", "current"])
def environment(request):
    return request.getfixturevalue("current_sqlite") if request.param == "current" else None


@pytest.fixture
def compare(launcher, sqlite_sample, other_sample, disk, environment):
    """Takes the steps under both VFSes, and gives their common answers and our statistics."""

    def take(steps, **parameters):
        folder = disk / parameters["vfs"]
        folder.mkdir()
        shutil.copy(sqlite_sample, folder / "main.db")
        shutil.copy(other_sample, folder / "other.db")
        opening = f"open file:main.db?{urlencode(parameters)}"
        command = launcher("plain", "sqlite-steps") + [opening if s == "open" else s for s in steps]
        options = {"capture_output": True, "text": True, "timeout": 60}
        done = subprocess.run(command, cwd=folder, env=environment, check=True, **options)
        shutil.rmtree(folder)
        return done.stdout.splitlines(), done.stderr.splitlines()

    def both(*steps, **parameters):
        ours, statistics = take(steps, vfs="waitref", **parameters)
        assert ours == take(steps, vfs="unix")[0]
        return ours, [json.loads(line) for line in statistics]

    return both


@pytest.fixture
def eager(method, caching):
    return {**EAGER, "waitref_method": method, "waitref_direct": caching == "direct"}


def check_null_io(compare, environment, journal, parameters):
    before = ["open", f"run PRAGMA journal_mode = {journal}", f"prepare {SCAN}", "fetch 1000"]
    after = ["reuse other.db", "fetch -1", f"run {SCAN}", "run DELETE FROM t", "stats"]
    ending = ["close", "descriptors other.db"]
    answers, (totals,) = compare(*before, "null-io", *after, *ending, **parameters)
    assert answers[-1] == "descriptors 16"
    if environment or answers[3] == "null-io 0":
        assert answers[4].endswith(f" {sqlite3.SQLITE_IOERR_READ}")
        assert (totals["method"], "closed" in totals["why"]) == ("none", True)
    else:
        assert answers[3::2][:2] == [f"null-io {sqlite3.SQLITE_NOTFOUND}", WHOLE]
        assert totals["method"] != "none"


def test_no_page_comes_after_null_io(compare, environment, eager):
    check_null_io(compare, environment, "delete", eager)


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_reused_number_is_not_read_by_default(compare, environment, journal):
    check_null_io(compare, environment, journal, {})


@pytest.mark.parametrize("environment", ["current"], indirect=True)
def test_null_io_leaves_no_descriptor(compare, caching):
    steps = ["open", f"run {SCAN}", "null-io", "descriptors main.db", "null-io", "close"]
    answers, _ = compare(*steps, **EAGER, waitref_direct=caching == "direct")
    assert answers == ["open 0", WHOLE, "null-io 0", "descriptors 0", "null-io 0", "close 0"]


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("moment", ["first opening", "later opening", "before the pool", "scan"])
def test_a_connection_keeps_its_file(compare, caching, move, moment):
    command = MOVES[move]
    steps = {
        "first opening": [f"shell-on-opening {command}", "open"],
        "later opening": ["open", "close", f"shell-on-opening {command}", "open"],
        "before the pool": ["open", f"shell {command}"],
        "scan": ["open", f"prepare {SCAN}", "fetch 1000", f"shell {command}", "fetch -1"],
    }[moment]
    steps += ["run PRAGMA shrink_memory", f"run {SCAN}", "run DELETE FROM t", "stats", "close"]
    direct = caching == "direct"
    answers, (totals,) = compare(*steps, "descriptors .db", **EAGER, waitref_direct=direct)
    refused = f"rows 0 0 {sqlite3.SQLITE_READONLY_DBMOVED}"
    assert answers[-4:] == [WHOLE, refused, "close 0", "descriptors 0"]
    if moment != "first opening":
        assert totals["prefetch_hits"] > 0
        assert totals["direct"] == (direct and moment != "later opening")
