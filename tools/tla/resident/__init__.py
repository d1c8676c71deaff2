"""Keeps Java processes between runs of TLC, since starting and warming one outlasts most runs."""

import atexit
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from tools import toolchain
from tools.store import contents
from tools.toolchain.install import installed, once, output_of

_SOURCES = sorted(Path(__file__).parent.glob("*.java"))
_LAST_LINE = "@!@!@EXIT "
# A pass, and the kinds of violation. After anything else a run may have left threads behind.
_ORDERLY = (0, 10, 11, 12, 13)

_idle: list["_Java"] = []


@once
def classes() -> Path:
    """Raises Unavailable where Java comes without its compiler."""
    jar = toolchain.tlc_classpath()

    def compile_in(scratch: Path) -> Path:
        javac = ("java", "--module", "jdk.compiler/com.sun.tools.javac.Main")
        options = ("-source", "11", "-target", "11", "-cp", jar, "-d", scratch / "classes")
        output_of("compile TLC's launcher", *javac, *options, *_SOURCES)
        return scratch / "classes"

    return installed(f"resident-{contents(_SOURCES)[:16]}", compile_in)


class _Java:
    def __init__(self, java: Sequence[str]) -> None:
        jar = toolchain.tlc_classpath()
        self._scratch = tempfile.mkdtemp(prefix="tlc-")
        launcher = ["-cp", f"{jar}:{classes()}", "Resident", str(jar)]
        self.process = subprocess.Popen(
            [*java, f"-Djava.io.tmpdir={self._scratch}", *launcher],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()
        shutil.rmtree(self._scratch)


@atexit.register
def _stop_idle() -> None:
    while _idle:
        _idle.pop().stop()


def run(java: Sequence[str], request: Sequence[str], take_line: Callable[[str], None]) -> int:
    """TLC's exit status. Resident.java describes the request; `java` starts a new process."""
    try:
        kept = _idle.pop()
    except IndexError:
        kept = _Java(java)
    status = None
    try:
        print("\0".join(request), end="\0\0", file=kept.process.stdin, flush=True)
        for line in kept.process.stdout or ():
            if line.startswith(_LAST_LINE):
                status = int(line.removeprefix(_LAST_LINE))
                break
            take_line(line)
        return (kept.process.wait() or 1) if status is None else status
    finally:
        if status in _ORDERLY:
            _idle.append(kept)
        else:
            kept.stop()
