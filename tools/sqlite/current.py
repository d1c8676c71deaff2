"""A current SQLite, for the tests to run against beside the system's."""

import os
import shutil
from pathlib import Path

from tools.errors import Unavailable
from tools.toolchain.install import announce, installed, once, output_of

PACKAGE = "sqlite>=3.48"  # the first with SQLITE_FCNTL_NULL_IO


def _install(scratch: Path) -> Path:
    if not shutil.which("micromamba"):
        raise Unavailable("a current SQLite is installed with micromamba, which is not on PATH")
    announce(f"installing {PACKAGE} into .tools/sqlite-current/")
    home = scratch / "sqlite"
    create = ("micromamba", "create", "--yes", "--prefix", home)
    output_of(f"install {PACKAGE}", *create, "--override-channels", "-c", "conda-forge", PACKAGE)
    # Its lib/ also has a libgcc and a zlib, which must not displace the system's.
    (home / "only").mkdir()
    for file in ("lib/libsqlite3.so.0", "bin/sqlite3"):
        (home / "only" / Path(file).name).symlink_to(f"../{file}")
    return home


@once
def _home() -> Path:
    return installed("sqlite-current", _install)


def environment() -> dict[str, str]:
    """Variables under which programs get that library and shell. It may raise Unavailable."""
    variables = dict(os.environ)
    for name in ("LD_LIBRARY_PATH", "PATH"):
        folders = [str(_home() / "only"), variables.get(name)]
        variables[name] = os.pathsep.join(filter(None, folders))
    return variables
