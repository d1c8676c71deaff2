"""The soak's checks in `make verify-deep`. `make test` runs the same driver briefly."""

import os
import subprocess
import threading
import time
from functools import partial
from pathlib import Path

from tools.checks import Check
from tools.errors import ToolError
from tools.paths import BUILD, ROOT
from tools.results import Result, Status

PAGES = 10_000_000
SETTINGS = (
    ("io_uring", "direct"),
    ("io_uring", "buffered"),
    ("worker", "buffered"),
    ("sync", "buffered"),
)
FOLDER = BUILD / "soak"

_building = threading.Lock()


def _build() -> Path:
    program = FOLDER / "drivers/soak"
    folder, target = FOLDER.relative_to(ROOT), program.relative_to(ROOT)
    command = ["env", "-u", "MAKEFLAGS", "make", f"BUILD={folder}", str(target)]
    with _building:
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode:
        raise ToolError(f"the soak does not build\n{done.stderr}")
    return program


def _soak(name: str, method: str, caching: str) -> Result:
    start = time.monotonic()
    done = subprocess.run(
        [_build(), method, caching, FOLDER],
        env=os.environ | {"SOAK_PAGES": str(PAGES)},
        capture_output=True,
        text=True,
        check=False,
    )
    status = Status.FAILED if done.returncode else Status.PASSED
    outcome = (done.stderr if done.returncode else done.stdout).partition("\n")[0]
    claim = f"Every page is right in a small, crowded pool ({method}, {caching})"
    bound = f"16 threads in 4 processes, {PAGES:,} pages"
    seconds = time.monotonic() - start
    return Result(name, claim, "soak", bound, status, outcome, seconds, done.stderr)


def checks() -> list[Check]:
    sources = ("src/**/*.[ch]", "tests/drivers/soak.c", "tests/drivers/support/*", "mk/build.mk")
    inputs = [path for pattern in sources for path in ROOT.glob(pattern)]
    found = []
    for method, caching in SETTINGS:
        name = f"soak-{method}-{caching}"
        found.append(
            Check(name, ("soak",), inputs, partial(_soak, name, method, caching), 60, True)
        )
    return found
