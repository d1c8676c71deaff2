"""Replays on a stock server, once each. `make verify-deep ONLY=postgres-replay` has the rest."""

import os
import re
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from tools.errors import ToolError, Unavailable
from tools.paths import ROOT
from tools.postgres import cure, install, replay
from tools.postgres.schedule import FINISHES, HANGS, NotReplayableError

HOLD_A_SERVER = """
import signal, sys, time
from pathlib import Path
from tools.postgres.server import running_server
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts out ignoring it
with running_server(Path(sys.argv[1]), {}) as server:
    print(server.data, flush=True)
    time.sleep(600)
"""


@pytest.fixture(scope="module")
def bindir(io_uring_refusal):
    if io_uring_refusal:
        pytest.skip(io_uring_refusal)
    try:
        install.installation()
    except Unavailable as error:
        pytest.skip(str(error))
    with install.programs() as found:
        yield found


@pytest.fixture(scope="module")
def route():
    return replay.schedule_named("B1-18-before-publication")


def test_a_stock_server_does_what_the_model_says(bindir, route):
    with replay.stage(bindir, route.method, route.handles_each) as stage:
        seen = stage.replay(route)
    assert (seen.ending, seen.turns) == (HANGS, route.turns)
    assert seen.matches(route) and not seen.escapes(route)


def test_a_server_that_does_otherwise_is_told_apart(bindir, route):
    with replay.stage(bindir, "sync", route.handles_each) as stage:
        seen = stage.replay(route)
        with pytest.raises(ToolError, match="of PostgreSQL 19, and the server is 18"):
            stage.replay(replace(route, version=19))
    assert seen.ending == FINISHES
    assert seen.escapes(route) and not seen.matches(route)
    assert "the model hangs, and the server finishes" in seen.beside(route)
    missed_the_race = [replace(turn, place="outside") for turn in seen.turns]
    assert not replace(seen, turns=missed_the_race).escapes(route)


@pytest.mark.parametrize(
    ("name", "error", "complaint"),
    [
        ("18-wait-ahead-of-kernel", NotReplayableError, "logs nothing: A before SubmitStaged"),
        ("one-result-slot", NotReplayableError, "cannot bring about: a failed"),
        ("forgotten-pin", NotReplayableError, "before there is anything"),
        ("B11", ToolError, "not a check of PostgreSQL"),
        ("19-repeated-block", ToolError, "has no counterexample"),
        ("B99", ToolError, "no check is called B99"),
    ],
)
def test_what_cannot_be_replayed_is_refused_with_the_reason(name, error, complaint):
    with pytest.raises(error, match=complaint):
        replay.schedule_named(name)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_server_does_not_outlive_the_run_that_started_it(bindir, ending):
    command = [sys.executable, "-c", HOLD_A_SERVER, bindir]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen(command, cwd=ROOT, text=True, **options) as holder:
        data = Path(holder.stdout.readline().strip())
        postmaster = Path("/proc", (data / "postmaster.pid").read_text().split()[0], "cwd")
        assert postmaster.exists()
        os.killpg(holder.pid, ending)
    assert holder.returncode == -ending
    deadline = time.monotonic() + 60
    while data.parent.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not data.parent.exists()
    with pytest.raises(FileNotFoundError):
        while time.monotonic() < deadline:
            postmaster.readlink()


def test_the_reproduction_forces_both_routes(bindir):
    command = [sys.executable, ROOT / "examples/postgres-hang/reproduce.py", "--force"]
    done = subprocess.run(
        [*command, "--bindir", bindir], capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr) == (1, "")
    assert re.findall(r"active, waiting on (\w+)", done.stdout) == ["BufferIo", "AioIoCompletion"]


def test_the_cure_only_adds_lines_and_each_part_can_be_left_out():
    def added(patch):
        return [line for line in patch.splitlines() if re.match(r"\+(?!\+\+ )", line)]

    body = "--- a/" + cure.whole().partition("--- a/")[2]
    assert all(re.match(r"--- a/|\+|@@ -\d+,0 \+\d+,\d+ @@$", line) for line in body.splitlines())
    *hunks, flag_test = (len(added(cure.whole())) - len(added(cure.without(p))) for p in cure.PARTS)
    assert all(hunks) and sum(hunks) == len(added(cure.whole())) and flag_test == 0
    assert "PGAIO_HF_SYNCHRONOUS" not in cure.without(cure.SPIN_PART)
