"""Runs one real backend through a model's script, a turn at a time."""

import os
import signal
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tools.errors import ToolError
from tools.postgres.schedule import OUTSIDE, PANIC, SPINNING, WAIT_EVENTS, NotReplayableError, Turn
from tools.postgres.session import Session, SessionLostError

# What takes a backend microseconds has not happened if it takes this long.
PATIENCE_SECONDS = 3
_SPIN_SECONDS = 1  # of processor time
_TURN_SECONDS = 60
_RUNNING = "running"
_SLEEPS = {event: place for place, event in WAIT_EVENTS.items()}


def statement(step: Mapping[str, Any]) -> str:
    """A step of a script, as a call of script_calls.c."""
    blocks = step["blocks"]
    match step["name"]:
        case "Pin":
            return "SELECT"  # StartReadBuffers pins by itself.
        case "Start":
            synchronous = "synchronous" in step["options"]
            return f"SELECT script_start('t', {blocks[0]}, {len(blocks)}, {synchronous})"
        case "WaitRead":
            return f"SELECT script_wait('t', {blocks[0]}, {len(blocks)})"
        case "BeginBatch" | "EndBatch":
            return f"SELECT script_batch({step['name'] == 'BeginBatch'})"
    raise NotReplayableError(f"a replay has no call for the step {step['name']}")


class Backend:
    """aio_stop holds it at `gate` before each change of a handle's state."""

    def __init__(
        self, session: Session, observer: Session, gate: Path, script: Sequence[str]
    ) -> None:
        self._session, self._observer, self._gate, self._script = session, observer, gate, script
        self.pid = int(session.run("SELECT pg_backend_pid()"))
        self.calls = 0
        self._is_frozen = False

    def take(self, turn: Turn) -> tuple[list[str], str]:
        """Runs it towards the turn's end. Returns the states that it passed, and where it got to.

        A server that differs from the model may need more calls, or end up somewhere else.
        """
        passes: list[str] = []
        while True:
            place = self._next_place(turn.place)
            if place == OUTSIDE:
                last_call = turn.calls if turn.place == OUTSIDE else len(self._script)
                if self.calls >= last_call:
                    return passes, place
                self._session.send(self._script[self.calls])
                self.calls += 1
            elif place in (*WAIT_EVENTS, SPINNING, PANIC):
                # Else a broadcast in another's turn would set it running out of its own.
                if place in WAIT_EVENTS:
                    self._is_frozen = True
                    os.kill(self.pid, signal.SIGSTOP)
                return passes, place
            elif place == turn.place and passes.count(place) == turn.passes.count(place):
                return passes, place
            else:
                passes.append(place)
                self._gate.unlink()

    def come_to_rest(self) -> str:
        """Where it ends up with no further call. The gate's folder must be gone."""
        return self._next_place(OUTSIDE)

    def thaw(self) -> None:
        if self._is_frozen:
            self._is_frozen = False
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGCONT)

    def _next_place(self, expected: str) -> str:
        """A sleep that is not expected counts only if it lasts."""
        self.thaw()
        began = last_awake = time.monotonic()
        spent_before = self._processor_seconds()
        while (now := time.monotonic()) - began < _TURN_SECONDS:
            place = self._place()
            if place == _RUNNING:
                last_awake = now
                if self._processor_seconds() - spent_before >= _SPIN_SECONDS:
                    return SPINNING
            elif (
                place not in WAIT_EVENTS
                or place == expected
                or now - last_awake >= PATIENCE_SECONDS
            ):
                return place
            time.sleep(0.002)
        raise ToolError(f"backend {self.pid} came to no stop in {_TURN_SECONDS} s")

    def _place(self) -> str:
        try:
            if self._session.has_answered():
                return OUTSIDE
            if self._gate.is_symlink():
                return str(self._gate.readlink())
            # A wait event stays set until the process has run again, so its state comes first.
            if self._status()[0] != "S":
                return _RUNNING
            query = f"SELECT wait_event FROM pg_stat_activity WHERE pid = {self.pid}"
            return _SLEEPS.get(self._observer.run(query), _RUNNING)
        except SessionLostError as error:
            return self._after_loss(error)

    def _after_loss(self, error: SessionLostError) -> str:
        """A panic ends every session, and the observer's may be the first to say so."""
        try:
            self._session.has_answered(PATIENCE_SECONDS)
        except SessionLostError as own:
            if "PANIC:" in str(own):
                return PANIC
        raise error

    def _status(self) -> list[str]:
        """The fields of proc(5)'s stat after the name. A process that has gone is dead and idle."""
        with suppress(OSError):
            return Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return ["X", *["0"] * 12]

    def _processor_seconds(self) -> float:
        user, system = self._status()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
