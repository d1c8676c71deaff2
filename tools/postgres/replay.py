"""Drives a server through a schedule, and compares what it does with what the model said."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from tools.errors import ToolError
from tools.model import catalog, explain
from tools.paths import ROOT
from tools.postgres import schedule as schedules
from tools.postgres.install import module_flags, programs
from tools.postgres.schedule import (
    FINISHES,
    HANGS,
    OUTSIDE,
    PANIC,
    PANICS,
    SPINNING,
    SPINS,
    Handles,
    Schedule,
    Turn,
)
from tools.postgres.scratch import scratch_folder
from tools.postgres.server import Server, running_server
from tools.postgres.session import Session
from tools.postgres.steering import Backend, statement
from tools.process import run
from tools.toolchain.install import named_file

MODULES = (
    ROOT / "examples/postgres-hang/aio_stop/aio_stop.c",
    Path(__file__).with_name("script_calls.c"),
)
_FUNCTIONS = {
    "script_start": "regclass, int, int, bool",
    "script_wait": "regclass, int, int",
    "script_batch": "bool",
}
# Makes each call once, on a block that no script uses, so that no catalog is read in a turn.
_WARM_UP = """SELECT script_start('t', 15, 1, false), script_wait('t', 15, 1),
    script_batch(true), script_batch(false)"""


@dataclass(frozen=True)
class Observation:
    turns: Sequence[Turn]
    ending: str

    def matches(self, schedule: Schedule) -> bool:
        """Whether the server did just what the model said, in every turn and afterwards."""
        return self.turns == schedule.turns and schedule.ending in ("", self.ending)

    def escapes(self, schedule: Schedule) -> bool:
        """Whether it went to the same places until the last turn, and then came to no harm."""
        places = [[turn.place for turn in turns[:-1]] for turns in (self.turns, schedule.turns)]
        return places[0] == places[1] and self.ending == FINISHES

    def beside(self, schedule: Schedule) -> str:
        lines = []
        for number, (said, did) in enumerate(zip(schedule.turns, self.turns, strict=False), 1):
            lines.append(f"{number:2}. model:  {said}")
            lines.append(f"    server: {'the same' if did == said else did}")
        said_next = f"the model {schedule.ending}, and " if schedule.ending else ""
        return "\n".join([*lines, f"With no further call, {said_next}the server {self.ending}."])


class Stage:
    """A running server with the replay's modules, and a table to read."""

    def __init__(self, server: Server, folder: Path) -> None:
        self._server, self._folder = server, folder
        self.version = server.sql("SHOW server_version").split()[0]

    def replay(self, schedule: Schedule) -> Observation:
        if not self.version.startswith(str(schedule.version)):
            raise ToolError(
                f"the check is of PostgreSQL {schedule.version}, and the server is {self.version}:"
                " name another with PG_CONFIG=path"
            )
        gates = self._folder / "gates"
        gates.mkdir()
        shutil.chown(gates, self._folder.stat().st_uid)
        with ExitStack() as stack:
            observer = stack.enter_context(closing(self._server.session()))
            backends = {}
            for who, script in schedule.scripts.items():
                session = stack.enter_context(closing(self._server.session()))
                calls = [statement(step) for step in script]
                backends[who] = Backend(session, observer, gates / who, calls)
                stack.callback(backends[who].thaw)
                session.run(f"LOAD '{self._folder}/aio_stop'; BEGIN; {_WARM_UP}")
                session.run(f"SET aio_stop.gate = '{gates / who}'; SET aio_stop.stops = 1000000")
                session.run("SET log_min_messages = debug5")
            observer.run("SELECT pg_buffercache_evict_relation('t')")
            turns = _take_turns(schedule, backends, observer)
            # With the gates' folder gone, nothing stops anybody again.
            shutil.rmtree(gates.rename(self._folder / "opened"))
            ending = _ending(turns, backends)
            if ending != PANICS:
                pids = ", ".join(str(backend.pid) for backend in backends.values())
                for wait_ms in (0, 60_000):
                    query = f"SELECT pg_terminate_backend(pid, {wait_ms}) FROM pg_stat_activity"
                    observer.run(f"{query} WHERE pid IN ({pids})")
            return Observation(turns, ending)


def _take_turns(
    schedule: Schedule, backends: Mapping[str, Backend], observer: Session
) -> list[Turn]:
    taken = []
    for turn in schedule.turns:
        backend = backends[turn.backend]
        passes, place = backend.take(turn)
        handles = {} if place == PANIC else _handles(backends, turn.handles, observer)
        taken.append(Turn(turn.backend, backend.calls, passes, place, handles))
        if place == PANIC:
            break
    return taken


def _handles(backends: Mapping[str, Backend], model: Handles, observer: Session) -> Handles:
    rows = [row.split("|") for row in observer.run("SELECT pid, state FROM pg_aios").splitlines()]
    pids = {who: str(backend.pid) for who, backend in backends.items()}
    return {who: sorted(state for pid, state in rows if pid == pids.get(who)) for who in model}


def _ending(turns: Sequence[Turn], backends: Mapping[str, Backend]) -> str:
    if turns[-1].place in (PANIC, SPINNING):
        return PANICS if turns[-1].place == PANIC else SPINS
    for backend in backends.values():
        backend.thaw()
    places = {backend.come_to_rest() for backend in backends.values()}
    return FINISHES if places == {OUTSIDE} else SPINS if SPINNING in places else HANGS


@contextmanager
def stage(bindir: Path, method: str, handles_each: int) -> Iterator[Stage]:
    settings = {"io_method": method, "io_max_concurrency": handles_each, "autovacuum": "off"}
    with scratch_folder() as folder, running_server(bindir, settings) as server:
        for source in MODULES:
            library = folder / f"{source.stem}.so"
            run("cc", "-shared", "-fPIC", *module_flags(bindir), source, "-o", library)
            library.chmod(0o755)
        server.sql(
            "CREATE EXTENSION pg_buffercache;"
            "CREATE TABLE t AS SELECT n, lpad('', 950) FROM generate_series(1, 200) n;"
            + "".join(
                f"CREATE FUNCTION {name}({arguments}) RETURNS void"
                f" AS '{folder}/script_calls' LANGUAGE C STRICT;"
                for name, arguments in _FUNCTIONS.items()
            )
        )
        yield Stage(server, folder)


def schedule_named(name: str) -> Schedule:
    if not (found := explain.matching(catalog.load().tlc, name)):
        complaint = f"no check is called {name}" if name else "name a check: make replay BUG=name"
        raise ToolError(f"{complaint}. `make explain` lists the known bugs.")
    return schedules.of_check(found[0])


def main() -> int:
    """`make replay`. The exit status is 0 if the server did what the model said."""
    pg_config = named_file("PG_CONFIG")
    schedule = schedule_named(os.environ.get("BUG", "").strip())
    if not (schedule.is_of_stock or pg_config):
        raise ToolError("the check is of a changed server: name such a server with PG_CONFIG=path")
    chosen = nullcontext(Path(run(pg_config, "--bindir").strip())) if pg_config else programs()
    with chosen as bindir, stage(bindir, schedule.method, schedule.handles_each) as ready:
        seen = ready.replay(schedule)
    print(f"PostgreSQL {ready.version}, io_method = {schedule.method}\n{seen.beside(schedule)}")
    print(f"The server {'did' if seen.matches(schedule) else 'did NOT do'} what the model said.")
    return 0 if seen.matches(schedule) else 1
