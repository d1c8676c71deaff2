"""What every installer shares."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, wraps
from pathlib import Path

from tools.errors import Unavailable
from tools.paths import ROOT, TOOLS_DIR
from tools.process import attempt


def announce(message: str) -> None:
    print(f"setup: {message}", file=sys.stderr, flush=True)


def once(find: Callable[[], Path]) -> Callable[[], Path]:
    """Makes one attempt a run, however many checks ask. A failure is remembered too."""
    lock = threading.Lock()

    @cache
    def first() -> Path | Unavailable:
        try:
            return find()
        except Unavailable as error:
            return error

    @wraps(find)
    def answer() -> Path:
        with lock:
            found = first()
        if isinstance(found, Unavailable):
            raise Unavailable(str(found))
        return found

    return answer


@contextmanager
def exclusive(name: str) -> Iterator[None]:
    """Keeps other threads, and other runs of make, from installing the same thing."""
    TOOLS_DIR.mkdir(exist_ok=True)
    with (TOOLS_DIR / f".{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def installed(name: str, make: Callable[[Path], Path]) -> Path:
    """`.tools/name`, whole or absent. `make` builds it in a scratch folder and returns its path."""
    target = TOOLS_DIR / name
    if not target.exists():
        with exclusive(name), tempfile.TemporaryDirectory(dir=TOOLS_DIR) as scratch:
            if not target.exists():
                make(Path(scratch)).rename(target)
    return target


def installed_in_place(name: str, make: Callable[[Path], None]) -> Path:
    """`.tools/name`, for what holds its own absolute path. It is made again if that has changed."""
    home = TOOLS_DIR / name
    stamp = home / "installed.txt"
    with exclusive(name):
        if not stamp.exists() or stamp.read_text() != str(home):
            shutil.rmtree(home, ignore_errors=True)
            make(home)
            stamp.write_text(str(home))
    return home


def output_of(purpose: str, *command: str | Path, cwd: Path = ROOT) -> str:
    try:
        done = attempt(*command, cwd=cwd)
    except OSError as error:
        raise Unavailable(f"cannot {purpose}: {command[0]}: {error.strerror}") from error
    if done.returncode:
        last_words = "\n".join((done.stdout + done.stderr).splitlines()[-15:])
        raise Unavailable(f"cannot {purpose}: {Path(command[0]).name} failed\n{last_words}")
    return done.stdout or done.stderr


def install_packages(*packages: str) -> None:
    with exclusive("apt"):
        done = subprocess.run(
            ["sh", ROOT / "tools/apt-install.sh", *packages],
            stdout=subprocess.PIPE,
            text=True,
            check=False,
        )
    if done.returncode:
        raise Unavailable(done.stdout.strip())


def require(packages: Mapping[str, str]) -> None:
    """Installs the Debian package of each program that is not on PATH."""
    if missing := [package for program, package in packages.items() if not shutil.which(program)]:
        install_packages(*missing)


def check_hash(path: Path, expected: str) -> None:
    actual = hashlib.sha256(path.read_bytes()).hexdigest()
    if actual != expected:
        raise Unavailable(f"{path.name} was discarded: its SHA-256 is {actual}, not {expected}")


def named_file(variable: str) -> Path | None:
    """The file that the user chose by setting `variable`, if any."""
    if not (value := os.environ.get(variable)):
        return None
    path = Path(shutil.which(value) or value).expanduser().absolute()
    if not path.is_file():
        raise Unavailable(f"{variable}={value} is not a file")
    return path
