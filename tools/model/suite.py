"""`make model`: a row for each [check.NAME], and one that shows every action to be taken."""

import os
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from textwrap import fill

from tools import toolchain
from tools.cache import digest
from tools.checks import Check, select
from tools.errors import ToolError
from tools.model import catalog, configs, records, runs, state_diagrams
from tools.model.catalog import ModelCheck
from tools.model.explain import report
from tools.model.records import Record
from tools.results import Result, Status

CHECKER = "TLC"
COVERAGE = "coverage"
_NAMED = 4  # Untaken actions that fit in the table.


class _Job:
    """Runs its check once, whoever asks first: the runner, coverage, or a check that catches it."""

    def __init__(self, model: ModelCheck, jobs: Mapping[str, "_Job"]) -> None:
        self.model = model
        self._jobs = jobs
        self._lock = threading.Lock()
        self._result: Result | None = None
        self._record: Record | None = None
        inputs = records.inputs(model)
        cost = model.cost + sum(bug.cost for bug in model.planted)
        tags = (*model.tags, "models")
        self.check = Check(model.name, tags, inputs, self.result, cost, model.deep)

    def result(self) -> Result:
        with self._lock:
            if self._result is None:
                self._result, self._record = _check(self.model, self._jobs)
            return self._result

    def record(self, *, may_run: bool) -> Record | None:
        kept = records.last(self.model)
        if kept and kept.passed and kept.fingerprint == _fingerprint(self.model):
            return kept
        if may_run:
            self.result()
        return self._record


def _fingerprint(model: ModelCheck) -> str:
    return digest([*records.inputs(model), toolchain.tlc_classpath(), Path(__file__)])


def _misses(model: ModelCheck, jobs: Mapping[str, _Job]) -> dict[str, str]:
    """The known bugs that do not fail as they should in this instance, and what they do instead."""
    return {
        bug.name.rpartition("+")[2]: jobs[bug.name].result().detail
        for bug in model.planted
        if not ((record := jobs[bug.name].record(may_run=True)) and record.passed)
    }


def _check(model: ModelCheck, jobs: Mapping[str, _Job]) -> tuple[Result, Record]:
    start, fingerprint, subject = time.monotonic(), _fingerprint(model), records.subject(model)
    run = runs.run(model)
    if run.problem:
        status, outcome, detail = Status.FAILED, run.problem.partition("\n")[0], report(run)
    elif misses := _misses(model, jobs):
        status, outcome = Status.FAILED, f"does not catch {', '.join(misses)}"
        advice = "A check must run at bounds where its known bugs fail. Planted in this one:"
        detail = "\n\n".join([advice, *misses.values()])
    else:
        status, outcome, detail = Status.PASSED, run.extent, ""
        if model.violates:
            steps = len(run.tlc.trace.steps) - 1
            outcome = f"breaks {model.violates} in {steps} steps, {outcome}"
        elif count := len(model.planted):
            outcome += f", catches {count} bug{'s' * (count > 1)}"
    seconds = time.monotonic() - start
    passed = status is Status.PASSED
    record = Record(passed, outcome, seconds, subject, fingerprint, sorted(run.reached))
    records.save(model, record)
    result = Result(model.name, model.claim, CHECKER, model.bound, status, outcome, seconds, detail)
    return result, record


def _chosen(checks: Sequence[Check]) -> set[str]:
    """Those of `checks` that ONLY selects. A word may be meant for another suite."""
    names: set[str] = set()
    for word in os.environ.get("ONLY", "").replace(",", " ").split() or [""]:
        with suppress(ToolError):
            names |= {check.name for check in select(checks, word)}
    return names


def _coverage(jobs: Sequence[_Job], others: Sequence[Check]) -> Result:
    chosen = _chosen(others)
    found = {job.model.name: job.record(may_run=job.model.name in chosen) for job in jobs}
    start = time.monotonic()
    # Two models may each have an action of the same name.
    actions = {(job.model.module, action) for job in jobs for action in runs.actions(job.model)}
    taken = {
        (job.model.module, action)
        for job in jobs
        if (record := found[job.model.name]) and record.passed
        for action in record.reached
    }
    untaken = [f"{name}!{action}" for name, action in sorted(actions - taken)]
    status, outcome, detail = Status.PASSED, f"{len(actions)} actions", ""
    if left_out := [name for name, record in found.items() if record is None]:
        status, outcome = Status.NOT_RUN, f"ONLY leaves out {', '.join(left_out)}"
    elif untaken:
        more = f" and {len(untaken) - _NAMED} more" if len(untaken) > _NAMED else ""
        status, outcome = Status.FAILED, f"never taken: {', '.join(untaken[:_NAMED])}{more}"
        detail = fill(f"No passing check with `coverage = true` takes: {', '.join(untaken)}", 100)
        if failed := [name for name, record in found.items() if record and not record.passed]:
            detail += f"\nThese failed, and so do not count: {', '.join(failed)}"
    bound = f"over {len(jobs)} of the checks above"
    seconds = time.monotonic() - start
    return Result(
        COVERAGE, "Every action is taken", CHECKER, bound, status, outcome, seconds, detail
    )


def checks() -> list[Check]:
    rows = catalog.load().tlc
    named: dict[str, _Job] = {}
    named |= {model.name: _Job(model, named) for row in rows for model in (row, *row.planted)}
    jobs = [named[row.name] for row in rows]
    found = [job.check for job in jobs]
    if covering := [job for job in jobs if runs.measures_coverage(job.model)]:
        inputs = {path for job in covering for path in job.check.inputs}
        shallow = [check for check in found if not check.deep]
        # The lowest cost starts it last, when it has least to wait for.
        found.append(Check(COVERAGE, (), inputs, partial(_coverage, covering, shallow), cost=-1))
    return found + state_diagrams.checks() + configs.checks()
