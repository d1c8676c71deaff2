"""Selects checks and runs them. A suite is a module with `checks() -> list[Check]`."""

import os
import re
import time
import traceback
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from tools.cache import Cache, digest
from tools.errors import ToolError, Unavailable
from tools.imports import files_of
from tools.results import Result, Status

PROGRESS_SECONDS = 20


@dataclass(frozen=True)
class Check:
    """One row of the table.

    `run` uses one core. If it raises Unavailable the row is NOT RUN, and on any other error FAILED.
    Its answer depends only on its suite's code, on the files `inputs`, and on `entry`: what it was
    given from a catalogue, compared by its repr. `cost` is its rough time in seconds, and `deep`
    leaves it to `make verify-deep`.
    """

    name: str
    tags: Collection[str]
    inputs: Collection[Path]
    run: Callable[[], Result]
    cost: float = 1.0
    deep: bool = False
    entry: object = None


def _failure(error: ToolError) -> tuple[Status, str, str]:
    status = Status.NOT_RUN if isinstance(error, Unavailable) else Status.FAILED
    return status, str(error).partition("\n")[0], str(error)


def row(
    name: str,
    claim: str,
    bound: str,
    find: Callable[[], str | tuple[str, str]],
    *,
    checker: str,
    tags: Collection[str],
    inputs: Collection[Path],
    cost: float = 1.0,
    deep: bool = False,
    entry: object = None,
) -> Check:
    """The check that passes if `find` returns, and fails with the ToolError that it raises.

    `find` returns the outcome, and after it the bound if only the run can tell that.
    """

    def run() -> Result:
        start, reached = time.monotonic(), bound
        try:
            found = find()
        except ToolError as error:
            status, outcome, detail = _failure(error)
        else:
            status, detail = Status.PASSED, ""
            outcome, reached = (found, bound) if isinstance(found, str) else found
        seconds = time.monotonic() - start
        return Result(name, claim, checker, reached, status, outcome, seconds, detail)

    return Check(name, tags, inputs, run, cost, deep, entry)


def of_suite(suite: str) -> list[Check]:
    """Its checks, each with the suite's file among its inputs, and so all that the file imports."""
    found: list[Check] = import_module(suite).checks()
    return [replace(check, inputs=[*check.inputs, *files_of(suite)]) for check in found]


def _matches(checks: Sequence[Check], word: str) -> set[str]:
    """Whole words come first, so that B1 does not bring B10 with it."""
    whole = re.compile(rf"(?<![a-z0-9]){re.escape(word)}(?![a-z0-9])", re.IGNORECASE)
    for pattern in (whole, re.compile(re.escape(word), re.IGNORECASE)):
        if names := {c.name for c in checks if any(map(pattern.search, (c.name, *c.tags)))}:
            return names
    known = "".join(f"\n  {check.name}  ({', '.join(sorted(check.tags))})" for check in checks)
    raise ToolError(f"ONLY={word} matches no check. The names, with their tags, are:{known}")


def select(checks: Sequence[Check], only: str) -> list[Check]:
    """The checks that any word of `only` names or tags; all of them if it has no words."""
    words = only.replace(",", " ").split()
    names = {name for word in words for name in _matches(checks, word)}
    return [check for check in checks if not words or check.name in names]


def _attempt(check: Check) -> Result:
    start = time.monotonic()
    try:
        return check.run()
    except ToolError as error:
        status, outcome, detail = _failure(error)
    except Exception as error:  # noqa: BLE001 - one broken check must not lose the others' results
        status, outcome, detail = Status.FAILED, type(error).__name__, traceback.format_exc()
    seconds = time.monotonic() - start
    return Result(check.name, check.name, "", "", status, outcome, seconds, detail)


def _report(result: Result, done: int, total: int) -> None:
    print(f"[{done}/{total}] {result.name}: {result.verdict} ({result.time})", flush=True)
    if result.status is not Status.PASSED and result.detail not in ("", result.outcome):
        print(f"\n{result.detail.rstrip()}\n", flush=True)


def run_checks(checks: Sequence[Check], cache: Cache) -> list[Result]:
    """Runs one check a core, longest first. The results are in the order of `checks`."""
    running: dict[str, float] = {}
    # Taken now, because a check that starts later still runs the code and the entry loaded now.
    digests = {check.name: digest(check.inputs, check.entry) for check in checks}

    def work(check: Check) -> Result:
        inputs = digests[check.name]
        if recalled := cache.recall(check.name, inputs):
            return recalled
        running[check.name] = time.monotonic()
        result = _attempt(check)
        del running[check.name]
        if digest(check.inputs, check.entry) == inputs:  # else it is unknown what was checked
            cache.record(check.name, inputs, result)
        return result

    results: dict[int, Result] = {}
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        order = sorted(range(len(checks)), key=lambda index: -checks[index].cost)
        pending = {pool.submit(work, checks[index]): index for index in order}
        while pending:
            finished, _ = wait(pending, PROGRESS_SECONDS, FIRST_COMPLETED)
            for future in finished:
                results[pending.pop(future)] = future.result()
                _report(future.result(), len(results), len(checks))
            if not finished:
                now = time.monotonic()
                ages = (f"{name} ({now - since:.0f} s)" for name, since in running.copy().items())
                print(f"  running: {', '.join(ages)}", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    return [results[index] for index in range(len(checks))]
