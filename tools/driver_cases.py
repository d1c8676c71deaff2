"""Which cases each C driver of tests/drivers/ has under each IO method."""

import re
from pathlib import Path

from tools.paths import ROOT

DRIVERS = sorted((ROOT / "tests/drivers").glob("*.c"))
METHODS_OF = {
    "CASE": ("io_uring", "worker", "sync"),
    "ASYNC_CASE": ("io_uring", "worker"),
    "LOCAL_CASE": ("io_uring", "sync"),
    "RINGLESS_CASE": ("worker", "sync"),
    "IO_URING_CASE": ("io_uring",),
    "WORKER_CASE": ("worker",),
    "SYNC_CASE": ("sync",),
    "DISK_CASE": (),
}


def cases_of(driver: Path, method: str) -> list[str]:
    kinds = re.findall(r"^(\w*CASE)\((\w+)\)", driver.read_text(), re.MULTILINE)
    return sorted(name for kind, name in kinds if method in METHODS_OF[kind])
