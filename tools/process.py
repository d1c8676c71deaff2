"""Runs other programs."""

import fcntl
import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from tools.errors import ToolError
from tools.paths import ROOT

_LAST_WORDS = 4000  # characters of each stream


def own_environment() -> dict[str, str]:
    """Without the variables and the job server of the make that started this run."""
    inherited = ("ONLY", "MAKEFLAGS", "MFLAGS", "MAKELEVEL")
    return {name: value for name, value in os.environ.items() if name not in inherited}


def attempt(
    *command: object,
    cwd: Path | None = ROOT,
    stdin: str = "",
    seconds: float | None = None,
    variables: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[str]:
    """How it ended, and what it printed."""
    return subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env={**own_environment(), **(variables or {})},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=seconds,
        check=False,
    )


def run(
    *command: object,
    cwd: Path | None = ROOT,
    stdin: str = "",
    seconds: float | None = 600,
    variables: Mapping[str, str] | None = None,
    failure: str = "",
) -> str:
    """Its standard output. If it fails, `failure` is the first line of the ToolError."""
    done = attempt(*command, cwd=cwd, stdin=stdin, seconds=seconds, variables=variables)
    if done.returncode:
        failure = failure or f"{Path(str(command[0])).name} ended with status {done.returncode}"
        raise ToolError(f"{failure}\n{done.stdout[-_LAST_WORDS:]}{done.stderr[-_LAST_WORDS:]}")
    return done.stdout


def make(
    folder: Path, target: str, *others: str, options: Sequence[str] = (), root: Path = ROOT
) -> Path:
    """Builds these files of a build folder, one caller at a time, and returns the first."""
    folder.mkdir(parents=True, exist_ok=True)
    name = folder.relative_to(root)
    with (folder / "make.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        command = ("make", f"BUILD={name}", *options, *(name / each for each in (target, *others)))
        run(*command, cwd=root, seconds=900, failure=f"{target} does not build")
    return folder / target


@cache
def fixed_addresses() -> tuple[str, ...]:
    """A command's prefix: older sanitizer run times crash at random under newer kernels."""
    prefix = ("setarch", "--addr-no-randomize")
    return prefix if shutil.which(prefix[0]) and not attempt(*prefix, "true").returncode else ()
