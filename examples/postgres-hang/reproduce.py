#!/usr/bin/env python3
"""Make a scan hang behind an idle backend's io_uring reads, on a stock PostgreSQL 18 or 19.

In each trial one session reads part of a cold table through a cursor and then idles, while a
second counts the same table. If the second falls asleep on a read that the first has not yet
submitted, nobody reaps that read's completion until the first commits.

That race is rare. With --force there are two trials, in which aio_stop/ holds the first session at
each of the two places where it can happen. This needs a C compiler and the server's headers too.

Needs Python 3.10, initdb, pg_ctl, psql and contrib's pg_buffercache. The cluster is temporary
and listens on a private socket. Exit status: 0 no stall, 1 a stall, 2 it could not be tried.
"""

import argparse
import os
import queue
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

ROWS = 1000  # eight to a block
PATIENCE = 3  # seconds; the count takes milliseconds
GIVE_UP = 60  # seconds, for any one command
# The owner logs between claiming a buffer and submitting, so these only lengthen the window.
WIDEN = ["log_min_messages=debug5", "debug_io_direct=data", "io_combine_limit=4"]
# For --force: the state before which the owner is held, and where the waiter then falls asleep.
ROUTES = {"DEFINED": "BufferIo", "SUBMITTED": "AioIoCompletion"}
ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C"}  # no PG* variable may redirect a client


class Session:
    """One connection, whose answers can be awaited with a time limit."""

    def __init__(self, psql: "subprocess.Popen[str]") -> None:
        self.psql = psql
        self.answers: queue.Queue[str] = queue.Queue()
        threading.Thread(target=self.collect, daemon=True).start()
        self.pid = self.run("SELECT pg_backend_pid()")

    def collect(self) -> None:
        assert self.psql.stdout
        rows: list[str] = []
        for row in self.psql.stdout:
            if row == "--done\n":
                self.answers.put("".join(rows).strip())
                rows.clear()
            else:
                rows.append(row)
        self.answers.put(f"--lost {''.join(rows)}")

    def start(self, sql: str) -> None:
        print(f"{sql};\n\\echo --done", file=self.psql.stdin, flush=True)

    def finish(self, seconds: float = GIVE_UP) -> str:
        answer = self.answers.get(timeout=seconds)
        if answer.startswith("--lost"):
            raise RuntimeError(f"psql ended:{answer.removeprefix('--lost')}")
        return answer

    def run(self, sql: str) -> str:
        self.start(sql)
        return self.finish()


@contextmanager
def cluster(bindir: Path, home: Path, settings: list[str]) -> Iterator[list[Session]]:
    """Starts a new server in `home`, and gives three sessions on it."""
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    if user:
        shutil.chown(home, user)

    def call(program: str, *words: str, check: bool = True) -> None:
        command = [str(bindir / program), "-D", "data", *words]
        done = subprocess.run(
            command, cwd=home, user=user, env=ENVIRONMENT, capture_output=True, check=False
        )
        if check and done.returncode:
            log = b"".join(path.read_bytes()[-3000:] for path in home.glob("log"))
            raise RuntimeError(f"{program}: {(done.stderr + log).decode(errors='replace')}")

    call("initdb", "--username=postgres", "--auth=trust", "--no-sync")
    with (home / "data/postgresql.conf").open("a") as conf:
        print("listen_addresses=''", f"unix_socket_directories='{home}'", sep="\n", file=conf)
        print(*settings, sep="\n", file=conf)
    psql = [str(bindir / "psql"), "-XqAt", "-vON_ERROR_STOP=1", f"-h{home}", "-Upostgres"]
    with ExitStack() as stack:
        stack.callback(call, "pg_ctl", "--mode=immediate", "stop", check=False)
        call("pg_ctl", "--log=log", "start")
        sessions = []
        for _ in range(3):
            pipe, both = subprocess.PIPE, subprocess.STDOUT
            client = subprocess.Popen(
                psql, env=ENVIRONMENT, stdin=pipe, stdout=pipe, stderr=both, text=True
            )
            stack.callback(client.kill)
            sessions.append(Session(client))
        yield sessions


def await_true(test: Callable[[], bool], failure: str) -> None:
    end = time.monotonic() + GIVE_UP
    while not test():
        if time.monotonic() > end:
            raise RuntimeError(failure)
        time.sleep(0.005)


def begin_cold(owner: Session, observer: Session) -> None:
    observer.run("SELECT pg_buffercache_evict_relation('t')")
    owner.run("BEGIN; DECLARE part CURSOR FOR TABLE t")


def races(args: argparse.Namespace, home: Path, sessions: list[Session]) -> Iterator[str]:
    """Starts a trial for each step that the caller takes, with the two sessions at once."""
    owner, waiter, observer = sessions
    choose, end = random.Random(0), time.monotonic() + args.seconds
    while time.monotonic() < end:
        begin_cold(owner, observer)
        owner.start(f"MOVE {choose.randrange(1, ROWS // 3)} IN part")
        waiter.start("SELECT count(*) FROM t")
        yield ""
        os.truncate(home / "log", 0)


def build_aio_stop(bindir: Path, home: Path) -> Path:
    source, library = Path(__file__).resolve().parent / "aio_stop/aio_stop.c", home / "aio_stop.so"
    headers = subprocess.check_output([bindir / "pg_config", "--includedir-server"], text=True)
    (home / "xlocale.h").touch()  # conda-forge's headers ask for one that glibc has dropped
    flags = ["-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{headers.strip()}", f"-idirafter{home}"]
    subprocess.run(["cc", *flags, source, "-o", library], check=True)
    library.chmod(0o755)
    return library


def forced_races(args: argparse.Namespace, home: Path, sessions: list[Session]) -> Iterator[str]:
    """The same, but the waiter is asleep before the owner may go on to submit."""
    owner, waiter, observer = sessions
    gate = home / "gate"
    owner.run(f"LOAD '{build_aio_stop(args.bindir, home)}'; SET aio_stop.gate = '{gate}'")
    owner.run("SET log_min_messages = debug5")
    # This brings in the catalogs, whose reads would be counted too.
    owner.run("BEGIN; DECLARE part CURSOR FOR TABLE t; MOVE 1 IN part; COMMIT")
    # The cursor waits for its first read. The second is look-ahead, which sync does not have.
    skip = 0 if args.method == "sync" else 1
    for state, event in ROUTES.items():
        begin_cold(owner, observer)
        owner.run(f"SET aio_stop.state = {state!r}; SET aio_stop.skip = {skip}")
        owner.start("SET aio_stop.stops = 1; MOVE 1 IN part")
        await_true(gate.is_symlink, f"the owner did not stop before {state}")
        waiter.start("SELECT count(*) FROM t")
        query = f"SELECT wait_event = '{event}' FROM pg_stat_activity WHERE pid = {waiter.pid}"
        await_true(lambda q=query: observer.run(q) == "t", f"the waiter did not sleep in {event}")
        gate.unlink()
        yield f", where the waiter came before {state}"


def outcome(owner: Session, waiter: Session, observer: Session) -> str | None:
    """Ends a trial. Returns the evidence, if the waiter stalled."""
    owner.finish()
    try:
        waiter.finish(PATIENCE)
    except queue.Empty:
        handles = observer.run(
            "SELECT format('    io %s %s %s', io_id, state, target_desc) "
            f"FROM pg_aios WHERE pid = {owner.pid}"
        )
        activity = "SELECT format('pid %s is %s, waiting on %s', pid, state, wait_event) "
        activity += "FROM pg_stat_activity WHERE pid = "
        waiting, idling = (observer.run(activity + who.pid) for who in (waiter, owner))
        blocked, began = waiter.answers.empty(), time.monotonic()
        owner.run("COMMIT")
        count = waiter.finish()
        milliseconds = 1000 * (time.monotonic() - began)
        if not (blocked and waiting.endswith(("BufferIo", "AioIoCompletion"))):
            return None  # merely a slow machine
        return (
            f"  waiter, after {PATIENCE} s: {waiting}\n  owner: {idling}\n"
            f"  the owner's rows in pg_aios:\n    {handles}\n"
            f"  the waiter counted {count} rows {milliseconds:.0f} ms after the owner's COMMIT"
        )
    owner.run("COMMIT")
    return None


def hunt(args: argparse.Namespace, home: Path) -> int:
    """Runs trials until the time or the wanted stalls are reached. Returns the stalls."""
    settings = [f"io_method={args.method}", *([] if args.defaults or args.force else WIDEN)]
    with cluster(args.bindir.resolve(), home, settings) as sessions:
        observer = sessions[-1]
        print(observer.run("SELECT version()"), f"Linux {os.uname().release}", sep="\n")
        print("settings:", *settings, flush=True)
        observer.run(
            "CREATE EXTENSION pg_buffercache; CREATE TABLE t WITH (autovacuum_enabled = off) AS "
            f"SELECT n, lpad('', 950) AS filler FROM generate_series(1, {ROWS}) n; VACUUM FREEZE t"
        )
        stalls = trials = 0
        for how in (forced_races if args.force else races)(args, home, sessions):
            trials += 1
            if evidence := outcome(*sessions):
                stalls += 1
                print(f"stall in trial {trials}{how}\n{evidence}", flush=True)
            if stalls == args.stalls and not args.force:
                break
    print(f"stalls: {stalls}, trials: {trials}")
    return stalls


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--bindir", type=Path, required=True, help="as `pg_config --bindir` says")
    parser.add_argument("--method", choices=("io_uring", "worker", "sync"), default="io_uring")
    parser.add_argument("--seconds", type=float, default=60, help="start no trial after this (60)")
    parser.add_argument("--stalls", type=int, default=1, help="stop after this many (1)")
    parser.add_argument("--defaults", action="store_true", help="change no setting but io_method")
    parser.add_argument("--force", action="store_true", help="force each of the two races once")
    args = parser.parse_args()
    if not (args.seconds > 0 and args.stalls > 0):
        parser.error("--seconds and --stalls must be positive")
    for ending in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(ending, lambda *_: sys.exit(2))  # so that the server is stopped
    try:
        with tempfile.TemporaryDirectory(prefix="pg-hang-") as home:
            return 1 if hunt(args, Path(home)) else 0
    except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
    except queue.Empty:
        print(f"error: a session gave no answer in {GIVE_UP} s", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
