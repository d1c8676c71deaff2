"""Processes share one pool, and the death of one leaves none hanging."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest


def children_of(parent):
    found = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            if f"\nPPid:\t{parent}\n" in status.read_text():
                found.append(int(status.parent.name))
    return found


@contextlib.contextmanager
def endless_reader(tool, data, method):
    """Gives the tool, and its two children, once they exist."""
    options = ["--processes=3", "--repeat=1000000", "--pool-blocks=16", "--direct"]
    command = [*tool.command, "read", data, "--method", method, *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as reader:
        try:
            while len(children := children_of(reader.pid)) < 2:
                assert reader.poll() is None
                time.sleep(0.005)
            yield reader, children
        finally:
            reader.kill()


def test_processes_read_each_block_once(waitref, data, io_options):
    pages, totals = waitref.pages(data, "--processes=4", "--repeat=2", *io_options)
    assert pages == data.read_bytes()
    assert (totals["blocks"], totals["blocks_read"]) == (404, 101)


@pytest.mark.parametrize("head_start", [0, 0.03])  # either must work, wherever the child has got to
def test_a_childs_death_is_reported(waitref, data, method, head_start):
    with endless_reader(waitref, data, method) as (reader, children):
        time.sleep(head_start)
        os.kill(children[0], signal.SIGKILL)
        _, message = reader.communicate(timeout=60)
    assert reader.returncode == 1
    cause = f"process {children[0]} was killed by signal 9 (Killed)"
    assert message == f"waitref: {cause}, so the pool is poisoned\n"


def test_the_children_end_with_the_tool(waitref, data):
    with endless_reader(waitref, data, "sync") as (reader, _):
        reader.kill()
        # The pipe ends only when the children have closed it too.
        assert reader.communicate(timeout=60) == (None, "")


def test_an_inherited_sigchld_setting_does_not_hide_the_children(waitref, data):
    def ignore():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    assert waitref.totals(data, "--processes=3", preexec_fn=ignore)["blocks"] == 303


def test_an_inherited_child_that_fails_is_not_one_of_the_team(waitref, data):
    command = ["sh", "-c", 'false & exec "$@"', "sh", *waitref.command, "read", data]
    options = ["--processes=2", "--repeat=20"]
    finished = subprocess.run([*command, *options], capture_output=True, timeout=60, check=False)
    assert (finished.returncode, finished.stderr) == (0, b"")
