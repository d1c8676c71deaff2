"""Builds PostgreSQL from its source, as it is and with a patch."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tools.errors import Unavailable
from tools.postgres.scratch import scratch_folder
from tools.process import attempt, run
from tools.toolchain import debian
from tools.toolchain.install import (
    announce,
    check_hash,
    install_packages,
    installed,
    installed_in_place,
    named_file,
    once,
    output_of,
    require,
)

VERSION = "18.6"
SHA256 = "555610c24d53e4316da5b7d3fc25c279d96856d5e0e23ee308c328c5fa881d9f"
_TARBALL = f"postgresql-18_{VERSION}.orig.tar.bz2"
_CONFIGURATION = (
    *("--with-liburing", "--without-icu", "--without-readline", "--without-zlib"),
    *("--enable-tap-tests", "--enable-injection-points", "--enable-depend"),
)
# What each kind of build adds to that.
CHECKED, FAST = "checked", "fast"
_KINDS = {CHECKED: ("--enable-cassert", "CFLAGS=-O1"), FAST: ("CFLAGS=-O2",)}
# The installation is copied to where the server's user can reach it, and must work from there.
_MAKE = ("make", "--silent", "rpathdir=$$ORIGIN/../lib")
_PROGRAMS = ("bison", "bzip2", "flex", "patch", "perl", "pkg-config")


def _download(scratch: Path) -> Path:
    debian.download_source(scratch, "postgresql-18", "sid")
    if not (scratch / _TARBALL).exists():
        raise Unavailable(
            f"Debian no longer has PostgreSQL {VERSION}'s source;"
            f" set POSTGRES_SOURCE to a copy of postgresql-{VERSION}.tar.bz2"
        )
    return scratch / _TARBALL


def _build(kind: str, home: Path) -> None:
    tarball = named_file("POSTGRES_SOURCE") or installed(_TARBALL, _download)
    check_hash(tarball, SHA256)
    require({program: program for program in _PROGRAMS})
    if attempt("perl", "-MIPC::Run", "-e1").returncode:
        install_packages("libipc-run-perl")
    announce(f"building PostgreSQL {VERSION} in {home}, which takes some minutes")
    tree = home / "tree"
    tree.mkdir(parents=True)
    step = partial(output_of, "build PostgreSQL", cwd=tree)
    step("tar", "--extract", "--strip-components=1", f"--file={tarball}")
    step("./configure", "--prefix=/postgres", *_CONFIGURATION, *_KINDS[kind])
    jobs, place = f"--jobs={len(os.sched_getaffinity(0))}", f"DESTDIR={home}"
    for folder in (".", "contrib/pg_buffercache"):
        step(*_MAKE, jobs, f"--directory={folder}")
        step(*_MAKE, place, f"--directory={folder}", "install")


def _stock_of(kind: str) -> Callable[[], Path]:
    """Gives a folder with the built `tree`, and its installation, `postgres`."""
    return once(partial(installed_in_place, f"postgres-{VERSION}-{kind}", partial(_build, kind)))


_STOCK = {kind: _stock_of(kind) for kind in _KINDS}


def tree(kind: str = CHECKED) -> Path:
    return _STOCK[kind]() / "tree"


def _build_patched(patch: str, kind: str, scratch: Path) -> Path:
    copy, kept = scratch / "tree", scratch / "kept"
    run("cp", "--archive", tree(kind), copy)
    failure = f"the patch does not apply to PostgreSQL {VERSION}"
    run("patch", "--strip=1", "--batch", cwd=copy, stdin=patch, failure=failure)
    failure = "PostgreSQL does not build with the patch"
    run(*_MAKE, "--directory=src/backend", "postgres", cwd=copy, seconds=None, failure=failure)
    kept.mkdir()
    (copy / "src/backend/postgres").rename(kept / "postgres")
    ordinary = patch.partition("---")[0]  # the description
    for file in dict.fromkeys(re.findall(r"^\+\+\+ b/(\S+)", patch, re.MULTILINE)):
        labels = (f"--label=a/{file}", f"--label=b/{file}")
        ordinary += attempt("diff", "-up", *labels, tree(kind) / file, copy / file).stdout
    (kept / "ordinary.patch").write_text(ordinary, encoding="utf-8")
    return kept


def _patched(patch: str, kind: str) -> Path:
    name = f"postgres-{VERSION}-{kind}-{hashlib.sha256(patch.encode()).hexdigest()[:16]}"
    return installed(name, partial(_build_patched, patch, kind))


def with_context(patch: str) -> str:
    """The same change with context lines, taken from the patched tree."""
    return (_patched(patch, CHECKED) / "ordinary.patch").read_text(encoding="utf-8")


@contextmanager
def programs(patch: str = "", kind: str = CHECKED) -> Iterator[Path]:
    """The bin folder of a temporary installation. The patch may change the server alone."""
    stock, patched = _STOCK[kind](), patch and _patched(patch, kind)
    with scratch_folder() as scratch:
        home = scratch / "postgres"
        shutil.copytree(stock / "postgres", home, symlinks=True)
        if patched:
            shutil.copyfile(patched / "postgres", home / "bin/postgres")
        yield home / "bin"
