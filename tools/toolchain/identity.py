"""Tells one installation of a checker from another, without running or installing it."""

import hashlib
import os
import shutil
from pathlib import Path

# What the user or the system chooses, by a word of the checker's name. The rest is pinned in this
# package's source. TLC has a part in every check.
VARIABLES = {"": ["TLC_JAR"], "Apalache": ["APALACHE"]}
RELACY_HEADER = "/usr/include/relacy/relacy.hpp"
PROGRAMS = {
    "WP": ["frama-c", "why3", "z3", "cvc4"],
    "CBMC": ["cbmc"],
    "Relacy": ["g++", RELACY_HEADER],
}


def _stamp(name: str) -> tuple[str, int, int]:
    path = Path(shutil.which(name) or name).expanduser()
    return (
        (str(path), path.stat().st_size, path.stat().st_mtime_ns)
        if path.is_file()
        else (name, 0, 0)
    )


def identity(checker: str) -> str:
    names = [os.environ.get(v, "") for word, vs in VARIABLES.items() if word in checker for v in vs]
    names += [name for word, programs in PROGRAMS.items() if word in checker for name in programs]
    return hashlib.sha256(repr([_stamp(name) for name in names]).encode()).hexdigest()[:16]
