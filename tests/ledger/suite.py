"""The example engine's long crash tests, in `make verify-deep`. `make test` runs a few of each."""

import tempfile
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

from tests.ledger.engine import Ledger, require
from tests.ledger.kills import kill_rounds
from tests.ledger.power import PowerTest
from tools.checks import Check, row
from tools.errors import Unavailable
from tools.paths import BUILD, files
from tools.process import make

ROUNDS = 200
POWER_RUNS = 5
CUTS_A_RUN = 100
WORKERS = ("threads", "processes")
OUTPUT = BUILD / "crashes"


def _built(name: str) -> list[str]:
    return [str(make(OUTPUT, name))]


def _kills(method: str, workers: str, folder: Path) -> str:
    program = _built("ledger")
    probe = Ledger(program, folder / "probe").attempt("init", "--accounts", 2, "--method", method)
    if probe.returncode and method == "io_uring":
        raise Unavailable(probe.stderr.decode().strip())
    tally = kill_rounds(Ledger(program, folder / "ledger"), method, workers, ROUNDS, seed=1)
    require(tally.recoveries_cut > 0, "no kill fell within a recovery")
    return f"{tally.transfers:,} transfers kept; {tally.recoveries_cut} recoveries cut short"


def _power(method: str, workers: str, folder: Path) -> str:
    unsafe = 0
    for seed in range(POWER_RUNS):
        ledger = Ledger(_built("ledger"), folder / str(seed))
        test = PowerTest(ledger, _built("ledger-journalled"), method, workers, images=seed % 2 == 1)
        unsafe += test.run(CUTS_A_RUN, seed)
    return f"{unsafe:,} writes dropped, torn or kept"


def _check(name: str, claim: str, bound: str, crash: Callable[[Path], str]) -> Check:
    def find() -> str:
        OUTPUT.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=OUTPUT) as folder:
            return crash(Path(folder))

    inputs = files("src/**/*", "examples/ledger/*", "tests/ledger/*.c", "mk/*")
    check = partial(row, checker="crash test", tags=("conformance", "ledger"), inputs=inputs)
    return check(name, claim, bound, find, cost=60, deep=True)


def checks() -> list[Check]:
    kept = "The ledger keeps every acknowledged transfer, and its total, through"
    kills = [
        _check(
            f"ledger-kills-{method}-{workers}",
            f"{kept} SIGKILL",
            f"{ROUNDS} rounds; {method}, {workers}",
            partial(_kills, method, workers),
        )
        for method, workers in product(("io_uring", "worker", "sync"), WORKERS)
    ]
    cuts = [
        _check(
            f"ledger-power-{method}-{workers}",
            f"{kept} power cuts",
            f"{POWER_RUNS * CUTS_A_RUN} cuts; {method}, {workers}",
            partial(_power, method, workers),
        )
        for method, workers in product(("worker", "sync"), WORKERS)
    ]
    return kills + cuts
