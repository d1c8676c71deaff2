"""Huge pages make an IO one piece of memory, so every contender gets them, or none does."""

import ctypes
import os
import re
from pathlib import Path

_PR_SET_THP_DISABLE = 41
_PEER_BYTES = 640 << 20


def _reserved_bytes() -> int:
    fields = dict(re.findall(r"^(Huge\w+): +(\d+)", Path("/proc/meminfo").read_text(), re.M))
    return int(fields.get("HugePages_Free", 0)) * int(fields.get("Hugepagesize", 0)) * 1024


def share_out(*, with_peer: bool) -> str:
    """Settles it for every program that this process starts, and says how.

    waitref's programs ask for transparent ones, and malloc can be told to for fio and Berkeley DB.
    PostgreSQL takes only those that are reserved.
    """
    if with_peer and _reserved_bytes() < _PEER_BYTES:
        ctypes.CDLL(None).prctl(_PR_SET_THP_DISABLE, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        return "nobody has huge pages, since vm.nr_hugepages reserves too few for the peer"
    os.environ["GLIBC_TUNABLES"] = "glibc.malloc.hugetlb=1"
    return "everybody asks for huge pages"
