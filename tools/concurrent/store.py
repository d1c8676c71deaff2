"""Keeps what is built under the digest of its inputs, so that a mutant rebuilds little."""

import fcntl
import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

from tools.paths import BUILD

FOLDER = Path("proofs/concurrent")
WORK = BUILD / "concurrent"


def stored(name: str, inputs: Iterable[bytes], build: Callable[[Path], None]) -> Path:
    """The file that `build` writes for these inputs. Of several callers, only the first builds."""
    key = hashlib.sha256(b"".join(hashlib.sha256(each).digest() for each in inputs))
    folder = WORK / "store" / f"{name}-{key.hexdigest()[:20]}"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / name).exists():
            build(folder / f"partial-{name}")
            (folder / f"partial-{name}").rename(folder / name)
    return folder / name
