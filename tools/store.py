"""Keeps what is built under the digest of its inputs, so that checks and mutants share it."""

import fcntl
import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

from tools.paths import BUILD

STORE = BUILD / "store"


def key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def contents(files: Iterable[Path]) -> str:
    return key(*(hashlib.sha256(file.read_bytes()).digest() for file in files))


def stored(
    name: str, settings: object, files: Iterable[Path], build: Callable[[Path], object]
) -> Path:
    """The file that `build` writes, whole or not at all. Of several callers, only the first builds.

    It depends on the repr of `settings` and on what `files` hold, wherever they are.
    """
    folder = STORE / f"{name}-{key(settings, contents(files))[:20]}"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / name).exists():
            build(folder / f"partial-{name}")
            (folder / f"partial-{name}").rename(folder / name)
    return folder / name
