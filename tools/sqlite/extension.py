"""Builds the extension, with or without a seeded bug, and loads it."""

import ctypes
import os
import subprocess
from functools import cache
from pathlib import Path

from tools.errors import ToolError
from tools.paths import ROOT

COMPILE = ("gcc", "-std=c11", "-D_GNU_SOURCE", "-pthread")


def run(*command: str | Path, cwd: Path = ROOT, seconds: int = 600) -> str:
    """Its output, if it succeeds."""
    inherited = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")
    environment = {name: value for name, value in os.environ.items() if name not in inherited}
    done = subprocess.run(
        command,
        cwd=cwd,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=seconds,
        check=False,
    )
    if done.returncode:
        raise ToolError(f"{Path(command[0]).name} failed\n{done.stdout[-4000:]}")
    return done.stdout


def libraries(build: Path) -> list[str]:
    """What the library in that build folder must be linked with."""
    return ["-luring"] if "-luring" in (build / "flags").read_text() else []


def build_from(root: Path, library: Path, target: Path) -> Path:
    """The extension of another source tree, with the archive `library` in it."""
    sources = sorted((root / "src/sqlite").glob("*.c"))
    link = (str(library), *libraries(library.parent))
    run(*COMPILE, "-shared", "-fPIC", f"-I{root}/src", *sources, *link, "-o", target)
    return target


@cache
def sqlite_library() -> ctypes.CDLL:
    """The system's SQLite, which Python's sqlite3 module uses too."""
    return ctypes.CDLL("libsqlite3.so.0")


def load(extension: Path) -> None:
    """Registers the VFS in this process. Not every Python has Connection.load_extension."""
    library, db, message = sqlite_library(), ctypes.c_void_p(), ctypes.c_char_p()
    library.sqlite3_open(b":memory:", ctypes.byref(db))
    library.sqlite3_enable_load_extension(db, 1)
    code = library.sqlite3_load_extension(db, bytes(extension), None, ctypes.byref(message))
    library.sqlite3_close(db)
    if code:
        raise ToolError(f"cannot load {extension}: {os.fsdecode(message.value or b'')}")


def drop_from_kernel_cache(path: Path) -> None:
    """In another process: closing a descriptor here would drop this one's locks on the file."""
    run("dd", f"of={path}", "oflag=nocache", "conv=notrunc,fdatasync", "count=0")
