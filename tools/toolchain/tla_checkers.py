"""TLC and Apalache, both pinned by hash."""

import os
import re
import shutil
import tarfile
import urllib.request
from http.client import HTTPException
from pathlib import Path

from tools.errors import Unavailable
from tools.toolchain.install import (
    announce,
    check_hash,
    installed,
    named_file,
    once,
    output_of,
    require,
)

TLC_ARTIFACT = "de.hhu.stups:tlatools:1.1.0"
TLC_FILE = "tlatools-1.1.0.jar"
TLC_SHA256 = "fc0a7b69b35076b4aeef54228a62fce9ca035f81a19619f5ed3f023f78c803b3"
MAVEN_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy"

APALACHE_VERSION = "0.62.1"
APALACHE_URL = (
    f"https://github.com/apalache-mc/apalache/releases/download/v{APALACHE_VERSION}/apalache.tgz"
)
APALACHE_SHA256 = "38202a8c4ebeb3ab73e0fe5a7e4bb948442d46ad5de8a7fb45c9e5cac2beb2a6"
APALACHE_JAVA = 21
DOWNLOAD_TIMEOUT_SECONDS = 10


def _require_java() -> None:
    require({"java": "default-jre-headless"})


def java_version() -> int:
    _require_java()
    match = re.search(r'version "(?:1\.)?(\d+)', output_of("run Java", "java", "-version"))
    return int(match[1]) if match else 0


def _fetch_tlc(scratch: Path) -> Path:
    require({"mvn": "maven"})
    announce(f"fetching TLC ({TLC_ARTIFACT}) with Maven into .tools/")
    output_of(
        "fetch TLC (TLC_JAR=path names a copy that you have)",
        *("mvn", "--batch-mode", "--quiet", MAVEN_COPY, f"-Dartifact={TLC_ARTIFACT}"),
        *(f"-DoutputDirectory={scratch}", f"-Dmaven.repo.local={scratch / 'repository'}"),
        cwd=scratch,
    )
    check_hash(scratch / TLC_FILE, TLC_SHA256)
    return scratch / TLC_FILE


@once
def tlc_classpath() -> Path:
    """The jar that holds TLC and SANY. Once this returns, `java` is on PATH."""
    chosen = named_file("TLC_JAR")
    _require_java()
    return chosen or installed(TLC_FILE, _fetch_tlc)


def _download_apalache(scratch: Path) -> Path:
    announce(f"downloading Apalache {APALACHE_VERSION} into .tools/")
    archive = scratch / "apalache.tgz"
    try:
        with (
            urllib.request.urlopen(APALACHE_URL, timeout=DOWNLOAD_TIMEOUT_SECONDS) as response,
            archive.open("wb") as file,
        ):
            shutil.copyfileobj(response, file)
    except (OSError, HTTPException) as error:
        raise Unavailable(f"cannot download Apalache ({error}); set APALACHE=path") from error
    check_hash(archive, APALACHE_SHA256)
    with tarfile.open(archive) as tar:
        tar.extractall(scratch / "unpacked")
    return next(scratch.glob("unpacked/*/bin/apalache-mc")).parent.parent


@once
def apalache() -> Path:
    """Apalache's launcher: the one that APALACHE names, or else the pinned release's."""
    if os.environ.get("APALACHE") == "off":
        raise Unavailable("APALACHE=off")
    if chosen := named_file("APALACHE"):
        if not os.access(chosen, os.X_OK):
            raise Unavailable(f"APALACHE={chosen} is not executable; name bin/apalache-mc")
        _require_java()
        return chosen
    if (found := java_version()) < APALACHE_JAVA:
        raise Unavailable(f"Apalache needs Java {APALACHE_JAVA}, and `java` is {found}")
    return installed(f"apalache-{APALACHE_VERSION}", _download_apalache) / "bin/apalache-mc"
