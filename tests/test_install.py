"""What a user gets from `make install`, starting from the tarball or from a clone."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tools import process
from tools.paths import ROOT
from tools.proofs import sources
from tools.toolchain.install import require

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
    "lib/cmake/waitref/waitref-config.cmake",
    "lib/cmake/waitref/waitref-config-version.cmake",
    "lib/cmake/waitref/waitref-installation.cmake",
}
if not process.attempt("cc", "-E", "-xc", "-", stdin="#include <sqlite3ext.h>").returncode:
    INSTALLED |= {"include/waitref_vfs.h", "lib/waitref_vfs.so", "lib/libwaitref_vfs.a"}
BLOCKS = 37
CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.13)
project(scan C)
find_package(waitref REQUIRED)
add_executable(scan scan.c)
target_link_libraries(scan PRIVATE waitref::waitref)
add_executable(scan-static scan.c)
target_link_libraries(scan-static PRIVATE waitref::static)
"""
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


def configure(project, text, *options):
    require({"cmake": "cmake"})
    project.mkdir()
    shutil.copy(ROOT / "examples/scan.c", project)
    (project / "CMakeLists.txt").write_text(text)
    return process.attempt("cmake", "-S", project, "-B", project / "build", *options)


def check_cmake_project(project, search, libraries):
    """Both of its programs run, and the shared library is the one in that folder."""
    configured = configure(project, CMAKE_PROJECT, search)
    assert (configured.returncode, configured.stderr) == (0, "")
    run("cmake", "--build", project / "build")
    (project / "data").write_bytes(b"\x01" * 8192 * BLOCKS)
    for program in ("scan", "scan-static"):
        assert f"{BLOCKS} blocks" in run(project / "build" / program, project / "data")
    assert f"{libraries}/{SONAME}" in run("ldd", project / "build/scan")
    assert SONAME not in run("ldd", project / "build/scan-static")


@pytest.fixture
def moved(prefix, tmp_path):
    yield prefix.rename(tmp_path / "moved here")
    (tmp_path / "moved here").rename(prefix)


def test_a_cmake_project_builds_and_runs_from_a_moved_prefix(moved, tmp_path):
    check_cmake_project(tmp_path / "project", f"-DCMAKE_PREFIX_PATH={moved}", moved / "lib")


def test_pkg_config_follows_a_moved_prefix_if_asked(moved):
    flags = pkg_config(moved, "--define-prefix", "--cflags", "--libs")
    assert flags == [f"-I{moved}/include", f"-L{moved}/lib", "-lwaitref"]


def test_cmake_finds_folders_that_were_chosen_staged_and_moved(built, tmp_path):
    folders = ("PREFIX=/opt/w", "LIBDIR=/opt/w/lib/deep er/", "INCLUDEDIR=/opt/head ers")
    run("make", "install", f"DESTDIR={tmp_path}/stage", *folders, cwd=built)
    libraries = (tmp_path / "stage/opt").rename(tmp_path / "moved") / "w/lib/deep er"
    check_cmake_project(tmp_path / "project", f"-Dwaitref_DIR={libraries}/cmake/waitref", libraries)


def test_cmake_finds_the_header_when_a_link_leads_to_the_libraries(built, tmp_path):
    run("make", "install", f"DESTDIR={tmp_path}", "PREFIX=/usr", cwd=built)
    (tmp_path / "lib").symlink_to("usr/lib")
    check_cmake_project(tmp_path / "project", f"-DCMAKE_PREFIX_PATH={tmp_path}", tmp_path / "lib")


def test_cmake_accepts_only_an_installation_that_will_do(built, tmp_path):
    major, minor, _ = map(int, VERSION.split("."))
    answers = {
        "": 1,
        f"{major}": 1,
        f"{VERSION} EXACT": 1,
        f"{major}...{VERSION}": 1,
        f"{major}...<{major + 1}": 1,
        f"{major}.{minor + 1}": 0,
        f"{major + 1}": 0,
        f"0...<{VERSION}": 0,
    }
    run("make", "install", f"PREFIX={tmp_path}", cwd=built)

    def find(request):
        return f'find_package(waitref {request} QUIET)\nmessage("${{waitref_FOUND}}")\n'

    text = "cmake_minimum_required(VERSION 3.19)\nproject(versions NONE)\n"
    text += "".join(map(find, answers)) + "set(CMAKE_SIZEOF_VOID_P 2)\n" + find("")
    configured = configure(tmp_path / "project", text, f"-DCMAKE_PREFIX_PATH={tmp_path}")
    assert configured.stderr.split() == [*map(str, answers.values()), "0"]

    (tmp_path / "include/waitref.h").unlink()
    configured = configure(tmp_path / "headless", CMAKE_PROJECT, f"-DCMAKE_PREFIX_PATH={tmp_path}")
    assert "waitref.h is neither in" in configured.stderr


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
    assert not (tmp_path / "usr/lib/cmake/waitref").exists()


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
