"""`make apalache`: a row for each [apalache.NAME]."""

import os
import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tools import toolchain
from tools.checks import Check
from tools.errors import Unavailable
from tools.model import catalog, modules, records
from tools.model.catalog import ApalacheCheck
from tools.results import Result, Status

CHECKER = "Apalache"
_VIOLATION = 12
_NO_ERROR = "The outcome is: NoError"
_VACUOUS = "The outcome is: ExecutionsTooShort"
_TYPES_OK = "Type checker [OK]"
_TIMESTAMP = re.compile(r"\s+[IWE]@[\d:.]+$", re.MULTILINE)
_LAST_LINES = 25


@dataclass(frozen=True)
class _Answer:
    status: int
    output: str
    log: Path

    def detail(self) -> str:
        last = "\n".join(_TIMESTAMP.sub("", self.output).splitlines()[-_LAST_LINES:])
        return f"{last}\n\nApalache's output: {os.path.relpath(self.log)}"


def _ask(check: ApalacheCheck, launcher: Path, module: str, arguments: Sequence[str]) -> _Answer:
    """Runs on copies in one folder, so that it can be repeated by hand with no search path."""
    folder = records.workdir(check) / module
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "tmp").mkdir(parents=True)
    for source in {modules.find(module), *modules.closure(module)}:
        shutil.copy(source, folder)
    command = [str(launcher), *arguments, "--out-dir=out", f"{module}.tla"]
    log = folder / "apalache.log"
    with log.open("w", encoding="utf-8") as output:
        print(f"$ {shlex.join(command)}", file=output, flush=True)
        status = subprocess.call(
            command,
            cwd=folder,
            env=os.environ | {"TMPDIR": "tmp"},  # Relative: the launcher splits a path at spaces.
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    shutil.rmtree(folder / "tmp")
    return _Answer(status, log.read_text(encoding="utf-8", errors="replace"), log)


def _typecheck(check: ApalacheCheck, launcher: Path) -> tuple[Status, str, str]:
    for module in records.root_modules(check):
        answer = _ask(check, launcher, module, ["typecheck"])
        if answer.status != 0 or _TYPES_OK not in answer.output:
            return Status.FAILED, f"{module} does not type-check", answer.detail()
    if not (checked := records.sources(check)):
        return Status.FAILED, "there is no module in spec/", ""
    return Status.PASSED, f"{len(checked)} modules", ""


def _check_invariant(check: ApalacheCheck, launcher: Path) -> tuple[Status, str, str]:
    # A deadlock has the exit status of a violation, and a finished run is no fault here.
    arguments = ["check", "--no-deadlock", f"--init={check.init}", f"--next={check.next}"]
    arguments += [f"--inv={check.inv}", f"--length={check.length}"]
    # One query for all the actions together is several times faster than one for each.
    arguments += ["--tuning-options=search.invariant.mode=after"]
    arguments += [f"--cinit={check.cinit}"] if check.cinit else []
    answer = _ask(check, launcher, check.module, arguments)
    if answer.status == _VIOLATION:
        if check.rejected:
            return Status.PASSED, f"{check.inv} is rejected", ""
        return Status.FAILED, f"{check.inv} is violated", answer.detail()
    if _VACUOUS in answer.output:
        return Status.FAILED, f"there is no run of length {check.length} to check", answer.detail()
    if answer.status != 0 or _NO_ERROR not in answer.output:
        return Status.FAILED, f"no verdict (exit status {answer.status})", answer.detail()
    if check.rejected:
        return Status.FAILED, f"{check.inv} holds, but should be rejected", answer.detail()
    return Status.PASSED, f"{check.inv} holds", ""


def _run(check: ApalacheCheck) -> Result:
    row = partial(Result, check.name, check.claim, CHECKER, check.bound)
    try:
        launcher = toolchain.apalache()
    except Unavailable as reason:
        return row(Status.NOT_RUN, str(reason), 0)
    start, subject = time.monotonic(), records.subject(check)
    status, outcome, detail = (_typecheck if check.typecheck else _check_invariant)(check, launcher)
    seconds = time.monotonic() - start
    records.save(check, records.Record(status is Status.PASSED, outcome, seconds, subject))
    return row(status, outcome, seconds, detail)


def checks() -> list[Check]:
    return [
        Check(
            check.name,
            ("apalache", *check.tags),
            records.inputs(check),
            partial(_run, check),
            check.cost,
            check.deep,
        )
        for check in catalog.load().apalache
    ]
