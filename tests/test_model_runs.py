"""TLC may crash while it prints a cycle. Such a run is repeated, and is never a verdict."""

import pytest

from tools.errors import ToolError
from tools.model import catalog, runs
from tools.paths import ROOT
from tools.tla import tlc
from tools.tla.output import OutputReader

CRASH = ROOT / "tests/fixtures/model/tlc-crash.txt"
PAST_THE_END = "Read past end of file (increase with setLength)?"


def run_after_crashes(monkeypatch, tmp_path, count, cause=PAST_THE_END):
    reader = OutputReader(None)
    for line in CRASH.read_text().replace(PAST_THE_END, cause).splitlines(keepends=True):
        reader.feed(line)
    crashes = [reader.finish(1)] * count
    real = tlc._run_once
    monkeypatch.setattr(runs, "workdir", lambda _: tmp_path)
    monkeypatch.setattr(tlc, "_run_once", lambda *args: crashes.pop() if crashes else real(*args))
    planted = catalog.plant_bugs(catalog.load().tlc)
    return runs.run(next(check for check in planted if check.name == "lock-unfair"))


@pytest.mark.parametrize("cause", [PAST_THE_END, "java.lang.OutOfMemoryError: Java heap space"])
def test_a_crashed_run_is_repeated(monkeypatch, tmp_path, cause):
    run = run_after_crashes(monkeypatch, tmp_path, 2, cause)
    assert run.problem == ""
    assert run.tlc.trace.steps


def test_a_crash_that_persists_is_named(monkeypatch, tmp_path):
    with pytest.raises(ToolError, match="TLC crashed"):
        run_after_crashes(monkeypatch, tmp_path, 3)
