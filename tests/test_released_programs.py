"""Programs written against the first release build against today's library, and still work."""

import json
import re

import pytest

from tools.paths import ROOT
from tools.process import attempt, run

RELEASE = "e3eedb6"


@pytest.fixture(scope="module")
def released(launcher, tmp_path_factory):
    """Builds one of the release's programs, on today's header."""
    if attempt("git", "cat-file", "-e", RELEASE).returncode:
        pytest.skip("this copy has no history")
    folder = tmp_path_factory.mktemp("released")
    run("git", "archive", "-o", folder / "tar", RELEASE, "examples", "docs/embedding.md")
    run("tar", "xf", "tar", cwd=folder)
    guide = (folder / "docs/embedding.md").read_text()
    (folder / "guide.c").write_text("".join(re.findall(r"^```c\n(.*?)^```", guide, re.M | re.S)))
    library = launcher("plain", "libwaitref.a")[0]

    def build(name, sources):
        flags = ("-D_GNU_SOURCE", f"-I{ROOT / 'src'}", "-pthread", "-luring")
        run("cc", *folder.glob(sources), library, *flags, "-o", folder / name)
        return folder / name

    return build


def test_the_guides_program(released, disk):
    output = run(released("guide", "guide.c"), disk / "table")
    assert output.splitlines()[1:] == ["sum 499501", "1001 pages written"]


def test_the_scan(released, data):
    contents = data.read_bytes()
    expected = f"101 blocks, {len(contents)} bytes, checksum {sum(contents)}\n"
    assert run(released("scan", "examples/scan.c"), data) == expected


def test_the_ledger_and_its_files(released, launcher, disk):
    old, (new,) = released("ledger", "examples/ledger/*.c"), launcher("plain", "ledger")
    run(old, "init", disk / "ledger", "--accounts", "5000")
    for checker, options in [
        (old, ["--threads", "3"]),
        (old, ["--processes", "3", "--buffered", "--no-checkpoint"]),
        (new, ["--full-page-images", "--no-checkpoint"]),
    ]:
        serials = run(old, "run", disk / "ledger", "--seconds", "0.3", *options).split()
        found = json.loads(run(checker, "check", disk / "ledger", "--json"))
        assert found["total"] == 5_000_000
        assert found["last_serial"] >= max(map(int, serials), default=0)
    assert found["last_serial"] > 0
