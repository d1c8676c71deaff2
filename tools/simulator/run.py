"""Runs seeds, and reads the simulator's answer."""

import re
from dataclasses import dataclass
from pathlib import Path

from tools.errors import ToolError
from tools.process import attempt

FAILURE = re.compile(r"seed (\d+): ([a-z-]+): ")


@dataclass(frozen=True)
class Outcome:
    """`seed` and `kind` are those of the first failure, if there was one.

    A crash that wrecks the simulator itself has a kind and no seed.
    """

    report: str
    seed: int | None = None
    kind: str | None = None


def run_seeds(program: Path, count: int, first: int = 1, seek: str | None = None) -> Outcome:
    """With `seek`, only that kind of failure counts."""
    command = [str(program), f"--seed={first}", f"--seeds={count}"]
    command += [f"--seek={seek}"] if seek else []
    done = attempt(*command)
    if done.returncode == 0:
        return Outcome(done.stdout)
    if failure := FAILURE.match(done.stdout):
        return Outcome(done.stdout, int(failure[1]), failure[2])
    if done.returncode < 0:
        return Outcome(f"killed by signal {-done.returncode}\n{done.stderr}", None, "crash")
    raise ToolError(f"the simulator ended with status {done.returncode}\n{done.stderr}")
