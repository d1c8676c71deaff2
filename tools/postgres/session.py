"""One connection, to which a statement can be sent without waiting for its answer."""

import os
import select
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from tools.errors import ToolError

_END = b"--answered\n"
_ANSWER_SECONDS = 120


class SessionLostError(ToolError):
    """psql has ended, after an error or with the server. The message has its last words."""


class Session:
    def __init__(self, psql: Sequence[str | Path], environment: Mapping[str, str]) -> None:
        self._received, self._is_busy = b"", False
        (self._answers, to_us), (from_us, self._statements) = os.pipe(), os.pipe()
        self._psql = subprocess.Popen(
            psql, env=environment, stdin=from_us, stdout=to_us, stderr=to_us
        )
        os.close(to_us)
        os.close(from_us)

    def send(self, sql: str) -> None:
        self._received, self._is_busy = b"", True
        os.write(self._statements, f"{sql};\n\\echo ".encode() + _END)

    def has_answered(self, seconds: float = 0) -> bool:
        while self._is_busy and select.select([self._answers], [], [], seconds)[0]:
            if not (more := os.read(self._answers, 65536)):
                raise SessionLostError(f"psql ended\n{self._received.decode(errors='replace')}")
            self._received += more
            self._is_busy = not self._received.endswith(_END)
        return not self._is_busy

    def run(self, sql: str) -> str:
        self.send(sql)
        if not self.has_answered(_ANSWER_SECONDS):
            raise ToolError(f"no answer in {_ANSWER_SECONDS} s to: {sql}")
        return self._received.removesuffix(_END).decode().strip()

    def close(self) -> None:
        self._psql.kill()
        self._psql.wait()
        os.close(self._answers)
        os.close(self._statements)
