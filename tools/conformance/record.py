"""Builds the library with its trace points, and records runs of it."""

import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from tools import library
from tools.conformance import traces
from tools.conformance.traces import Run, Shape
from tools.errors import ToolError, Unavailable
from tools.paths import ROOT
from tools.simulator import build as simulator

SOURCES = ROOT / "tests/conformance"
_TRACING = "-DWR_TRACING"
_SKIPPED = 77
_SECONDS = 120


def _record(command: Sequence[str | Path]) -> list[Run]:
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=_SECONDS)
    if done.returncode == _SKIPPED:
        raise Unavailable("the kernel refuses io_uring, or the file system O_DIRECT")
    if done.returncode:
        raise ToolError(f"the recording ended with status {done.returncode}\n{done.stderr}")
    return traces.parse(done.stdout)


def _simulator(root: Path) -> Path:
    return simulator.build(root, (SOURCES / "simulated.c", SOURCES / "recorder.c"), (_TRACING,))


def seeds(shape: Shape, chosen: Iterable[int], root: Path = ROOT) -> list[Run]:
    numbers = (
        shape.backends,
        shape.buffers,
        shape.depth,
        shape.queue,
        shape.write_combine,
        *chosen,
    )
    return _record([_simulator(root), "seeds", shape.method, *map(str, numbers)])


def schedule(turns: Iterable[int], root: Path = ROOT) -> Run:
    (run,) = _record([_simulator(root), "schedule", "".join(map(str, turns))])
    return run


def threads(rounds: int, mode: str, workdir: Path) -> list[Run]:
    workdir.mkdir(parents=True, exist_ok=True)
    program = workdir / "threaded"
    sources = [*library.sources(ROOT), *library.SEAMS]
    sources += [SOURCES / "threaded.c", SOURCES / "recorder.c"]
    flags = ["-std=c11", "-pthread", "-D_GNU_SOURCE", "-DWR_HAVE_LIBURING", _TRACING, "-Isrc"]
    flags += [f"-I{SOURCES}", '-DWR_ATOMIC_SHIM="serial_shim.h"']
    flags += ["-Wl,--wrap=wr_os_sleep,--wrap=wr_os_wake_all"]
    simulator.compiler(ROOT, [*flags, *sources, "-luring", "-o", program])
    return _record([program, workdir / "data", str(rounds), mode])
