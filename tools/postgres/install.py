"""Installs conda-forge's PostgreSQL, which is built with io_uring."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tools.errors import Unavailable
from tools.paths import TOOLS_DIR
from tools.toolchain.install import announce, exclusive, once, output_of

MAJOR_VERSION = 18


def server_user() -> str | None:
    """Whom to run the server as, since it refuses to run as root. None is the caller."""
    return "nobody" if os.geteuid() == 0 else None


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
    home = TOOLS_DIR / f"postgres-{MAJOR_VERSION}"
    stamp = home / "installed.txt"
    # An environment holds absolute paths, so it is made again when the checkout has moved.
    with exclusive("postgres"):
        if not stamp.exists() or stamp.read_text() != str(home):
            shutil.rmtree(home, ignore_errors=True)
            _install(home)
            stamp.write_text(str(home))
    return home


@contextmanager
def programs() -> Iterator[Path]:
    """The bin folder; a temporary installation's if the server's user cannot reach the checkout."""
    home = installation()
    probe = ["test", "-x", str(home / "bin/postgres")]
    if subprocess.run(probe, user=server_user(), check=False).returncode == 0:
        yield home / "bin"
        return
    with tempfile.TemporaryDirectory(prefix="postgres-") as scratch:
        Path(scratch).chmod(0o755)
        home = Path(scratch) / home.name
        with exclusive("postgres"):
            _install(home)
        yield home / "bin"
