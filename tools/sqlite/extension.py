"""Loads the extension into Python, and makes its files cold."""

import ctypes
import os
from functools import cache
from pathlib import Path

from tools.errors import ToolError
from tools.process import run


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
