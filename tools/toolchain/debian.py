"""Takes packages from any Debian release and unpacks them privately, leaving the system alone.

No one release has every checker: Frama-C is in Debian 12 only, and CBMC 6 in Debian 13 only.
"""

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from tools.errors import Unavailable
from tools.toolchain.install import install_packages, output_of

DEBIAN_12, DEBIAN_13 = "bookworm", "trixie"
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
# Where a derivative, such as Ubuntu, records the address of Debian's own archive.
ARCHIVE_RECORD = Path("/usr/share/python-apt/templates/Debian.info")

# Frama-C splits its paths at spaces, and the loader at colons, so the folder gets a plain name.
_LAUNCHER = """#!/bin/sh
exec 9<"$(dirname "$(readlink -f "$0")")"
root=/proc/$$/fd/9
{exports}exec $root/{loader} --library-path $root/{libraries}:$root/usr/lib:$root/{old} \\
    $root/usr/bin/{name} "$@"
"""


def _own_mirrors() -> list[str]:
    """The mirrors of Debian from which this system has downloaded a list of packages."""
    query = ("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian")
    return output_of("list apt's sources", *query).split()


def _mirror() -> str:
    if chosen := os.environ.get("DEBIAN_MIRROR"):
        return chosen
    if not _own_mirrors() and not ARCHIVE_RECORD.exists():
        install_packages("python-apt-common")
    if mirrors := _own_mirrors():
        return mirrors[0]
    if match := re.search(r"^BaseURI: *(\S+)", ARCHIVE_RECORD.read_text("utf-8"), re.MULTILINE):
        return match[1]
    raise Unavailable("apt knows no Debian mirror: name one with DEBIAN_MIRROR=address")


def _private_apt(scratch: Path, kind: str, release: str) -> list[str]:
    """An apt-get that knows only this release, and writes only in `scratch`."""
    if not KEYRING.exists():
        install_packages("debian-archive-keyring")
    for folder in ("lists/partial", "archives/partial", "parts"):
        (scratch / folder).mkdir(parents=True)
    (scratch / "status").touch()
    (scratch / "sources").write_text(f"{kind} [signed-by={KEYRING}] {_mirror()} {release} main\n")
    places = {"Cache": "", "Etc::sourcelist": "sources", "Etc::sourceparts": "parts"}
    places |= {"State::lists": "lists", "State::status": "status"}
    apt = ["apt-get", *(f"-oDir::{option}={scratch / name}" for option, name in places.items())]
    output_of(f"list the packages of Debian {release}", *apt, "--error-on=any", "update")
    return apt


def require_apt(missing: str) -> None:
    if not shutil.which("apt-get"):
        raise Unavailable(f"missing: {missing}; there is no apt-get here to fetch it with")


def download_source(scratch: Path, package: str, release: str) -> None:
    require_apt(f"the source of Debian's {package}")
    apt = _private_apt(scratch, "deb-src", release)
    output_of(f"download {package}", *apt, "source", "--download-only", package, cwd=scratch)


def unpack(scratch: Path, release: str, packages: Iterable[str]) -> Path:
    """A folder in `scratch` with the files of these packages, but not their dependencies."""
    apt = _private_apt(scratch, "deb", release)
    purpose = f"download packages of Debian {release}"
    output_of(purpose, *apt, "download", *packages, cwd=scratch / "archives")
    root = scratch / "root"
    for package in scratch.glob("archives/*.deb"):
        output_of(f"unpack {package.name}", "dpkg-deb", "--extract", package, root)
    return root


def write_launcher(root: Path, name: str, variables: Mapping[str, str] | None = None) -> None:
    """Writes `root/name`, which runs `root/usr/bin/name` on the C library unpacked beside it.

    The values of `variables` are shell text, in which `$root` is that folder, wherever it is moved.
    """
    loader = next(file for file in root.glob("**/lib/*-linux-*/ld-linux*") if file.is_file())
    triplet = loader.parent.name
    text = _LAUNCHER.format(
        exports="".join(f'export {key}="{value}"\n' for key, value in (variables or {}).items()),
        loader=loader.relative_to(root),
        libraries=f"usr/lib/{triplet}",
        old=f"lib/{triplet}",  # Debian 12's packages still put some libraries here
        name=name,
    )
    (root / name).write_text(text)
    (root / name).chmod(0o755)
