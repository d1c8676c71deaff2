"""Five more compilers build everything without a warning, and their programs work."""

import os

import pytest

from tests.portability import AARCH64, I686, MUSL, TARGETS
from tools.errors import Unavailable
from tools.paths import ROOT
from tools.process import run
from tools.toolchain import compilers

STRICT = ("-std=c11", "-Wall", "-Wextra", "-Wshadow", "-Wundef", "-Werror")
# Those that lean most on the sizes of types, the C library and the kernel's interface.
DRIVERS = (
    "far_offsets",
    "geometry",
    "pool",
    "streams",
    "deadlines",
    "sharing",
    "methods",
    "losses",
)
FAR = 5 << 30


@pytest.fixture(scope="module", params=TARGETS, ids=lambda target: target.name)
def built(request):
    request.param.make("-j2", "all", "drivers", "examples")
    return request.param


@pytest.fixture
def runnable(built):
    if built is I686:  # an ARM machine, or a kernel without 32-bit calls; the deep rows insist
        try:
            compilers.launcher(built.compiler)
        except Unavailable as error:
            pytest.skip(str(error))
    return built


@pytest.mark.parametrize(("method", "caching"), [("worker", "buffered"), ("sync", "direct")])
@pytest.mark.parametrize("driver", DRIVERS)
def test_a_driver(runnable, driver, method, caching):
    assert runnable.run_driver(ROOT / f"tests/drivers/{driver}.c", method, caching)["ok"] > 0


def test_the_tool_reads_past_4_gib(runnable, disk):
    page = bytes(range(256)) * 32
    with (disk / "file").open("wb") as file:
        os.pwrite(file.fileno(), page, FAR)
    (disk / "list").write_text(f"{FAR // 8192} {FAR % (1 << 32) // 8192}")
    options = ("--blocks", disk / "list", "--out", disk / "out", "--processes=2")
    runnable.run(runnable.folder / "waitref", "read", disk / "file", *options)
    assert (disk / "out").read_bytes() == page + bytes(8192)


def test_the_amalgamation_reaches_past_4_gib_for_a_host_with_narrow_types(
    runnable, two_files, disk
):
    sources = (ROOT / "tests/programs/narrow_host.c", two_files / "waitref.c")
    flags = (*STRICT, "-D_FILE_OFFSET_BITS=32", f"-I{two_files}", "-pthread")
    run(runnable.cc, *flags, *sources, "-o", disk / "host")
    runnable.run(disk / "host", disk / "file", FAR // 8192)
    assert (disk / "file").stat().st_size == FAR + 8192
    with (disk / "file").open("rb") as file:
        assert os.pread(file.fileno(), 8192, FAR) == b"w" * 8192


@pytest.mark.parametrize(
    "target", [each for each in TARGETS if each is not MUSL], ids=lambda t: t.name
)
def test_our_copy_of_the_kernels_interface_agrees_with_its_headers(target):
    run(
        target.cc,
        *STRICT,
        "-Isrc",
        "-D_GNU_SOURCE",
        "-fsyntax-only",
        "tests/programs/kernel_interface.c",
    )


@pytest.mark.parametrize("target", [I686, AARCH64, MUSL], ids=lambda target: target.name)
def test_a_build_leaves_out_a_liburing_that_is_for_another_system(target, tmp_path):
    if target.compiler.startswith(os.uname().machine):
        pytest.skip("this compiler is the machine's own")
    output = run("make", f"CC={target.cc}", f"BUILD={tmp_path}", tmp_path / "flags")
    assert "without liburing" in output


def test_the_sqlite_archive_links_into_an_i686_program(tmp_path):
    """The program shares gcc's thunks with the archive. There is no SQLite for i686 here."""
    I686.make("sqlite")
    program = "int sqlite3_waitrefvfs_init(); int main(void) { return sqlite3_waitrefvfs_init(); }"
    archive = I686.folder / "libwaitref_vfs.a"
    link = ("-xnone", archive, "-Wl,--warn-unresolved-symbols", "-o", tmp_path / "host")
    run(I686.cc, "-xc", "-", *link, stdin=program)
