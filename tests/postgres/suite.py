"""The checks of `make verify-deep` that need a running PostgreSQL."""

import re
import sys
from functools import partial

from tests.postgres import workload
from tools.checks import Check, row
from tools.errors import ToolError
from tools.paths import BUILD, ROOT
from tools.pglog.command import extent
from tools.pglog.parse import Transition
from tools.pglog.suite import accepted, inputs
from tools.postgres.install import programs
from tools.postgres.server import METHODS, require_io_uring
from tools.process import attempt

REPRODUCTION = ROOT / "examples/postgres-hang/reproduce.py"
# Under io_uring the first stall ends the run; a control has to use all of its time.
_HANG_SECONDS = {"io_uring": 180, "worker": 30, "sync": 30}


def _foreign_completions(steps: list[Transition]) -> int:
    submitters: dict[int, int] = {}
    count = 0
    for step in steps:
        if step.new == "SUBMITTED":
            submitters[step.handle] = step.pid
        count += step.new == "COMPLETED_IO" and submitters.get(step.handle, step.pid) != step.pid
    return count


def _live(method: str) -> tuple[str, str]:
    path = BUILD / "pglog" / f"{method}.log"
    workload.record(method, path)
    log = accepted(path)
    return f"{_foreign_completions(log.transitions):,} IOs completed by a non-owner", extent(log)


def _hang(method: str) -> tuple[str, str]:
    with programs() as bindir:
        options = [f"--bindir={bindir}", f"--method={method}", f"--seconds={_HANG_SECONDS[method]}"]
        done = attempt(sys.executable, REPRODUCTION, *options)
    require_io_uring(done.stderr)
    totals = re.search(r"^stalls: (\d+), trials: (\d+)$", done.stdout, re.MULTILINE)
    if not totals:
        raise ToolError(f"the reproduction did not finish\n{done.stdout}{done.stderr}")
    stalled = int(totals[1]) > 0
    outcome = "a scan stalled" if stalled else "no stall"
    if stalled != (method == "io_uring"):
        raise ToolError(f"{outcome}\n{done.stdout}")
    return outcome, f"{totals[2]} trials"


def checks() -> list[Check]:
    check = partial(row, tags=("postgres",), cost=40, deep=True)
    live = partial(check, checker="TLC", inputs=inputs())
    hang = partial(check, checker="PostgreSQL", inputs=[REPRODUCTION])
    found = []
    for method in METHODS:
        claim = f"A running PostgreSQL 18 ({method}) follows the handle life cycle"
        found.append(live(f"pglog-live-{method}", claim, "", partial(_live, method)))
        verb = "hangs" if method == "io_uring" else "does not hang"
        claim = f"A running PostgreSQL 18 ({method}) {verb} behind an idle backend (B1)"
        found.append(hang(f"postgres-hang-{method}", claim, "", partial(_hang, method)))
    return found
