"""Runs the C drivers of tests/drivers/, which test the contract in waitref.h, and the example."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
DRIVERS = sorted((ROOT / "tests/drivers").glob("*.c"))


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)


@pytest.mark.parametrize("driver", DRIVERS, ids=lambda path: path.stem)
@pytest.mark.parametrize("variant", ["plain", "asan", "tsan"])
def test_driver(launcher, variant, driver, method, caching, disk):
    finished = run(*launcher(variant, f"drivers/{driver.stem}"), method, caching, disk)
    assert finished.returncode == 0, finished.stderr
    kinds = f"{method.upper()}_" + ("" if method == "sync" else "|ASYNC_")
    written = re.findall(rf"^(?:{kinds})?CASE\((\w+)\)", driver.read_text(), re.M)
    assert sorted(re.findall(r"^ok (\w+)$", finished.stderr, re.M)) == sorted(written)


def test_the_drivers_call_every_public_function():
    public = re.findall(r"^WR_API .*?(wr_\w+)\(", (ROOT / "src/waitref.h").read_text(), re.M)
    sources = "".join(path.read_text() for path in (ROOT / "tests/drivers").rglob("*.c"))
    assert "wr_start_buffer_io" in public
    assert [name for name in public if f"{name}(" not in sources] == []


@pytest.mark.parametrize("size", [0, 1, 8192, 8193, 9_000_001])
def test_the_example_sums_a_file(launcher, disk, size):
    contents = (bytes(range(1, 252)) * (size // 251 + 1))[:size]
    (disk / "file").write_bytes(contents)
    finished = run(*launcher("asan", "examples/scan"), disk / "file")
    assert (finished.returncode, finished.stderr) == (0, "")
    blocks = -(-size // 8192)
    assert finished.stdout == f"{blocks} blocks, {size} bytes, checksum {sum(contents)}\n"


@pytest.mark.parametrize(
    ("names", "status", "cause"),
    [([], 2, "usage"), (["absent"], 1, "No such file"), (["."], 1, "Is a directory")],
)
def test_the_example_reports_errors(launcher, disk, names, status, cause):
    finished = run(*launcher("asan", "examples/scan"), *(disk / name for name in names))
    assert (finished.returncode, finished.stdout) == (status, "")
    assert cause in finished.stderr


def test_the_example_fits_in_forty_lines():
    assert len((ROOT / "examples/scan.c").read_text().splitlines()) <= 40
