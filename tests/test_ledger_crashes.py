"""A few seeded rounds of the example engine's crash tests; `make verify-deep` runs them all."""

import pytest

from tests.ledger.engine import BrokenPromiseError, Ledger
from tests.ledger.kills import kill_rounds
from tests.ledger.power import PowerTest


@pytest.fixture
def ledger(launcher, disk):
    return Ledger(launcher("plain", "ledger"), disk / "ledger")


@pytest.fixture
def journalled(launcher):
    return launcher("plain", "ledger-journalled")


@pytest.mark.parametrize("workers", ["threads", "processes"])
def test_sigkill_loses_nothing(ledger, method, workers):
    assert kill_rounds(ledger, method, workers, rounds=6, seed=1).transfers > 0


@pytest.mark.parametrize(
    ("io_method", "workers", "images"),
    [("sync", "threads", False), ("worker", "processes", False), ("worker", "threads", True)],
)
def test_a_power_cut_loses_nothing(ledger, journalled, io_method, workers, images):
    assert PowerTest(ledger, journalled, io_method, workers, images).run(cuts=30, seed=1) > 0


def test_with_a_lying_log_hook_a_power_cut_ruins_the_ledger(ledger, journalled):
    test = PowerTest(ledger, journalled, "sync", "threads", honest_hook=False)
    with pytest.raises(BrokenPromiseError, match=r"is damaged|do not hold exactly"):
        test.run(cuts=400, seed=1)
