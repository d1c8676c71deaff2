"""What a user gets from `make install`, starting from the tarball or from a clone."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tools import process
from tools.paths import ROOT
from tools.proofs import sources

HEADER = (ROOT / "src/waitref.h").read_text()
VERSION = re.search(r'WR_VERSION "(.*)"', HEADER)[1]
SONAME = f"libwaitref.so.{VERSION.split('.')[0]}"
INSTALLED = {
    "bin/waitref",
    "include/waitref.h",
    "lib/libwaitref.a",
    "lib/libwaitref.so",
    f"lib/{SONAME}",
    f"lib/libwaitref.so.{VERSION}",
    "lib/pkgconfig/waitref.pc",
}
if not process.attempt("cc", "-E", "-xc", "-", stdin="#include <sqlite3ext.h>").returncode:
    INSTALLED |= {"include/waitref_vfs.h", "lib/waitref_vfs.so", "lib/libwaitref_vfs.a"}
BLOCKS = 37
ON_A_HIT = ("origin", "packing", "queue", "usage")


def run(*command, cwd=None, **variables):
    variables["CFLAGS"] = "-O0"  # several whole builds, none of which needs to be fast
    return process.run(*command, cwd=cwd, variables=variables)


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def symbols(*nm_arguments):
    return set(run("nm", "--defined-only", "--format=just-symbols", *nm_arguments).split())


def unpack_tarball(folder):
    run("make", "dist", f"BUILD={folder}", cwd=ROOT)
    run("tar", "-xf", f"waitref-{VERSION}.tar.gz", cwd=folder)
    return folder / f"waitref-{VERSION}"


def clone(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("this tree is not a git repository")
    run("git", "clone", "--quiet", ROOT, folder / "waitref")
    return folder / "waitref"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    source = unpack_tarball(tmp_path_factory.mktemp("built"))
    run("make", "-j2", cwd=source)
    return source


@pytest.fixture(scope="module", params=[unpack_tarball, clone])
def prefix(request, tmp_path_factory):
    """An installation whose source tree is gone."""
    folder = tmp_path_factory.mktemp("installed")
    source, prefix = request.param(folder), folder / "my prefix"
    run("make", "-j2", "install", f"PREFIX={prefix}", cwd=source)
    shutil.copy(source / "examples/scan.c", folder)
    shutil.rmtree(source)
    (folder / "data").write_bytes(b"\x01" * 8192 * BLOCKS)
    return prefix


def pkg_config(prefix, *options):
    path = str(prefix / "lib/pkgconfig")
    return shlex.split(run("pkg-config", *options, "waitref", PKG_CONFIG_PATH=path))


@pytest.mark.parametrize("static", [False, True])
def test_the_example_builds_with_pkg_config_and_runs(prefix, static):
    flags = pkg_config(prefix, "--cflags", "--libs", *["--static"] * static)
    run("cc", "scan.c", *flags, *["-static"] * static, "-o", "scan", cwd=prefix.parent)
    output = run("./scan", "data", cwd=prefix.parent, LD_LIBRARY_PATH=str(prefix / "lib"))
    assert f"{BLOCKS} blocks" in output
    assert (f"[{SONAME}]" in run("readelf", "--dynamic", prefix.parent / "scan")) != static


def test_the_installation_is_whole(prefix):
    assert files_under(prefix) == INSTALLED
    assert pkg_config(prefix, "--modversion") == [VERSION]
    output = run(prefix / "bin/waitref", "read", "data", "--json", cwd=prefix.parent)
    assert re.search(rf'"blocks": ?{BLOCKS}\b', output)


def test_the_shared_library_exports_the_header_and_no_more(launcher):
    declared = set(re.findall(r"^WR_API [^;(]*?(\w+)\(", HEADER, re.MULTILINE))
    assert symbols("--dynamic", *launcher("plain", "libwaitref.so")) == declared


def test_the_archive_defines_only_wr_symbols(launcher):
    defined = symbols("--extern-only", *launcher("plain", "libwaitref.a"))
    assert "wr_version" in defined
    assert {name for name in defined if not name.startswith("wr_")} == set()


def test_the_core_functions_of_a_hit_are_inlined(launcher):
    """Elsewhere the compiler decides."""
    files = [file for file in sources.core_files(ROOT, "*.c") if Path(file).stem in ON_A_HIT]
    assert len(files) == len(ON_A_HIT)
    core = {name for file in files for name in sources.definitions(ROOT, file)}
    core |= {"wr_header_pin", "wr_header_unpin"}
    code = run("objdump", "--disassemble", *launcher("plain", "libwaitref.so"))
    called = set(re.findall(r"\t(?:call|jmp|bl?)\s+\w+ <(wr_\w+)[>.@]", code))
    assert called
    assert called & core == set()


def test_destdir_stages_an_installation_and_uninstall_removes_it(built, tmp_path):
    variables = (f"DESTDIR={tmp_path}", "PREFIX=/usr")
    run("make", "install", *variables, cwd=built)
    assert files_under(tmp_path / "usr") == INSTALLED
    assert (tmp_path / "usr/lib/pkgconfig/waitref.pc").read_text().startswith("prefix=/usr\n")
    run("make", "uninstall", *variables, cwd=built)
    assert files_under(tmp_path) == set()


@pytest.mark.parametrize("typed", ["~/opt", "../home/opt"])
def test_a_prefix_need_not_be_absolute(built, typed):
    home = built.parent / "home"
    run("make", "install", f"PREFIX={typed}", cwd=built, HOME=str(home))
    (recorded,) = pkg_config(home / "opt", "--variable=prefix")
    assert Path(recorded).is_absolute()
    assert Path(recorded).resolve() == home / "opt"


def test_a_build_without_liburing_says_so_and_works(built, tmp_path):
    output = run("make", "-j2", "LIBURING=off", f"BUILD={tmp_path}", cwd=built)
    assert "without liburing" in output
    assert "liburing" not in run("readelf", "--dynamic", tmp_path / "libwaitref.so")
    read = (tmp_path / "waitref", "read", built / "Makefile", "--json")
    assert '"worker"' in run(*read)
    refused = process.attempt(*read, "--method=io_uring")
    assert refused.returncode == 1
    assert "built without liburing" in refused.stderr


def test_only_a_change_rebuilds(built):
    assert run("make", cwd=built) == ""
    (built / "src/core/outcome.h").touch()
    assert "library.o" in run("make", "build/libwaitref.a", cwd=built)


def test_the_tarball_holds_every_tracked_file(built):
    if not (ROOT / ".git").exists():
        pytest.skip("this tree is not a git repository")
    assert set(run("git", "ls-files", "-z", cwd=ROOT).split("\0")[:-1]) <= files_under(built)
