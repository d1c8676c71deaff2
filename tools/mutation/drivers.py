"""Builds and runs the C drivers of tests/drivers/ in a copy of the tree."""

import json
import os
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tools.driver_cases import cases_of
from tools.errors import ToolError
from tools.mutation.verdicts import SURVIVED
from tools.paths import ROOT
from tools.process import fixed_addresses, make, run

SETTINGS = (("io_uring", "buffered"), ("worker", "buffered"), ("sync", "direct"))
SANITIZED = ("CFLAGS=-O0", "SANITIZE=address,undefined")
_COUNTED = ("CFLAGS=-O0 --coverage", "SANITIZE=")


def _build(root: Path, folder: str, driver: str, options: Sequence[str]) -> Path:
    return make(
        root / folder, f"drivers/{driver}", options=("-f", "mk/build.mk", *options), root=root
    )


def _first_failure(command: Sequence[str | Path]) -> str:
    """Stops there, because each further case that hangs would take its whole time limit."""
    with subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        process_group=0,
    ) as driver:
        for line in driver.stderr or ():
            if line.startswith("FAILED "):
                os.killpg(driver.pid, signal.SIGKILL)
                return line.removeprefix("FAILED ").strip()
    if driver.returncode:
        raise ToolError(f"{' '.join(map(str, command))} ended with status {driver.returncode}")
    return SURVIVED


def settings_of(driver: str) -> list[tuple[str, str]]:
    """Those under which it has cases. One that needs a disk of its own has none."""
    return [each for each in SETTINGS if cases_of(ROOT / f"tests/drivers/{driver}.c", each[0])]


def _run(root: Path, program: Path) -> str:
    settings = settings_of(program.name)
    failures = (_first_failure([*fixed_addresses(), program, *each, root]) for each in settings)
    return next(filter(None, failures), SURVIVED)


def verdict(driver: str, root: Path) -> str:
    return _run(root, _build(root, "sanitized", driver, SANITIZED))


def reached(driver: str, root: Path) -> set[str]:
    """The library's functions that the driver runs."""
    program = _build(root, "counted", driver, _COUNTED)
    counts = root / "counted/obj/library.gcda"
    counts.unlink(missing_ok=True)
    if failure := _run(root, program):
        raise ToolError(f"{driver} fails even without a mutation: {failure}")
    report = json.loads(run("gcov", "--json-format", "--stdout", counts, cwd=root))
    functions = (function for file in report["files"] for function in file["functions"])
    return {function["name"] for function in functions if function["execution_count"]}
