"""`make test`, `make lint` and `make format`, each with its own pinned tools."""

import os
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools import toolchain
from tools.errors import Unavailable
from tools.memory import build as memory
from tools.paths import BUILD, ROOT
from tools.postgres import install as postgres
from tools.process import attempt, own_environment

C_FOLDERS = ("src", "proofs", "tests", "examples", "bench", "tools")
POSTGRES_MODULE_FOLDERS = ("examples/postgres-hang", "tools/postgres")
TIDY_FLAGS = ("-std=c11", "-Isrc", "-Itests/drivers", "-D_GNU_SOURCE", "-DWR_HAVE_LIBURING")


def _c_files(pattern: str) -> list[Path]:
    return sorted(p.relative_to(ROOT) for top in C_FOLDERS for p in (ROOT / top).rglob(pattern))


def _formatted_files() -> list[Path]:
    return [*_c_files("*.[ch]"), *_c_files("*.[ch]pp"), *(ROOT / "tools").rglob("*.java")]


def _passes(command: list[str | Path]) -> bool:
    """Prints only a failure's output, in one piece, so that commands can run side by side."""
    done = attempt(*command)
    if done.returncode:
        print(done.stdout + done.stderr, end="", flush=True)
    return done.returncode == 0


def test() -> int:
    python = toolchain.python_tools("test") / "python"
    only = os.environ.get("ONLY", "")
    command = [str(python), "-m", "pytest", f"--junitxml={BUILD / 'test.xml'}", "-k", only]
    # A file's tests stay together, so that each of its fixtures is made once.
    command += [f"--numprocesses={len(os.sched_getaffinity(0))}", "--dist=loadfile"]
    return subprocess.run(command, cwd=ROOT, env=own_environment(), check=False).returncode


def _depth(file: Path) -> list[str]:
    """Every check runs everywhere; the analyser follows fewer paths in what is not shipped."""
    shipped = file.parts[0] in ("src", "examples")
    return [] if shipped else ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=25000"]


def _tidy_flags() -> dict[Path, Sequence[str]]:
    """For each file. The C++ takes longest, so it must not be left to run alone at the end."""
    flags: dict[Path, Sequence[str]] = dict.fromkeys(_c_files("*.cpp"), memory.FLAGS)
    flags |= dict.fromkeys(_c_files("*.c"), TIDY_FLAGS)
    for file in [file for file in flags if str(file).startswith(POSTGRES_MODULE_FOLDERS)]:
        try:
            flags[file] = postgres.module_flags(postgres.installation() / "bin")
        except Unavailable as error:
            print(f"lint: clang-tidy NOT RUN on {file}: {error}")
            del flags[file]
    return flags


def lint() -> int:
    tools = toolchain.python_tools("lint")
    commands: list[list[str | Path]] = [
        [tools / "python", "-m", "mypy"],
        [tools / "python", "-m", "tools.layers"],
        [tools / "ruff", "check", "--quiet"],
        [tools / "ruff", "format", "--check", "--quiet"],
        [tools / "clang-format", "--dry-run", "--Werror", *_formatted_files()],
    ]
    toolchain.relacy()
    # The wheel's launcher starts Python for each file. Huge pages save the analyser a seventh.
    (program,) = tools.parent.glob("lib/*/site-packages/clang_tidy/data/bin/clang-tidy")
    tidy: list[str | Path] = ["env", "GLIBC_TUNABLES=glibc.malloc.hugetlb=1", program, "--quiet"]
    commands += [
        [*tidy, file, "--", *flags, *_depth(file)] for file, flags in _tidy_flags().items()
    ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(_passes, commands)).count(False)
    print(f"lint: {failures} of {len(commands)} runs found problems" if failures else "lint: clean")
    return 1 if failures else 0


def reformat() -> int:
    tools = toolchain.python_tools("lint")
    python_done = _passes([tools / "ruff", "format"])
    c_done = _passes([tools / "clang-format", "-i", *_formatted_files()])
    return 0 if python_done and c_done else 1
