"""Makes a real server take every kind of handle step, and log it."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.errors import ToolError
from tools.postgres.install import programs
from tools.postgres.server import Server, running_server

SESSIONS = 4
# The table outgrows the pool, and small IOs on few handles make backends wait for a free one.
_SETTINGS = {
    "shared_buffers": "4MB",
    "io_combine_limit": 2,
    "io_max_concurrency": 8,
    "synchronize_seqscans": "off",
    "fsync": "off",
}
_LOAD = """
CREATE TABLE t AS SELECT n, lpad('', 950) AS filler FROM generate_series(1, 6000) n;
CREATE INDEX ON t (n);
VACUUM FREEZE t;
"""
_READS = """
SELECT count(*) FROM t;
BEGIN; DECLARE part CURSOR FOR TABLE t; MOVE 500 IN part; ROLLBACK;
SET enable_seqscan = off; SET enable_indexscan = off;
SELECT max(filler) FROM t WHERE n BETWEEN 1000 AND 2000;
"""
_LOCAL_BUFFERS = """
SET temp_buffers = 100;
CREATE TEMP TABLE mine AS SELECT * FROM t LIMIT 1500;
SELECT count(*) FROM mine;
"""
_PARALLEL = """
SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;
SELECT max(filler) FROM t;
"""
# Each leaves a scan with reads in flight: by an error, and by the end of the process.
_ABANDONED_SCANS = (
    "SELECT max(filler), sum(1 / (n - 3000)) FROM t",
    "SELECT max(filler) FROM t "
    "WHERE CASE n WHEN 3000 THEN pg_terminate_backend(pg_backend_pid()) END",
)


def _session(server: Server) -> None:
    for script in (_READS, _LOCAL_BUFFERS, _PARALLEL):
        server.sql(script)
    for script in _ABANDONED_SCANS:
        if not server.sql_fails(script):
            raise ToolError(f"this should have failed: {script}")


def _round(server: Server) -> None:
    with ThreadPoolExecutor(SESSIONS) as pool:
        list(pool.map(_session, [server] * SESSIONS))


def record(method: str, destination: Path) -> None:
    """Logs rounds of concurrent sessions, with a crash and then a restart between them."""
    with programs() as bindir, running_server(bindir, {**_SETTINGS, "io_method": method}) as server:
        server.sql(_LOAD)
        server.stop()
        server.configure({"log_min_messages": "debug5"})
        server.start()
        _round(server)
        server.crash()
        _round(server)
        server.stop()
        server.start()
        _round(server)
        server.stop()
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(server.log, destination)
