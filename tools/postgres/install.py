"""Installs conda-forge's PostgreSQL, which is built with io_uring."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tools.errors import Unavailable
from tools.paths import BUILD
from tools.postgres.scratch import scratch_folder, server_user
from tools.process import run
from tools.toolchain.install import announce, exclusive, installed_in_place, once, output_of

MAJOR_VERSION = 18


def _install(home: Path) -> None:
    if not shutil.which("micromamba"):
        raise Unavailable("micromamba is missing, and is needed to install PostgreSQL")
    announce(f"installing PostgreSQL {MAJOR_VERSION} from conda-forge into {home}")
    output_of(
        "install PostgreSQL",
        *("micromamba", "create", "--yes", "--quiet", "--prefix", home),
        *("--override-channels", "--channel", "conda-forge", f"postgresql={MAJOR_VERSION}"),
    )


@once
def installation() -> Path:
    return installed_in_place(f"postgres-{MAJOR_VERSION}", _install)


@contextmanager
def programs() -> Iterator[Path]:
    """The bin folder; a temporary installation's if the server's user cannot reach the checkout."""
    home = installation()
    probe = ["test", "-x", str(home / "bin/postgres")]
    if subprocess.run(probe, user=server_user(), check=False).returncode == 0:
        yield home / "bin"
        return
    with scratch_folder() as scratch:
        home = scratch / home.name
        with exclusive("postgres"):
            _install(home)
        yield home / "bin"


def module_flags(bindir: Path) -> list[str]:
    """What a compiler needs to build a module for this server."""
    # conda-forge's headers ask for one that glibc has dropped.
    stand_ins = BUILD / "postgres" / "include"
    stand_ins.mkdir(parents=True, exist_ok=True)
    (stand_ins / "xlocale.h").touch()
    headers = run(bindir / "pg_config", "--includedir-server").strip()
    return ["-D_GNU_SOURCE", "-isystem", headers, "-idirafter", str(stand_ins)]
