"""The checks of PostgreSQL's recorded logs, in `make conformance`."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from tools.checks import Check, row
from tools.errors import ToolError
from tools.paths import ROOT, files
from tools.pglog.command import describe, extent
from tools.pglog.parse import Log, read_log
from tools.pglog.validate import first_fault

FIXTURES = ROOT / "tests/fixtures/pglog"


def inputs() -> list[Path]:
    return files("spec/IoHandle.tla", "model/pglog/*.tla")


def accepted(path: Path) -> Log:
    log = read_log(path)
    if fault := first_fault(log):
        raise ToolError(f"line {fault.line} breaks a rule\n{path}, {describe(fault)}")
    return log


def _recorded(path: Path) -> tuple[str, str]:
    return "all consumed", extent(accepted(path))


def _seeded(path: Path) -> tuple[str, str]:
    """An IO worker takes the log's last step back to IDLE, which is the owner's."""
    log = read_log(path)
    steps = log.transitions
    reclaim = next(step for step in reversed(steps) if step.old == "COMPLETED_LOCAL")
    worker = next(s.pid for s in steps if s.new == "COMPLETED_IO" and s.pid != reclaim.pid)
    log.entries[log.entries.index(reclaim)] = replace(reclaim, pid=worker)
    fault = first_fault(log)
    if fault and fault.line == reclaim.line and "OwnerActs" in fault.reason:
        return f"caught at line {fault.line}", extent(log)
    raise ToolError(f"not caught at line {reclaim.line}\n{describe(fault) if fault else ''}")


def checks() -> list[Check]:
    logs = {method: FIXTURES / f"{method}.log" for method in ("sync", "worker", "io_uring")}
    read = [*inputs(), *logs.values()]
    check = partial(row, checker="TLC", tags=("postgres",), inputs=read, cost=2)
    found = []
    for method, log in logs.items():
        claim = f"A recorded PostgreSQL 18 log ({method}) follows the handle life cycle"
        found.append(check(f"pglog-{method}", claim, "", partial(_recorded, log)))
    claim = "A reclaim by the wrong process, seeded in a recorded log, is caught"
    return [*found, check("pglog-seeded", claim, "", partial(_seeded, logs["worker"]))]
