"""Keeps Java processes between runs of TLC, since starting and warming one outlasts most runs."""

import atexit
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from tools import toolchain
from tools.store import contents
from tools.toolchain.install import installed, once, output_of

_SOURCES = sorted(Path(__file__).parent.glob("*.java"))
_LAST_LINE = "@!@!@EXIT "
# A pass, and the kinds of violation. After anything else a run may have left threads behind.
_ORDERLY = (0, 10, 11, 12, 13)

_idle: list[subprocess.Popen[str]] = []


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


def _start(java: Sequence[str]) -> subprocess.Popen[str]:
    jar = toolchain.tlc_classpath()
    return subprocess.Popen(
        [*java, "-cp", f"{jar}:{classes()}", "Resident", str(jar)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )


def _stop(process: subprocess.Popen[str]) -> None:
    process.kill()
    process.communicate()


@atexit.register
def stop_idle() -> None:
    while _idle:
        _stop(_idle.pop())


def run(java: Sequence[str], request: Sequence[str], take_line: Callable[[str], None]) -> int:
    """TLC's exit status. Resident.java describes the request; `java` starts a new process."""
    try:
        process = _idle.pop()
    except IndexError:
        process = _start(java)
    status = None
    try:
        print("\0".join(request), end="\0\0", file=process.stdin, flush=True)
        for line in process.stdout or ():
            if line.startswith(_LAST_LINE):
                status = int(line.removeprefix(_LAST_LINE))
                return status
            take_line(line)
        return process.wait() or 1
    finally:
        if status in _ORDERLY:
            _idle.append(process)
        else:
            _stop(process)
