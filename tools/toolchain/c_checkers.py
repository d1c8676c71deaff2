"""Frama-C with its provers, CBMC and Relacy."""

import json
import re
import shutil
from pathlib import Path

from tools.toolchain import debian
from tools.toolchain.identity import RELACY_HEADER, identity
from tools.toolchain.install import (
    announce,
    install_packages,
    installed,
    installed_in_place,
    once,
    output_of,
    require,
)

FRAMA_C_VERSION = 25  # WP's options and its report change from one release to the next
FRAMA_C_PROGRAMS = ("frama-c", "why3", "z3", "cvc4")
FRAMA_C_PACKAGES = (
    *("frama-c-base=20220511-*", "why3=1.5.1-*", "z3=4.8.12-*", "cvc4=1.8-*"),
    # Frama-C loads these when it starts.
    *("libwhy3-ocaml-dev", "libfindlib-ocaml", "libmenhir-ocaml-dev", "libnum-ocaml"),
    *("libocamlgraph-ocaml-dev", "libppx-deriving-ocaml", "libppx-import-ocaml", "libresult-ocaml"),
    *("libyojson-ocaml", "libzarith-ocaml", "libzip-ocaml", "ocaml-base", "ocaml-compiler-libs"),
    *("libcvc4-7", "libcvc4parser7", "libantlr3c-3.4-0", "libcln6", "libreadline8", "libtinfo6"),
    *("libc6", "libstdc++6", "libgcc-s1", "libgmp10", "zlib1g"),
)
FRAMA_C_VARIABLES = {
    "FRAMAC_SHARE": "$root/usr/share/frama-c",
    "FRAMAC_LIB": "$root/usr/lib/frama-c",
    "FRAMAC_PLUGIN": "$root/usr/lib/frama-c/plugins",
    "OCAMLFIND_CONF": "/dev/null",
    "OCAMLLIB": "$root/usr/lib/ocaml",
    "OCAMLPATH": "$root/usr/lib/ocaml:$root/usr/lib/ocaml/METAS",
    "WHY3LIB": "$root/usr/lib/ocaml/why3",
    "PATH": "$root:$PATH",
}
# Why3 takes each prover's command and driver from its own list, by name and version.
WHY3_PROVERS = """
[partial_prover]
name = "CVC4"
path = "cvc4"
version = "1.8"

[partial_prover]
name = "Z3"
path = "z3"
version = "4.8.12"
"""

CBMC_MAJOR_VERSION = 6
CBMC_PACKAGES = ("cbmc=6.6.0-*", "libc6", "libstdc++6", "libgcc-s1", "minisat", "zlib1g")
CBMC_PROGRAMS = ("cbmc", "goto-cc", "goto-instrument")


def _on_path(program: str, option: str, major_version: int) -> bool:
    if not shutil.which(program):
        return False
    match = re.match(r"\d+", output_of(f"run {program}", program, option))
    return bool(match and int(match[0]) == major_version)


def gcc() -> Path:
    require({"gcc": "gcc"})
    return Path("gcc")


def _detect_provers(scratch: Path) -> Path:
    output_of("find Why3's provers", "why3", "--config", scratch / "conf", "config", "detect")
    return scratch / "conf"


def _unpack_frama_c(scratch: Path) -> Path:
    debian.require_apt(f"Frama-C {FRAMA_C_VERSION} on PATH, with why3, z3 and cvc4")
    announce("unpacking Frama-C 25 and its provers from Debian 12 into .tools/")
    root = debian.unpack(scratch, debian.DEBIAN_12, FRAMA_C_PACKAGES)
    debian.write_launcher(root, "frama-c", FRAMA_C_VARIABLES)
    for prover in ("z3", "cvc4"):
        debian.write_launcher(root, prover)
    return root


@once
def frama_c() -> Path:
    gcc()  # its preprocessor
    if all(map(shutil.which, FRAMA_C_PROGRAMS)) and _on_path(
        "frama-c", "-version", FRAMA_C_VERSION
    ):
        return Path("frama-c")
    return installed("frama-c-25", _unpack_frama_c) / "frama-c"


@once
def why3_data() -> Path:
    """The folder with the drivers and the library of the Why3 in that Frama-C."""
    if frama_c().is_absolute():
        return frama_c().parent / "usr/share/why3"
    return Path(output_of("find Why3's files", "why3", "--print-datadir").strip())


def why3_settings(megabytes: int) -> str:
    """The first section of a configuration for that Why3."""
    data = json.dumps(str(why3_data()), ensure_ascii=False)
    return f"[main]\nmagic = 14\nmemlimit = {megabytes}\ndatadir = {data}\n"


@once
def why3_configuration() -> Path:
    """A file for WHY3CONFIG that names CVC4 and Z3, so that the user's own is left alone."""
    if not frama_c().is_absolute():
        return installed(f"why3-{identity('WP')}.conf", _detect_provers)

    def write(home: Path) -> None:
        home.mkdir()
        (home / "why3.conf").write_text(why3_settings(1000) + WHY3_PROVERS, "utf-8")

    return installed_in_place("why3", write) / "why3.conf"


def _unpack_cbmc(scratch: Path) -> Path:
    debian.require_apt(f"CBMC {CBMC_MAJOR_VERSION} on PATH")
    announce("unpacking CBMC 6.6.0 and its libraries from Debian 13 into .tools/")
    root = debian.unpack(scratch, debian.DEBIAN_13, CBMC_PACKAGES)
    for name in CBMC_PROGRAMS:
        debian.write_launcher(root, name)
    return root


@once
def cbmc() -> Path:
    """CBMC, with goto-cc and goto-instrument beside it."""
    gcc()  # its preprocessor
    if _on_path("cbmc", "--version", CBMC_MAJOR_VERSION):
        return Path(str(shutil.which("cbmc")))
    return installed("cbmc-6.6.0", _unpack_cbmc) / "cbmc"


@once
def relacy() -> Path:
    """Relacy is only headers, so this is the C++ compiler that finds them."""
    require({"g++": "g++"})
    if not Path(RELACY_HEADER).exists():
        install_packages("relacy-dev")
    return Path("g++")
