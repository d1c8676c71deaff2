"""The other compilers that must build the library, and what it takes to run their programs."""

import platform
import re
import shutil
from pathlib import Path

from tools.errors import Unavailable
from tools.process import attempt
from tools.toolchain import debian
from tools.toolchain.install import announce, exclusive, install_packages, installed, once

# Each compiler's packages. The tests' drivers use the kernel's headers, which musl lacks.
PACKAGES = {
    "i686-linux-gnu-gcc": ("gcc-i686-linux-gnu", "libc6-dev-i386-cross"),
    "aarch64-linux-gnu-gcc": ("gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross"),
    "musl-gcc": ("musl-tools", "linux-libc-dev"),
    "clang": ("clang", "libc6-dev"),
}
GCC_14_LIBRARIES = ("libc6", "libisl23", "libmpc3", "libmpfr6", "libgmp10", "libzstd1", "zlib1g")
# The driver finds cc1's launcher and gcc's own files here, and the C library on the system.
GCC_14 = """#!/bin/sh
root=$(dirname "$(readlink -f "$0")")
exec "$root/{triplet}-gcc-14" -B"$root/" -B"$root/gcc/" -fno-use-linker-plugin "$@"
"""
QEMU_MAJOR_VERSION = 10  # 7.2 crashes when a process that has threads forks one that starts more


def _links(compiler: str) -> bool:
    program = "#include <stdio.h>\nint main(void) { return 0; }\n"
    command = (compiler, "-xc", "-", "-o", "/dev/null")
    return bool(shutil.which(compiler)) and not attempt(*command, stdin=program).returncode


def _unpack_gcc_14(scratch: Path) -> Path:
    debian.require_apt("gcc-14 on PATH")
    announce("unpacking gcc 14 from Debian 13 into .tools/")
    triplet = f"{platform.machine()}-linux-gnu"
    own = [f"{part}-14-{triplet.replace('_', '-')}" for part in ("gcc", "cpp")]
    root = debian.unpack(scratch, debian.DEBIAN_13, [*own, "libgcc-14-dev", *GCC_14_LIBRARIES])
    (root / f"usr/libexec/gcc/{triplet}/14/cc1").rename(root / "usr/bin/cc1")
    (root / f"usr/lib/gcc/{triplet}/14").rename(root / "gcc")
    shutil.rmtree(root / "usr/libexec")  # the rest is for C++'s constructors and for LTO
    for name in ("cc1", f"{triplet}-gcc-14"):
        debian.write_launcher(root, name)
    (root / "gcc-14").write_text(GCC_14.format(triplet=triplet))
    (root / "gcc-14").chmod(0o755)
    return root


@once
def _gcc_14() -> Path:
    if not _links("gcc"):  # for the assembler, the linker and the C library
        install_packages("gcc", "libc6-dev")
    if not shutil.which("gcc-14") and shutil.which("apt-cache"):
        with exclusive("apt"):
            policy = attempt("apt-cache", "policy", "gcc-14", variables={"LC_ALL": "C"}).stdout
        if re.search(r"^gcc-14:\n.*\n *Candidate: \d", policy, re.MULTILINE):
            install_packages("gcc-14")
    if shutil.which("gcc-14"):
        return Path("gcc-14")
    return installed("gcc-14", _unpack_gcc_14) / "gcc-14"


def compiler(name: str) -> Path:
    """gcc-14, or one of PACKAGES."""
    if name == "gcc-14":
        return _gcc_14()
    if not _links(name):
        install_packages(*PACKAGES[name])
    return Path(name)


def _unpack_qemu(scratch: Path) -> Path:
    debian.require_apt(f"qemu-aarch64 {QEMU_MAJOR_VERSION} or later on PATH")
    announce("unpacking qemu-aarch64 from Debian 13 into .tools/")
    return debian.unpack(scratch, debian.DEBIAN_13, ["qemu-user"]) / "usr/bin/qemu-aarch64"


@once
def _qemu_aarch64() -> Path:
    if shutil.which("qemu-aarch64"):
        match = re.search(r"version (\d+)", attempt("qemu-aarch64", "--version").stdout)
        if match and int(match[1]) >= QEMU_MAJOR_VERSION:
            return Path("qemu-aarch64")
    return installed("qemu-aarch64", _unpack_qemu)  # it is linked statically


def _c_library_of(name: str) -> Path:
    """The folder that has the target's loader."""
    return (
        Path(attempt(compiler(name), "-print-file-name=libc.so.6").stdout.strip()).resolve().parent
    )


def launcher(name: str) -> list[str | Path]:
    """What comes before a program of that compiler's in a command."""
    if name == "aarch64-linux-gnu-gcc" and platform.machine() != "aarch64":
        return [_qemu_aarch64(), "-L", _c_library_of(name).parent]
    if name != "i686-linux-gnu-gcc":
        return []
    libraries = _c_library_of(name)
    try:
        attempt(libraries / "ld-linux.so.2", "--version")
    except OSError as error:
        raise Unavailable(f"this machine does not run i686 programs: {error.strerror}") from error
    return [libraries / "ld-linux.so.2", "--library-path", libraries]
