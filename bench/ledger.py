"""The example engine: commits with several log flushes in flight, and replay that prefetches."""

import argparse
import filecmp
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from tests.ledger.engine import BrokenPromiseError, Ledger, require, serials
from tools.paths import BUILD

COMMITTERS = (1, 4, 16)
FLUSHES = {"one flush": ["--max-flushes", 1], "several": []}
REPLAYS = {"no prefetch": ["--no-prefetch"], "prefetch": []}
SMALL_POOL = 4096
COMMIT_ACCOUNTS = 100_000
REPLAY_ACCOUNTS = 20_000_000
REPLAY_TRANSFERS = 20_000


def commit_rates(ledger: Ledger, threads: int, rounds: int, seconds: float) -> list[list[float]]:
    """Takes the variants in turn, in either order, so that the disk's moods fall on both alike."""
    rates: dict[str, list[float]] = {name: [] for name in FLUSHES}
    for turn in range(rounds):
        for name in sorted(FLUSHES, reverse=turn % 2 == 1):
            options = ["--threads", threads, "--seconds", seconds, *FLUSHES[name]]
            with tempfile.TemporaryFile() as printed:  # a pipe would wake this process each time
                subprocess.run(ledger.command("run", *options), stdout=printed, check=True)
                printed.seek(0)
                rates[name].append(len(serials(printed.read())) / seconds)
    return list(rates.values())


def time_commits(ledger: Ledger, rounds: int, seconds: float) -> None:
    ledger.output("init", "--accounts", COMMIT_ACCOUNTS)
    print("| Committers | One flush, commits/s | Several, commits/s | Gain | Range of the rounds |")
    print("|---|---|---|---|---|")
    for threads in COMMITTERS:
        one, several = commit_rates(ledger, threads, rounds, seconds)
        gains = [ours / theirs for ours, theirs in zip(several, one, strict=True)]
        print(
            f"| {threads} | {statistics.median(one):,.0f} | {statistics.median(several):,.0f}"
            f" | {statistics.median(gains):.2f}x | {min(gains):.2f}x to {max(gains):.2f}x |",
            flush=True,
        )


def cold_copy(source: Path, target: Path) -> None:
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target)
    for path in target.iterdir():
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def replay_reports(ledger: Ledger, rounds: int, *options: object) -> list[list[dict[str, Any]]]:
    """Recovers cold copies of a crashed ledger in each way, which must leave the same pages."""
    copies = {name: Ledger(ledger.program, ledger.folder.with_name(name)) for name in REPLAYS}
    reports: dict[str, list[dict[str, Any]]] = {name: [] for name in REPLAYS}
    for _ in range(rounds):
        for name, way in REPLAYS.items():
            cold_copy(ledger.folder, copies[name].folder)
            reports[name].append(copies[name].check(*way, *options))
        first, second = (copy.folder / "pages" for copy in copies.values())
        require(filecmp.cmp(first, second, shallow=False), "the two replays left different pages")
    return list(reports.values())


def print_replay_row(label: str, reports: list[list[dict[str, Any]]], *keys: str) -> None:
    slow, fast = (
        statistics.median(sum(report[key] for key in keys) for report in each) for each in reports
    )
    print(f"| {label} | {slow:.2f} s | {fast:.2f} s | {slow / fast:.1f}x |", flush=True)


def time_replay(ledger: Ledger, rounds: int, accounts: int, transfers: int) -> None:
    ledger.output("init", "--accounts", accounts)
    with ledger.start("run", "--threads", 16, "--no-checkpoint") as run:
        assert run.stdout is not None
        require(all(run.stdout.readline() for _ in range(transfers)), "the workload failed")
        run.kill()
    reports = replay_reports(ledger, rounds)
    sample = reports[1][0]
    counts = (f"{key} {n:,}" for key, n in sample.items() if key.startswith(("prefetch", "skip")))
    print(f"\n{sample['replayed']:,} transfers among {accounts:,} accounts, by {sample['method']}:")
    print(f"{', '.join(counts)}\n\n| | No prefetch | Prefetch | Gain |\n|---|---|---|---|")
    print_replay_row("Replay", reports, "recovery_seconds")
    print_replay_row(
        "With the checkpoint after it", reports, "recovery_seconds", "checkpoint_seconds"
    )
    reports = replay_reports(ledger, rounds, "--pool-blocks", SMALL_POOL)
    print_replay_row(f"Replay through a pool of {SMALL_POOL:,} blocks", reports, "recovery_seconds")


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.ledger", description=__doc__)
    parser.add_argument("--ledger", type=Path, default=BUILD / "ledger", help="the engine to time")
    parser.add_argument("--directory", type=Path, default=BUILD, help="on the disk to be used")
    parser.add_argument("--only", choices=("commits", "replay"))
    parser.add_argument("--rounds", type=int, default=9, help="of commits; a third as many replays")
    parser.add_argument("--seconds", type=float, default=0.7, help="of each run of commits")
    parser.add_argument("--accounts", type=int, default=REPLAY_ACCOUNTS, help="for replay")
    parser.add_argument("--transfers", type=int, default=REPLAY_TRANSFERS, help="for replay")
    options = parser.parse_args(arguments)
    if min(options.rounds, options.seconds, options.transfers) <= 0:
        parser.error("--rounds, --seconds and --transfers must be positive")
    program = [str(options.ledger.absolute())]
    try:
        with tempfile.TemporaryDirectory(prefix="bench-", dir=options.directory) as scratch:
            if options.only != "replay":
                time_commits(
                    Ledger(program, Path(scratch, "commits")), options.rounds, options.seconds
                )
            if options.only != "commits":
                crashed = Ledger(program, Path(scratch, "crashed"))
                time_replay(crashed, -(-options.rounds // 3), options.accounts, options.transfers)
    except (OSError, subprocess.SubprocessError, BrokenPromiseError) as error:
        print(f"bench-ledger: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
