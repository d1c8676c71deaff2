"""Rounds of SIGKILL, in the workload and then in recovery, all on one ledger."""

import contextlib
import os
import random
import select
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from tests.ledger.engine import TIME_LIMIT, Ledger, require, serials

ACCOUNTS = 60_000
LONGEST_RUN = 0.06
LONGEST_START = 0.02


@dataclass
class Tally:
    transfers: int = 0
    replayed: int = 0
    recoveries_cut: int = 0  # killed after they had begun to write pages, and before they were done


def _workload(dice: random.Random, workers: str) -> list[object]:
    options: list[object] = [f"--{workers}", dice.choice((2, 4, 8))]
    options += ["--pool-blocks", dice.choice((12, 40, 400))]
    options += dice.choice((["--log-blocks", 64], ["--log-blocks", 512], ["--no-checkpoint"]))
    return options + [flag for flag in ("--full-page-images", "--buffered") if dice.random() < 0.3]


def _kill_somebody(dice: random.Random, parent: int) -> None:
    """The first process alone, one of its children alone, or all at once."""
    children = Path(f"/proc/{parent}/task/{parent}/children")
    victims = [parent, -parent]
    with contextlib.suppress(FileNotFoundError):
        victims += map(int, children.read_text().split()[:1])
    os.kill(dice.choice(victims), signal.SIGKILL)


def _kill_workload(dice: random.Random, run: subprocess.Popen[bytes]) -> None:
    if dice.random() < 0.85:
        select.select([run.stdout], [], [], TIME_LIMIT)
        time.sleep(dice.uniform(0, LONGEST_RUN))
    else:
        time.sleep(dice.uniform(0, LONGEST_START))
    _kill_somebody(dice, run.pid)
    run.wait(TIME_LIMIT)


def _kill_recovery(dice: random.Random, ledger: Ledger, method: str) -> bool:
    """Says whether it died having written pages. A small pool makes it write early."""
    pages = ledger.folder / "pages"
    written = pages.stat().st_mtime_ns
    with ledger.start("check", "--method", method, "--pool-blocks", 8) as check:
        if dice.random() < 0.7:
            while check.poll() is None and pages.stat().st_mtime_ns == written:
                time.sleep(0.0005)
        time.sleep(dice.uniform(0, 0.003))
        check.kill()
        _, message = check.communicate(timeout=TIME_LIMIT)
    require(check.returncode in (0, -signal.SIGKILL), f"check failed: {message!r}")
    return check.returncode != 0 and pages.stat().st_mtime_ns != written


def kill_rounds(ledger: Ledger, method: str, workers: str, rounds: int, seed: int) -> Tally:
    """`workers` is "threads" or "processes". The seed fixes the choices, but not the timing."""
    dice, tally, last = random.Random(seed), Tally(), 0
    ledger.output("init", "--accounts", ACCOUNTS)
    for _ in range(rounds):
        with ledger.start("run", "--method", method, *_workload(dice, workers)) as run:
            try:
                _kill_workload(dice, run)
                # Recovery starts at once, while the dead engine's children and writes may linger.
                cut = _kill_recovery(dice, ledger, method)
                printed, message = run.communicate(timeout=TIME_LIMIT)
            finally:
                run.kill()
        died = run.returncode == -signal.SIGKILL and not message
        require(died or message.startswith(b"ledger: a process has died"), f"run: {message!r}")
        acknowledged = serials(printed)
        require(len(set(acknowledged)) == len(acknowledged), "a serial number was printed twice")
        require(min(acknowledged, default=last + 1) > last, "serial numbers did not rise")
        report = ledger.recover(max(acknowledged, default=last), "--method", method)
        last = report["last_serial"]
        tally.transfers += len(acknowledged)
        tally.replayed += report["replayed"]
        tally.recoveries_cut += cut and report["replayed"] > 0
    return tally
