"""`make simulate` and `make simulate-coverage`. A user's values arrive in the environment."""

import argparse
import os
import subprocess
import sys

from tools.errors import ToolError
from tools.simulator.build import build
from tools.simulator.coverage import coverage_table, line_coverage
from tools.simulator.suite import SEEDS


def simulate() -> int:
    """One seed alone is shown step by step."""
    seed, count = (os.environ.get(name, "").strip() for name in ("SEED", "SEEDS"))
    extent = "--steps" if seed and not count else f"--seeds={count or SEEDS}"
    return subprocess.run([build(), f"--seed={seed or 1}", extent], check=False).returncode


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tools.simulator", description=__doc__)
    parser.add_argument("command", choices=("simulate", "simulate-coverage"))
    try:
        if parser.parse_args().command == "simulate":
            return simulate()
        print(coverage_table(line_coverage(SEEDS)))
    except ToolError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
