"""The commands behind the Makefile. A user's values arrive in the environment."""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

from tools import develop
from tools.cache import Cache
from tools.checks import of_suite, run_checks, select
from tools.errors import ToolError, exit_with
from tools.paths import BUILD
from tools.results import Status, summary, table, write_junit

APALACHE = "tools.model.apalache"
SUITES = {
    "model": ["tools.model.suite", "tools.any_size.suite"],
    "apalache": [APALACHE],
    "proofs": [
        "tools.proofs.suite",
        "tools.wp.suite",
        "tools.concurrent.suite",
        "tools.memory.suite",
        "tools.sqlite.suite",
        "tests.sqlite.suite",
    ],
    "conformance": [
        "tools.simulator.suite",
        "tools.conformance.suite",
        "tools.conformance.log_traces",
        "tools.pglog.suite",
    ],
}
DEEP_ONLY = [
    "tools.mutation.suite",
    "tests.postgres.suite",
    "tests.postgres.replays",
    "tests.soak",
    "tests.portability",
    "tests.ledger.suite",
]
ALL_SUITES = [suite for suites in SUITES.values() for suite in suites]
# With this tag in ONLY, the command also runs the tag's checks that `make verify` has no time for.
WHOLE_ON_REQUEST = {"proofs": "wp", "model": "any-size"}


def check(command: str, suites: list[str], *, deep: bool = False) -> int:
    """A check that did not run is a failure, unless it is Apalache's and one suite among others."""
    start = time.monotonic()
    found = {suite: of_suite(suite) for suite in suites}
    optional = {c.name for c in found.get(APALACHE, [])} if len(suites) > 1 else set()
    only = os.environ.get("ONLY", "")
    whole = WHOLE_ON_REQUEST.get(command)
    asked = whole and any(word.startswith(whole) for word in only.lower().replace(",", " ").split())
    everything = (c for suite in suites for c in found[suite])
    checks = [c for c in everything if c.deep == deep or (asked and whole in c.tags)]
    chosen = select(checks, only)
    results = run_checks(chosen, Cache(BUILD / "passed"))
    write_junit(results, command, BUILD / f"{command}.xml")
    print(f"\n{table(results)}\n\n{summary(results)} in {time.monotonic() - start:.0f} s")
    statuses = [
        result.status
        for c, result in zip(chosen, results, strict=True)
        if not (result.status is Status.NOT_RUN and c.name in optional)
    ]
    return 0 if set(statuses) == {Status.PASSED} else 1


def _call(module: str, function: str, *arguments: object) -> int:
    """A command loads only its own code."""
    return int(getattr(import_module(module), function)(*arguments))


def explain() -> int:
    return _call("tools.model.explain", "main", os.environ.get("BUG", "").strip())


def check_pglog() -> int:
    if not (log := os.environ.get("LOG")):
        raise ToolError("name the log to check: make check-pglog LOG=file")
    prefix = os.environ.get("LOG_PREFIX") or None
    return _call("tools.pglog.command", "main", Path(log).expanduser(), prefix)


COMMANDS: dict[str, Callable[[], int]] = {
    "verify": partial(check, "verify", ALL_SUITES),
    "verify-deep": partial(check, "verify-deep", [*ALL_SUITES, *DEEP_ONLY], deep=True),
    **{name: partial(check, name, suites) for name, suites in SUITES.items()},
    "explain": explain,
    "replay": partial(_call, "tools.postgres.replay", "main"),
    "configs": partial(_call, "tools.model.configs", "main"),
    "diagrams": partial(_call, "tools.model.diagrams", "main"),
    "coverage-tables": partial(_call, "tools.conformance.pages", "main"),
    "check-pglog": check_pglog,
    "simulate": partial(_call, "tools.simulator.command", "simulate"),
    "simulate-coverage": partial(_call, "tools.simulator.command", "coverage"),
    "test": develop.test,
    "lint": develop.lint,
    "format": develop.reformat,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tools", description=__doc__)
    parser.add_argument("command", choices=COMMANDS)
    return COMMANDS[parser.parse_args().command]()


if __name__ == "__main__":
    exit_with(main)
