"""`make simulate` and `make simulate-coverage`. A user's values arrive in the environment."""

import os
import subprocess

from tools.simulator.build import build
from tools.simulator.coverage import coverage_table, line_coverage
from tools.simulator.suite import SEEDS


def simulate() -> int:
    """One seed alone is shown step by step."""
    seed, count = (os.environ.get(name, "").strip() for name in ("SEED", "SEEDS"))
    extent = "--steps" if seed and not count else f"--seeds={count or SEEDS}"
    return subprocess.run([build(), f"--seed={seed or 1}", extent], check=False).returncode


def coverage() -> int:
    print(coverage_table(line_coverage(SEEDS)))
    return 0
