"""The example engine's long crash tests, in `make verify-deep`. `make test` runs a few of each."""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

from tools.checks import Check
from tools.errors import ToolError, Unavailable
from tools.ledger.engine import BrokenPromiseError, Ledger, require
from tools.ledger.kills import kill_rounds
from tools.ledger.power import PowerTest
from tools.paths import BUILD, ROOT
from tools.results import Result, Status

ROUNDS = 200
POWER_RUNS = 5
CUTS_A_RUN = 100
WORKERS = ("threads", "processes")
OUTPUT = BUILD / "crashes"

_building = threading.Lock()


def _built(name: str) -> list[str]:
    folder = OUTPUT.relative_to(ROOT)
    environment = {key: value for key, value in os.environ.items() if key != "MAKEFLAGS"}
    command = ["make", f"BUILD={folder}", f"{folder}/{name}"]
    with _building:
        done = subprocess.run(
            command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False
        )
    if done.returncode:
        raise ToolError(f"{name} does not compile\n{done.stderr}")
    return [str(OUTPUT / name)]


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
    def run() -> Result:
        start = time.monotonic()
        OUTPUT.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=OUTPUT) as folder:
            try:
                status, outcome = Status.PASSED, crash(Path(folder))
            except BrokenPromiseError as error:
                status, outcome = Status.FAILED, str(error)
        return Result(name, claim, "crash test", bound, status, outcome, time.monotonic() - start)

    folders = ("src", "examples/ledger", "tests/ledger", "tools/ledger")
    inputs = [
        p for top in folders for p in (ROOT / top).rglob("*") if p.suffix in (".c", ".h", ".py")
    ]
    return Check(name, ("conformance", "ledger"), inputs, run, 60, deep=True)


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
