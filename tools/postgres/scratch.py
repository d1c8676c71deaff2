"""A temporary folder whose servers are stopped, and which is removed, however its maker ends.

The work is done by a second process, this file run as a program. It waits for a pipe from the
maker to close, which happens after a failure, a signal or a kill alike.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_STOP_SECONDS = 30


def server_user() -> str | None:
    """Whom to run the server as, since it refuses to run as root. None is the caller."""
    return "nobody" if os.geteuid() == 0 else None


@contextmanager
def scratch_folder(*, private: bool = False) -> Iterator[Path]:
    """The server's user owns it. Others may read it, unless it is `private`."""
    folder = Path(tempfile.mkdtemp(prefix="pg-")).resolve()
    command = [sys.executable, "-I", __file__, str(folder)]
    # A session of its own keeps Ctrl-C from it.
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        folder.chmod(0o700 if private else 0o755)
        if user := server_user():
            shutil.chown(folder, user)
        yield folder


def _postmasters(folder: Path) -> list[int]:
    """A pid file may be stale, so a process counts only if it works in that data directory."""
    found = []
    for file in folder.rglob("postmaster.pid"):
        with suppress(OSError, ValueError):
            pid = abs(int(file.read_text().partition("\n")[0]))  # initdb's is negative
            if Path(f"/proc/{pid}/cwd").samefile(file.parent):
                found.append(pid)
    return found


def _clear_away(folder: Path) -> None:
    deadline = time.monotonic() + _STOP_SECONDS
    # An initdb or a pg_ctl that has outlived the maker may still be adding to it.
    while folder.exists() and time.monotonic() < deadline:
        if running := _postmasters(folder):
            for pid in running:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGQUIT)  # an immediate shutdown
            time.sleep(0.02)
        else:
            shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        sys.exit(f"error: {folder} could not be cleared away in {_STOP_SECONDS} s")


if __name__ == "__main__":
    sys.stdin.read()
    _clear_away(Path(sys.argv[1]))
