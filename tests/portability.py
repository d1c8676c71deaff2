"""Builds with other compilers, and runs their drivers. `make verify-deep` runs all the drivers."""

import os
import re
import tempfile
from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

from tools.checks import Check, row
from tools.driver_cases import DRIVERS, cases_of
from tools.errors import ToolError
from tools.paths import BUILD, ROOT, files
from tools.process import attempt, run
from tools.toolchain import compilers

METHODS = ("worker", "sync")  # Debian's cross compilers and musl come without liburing


@dataclass(frozen=True)
class Target:
    name: str
    compiler: str
    options: tuple[str, ...] = ("CFLAGS=-O2",)
    # What its cases may find missing, in the words that they give to harness_skip.
    may_lack: tuple[str, ...] = ()

    @property
    def folder(self) -> Path:
        return BUILD / "portability" / self.name

    @property
    def cc(self) -> str:
        """Relative to the checkout, whose own path may have spaces."""
        found = compilers.compiler(self.compiler)
        return os.path.relpath(found, ROOT) if found.is_absolute() else str(found)

    def make(self, *arguments: str) -> None:
        """A warning of the linker's, or a note of the compiler's, is a failure too."""
        variables = (f"CC={self.cc}", f"BUILD={self.folder.relative_to(ROOT)}", *self.options)
        done = attempt("make", "LIBURING=off", "WERROR=1", *variables, *arguments, seconds=900)
        if done.returncode or done.stderr:
            raise ToolError(f"{self.compiler} does not build it cleanly\n{done.stderr}")

    def run(self, *command: object) -> str:
        return run(*compilers.launcher(self.compiler), *command)

    def run_driver(self, driver: Path, method: str, caching: str) -> Counter[str]:
        """Counts the cases that passed, as "ok", and the others by what they found missing."""
        command = (*compilers.launcher(self.compiler), self.folder / "drivers" / driver.stem)
        with tempfile.TemporaryDirectory(dir=self.folder) as disk:
            done = attempt(*command, method, caching, disk, seconds=600)
        ended = dict.fromkeys(re.findall(r"^ok (\w+)$", done.stderr, re.MULTILINE), "ok")
        ended |= re.findall(r"^skipped (\w+): (.*)$", done.stderr, re.MULTILINE)
        whole = sorted(ended) == cases_of(driver, method)
        if done.returncode or not whole or set(ended.values()) - {"ok", *self.may_lack}:
            raise ToolError(f"{driver.stem} fails ({method}, {caching})\n{done.stderr}")
        return Counter(ended.values())


I686 = Target("i686", "i686-linux-gnu-gcc")
MUSL = Target("musl", "musl-gcc")
AARCH64 = Target(
    "aarch64",
    "aarch64-linux-gnu-gcc",
    may_lack=("no seccomp", "no PR_SET_THP_DISABLE", "no alignment from statx"),
)
TARGETS = (I686, MUSL, AARCH64, Target("clang", "clang"), Target("gcc-14", "gcc-14"))
# An i686 forgives a misaligned word until one lies across two cache lines. The sanitizer does not.
I686_UBSAN = Target("i686-ubsan", I686.compiler, ("CFLAGS=-O1", "SANITIZE=undefined"))


def _run_all(target: Target) -> str:
    target.make("drivers")
    ended: Counter[str] = Counter()
    for driver, method, caching in product(DRIVERS, METHODS, ("buffered", "direct")):
        if cases_of(driver, method):
            ended += target.run_driver(driver, method, caching)
    skipped = (f", {ended[lack]} skipped ({lack})" for lack in target.may_lack if ended[lack])
    return f"{ended['ok']} runs of cases pass{''.join(skipped)}"


def checks() -> list[Check]:
    inputs = files("src/**/*", "tests/drivers/**/*", "mk/build.mk")
    check = partial(row, checker="drivers", tags=("portability",), inputs=inputs, deep=True)
    return [
        check(
            f"portability-{target.name}",
            f"The library keeps its interface's promises {where}",
            "every driver; worker and sync; buffered and direct",
            partial(_run_all, target),
            cost=150,
        )
        for target, where in (
            (I686, "on i686"),
            (I686_UBSAN, "on i686, under UBSan"),
            (MUSL, "with musl"),
            (AARCH64, "on aarch64, under qemu-user"),
        )
    ]
