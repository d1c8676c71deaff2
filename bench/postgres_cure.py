"""What the cure for PostgreSQL's hang costs, when many backends scan one cold table at once."""

import os
import re
import statistics
from collections.abc import Mapping
from contextlib import ExitStack

from tools.errors import ToolError, exit_with
from tools.postgres import cure, source
from tools.postgres.server import Server, running_server

BACKENDS = (1, 8, 64)
ROUNDS = 21
# Eight rows to a block leave little to do but read. Under a quarter of the pool, no ring is used.
LOAD = """
    CREATE EXTENSION pg_buffercache;
    CREATE TABLE t AS SELECT n, lpad('', 950) FROM generate_series(1, 100000) n;
    VACUUM FREEZE t; CHECKPOINT"""
COMMON = {"shared_buffers": "512MB", "autovacuum": "off", "max_parallel_workers_per_gather": 0}
SETTINGS: Mapping[str, Mapping[str, str]] = {
    "io_uring, from the kernel's cache": {"io_method": "io_uring"},
    "io_uring, direct": {"io_method": "io_uring", "debug_io_direct": "data"},
    "worker, from the kernel's cache": {"io_method": "worker"},
}


def _milliseconds(server: Server, backends: int) -> float:
    """From when all have connected until each has counted the table once."""
    server.sql("SELECT pg_buffercache_evict_relation('t')")
    report = server.pgbench(f"--client={backends}", "-t1", script="SELECT count(*) FROM t")
    if not (rate := re.search(r"^tps = ([\d.]+)", report, re.MULTILINE)):
        raise ToolError(f"pgbench reported no rate\n{report}")
    return 1000 * backends / float(rate[1])


def _medians(servers: list[Server], backends: int, rounds: int) -> list[float]:
    times: list[list[float]] = [[] for _ in servers]
    for number in range(rounds + 1):
        for offset in range(len(servers)):
            turn = (number + offset) % len(servers)
            times[turn].append(_milliseconds(servers[turn], backends))
    return [statistics.median(each[1:]) for each in times]  # The first round only warms up.


def main() -> int:
    rounds = os.environ.get("ROUNDS") or str(ROUNDS)
    if not rounds.isdecimal() or int(rounds) < 1:
        raise ToolError(f"ROUNDS must be a positive number, not {rounds}")
    with (
        source.programs("", source.FAST) as stock,
        source.programs(cure.whole(), source.FAST) as patched,
    ):
        print("| Reads | Backends | Stock, ms | Patched over stock | Stock over stock |")
        print("|---|--:|--:|--:|--:|")
        for name, settings in SETTINGS.items():
            with ExitStack() as stack:
                servers = [
                    stack.enter_context(running_server(bindir, {**COMMON, **settings}))
                    for bindir in (stock, patched, stock)
                ]
                for server in servers:
                    server.sql(LOAD)
                os.sync()
                for backends in BACKENDS:
                    base, cured, twin = _medians(servers, backends, int(rounds))
                    cells = f"{base:.0f} | {cured / base:.2f} | {twin / base:.2f}"
                    print(f"| {name} | {backends} | {cells} |", flush=True)
    return 0


if __name__ == "__main__":
    exit_with(main)
