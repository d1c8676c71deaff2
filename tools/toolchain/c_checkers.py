"""Frama-C with its provers, CBMC and Relacy."""

import os
import re
import shutil
from pathlib import Path

from tools.errors import Unavailable
from tools.toolchain.identity import RELACY_HEADER, identity
from tools.toolchain.install import (
    announce,
    install_packages,
    installed,
    once,
    output_of,
    private_apt,
    require,
)

FRAMA_C_VERSION = 25  # WP's options and its report change from one release to the next
FRAMA_C_PACKAGES = {
    "frama-c": "frama-c-base",
    "why3": "why3",
    "z3": "z3",
    "cvc4": "cvc4",
    "gcc": "gcc",
}

CBMC_MAJOR_VERSION = 6
CBMC_SUITE = "trixie"
CBMC_PACKAGES = ("cbmc=6.6.0-*", "libc6", "libstdc++6", "libgcc-s1", "minisat", "zlib1g")
CBMC_PROGRAMS = ("cbmc", "goto-cc", "goto-instrument")
CBMC_LAUNCHER = """#!/bin/sh
root=$(dirname "$0")
exec "$root/{loader}" --library-path "$root/{libraries}:$root/usr/lib" "$root/usr/bin/{name}" "$@"
"""


def _major_version(program: str, option: str) -> int:
    match = re.match(r"\d+", output_of(f"run {program}", program, option))
    return int(match[0]) if match else 0


def gcc() -> Path:
    require({"gcc": "gcc"})
    return Path("gcc")


def _detect_provers(scratch: Path) -> Path:
    output_of("find Why3's provers", "why3", "--config", scratch / "conf", "config", "detect")
    return scratch / "conf"


@once
def frama_c() -> Path:
    """Frama-C. WHY3CONFIG is set to a private file, so that the user's own is left alone."""
    require(FRAMA_C_PACKAGES)
    if (found := _major_version("frama-c", "-version")) != FRAMA_C_VERSION:
        raise Unavailable(f"the proofs need Frama-C {FRAMA_C_VERSION}, and `frama-c` is {found}")
    os.environ["WHY3CONFIG"] = str(installed(f"why3-{identity('WP')}.conf", _detect_provers))
    return Path("frama-c")


def _debian_mirror() -> str:
    query = ("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE)")
    if shutil.which("apt-get"):
        for line in output_of("list apt's sources", *query).splitlines():
            mirror, _, release = line.partition(" ")
            if release in ("bookworm", "oldstable") and mirror.rstrip("/").endswith("debian"):
                return mirror
        if mirrors := output_of("list apt's sources", *query[:2], *query[3:], "Label: Debian"):
            return mirrors.split()[0]
    raise Unavailable(f"CBMC {CBMC_MAJOR_VERSION} is missing: put `cbmc` on PATH")


def _unpack_cbmc(scratch: Path) -> Path:
    """Debian 12 has no CBMC. Debian 13's runs through its own loader, leaving the system alone."""
    mirror = _debian_mirror()
    announce("unpacking CBMC 6.6.0 and its libraries from Debian 13 into .tools/")
    apt = private_apt(scratch, "deb", f"{mirror} {CBMC_SUITE}")
    output_of("download CBMC", *apt, "download", *CBMC_PACKAGES, cwd=scratch / "archives")
    root = scratch / "root"
    for package in scratch.glob("archives/*.deb"):
        output_of("unpack CBMC", "dpkg-deb", "--extract", package, root)
    loader = next(root.glob("usr/lib/*/ld-linux*")).relative_to(root)
    for name in CBMC_PROGRAMS:
        launcher = root / name
        launcher.write_text(CBMC_LAUNCHER.format(loader=loader, libraries=loader.parent, name=name))
        launcher.chmod(0o755)
    return root


@once
def cbmc() -> Path:
    """CBMC, with goto-cc and goto-instrument beside it."""
    gcc()  # its preprocessor
    present = shutil.which("cbmc")
    if present and _major_version(present, "--version") == CBMC_MAJOR_VERSION:
        return Path(present)
    return installed("cbmc-6.6.0", _unpack_cbmc) / "cbmc"


@once
def relacy() -> Path:
    """Relacy is only headers, so this is the C++ compiler that finds them."""
    require({"g++": "g++"})
    if not Path(RELACY_HEADER).exists():
        install_packages("relacy-dev")
    return Path("g++")
