"""The commands behind the Makefile. A user's values arrive in the environment."""

import argparse
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

from tools import develop
from tools.cache import Cache
from tools.checks import Check, run_checks, select
from tools.errors import ToolError
from tools.paths import BUILD
from tools.results import Status, summary, table, write_junit

APALACHE = "tools.model.apalache"
SUITES = {
    "model": ["tools.model.suite"],
    "apalache": [APALACHE],
    "proofs": [
        "tools.proofs.suite",
        "tools.concurrent.suite",
        "tools.memory.suite",
        "tools.sqlite.suite",
    ],
    "conformance": ["tools.simulator.suite", "tools.conformance.suite", "tools.pglog.suite"],
}
DEEP_ONLY = ["tools.mutation.suite", "tools.soak.suite", "tools.ledger.suite"]
ALL_SUITES = [suite for suites in SUITES.values() for suite in suites]


def check(command: str, suites: list[str], *, deep: bool = False) -> int:
    """A check that did not run is a failure, unless it is Apalache's and one suite among others."""
    start = time.monotonic()
    found: dict[str, list[Check]] = {suite: import_module(suite).checks() for suite in suites}
    optional = {c.name for c in found.get(APALACHE, [])} if len(suites) > 1 else set()
    checks = [c for suite in suites for c in found[suite] if c.deep == deep]
    chosen = select(checks, os.environ.get("ONLY", ""))
    results = run_checks(chosen, Cache(BUILD / "passed"))
    write_junit(results, command, BUILD / f"{command}.xml")
    print(f"\n{table(results)}\n\n{summary(results)} in {time.monotonic() - start:.0f} s")
    statuses = [
        result.status
        for c, result in zip(chosen, results, strict=True)
        if not (result.status is Status.NOT_RUN and c.name in optional)
    ]
    return 0 if set(statuses) == {Status.PASSED} else 1


def explain() -> int:
    return int(import_module("tools.model.explain").main(os.environ.get("BUG", "").strip()))


def diagrams() -> int:
    return int(import_module("tools.model.diagrams").main())


def coverage_tables() -> int:
    return int(import_module("tools.conformance.pages").main())


def check_pglog() -> int:
    if not (log := os.environ.get("LOG")):
        raise ToolError("name the log to check: make check-pglog LOG=file")
    prefix = os.environ.get("LOG_PREFIX") or None
    return int(import_module("tools.pglog.command").main(Path(log).expanduser(), prefix))


COMMANDS: dict[str, Callable[[], int]] = {
    "verify": partial(check, "verify", ALL_SUITES),
    "verify-deep": partial(check, "verify-deep", [*ALL_SUITES, *DEEP_ONLY], deep=True),
    **{name: partial(check, name, suites) for name, suites in SUITES.items()},
    "explain": explain,
    "diagrams": diagrams,
    "coverage-tables": coverage_tables,
    "check-pglog": check_pglog,
    "test": develop.test,
    "lint": develop.lint,
    "format": develop.reformat,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tools", description=__doc__)
    parser.add_argument("command", choices=COMMANDS)
    command = parser.parse_args().command
    try:
        return COMMANDS[command]()
    except ToolError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
