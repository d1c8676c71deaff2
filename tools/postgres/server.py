"""A throw-away cluster. It listens only on a socket in its own private folder."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from tools.errors import ToolError, Unavailable
from tools.postgres.scratch import scratch_folder, server_user
from tools.postgres.session import Session

METHODS = ("sync", "worker", "io_uring")
TIMEOUT_SECONDS = 120
# No PG* variable may redirect a client, and at debug levels the server logs its environment.
ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C"}
_NO_IO_URING = "could not setup io_uring queue"


def require_io_uring(server_output: str) -> None:
    """A kernel that forbids io_uring is no fault of what was to be checked."""
    if _NO_IO_URING in server_output:
        raise Unavailable(f"this kernel does not let PostgreSQL use io_uring\n{server_output}")


class Server:
    def __init__(self, bindir: Path, home: Path) -> None:
        self._bindir, self._home = bindir, home
        self._psql_options = ("-XqAt", "-vON_ERROR_STOP=1", f"-h{home}", "-Upostgres")
        self.data, self.log = home / "data", home / "server.log"

    def _run(self, program: str, *words: str, script: str = "") -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                [self._bindir / program, *words],
                cwd=self._home,
                user=server_user(),
                env=ENVIRONMENT,
                input=script,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise ToolError(f"{program} did not finish in {TIMEOUT_SECONDS} s") from error

    def _psql(self, script: str) -> subprocess.CompletedProcess[str]:
        return self._run("psql", *self._psql_options, script=script)

    def session(self) -> Session:
        return Session([self._bindir / "psql", *self._psql_options], ENVIRONMENT)

    def pgbench(self, *options: str, script: str) -> str:
        connection = (f"--host={self._home}", "--username=postgres")
        done = self._run(
            "pgbench", *connection, "-n", "--file=-", *options, "postgres", script=script
        )
        if done.returncode:
            raise ToolError(f"pgbench failed\n{done.stderr}")
        return done.stdout

    def create(self, settings: Mapping[str, object]) -> None:
        done = self._run("initdb", "-Ddata", "--username=postgres", "--auth=trust", "--no-sync")
        if done.returncode:
            raise ToolError(f"initdb failed\n{done.stderr}")
        self.configure({**settings, "listen_addresses": "", "unix_socket_directories": self._home})

    def configure(self, settings: Mapping[str, object]) -> None:
        """Takes effect at the next start."""
        with (self.data / "postgresql.conf").open("a", encoding="utf-8") as conf:
            for name, value in settings.items():
                quoted = str(value).replace("\\", "\\\\").replace("'", "''")
                print(f"{name} = '{quoted}'", file=conf)

    def start(self) -> None:
        if self._run("pg_ctl", "-Ddata", f"--log={self.log}", "start").returncode:
            last_words = self.log.read_bytes()[-3000:].decode(errors="replace")
            require_io_uring(last_words)
            raise ToolError(f"PostgreSQL did not start\n{last_words}")

    def stop(self, mode: str = "fast") -> None:
        done = self._run("pg_ctl", "-Ddata", f"--mode={mode}", "stop")
        if done.returncode and (self.data / "postmaster.pid").exists():
            raise ToolError(f"PostgreSQL did not stop\n{done.stderr}")

    def sql(self, script: str) -> str:
        """Runs `script` in a new session, and returns its rows."""
        done = self._psql(script)
        if done.returncode:
            raise ToolError(f"psql failed\n{done.stderr}")
        return done.stdout.strip()

    def sql_fails(self, script: str) -> bool:
        return self._psql(script).returncode != 0

    def crash(self) -> None:
        """Kills this server's checkpointer, and waits for the recovery that follows."""
        query = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'"
        victim = self.sql(query)
        os.kill(int(victim), signal.SIGKILL)
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while self._psql(query).stdout.strip() in ("", victim):
            if time.monotonic() > deadline:
                raise ToolError(f"PostgreSQL did not recover in {TIMEOUT_SECONDS} s")
            time.sleep(0.2)


@contextmanager
def running_server(bindir: Path, settings: Mapping[str, object]) -> Iterator[Server]:
    """A new cluster, stopped and removed afterwards together with its log."""
    with scratch_folder(private=True) as home:
        server = Server(bindir, home)
        server.create(settings)
        server.start()
        yield server
