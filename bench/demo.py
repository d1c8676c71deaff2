"""The motivating experiment: for i in 1..10000, read blocks i..i+3 with O_DIRECT.

Each block is asked for again while its first read is still in flight. A stream that waits there
can never run ahead; one that joins the read can, and one that also merges makes the reads large.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
BLOCK_SIZE = 8192
STEPS = 10_000
BLOCKS_A_STEP = 4
BASELINE = "wait"
VARIANTS = {
    BASELINE: ["--on-busy", "wait"],
    "join": ["--on-busy", "join", "--no-merge"],
    "join and merge": ["--on-busy", "join"],
}


@dataclass(frozen=True)
class Run:
    """What `waitref read --json` prints."""

    seconds: float
    method: str
    blocks: int
    hits: int
    joins: int
    blocks_read: int
    ios: int


def make_inputs(directory: Path) -> tuple[Path, Path]:
    """Writes the data file, with real blocks on the disk behind it, and the list of blocks."""
    data, blocks = directory / "data", directory / "blocks"
    source = random.Random(0)
    with data.open("wb") as file:
        for _ in range(STEPS + BLOCKS_A_STEP):
            file.write(source.randbytes(BLOCK_SIZE))
        file.flush()
        os.fsync(file.fileno())
    steps = (range(step, step + BLOCKS_A_STEP) for step in range(1, STEPS + 1))
    blocks.write_text("".join(f"{block}\n" for step in steps for block in step))
    return data, blocks


def run_once(command: list[str]) -> Run:
    finished = subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True)
    return Run(**json.loads(finished.stdout))


def measure(tool: Path, directory: Path, rounds: int) -> dict[str, list[Run]]:
    """Takes the variants in turn, so that a change in the machine's load falls on all alike."""
    runs: dict[str, list[Run]] = {name: [] for name in VARIANTS}
    with tempfile.TemporaryDirectory(prefix="demo-", dir=directory) as scratch:
        data, blocks = make_inputs(Path(scratch))
        read = [str(tool), "read", str(data), "--blocks", str(blocks), "--direct", "--json"]
        for _ in range(rounds):
            for name, options in VARIANTS.items():
                runs[name].append(run_once([*read, *options]))
    return runs


def report(runs: dict[str, list[Run]]) -> str:
    seconds = {name: statistics.median(run.seconds for run in each) for name, each in runs.items()}
    sample = runs[BASELINE][0]
    lines = [
        f"{sample.blocks:,} blocks delivered by {sample.method};"
        f" medians of {len(runs[BASELINE])} interleaved runs",
        "",
        f"{'at a busy buffer':<18}{'time':>11}{'speed-up':>10}{'IOs':>9}{'blocks read':>13}",
    ]
    for name, each in runs.items():
        ios = statistics.median_high(run.ios for run in each)
        blocks_read = statistics.median_high(run.blocks_read for run in each)
        lines.append(
            f"{name:<18}{seconds[name] * 1000:>8.1f} ms{seconds[BASELINE] / seconds[name]:>9.1f}x"
            f"{ios:>9,}{blocks_read:>13,}"
        )
    lines += ["", "PostgreSQL's authors measured 676 ms waiting and 91 ms joining (7.4x)."]
    if sample.method == "sync":
        lines.append("Under sync no read stays in flight to be joined; only merging helps.")
    return "\n".join(lines)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.demo", description=__doc__)
    parser.add_argument("--tool", type=Path, default=BUILD / "waitref", help="the tool to time")
    parser.add_argument("--directory", type=Path, default=BUILD, help="on the disk to be read")
    parser.add_argument("--rounds", type=int, default=7, help="runs of each variant")
    options = parser.parse_args(arguments)
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")

    print(f"for i in 1..{STEPS}: read blocks i..i+{BLOCKS_A_STEP - 1}, with O_DIRECT", flush=True)
    try:
        print(report(measure(options.tool.absolute(), options.directory, options.rounds)))
    except OSError as error:
        print(f"demo: {error}", file=sys.stderr)
        return 1
    except subprocess.CalledProcessError as error:
        print(f"demo: waitref read failed with status {error.returncode}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
