"""Checks of PostgreSQL's logs: recorded ones quickly, and a running server's in depth."""

import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from tools.checks import Check
from tools.errors import ToolError
from tools.paths import BUILD, ROOT
from tools.pglog import workload
from tools.pglog.command import describe, extent
from tools.pglog.parse import Log, Transition, read_log
from tools.pglog.validate import first_fault
from tools.postgres.install import programs
from tools.postgres.server import METHODS, require_io_uring
from tools.results import Result, Status

FIXTURES = ROOT / "tests/fixtures/pglog"
REPRODUCTION = ROOT / "examples/postgres-hang/reproduce.py"
_SPEC = (ROOT / "spec/IoHandle.tla", *sorted((ROOT / "model/pglog").glob("*.tla")))
# Under io_uring the first stall ends the run; a control has to use all of its time.
_HANG_SECONDS = {"io_uring": 180, "worker": 30, "sync": 30}

# Whether the claim held, the bound, a few words on the outcome, and the detail.
Finding = tuple[bool, str, str, str]


def _judge(log: Log) -> Finding:
    if fault := first_fault(log):
        return False, extent(log), f"line {fault.line} breaks a rule", describe(fault)
    return True, extent(log), "all consumed", ""


def _recorded(path: Path) -> Finding:
    return _judge(read_log(path))


def _seeded(path: Path) -> Finding:
    """An IO worker takes the log's last step back to IDLE, which is the owner's."""
    log = read_log(path)
    steps = log.transitions
    reclaim = next(step for step in reversed(steps) if step.old == "COMPLETED_LOCAL")
    worker = next(s.pid for s in steps if s.new == "COMPLETED_IO" and s.pid != reclaim.pid)
    log.entries[log.entries.index(reclaim)] = replace(reclaim, pid=worker)
    fault = first_fault(log)
    if fault and fault.line == reclaim.line and "OwnerActs" in fault.reason:
        return True, extent(log), f"caught at line {fault.line}", ""
    return (
        False,
        extent(log),
        f"not caught at line {reclaim.line}",
        describe(fault) if fault else "",
    )


def _foreign_completions(steps: list[Transition]) -> int:
    submitters: dict[int, int] = {}
    count = 0
    for step in steps:
        if step.new == "SUBMITTED":
            submitters[step.handle] = step.pid
        count += step.new == "COMPLETED_IO" and submitters.get(step.handle, step.pid) != step.pid
    return count


def _live(method: str) -> Finding:
    path = BUILD / "pglog" / f"{method}.log"
    workload.record(method, path)
    log = read_log(path)
    held, bound, outcome, detail = _judge(log)
    if not held:
        return False, bound, outcome, f"{path}, {detail}"
    return (
        True,
        bound,
        f"{_foreign_completions(log.transitions):,} IOs completed by a non-owner",
        "",
    )


def _hang(method: str) -> Finding:
    with programs() as bindir:
        options = [f"--bindir={bindir}", f"--method={method}", f"--seconds={_HANG_SECONDS[method]}"]
        done = subprocess.run(
            [sys.executable, REPRODUCTION, *options], capture_output=True, text=True, check=False
        )
    require_io_uring(done.stderr)
    totals = re.search(r"^stalls: (\d+), trials: (\d+)$", done.stdout, re.MULTILINE)
    if not totals:
        raise ToolError(f"the reproduction did not finish\n{done.stdout}{done.stderr}")
    stalled = int(totals[1]) > 0
    outcome = "a scan stalled" if stalled else "no stall"
    return stalled == (method == "io_uring"), f"{totals[2]} trials", outcome, done.stdout


def _check(name: str, claim: str, find: Callable[[], Finding], checker: str = "TLC") -> Check:
    def run() -> Result:
        start = time.monotonic()
        held, bound, outcome, detail = find()
        status = Status.PASSED if held else Status.FAILED
        return Result(
            name, claim, checker, bound, status, outcome, time.monotonic() - start, detail
        )

    return Check(name, ("postgres",), (*_SPEC, REPRODUCTION, *FIXTURES.glob("*.log")), run, cost=2)


def checks() -> list[Check]:
    quick, deep = [], []
    for method in METHODS:
        claim = f"A recorded PostgreSQL 18 log ({method}) follows the handle life cycle"
        quick.append(
            _check(f"pglog-{method}", claim, partial(_recorded, FIXTURES / f"{method}.log"))
        )
        claim = f"A running PostgreSQL 18 ({method}) follows the handle life cycle"
        deep.append(_check(f"pglog-live-{method}", claim, partial(_live, method)))
        verb = "hangs" if method == "io_uring" else "does not hang"
        claim = f"A running PostgreSQL 18 ({method}) {verb} behind an idle backend (B1)"
        deep.append(_check(f"postgres-hang-{method}", claim, partial(_hang, method), "PostgreSQL"))
    claim = "A reclaim by the wrong process, seeded in a recorded log, is caught"
    quick.append(_check("pglog-seeded", claim, partial(_seeded, FIXTURES / "worker.log")))
    return [*quick, *(replace(check, deep=True, cost=40) for check in deep)]
