"""Runs the C drivers of tests/drivers/, which test the contract in waitref.h, and the example."""

import re

import pytest

from tools.driver_cases import DRIVERS, METHODS_OF, cases_of
from tools.paths import ROOT
from tools.process import attempt

RUNS = [
    pytest.param(driver, method, id=f"{driver.stem}-{method}")
    for driver in DRIVERS
    for method in METHODS_OF["CASE"]
    if cases_of(driver, method)
]


@pytest.fixture(scope="module")
def chosen_drivers(request):
    """Those that this run needs, so that one `make` builds them side by side."""
    items = (item for item in request.session.items if item.originalname == "test_driver")
    return {f"drivers/{item.callspec.params['driver'].stem}" for item in items}


@pytest.mark.parametrize(("driver", "method"), RUNS, indirect=["method"])
@pytest.mark.parametrize("variant", ["plain", "asan", "tsan"])
def test_driver(launcher, chosen_drivers, variant, driver, method, caching, disk):
    command = launcher(variant, f"drivers/{driver.stem}", chosen_drivers)
    finished = attempt(*command, method, caching, disk, seconds=600)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert sorted(re.findall(r"^ok (\w+)$", finished.stderr, re.M)) == cases_of(driver, method)


def test_the_drivers_call_every_public_function():
    public = re.findall(r"^WR_API .*?(wr_\w+)\(", (ROOT / "src/waitref.h").read_text(), re.M)
    sources = "".join(path.read_text() for path in (ROOT / "tests/drivers").rglob("*.c"))
    assert "wr_start_buffer_io" in public
    assert [name for name in public if f"{name}(" not in sources] == []


@pytest.mark.parametrize("size", [0, 1, 8192, 8193, 9_000_001])
def test_the_example_sums_a_file(launcher, disk, size):
    contents = (bytes(range(1, 252)) * (size // 251 + 1))[:size]
    (disk / "file").write_bytes(contents)
    finished = attempt(*launcher("asan", "examples/scan"), disk / "file")
    assert (finished.returncode, finished.stderr) == (0, "")
    blocks = -(-size // 8192)
    assert finished.stdout == f"{blocks} blocks, {size} bytes, checksum {sum(contents)}\n"


@pytest.mark.parametrize(
    ("names", "status", "cause"),
    [([], 2, "usage"), (["absent"], 1, "No such file"), (["."], 1, "Is a directory")],
)
def test_the_example_reports_errors(launcher, disk, names, status, cause):
    finished = attempt(*launcher("asan", "examples/scan"), *(disk / name for name in names))
    assert (finished.returncode, finished.stdout) == (status, "")
    assert cause in finished.stderr
