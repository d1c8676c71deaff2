"""Fixtures for the tests that run the library and the tool."""

import ctypes
import json
import os
import random
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tools.paths import BUILD
from tools.process import fixed_addresses, make, run

SANITIZERS = {"plain": "", "asan": "address,undefined", "tsan": "thread"}
SYS_IO_URING_SETUP = 425

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


class Tool:
    """One build of `waitref`. A run that hangs fails its test."""

    def __init__(self, *command):
        self.command = list(map(str, command))

    def run(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        command = [*self.command, *map(str, arguments)]
        return subprocess.run(command, timeout=60, check=False, **options)

    def totals(self, *arguments, **options):
        """What a successful `waitref read --json` reports."""
        finished = self.run("read", *arguments, "--json", **options)
        assert (finished.returncode, finished.stderr) == (0, b"")
        return json.loads(finished.stdout)

    def pages(self, *arguments, **options):
        """What a successful `waitref read` delivers, and its totals."""
        finished = self.run("read", *arguments, "--out", "-", "--json", **options)
        assert finished.returncode == 0, finished.stderr
        return finished.stdout, json.loads(finished.stderr)

    def complaint(self, *arguments, status=1, **options):
        """The message of a run that fails with that status, and prints nothing else."""
        finished = self.run(*arguments, **options)
        message, *rest = finished.stderr.decode().splitlines() or [""]
        assert finished.returncode == status, finished.stderr
        assert message.startswith("waitref: ")
        assert rest == ([] if status == 1 else ["Try 'waitref --help'."])
        assert not finished.stdout
        return message


_built = set()


def build(variant, *programs):
    """Makes these files of the plain, asan or tsan build, and returns its folder."""
    directory = BUILD if variant == "plain" else BUILD / variant
    if missing := sorted(p for p in set(programs) if directory / p not in _built):
        options = [f"-j{len(os.sched_getaffinity(0))}"]
        if variant != "plain":
            options += [f"SANITIZE={SANITIZERS[variant]}", "CFLAGS=-O1 -g1"]
        make(directory, *missing, options=options)
        _built.update(directory / program for program in missing)
    return directory


def is_redundant(item):
    """The plain build runs every method with every caching. The sanitizers share those pairs."""
    chosen = item.callspec.params if hasattr(item, "callspec") else {}
    if not {"method", "caching"} <= chosen.keys():
        return False
    asan_has_it = (chosen["method"] == "worker") == (chosen["caching"] == "buffered")
    other = "tsan" if asan_has_it else "asan"
    return chosen.get("variant") == other or f"waitref_{other}" in item.fixturenames


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if not is_redundant(item)]


@pytest.fixture(scope="session")
def launcher():
    """Gives the command that runs a program of a build, having made it and any `others`."""

    def command(variant, program, others=()):
        path = str(build(variant, program, *others) / program)
        return [path] if variant == "plain" else [*fixed_addresses(), path]

    return command


@pytest.fixture(scope="session")
def waitref(launcher):
    return Tool(*launcher("plain", "waitref"))


@pytest.fixture(scope="session")
def waitref_asan(launcher):
    return Tool(*launcher("asan", "waitref"))


@pytest.fixture(scope="session")
def waitref_tsan(launcher):
    return Tool(*launcher("tsan", "waitref"))


@pytest.fixture(scope="session")
def io_uring_refusal():
    """Why the kernel refuses io_uring, or None. The library is not asked: it might be wrong."""
    libc = ctypes.CDLL(None, use_errno=True)
    ring = libc.syscall(SYS_IO_URING_SETUP, 1, ctypes.create_string_buffer(120))
    if ring < 0:
        return f"the kernel refuses io_uring: {os.strerror(ctypes.get_errno())}"
    os.close(ring)
    return None


@pytest.fixture(params=["io_uring", "worker", "sync"])
def method(request, io_uring_refusal):
    if request.param == "io_uring" and io_uring_refusal:
        pytest.skip(io_uring_refusal)
    return request.param


@pytest.fixture(params=["buffered", "direct"])
def caching(request):
    return request.param


@pytest.fixture
def io_options(method, caching):
    return ["--method", method, *(["--direct"] if caching == "direct" else [])]


@pytest.fixture
def disk():
    """A directory on the checkout's disk. /tmp may be tmpfs, which hides faults in alignment."""
    BUILD.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="test-", dir=BUILD) as directory:
        yield Path(directory)


@pytest.fixture
def data(disk):
    """A file of 100 blocks of 8192 bytes, and a partial one of 1000."""
    path = disk / "data"
    path.write_bytes(random.Random(0).randbytes(100 * 8192 + 1000))
    return path


@pytest.fixture(scope="session")
def two_files(tmp_path_factory):
    """The folder of the amalgamation."""
    folder = tmp_path_factory.mktemp("dist")
    run("make", "dist", f"BUILD={folder}")
    found = folder / "amalgamation"
    assert sorted(path.name for path in found.iterdir()) == ["waitref.c", "waitref.h"]
    return found
