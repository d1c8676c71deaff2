"""Times waitref and its rivals in turn, and writes results.json, tables.md and chart.svg."""

import argparse
import dataclasses
import json
import os
import platform
import re
import shlex
import sys
import tempfile
from pathlib import Path

from bench.suite import chart, huge_pages, report
from bench.suite.measure import Entry, Outcome, Row, RunError, UnavailableError, count_runs, measure
from bench.suite.progress import Progress
from bench.suite.rows import all_rows
from bench.suite.stage import BLOCK_SIZE, PASSES, Stage, memory_figure, output_of
from bench.suite.workloads import FULL_SIZE
from tools.paths import BUILD

FEWEST_BLOCKS = 256
PEER_HELP = """a command for which `PEER file` prints the path of a heap file, and `PEER run 18|19
LIST --repeat N --depth N [--combine N] [--hot] [--buffered] [--method worker]` prints
{"seconds": S}, the time that PostgreSQL's read stream takes over those blocks of it"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python3 -m bench.suite", description=__doc__)
    parser.add_argument("--only", default="", help="rows whose names hold any of these words")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each contender")
    parser.add_argument("--peer", type=shlex.split, default=[], help=PEER_HELP)
    parser.add_argument("--build", type=Path, default=BUILD, help="where the programs are")
    parser.add_argument("--directory", type=Path, help="on the disk to time; default BUILD/bench")
    parser.add_argument("--blocks", type=int, default=FULL_SIZE, help="in the file, without a peer")
    return parser


def _select(rows: list[Row], only: str) -> list[Row]:
    words = only.replace(",", " ").split()
    for word in words:
        if not any(word in row.name for row in rows):
            names = ", ".join(row.name for row in rows)
            raise RunError(f"no row has {word!r} in its name; the rows are {names}")
    return [row for row in rows if not words or any(word in row.name for word in words)]


def _adopt_heap(stage: Stage) -> None:
    stage.heap = Path(output_of(*stage.peer, "file").strip())
    stage.blocks = stage.heap.stat().st_size // BLOCK_SIZE
    if not stage.heap.is_file() or stage.blocks < FEWEST_BLOCKS:
        raise RunError(f"the peer named {stage.heap}, not a file of {FEWEST_BLOCKS} blocks or more")


def _describe(stage: Stage, rounds: int, paging: str) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores,"
        f" {memory_figure('MemTotal') / 2**30:.0f} GiB, Linux {platform.release()}; waitref under"
        f" {stage.method}; {stage.blocks:,} blocks of {BLOCK_SIZE} bytes; {paging}. Medians of"
        f" {rounds} interleaved round{'s' * (rounds > 1)}, each contender"
        f" at its best setting; a stream's run is the median of {PASSES} passes (one, for the"
        " peer's hits and the larger file)."
    )


def _measure_all(rows: list[Row], rounds: int) -> list[Outcome]:
    progress = Progress(sum(count_runs(row, rounds) for row in rows))
    outcomes = []
    for row in rows:

        def announce(entry: Entry, name: str = row.name) -> None:
            progress.begin(f"{name}: {entry.contender} {entry.setting}")

        outcomes.append(measure(row, rounds, announce))
        progress.note(report.row_lines(outcomes[-1]))
    return outcomes


def _run(options: argparse.Namespace) -> int:
    directory = (options.directory or options.build / "bench").absolute()
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=directory) as scratch:
        stage = Stage(options.build.absolute(), Path(scratch), options.blocks, options.peer)
        _select(all_rows(stage), options.only)  # before the peer, which may take minutes to install
        if stage.peer:
            _adopt_heap(stage)
        method = _describe(stage, options.rounds, huge_pages.share_out(with_peer=bool(stage.peer)))
        outcomes = _measure_all(_select(all_rows(stage), options.only), options.rounds)

    tables = report.markdown(outcomes, method)
    results = {"method": method, "rows": [dataclasses.asdict(outcome) for outcome in outcomes]}
    (directory / "results.json").write_text(json.dumps(results, indent=1) + "\n")
    (directory / "tables.md").write_text(tables)
    (directory / "chart.svg").write_text(chart.draw(outcomes))
    print(f"\n{tables}\n{report.tally(outcomes)}")
    print(f"results.json, tables.md and chart.svg are in {directory}")
    failed = [outcome.name for outcome in outcomes if outcome.failed]
    if failed:
        raise RunError(f"a program failed in {', '.join(failed)}")
    return 0


def main(arguments: list[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if options.blocks < FEWEST_BLOCKS:
        parser.error(f"--blocks must be at least {FEWEST_BLOCKS}")
    try:
        return _run(options)
    except (OSError, RunError, UnavailableError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nbench: interrupted", file=sys.stderr)
        return 130


if __name__ == "__main__":
    sys.exit(main())
