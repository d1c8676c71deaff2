"""What the SQLite extension is tested with: a current SQLite, and SQLite's own test programs."""

import os
import shutil
from pathlib import Path

from tools.errors import Unavailable
from tools.toolchain import debian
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


def _download(scratch: Path) -> Path:
    announce("unpacking SQLite's test programs from Debian's source package into .tools/")
    debian.download_source(scratch, "sqlite3", debian.DEBIAN_12)
    (scratch / "root").mkdir()
    members = ("--strip-components=1", "--wildcards", "*/mptest/*", "*/test/speedtest1.c")
    tarball = next(scratch.glob("sqlite3_*.orig.tar.*z"))
    output_of("unpack SQLite", "tar", "-xf", tarball, *members, cwd=scratch / "root")
    return scratch / "root"


@once
def upstream_programs() -> Path:
    """The sources of mptest and speedtest1."""
    return installed("sqlite-test-programs", _download)
