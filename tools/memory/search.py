"""Runs one scenario of proofs/memory/, and reads what Relacy found."""

import re
import signal
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tools import process
from tools.errors import ToolError
from tools.memory.build import HARNESS
from tools.paths import ROOT

SCENARIOS = HARNESS / "scenarios.toml"
FOUND = 3  # the checker's exit status for a counterexample
CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL)
TIMEOUT_SECONDS = 1800


class CrashError(ToolError):
    """The checker died of a signal, as it does when the library follows a wild pointer."""


@dataclass(frozen=True)
class Search:
    kind: str  # "bound" counts preemptions, and "random" seeds
    size: int

    def __str__(self) -> str:
        if self.kind == "random":
            return f"{self.size:,} random seeds"
        return f"every schedule with up to {self.size} preemption{'s' * (self.size != 1)}"


@dataclass(frozen=True)
class Scenario:
    name: str
    claim: str
    seeds: int
    preemptions: int | None = None
    first_for: Sequence[str] = field(default=(), compare=False)
    cost: float = 3  # its rough time in seconds

    @property
    def searches(self) -> list[Search]:
        bounded = [] if self.preemptions is None else [Search("bound", self.preemptions)]
        return [*bounded, Search("random", self.seeds)]


@dataclass(frozen=True)
class Outcome:
    """`failure` is empty for a pass. `history` has every atomic access of the failing execution."""

    executions: int
    failure: str = ""
    history: str = ""


def scenarios() -> list[Scenario]:
    entries = tomllib.loads((ROOT / SCENARIOS).read_text("utf-8"))
    return [Scenario(name, **entry) for name, entry in entries.items()]


def _source_line(program: Path, pc: str) -> str:
    if pc == "(nil)":
        return "set-up"
    command = ["addr2line", "-e", str(program), hex(int(pc, 16) - 1)]  # it is a return address
    place = process.run(*command)
    return re.sub(r"^.*/(?=(?:src|proofs)/)| \(discriminator.*", "", place.strip())


def _failure(program: Path, output: str) -> str:
    verdict = output.partition("\n")[0]
    verdict = re.sub(r"^[A-Z ]+ \((.*)\)$", r"\1", verdict)
    verdict = re.sub(r"pc=(0x\w+|\(nil\))", lambda pc: _source_line(program, pc[1]), verdict)
    if re.search(r":\d", verdict):
        return verdict
    return f"{verdict}: {', '.join(re.findall(r'(?m)^unfinished: (.*)', output))}"


def run(
    program: Path, scenario: Scenario, search: Search, weakening: Sequence[str] = ()
) -> Outcome:
    """`weakening` is a file, a line and the order to use there."""
    command = [str(program), scenario.name, search.kind, str(search.size), *weakening]
    done = process.attempt(*command, seconds=TIMEOUT_SECONDS)
    count = re.search(r"(?m)^(?:executions|iteration): (\d+)", done.stdout)
    if done.returncode not in (0, FOUND) or not count:
        raise (CrashError if -done.returncode in CRASHES else ToolError)(
            f"{scenario.name}: the checker ended with status {done.returncode}\n"
            f"{' '.join(command)}\n{done.stderr}"
        )
    if done.returncode == 0:
        return Outcome(int(count[1]))
    return Outcome(int(count[1]), _failure(program, done.stdout), done.stdout)
