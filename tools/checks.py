"""Selects checks and runs them. A suite is a module with `checks() -> list[Check]`."""

import os
import re
import time
import traceback
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from tools.cache import Cache, digest
from tools.errors import ToolError, Unavailable
from tools.results import Result, Status

PROGRESS_SECONDS = 20


@dataclass(frozen=True)
class Check:
    """One row of the table.

    `run` uses one core. If it raises Unavailable the row is NOT RUN, and on any other error FAILED.
    `inputs` are all the files that its answer depends on, `cost` is its rough time in seconds, and
    `deep` leaves it to `make verify-deep`.
    """

    name: str
    tags: Collection[str]
    inputs: Collection[Path]
    run: Callable[[], Result]
    cost: float = 1.0
    deep: bool = False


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
        status = Status.NOT_RUN if isinstance(error, Unavailable) else Status.FAILED
        outcome, detail = str(error).partition("\n")[0], str(error)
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

    def work(check: Check) -> Result:
        inputs = digest(check.inputs)
        if recalled := cache.recall(check.name, inputs):
            return recalled
        running[check.name] = time.monotonic()
        result = _attempt(check)
        del running[check.name]
        if digest(check.inputs) == inputs:  # else it is unknown which version was checked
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
