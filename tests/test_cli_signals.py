"""However a copy is ended, it leaves nothing that could pass for whole."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

SIZE = 256 << 20
SLOWLY = ["--direct", "--block-size=4096", "--combine=1", "--depth=1"]
CAUGHT = [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGPIPE]


@pytest.fixture
def large(disk):
    with (disk / "from").open("wb") as file:
        file.write(b"head")
        file.truncate(SIZE)
    return disk / "from"


@contextlib.contextmanager
def started(tool, *arguments, ignoring=()):
    def prepare():
        for number in CAUGHT:
            signal.signal(number, signal.SIG_IGN if number in ignoring else signal.SIG_DFL)

    command = [*tool.command, *arguments]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "preexec_fn": prepare}
    with subprocess.Popen(command, process_group=0, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def await_writes(process, path):
    while not path.exists() or path.stat().st_size < 100:
        assert process.poll() is None
        time.sleep(0.001)


def children_of(process):
    listed = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    if not listed.exists():
        pytest.skip("this kernel does not list a process's children")
    return [int(word) for word in listed.read_text().split()]


def assert_ends_by(process, number):
    assert process.communicate(timeout=60) == (b"", b"")
    assert process.returncode == -number


@pytest.mark.parametrize("number", CAUGHT, ids=lambda number: number.name)
def test_a_signal_removes_a_new_copy(waitref, large, disk, number):
    (disk / "link").symlink_to("to")
    with started(waitref, "copy", large, disk / "link", *SLOWLY) as copy:
        await_writes(copy, disk / "to")
        copy.send_signal(number)
        assert_ends_by(copy, number)
    assert sorted(path.name for path in disk.iterdir()) == ["from", "link"]


@pytest.mark.parametrize("team", ["--threads=3", "--processes=3"])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_empties_a_half_overwritten_file(waitref, large, disk, method, team, send):
    (disk / "to").write_text("precious")
    with started(waitref, "copy", large, disk / "to", *SLOWLY, "--method", method, team) as copy:
        await_writes(copy, disk / "to")
        send(copy.pid, signal.SIGINT)
        assert_ends_by(copy, signal.SIGINT)
    with pytest.raises(ProcessLookupError):  # no child is left
        os.killpg(copy.pid, 0)
    assert (disk / "to").stat().st_size == 0


@pytest.mark.parametrize("team", ["--threads=1", "--processes=3"])
def test_a_killed_copy_is_short(waitref, large, disk, method, team):
    with started(waitref, "copy", large, disk / "to", *SLOWLY, "--method", method, team) as copy:
        await_writes(copy, disk / "to")
        copy.kill()
        assert_ends_by(copy, signal.SIGKILL)
    assert (disk / "to").stat().st_size < SIZE


def test_a_childs_death_empties_the_file(waitref, large, disk, method):
    (disk / "to").write_text("precious")
    options = [*SLOWLY, "--method", method, "--processes=3"]
    with started(waitref, "copy", large, disk / "to", *options) as copy:
        await_writes(copy, disk / "to")
        os.kill(children_of(copy)[-1], signal.SIGTERM)
        assert b"killed by signal 15" in copy.communicate(timeout=60)[1]
    assert (copy.returncode, (disk / "to").stat().st_size) == (1, 0)


def test_a_stopped_child_does_not_hold_up_the_end(waitref, large, disk):
    with started(waitref, "copy", large, disk / "to", *SLOWLY, "--processes=2") as copy:
        await_writes(copy, disk / "to")
        os.kill(children_of(copy)[0], signal.SIGSTOP)
        copy.terminate()
        assert_ends_by(copy, signal.SIGTERM)


def test_a_signal_ends_the_wait_for_a_pipe(waitref, disk):
    os.mkfifo(disk / "fifo")
    with (
        started(waitref, "copy", disk / "fifo", disk / "to") as copy,
        (disk / "fifo").open("wb", buffering=0) as writer,
    ):
        writer.write(bytes(1 << 20))
        await_writes(copy, disk / "to")
        copy.terminate()
        assert_ends_by(copy, signal.SIGTERM)
    assert not (disk / "to").exists()


def test_ignored_signals_and_pauses_change_nothing(waitref, data, disk, method):
    arguments = ["copy", data, disk / "to", *SLOWLY, "--method", method, "--processes=2"]
    with started(waitref, *arguments, ignoring=CAUGHT) as copy:
        while copy.poll() is None:
            for number in (signal.SIGSTOP, *CAUGHT, signal.SIGCONT):
                os.killpg(copy.pid, number)
            time.sleep(0.002)
    assert copy.returncode == 0
    assert (disk / "to").read_bytes() == data.read_bytes()


@pytest.mark.parametrize(
    ("ignoring", "status", "message"),
    [
        ([], -signal.SIGPIPE, b""),
        ([signal.SIGPIPE], 1, b"waitref: cannot write to standard output: Broken pipe\n"),
    ],
)
def test_a_reader_of_the_pages_that_leaves(waitref, data, ignoring, status, message):
    with started(waitref, "read", data, "--out=-", "--processes=3", ignoring=ignoring) as read:
        read.stdout.close()
        assert read.stderr.read() == message
        assert read.wait(timeout=60) == status
