"""`make verify-deep ONLY=postgres-replay`: TLC's schedules on real servers; the cure's tests."""

import re
import shutil
import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cache, partial
from pathlib import Path

from tools.checks import Check, row
from tools.errors import ToolError
from tools.model import catalog, modules
from tools.paths import BUILD, ROOT, files
from tools.postgres import cure, install, replay, source
from tools.postgres.schedule import FINISHES, HANGS, PANICS, SPINS, NotReplayableError, Schedule
from tools.postgres.scratch import scratch_folder, server_user
from tools.postgres.server import ENVIRONMENT, require_io_uring
from tools.process import run

ROUTES = ("B1-18-before-publication", "B1-18-before-submission")
ROUNDS = 5
REGRESSION_TEST = ROOT / "examples/postgres-hang/aio_stop"
ORDINARY_PATCH = BUILD / "postgres" / cure.PATCH.name
_TAP_SECONDS = 900
_TESTS_THAT_HANG = ("before DEFINED", "before SUBMITTED", "rolled back")

Programs = Callable[[], AbstractContextManager[Path]]

_scheduling = threading.Lock()
_find_schedule = cache(replay.schedule_named)


def _schedule(name: str) -> Schedule:
    """Rows share schedules, and two runs of one check would share its folder."""
    with _scheduling:
        return _find_schedule(name)


def _replay(
    names: Sequence[str], programs: Programs, ending: str, method: str = ""
) -> tuple[str, str]:
    """Each round must end so. If it finishes, it must first have reached the schedule's race, and
    otherwise have done just what the model says."""
    rounds = 1 if ending == PANICS else ROUNDS
    with programs() as bindir:
        for name in names:
            schedule = _schedule(name)
            with replay.stage(bindir, method or schedule.method, schedule.handles_each) as stage:
                for number in range(1, rounds + 1):
                    seen = stage.replay(schedule)
                    conforms = seen.escapes if ending == FINISHES else seen.matches
                    if seen.ending != ending or not conforms(schedule):
                        gist = f"{name} did not go as expected in round {number}"
                        raise ToolError(f"{gist}\n{seen.beside(schedule)}")
    total = rounds * len(names)
    return f"{ending} in {total} of {total} replays", f"PostgreSQL {stage.version}"


def _replay_patched(names: Sequence[str], patch: Callable[[], str], ending: str) -> tuple[str, str]:
    return _replay(names, partial(source.programs, patch()), ending)


def _unlogged(name: str) -> str:
    try:
        _schedule(name)
    except NotReplayableError as error:
        if "logs nothing" in str(error):
            return str(error).removeprefix(f"{name} ")
        raise
    raise ToolError(f"{name} was given a schedule")


def _tap(tests: Path, patch: str) -> tuple[list[str], int]:
    """Installs a module's folder and runs its TAP tests. Returns the failed ones, and the count."""
    with source.programs(patch) as bindir, scratch_folder(private=True) as scratch:
        folder = shutil.copytree(tests, scratch / "module")
        make = ["make", "USE_PGXS=1", f"PG_CONFIG={bindir / 'pg_config'}"]
        run(*make, "install", cwd=folder)
        if user := server_user():
            run("chown", "--recursive", user, folder)
        done = subprocess.run(
            ["timeout", str(_TAP_SECONDS), *make, "installcheck", "PROVE_FLAGS=--verbose"],
            cwd=folder,
            user=user,
            env={**ENVIRONMENT, "TMPDIR": str(scratch)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        for log in folder.glob("tmp_check/log/*.log"):
            require_io_uring(log.read_bytes()[-3000:].decode(errors="replace"))
    failed = re.findall(r"^not ok \d+ - (.*)", done.stdout, re.MULTILINE)
    counts = [int(count) for count in re.findall(r"^1\.\.(\d+)", done.stdout, re.MULTILINE)]
    ran_to_the_end = len(counts) == len(list(tests.glob("t/*.pl"))) and all(counts)
    if not ran_to_the_end or bool(done.returncode) != bool(failed):
        raise ToolError(f"the tests in {tests.name} did not finish\n{done.stdout[-4000:]}")
    return failed, sum(counts)


def _fails_just(tests: Callable[[], Path], patch: Callable[[], str], *expected: str) -> str:
    failed, count = _tap(tests(), patch())
    if len(failed) != len(expected) or not all(map(str.__contains__, failed, expected)):
        raise ToolError(f"{len(failed)} tests fail, not {len(expected)}\n" + "\n".join(failed))
    return f"{len(failed)} of {count} tests fail" if failed else f"{count} tests pass"


def _write_ordinary_patch() -> str:
    ordinary = source.with_context(cure.whole())
    run("patch", "--strip=1", "--dry-run", "--fuzz=0", cwd=source.tree(), stdin=ordinary)
    ORDINARY_PATCH.parent.mkdir(parents=True, exist_ok=True)
    ORDINARY_PATCH.write_text(ordinary, encoding="utf-8")
    return f"wrote {ORDINARY_PATCH.relative_to(ROOT)}"


def checks() -> list[Check]:
    inputs = [*replay.MODULES, catalog.catalog_file(), *modules.closure("PgReplay")]
    inputs += [cure.PATCH, *files(REGRESSION_TEST.relative_to(ROOT) / "**/*")]
    check = partial(row, checker="PostgreSQL", tags=["postgres"], inputs=inputs, cost=30, deep=True)
    found = []

    def add(name: str, claim: str, find: Callable[[], str | tuple[str, str]]) -> None:
        found.append(check(f"postgres-replay-{name}", claim, "", find))

    stock = install.programs
    for route in ROUTES:
        when = route.removeprefix("B1-18-")
        claim = f"A stock server hangs as the model says, {when.replace('-', ' ')}"
        add(when, claim, partial(_replay, [route], stock, HANGS))
    for method in ("worker", "sync"):
        claim = f"Under the {method} method, the same schedules end"
        add(method, claim, partial(_replay, ROUTES, stock, FINISHES, method))
    claim = "A stock server panics as the model says, at a wait inside a batch"
    add("wait-in-batch", claim, partial(_replay, ["wait-in-batch"], stock, PANICS))
    claim = "A schedule that no server can be steered through is reported"
    add("unlogged", claim, partial(_unlogged, "18-wait-ahead-of-kernel"))

    claim = "With the cure, both routes end, and so does each schedule that beats a part of it"
    add("patched", claim, partial(_replay_patched, [*ROUTES, *cure.PARTS], cure.whole, FINISHES))
    for part in cure.PARTS:
        what = part.removeprefix("cure-needs-")
        claim = f"The cure without its part for {what.replace('-', ' ')} fails as the model says"
        patch, ending = partial(cure.without, part), SPINS if part == cure.SPIN_PART else HANGS
        add(f"without-{what}", claim, partial(_replay_patched, [part], patch, ending))
    add("ordinary-patch", "The cure applies in its ordinary form", _write_ordinary_patch)

    regression = partial(_fails_just, lambda: REGRESSION_TEST)
    claim = "The regression test fails on a stock server, by both routes and after a rollback"
    add("test-stock", claim, partial(regression, str, *_TESTS_THAT_HANG))
    add("test-patched", "The regression test passes with the cure", partial(regression, cure.whole))
    claim = "The regression test fails if the cure lets a waiter spin"
    add("test-spin", claim, partial(regression, partial(cure.without, cure.SPIN_PART), "spin"))
    test_aio = partial(_fails_just, lambda: source.tree() / "src/test/modules/test_aio", cure.whole)
    add("test-aio", "PostgreSQL's test_aio passes with the cure", test_aio)
    return found
