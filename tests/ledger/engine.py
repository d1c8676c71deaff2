"""Runs build/ledger on one folder, and says whether a recovery kept the engine's promises."""

import json
import os
import struct
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from tools.errors import ToolError

BLOCK = 4096
ACCOUNTS_PER_PAGE = 509
OPENING_BALANCE = 1000
PAGE = struct.Struct(f"<QIIQ{ACCOUNTS_PER_PAGE}q")  # checksum, magic, version, changes, balances
TIME_LIMIT = 120


class BrokenPromiseError(ToolError):
    """The engine lost a transfer, lost money, or failed."""


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise BrokenPromiseError(complaint)


def serials(printed: bytes) -> list[int]:
    """A line that a crash cut short acknowledges nothing."""
    return [int(line) for line in printed.split(b"\n")[:-1]]


@dataclass(frozen=True)
class Ledger:
    program: Sequence[str]
    folder: Path

    def command(self, verb: str, *options: object) -> list[str]:
        return [*self.program, verb, str(self.folder), *map(str, options)]

    def attempt(self, verb: str, *options: object) -> subprocess.CompletedProcess[bytes]:
        command = self.command(verb, *options)
        return subprocess.run(command, capture_output=True, timeout=TIME_LIMIT, check=False)

    def output(self, verb: str, *options: object) -> bytes:
        done = self.attempt(verb, *options)
        message = done.stderr.decode(errors="replace")
        require(done.returncode == 0 and not message, f"{verb}: status {done.returncode} {message}")
        return done.stdout

    def start(
        self,
        verb: str,
        *options: object,
        stdout: IO[bytes] | int = subprocess.PIPE,
        environment: Mapping[str, str] | None = None,
    ) -> subprocess.Popen[bytes]:
        """In a process group of its own."""
        return subprocess.Popen(
            self.command(verb, *options),
            stdout=stdout,
            stderr=subprocess.PIPE,
            env={**os.environ, **(environment or {})},
            bufsize=0,
            process_group=0,
        )

    def check(self, *options: object) -> dict[str, Any]:
        report: dict[str, Any] = json.loads(self.output("check", "--json", *options))
        return report

    def recover(self, acknowledged: int, *options: object) -> dict[str, Any]:
        """Runs `check`, and then adds the pages up again without the engine's help."""
        report = self.check(*options)
        last = report["last_serial"]
        pages = list(PAGE.iter_unpack((self.folder / "pages").read_bytes()))
        total = sum(sum(page[4:]) for page in pages)
        changes = sum(page[3] for page in pages)
        require(
            last >= acknowledged, f"transfer {acknowledged} was acknowledged, but {last} is last"
        )
        require(total == report["total"] == report["expected_total"], f"the total is {total}")
        require(changes == 2 * last, f"the pages hold {changes} changes of {last} transfers")
        return report
