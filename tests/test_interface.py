"""What an engineer embeds: the header, the amalgamation, the listed ABI and the guide's code."""

import re

import pytest

from tools import abi
from tools.paths import ROOT
from tools.process import run

STRICT = ("-Wall", "-Wextra", "-Wshadow", "-Wundef", "-Werror")
LIBURING = {"with liburing": ("-DWR_HAVE_LIBURING", "-luring"), "without": ()}


@pytest.fixture(scope="module")
def library(launcher):
    return launcher("plain", "libwaitref.so")[0]


def test_the_interface_is_the_one_that_is_listed(library):
    found, listed = abi.describe(library), abi.LISTED.read_text()
    assert found.splitlines() == listed.splitlines(), "if the change is meant, run `make abi`"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    uint64_t hits; ", "    uint64_t misses;\n    uint64_t hits; "),
        ("    int system_error; ", "    unsigned system_error; "),
        ("WR_END = 1,", "WR_END = 9,"),
        ("WR_MAX_DEPTH 1024U", "WR_MAX_DEPTH 512U"),
        ("typedef uint64_t wr_log_position", "typedef int64_t wr_log_position"),
        ("WR_API uint32_t wr_reap(", "WR_API uint64_t wr_reap("),
        ("WR_API uint32_t wr_reap(", "uint32_t wr_reap("),
    ],
)
def test_the_list_notices_a_change(library, tmp_path, old, new):
    (tmp_path / "waitref.h").write_text(abi.HEADER.read_text().replace(old, new))
    assert abi.describe(library, tmp_path / "waitref.h") != abi.describe(library)


@pytest.fixture(scope="module", params=LIBURING)
def amalgamation(request, two_files, tmp_path_factory):
    """The arguments with which a program is built on it."""
    flags, compiled = LIBURING[request.param], tmp_path_factory.mktemp("compiled") / "waitref.o"
    level = "-O0" if flags else "-Og"  # the other tests build at -O1 and -O2
    run("cc", "-std=c11", level, *STRICT, *flags, "-c", two_files / "waitref.c", "-o", compiled)
    return [f"-I{two_files}", compiled, "-pthread", *flags]


def test_the_amalgamation_defines_the_whole_header_and_only_wr_symbols(amalgamation):
    listing = run("nm", "--defined-only", "--extern-only", "--format=just-symbols", amalgamation[1])
    declared = re.findall(r"^WR_API [^;(]*?(\w+)\(", abi.HEADER.read_text(), re.M)
    assert set(declared) <= set(listing.split())
    assert [name for name in listing.split() if not name.startswith("wr_")] == []


def test_the_guides_program_writes_and_reads_a_table(amalgamation, io_uring_refusal, disk):
    guide = (ROOT / "docs/embedding.md").read_text()
    (disk / "engine.c").write_text("\n".join(re.findall(r"^```c\n(.*?)^```", guide, re.M | re.S)))
    run("cc", *STRICT, "engine.c", *amalgamation, "-o", "engine", cwd=disk)
    method, *rest = run("./engine", "table", cwd=disk).splitlines()

    (shown,) = re.findall(r"^```text\n(.*?)^```", guide, re.M | re.S)
    assert rest == shown.splitlines()[1:]
    if "-luring" not in amalgamation:
        assert re.search(r"worker.*without liburing", method)
    elif not io_uring_refusal:
        assert method == shown.splitlines()[0]
    table = (disk / "table").read_bytes()
    counters = [int.from_bytes(table[at : at + 8], "little") for at in range(0, len(table), 8192)]
    assert counters == [block + (block == 7) for block in range(1000)]


@pytest.mark.parametrize("standard", ["c++11", "c++20"])
def test_a_cxx_program_compiles_and_links(amalgamation, tmp_path, standard):
    source = '#include "waitref.h"\nint main() { return wr_pool_size(nullptr, nullptr) != 0; }\n'
    (tmp_path / "host.cpp").write_text(source)
    flags = (f"-std={standard}", *STRICT, "-pedantic", "-Wold-style-cast")
    run("c++", *flags, "host.cpp", *amalgamation, cwd=tmp_path)
    run("./a.out", cwd=tmp_path)


@pytest.mark.parametrize("standard", ["c99", "c11"])
def test_the_header_is_plain_c(standard):
    run("cc", f"-std={standard}", *STRICT, "-pedantic", "-fsyntax-only", "-xc", abi.HEADER)


def test_a_local_pool_does_no_atomic_update(two_files, io_uring_refusal, disk):
    sources = (ROOT / "tests/programs/count_atomics.c", two_files / "waitref.c")
    flags = ("-fno-inline-atomics", f"-I{two_files}", "-pthread", *LIBURING["with liburing"])
    run("cc", *sources, *flags, "-o", disk / "count")
    for method in ["sync"] if io_uring_refusal else ["sync", "io_uring"]:
        local, shared = map(int, run(disk / "count", method, disk / "file").split())
        assert local == 0
        assert shared > 1000
