"""Each kind of answer that TLC gives is read correctly. TLC_JAR= tries another TLC."""

import re
import subprocess
from pathlib import Path

import pytest

from tools import toolchain
from tools.tla.output import OutputReader
from tools.tla.tlc import Outcome, Simulation, run_tlc
from tools.tla.values import format_value

LOCK = Path(__file__).parent / "fixtures/model/Lock.tla"
CLOCK = """VARIABLE x
Init == x = 0
Tick == x' = (x + 1) % 3
Spec == Init /\\ [][Tick]_x /\\ WF_x(Tick)
"""


@pytest.fixture
def lock(tmp_path):
    def run(config, wakes="TRUE", **options):
        head = f'SPECIFICATION Spec\nCONSTANTS Actors = {{"A", "B"}} WakesSleepers = {wakes}\n'
        return run_tlc(LOCK, head + config, tmp_path / "a folder", **options)

    return run


@pytest.fixture
def module(tmp_path):
    def run(body, config="", **options):
        path = tmp_path / "M.tla"
        path.write_text(f"---- MODULE M ----\nEXTENDS Integers, TLC\n{body}\n====\n")
        return run_tlc(path, config, tmp_path / "work", **options)

    return run


def test_pass_with_counts_and_progress(lock):
    progress = []
    result = lock("INVARIANT OneHolder", progress=progress.append)
    assert result.passed
    assert (result.distinct, result.depth, result.checked_liveness) == (15, 6, False)
    assert progress[-1] == "15 states, depth 6, 0 queued"


def test_invariant_with_trace_and_script_to_repeat_it(lock):
    result = lock("INVARIANTS OneHolder NoLostWakeUp", wakes="FALSE")
    assert (result.outcome, result.violated) == (Outcome.INVARIANT, "NoLostWakeUp")
    actions = [step.action for step in result.trace.steps]
    assert actions == ["Init", "Acquire", "Sleep", "DeviceTick", "Release"]
    assert result.trace.steps[-1].state["actor"]["B"] == {"pc": "want", "asleep": True}
    again = subprocess.run(["sh", result.log.with_suffix(".sh")], capture_output=True, check=False)
    assert b"Invariant NoLostWakeUp is violated" in again.stdout


def test_action_property(lock):
    result = lock("PROPERTIES TicksRise NeverTicks")
    assert (result.outcome, result.violated) == (Outcome.ACTION_PROPERTY, "NeverTicks")


def test_stuttering(lock):
    result = lock("PROPERTY AllFinish", wakes="FALSE")
    assert result.outcome is Outcome.LIVENESS
    assert (result.trace.stutters, result.trace.loops_to) == (True, None)


def test_loop(module):
    result = module(CLOCK + "Settles == <>[](x = 1)", "SPECIFICATION Spec PROPERTY Settles")
    assert result.checked_liveness
    assert (result.trace.loops_to, result.trace.loop_action) == (0, "Tick")


def test_deadlock_only_on_request(lock):
    assert lock("", deadlock=True).outcome is Outcome.DEADLOCK


def test_violation_in_the_initial_state(module):
    result = module(CLOCK + "Positive == x > 0", "SPECIFICATION Spec INVARIANT Positive")
    assert result.violated == "Positive"
    assert [step.state for step in result.trace.steps] == [{"x": 0}]


def test_simulation(lock):
    simulation = Simulation(traces=200, depth=10)
    result = lock("INVARIANT OneHolder", simulation=simulation)
    assert result.passed
    assert result.generated >= 200
    assert result.distinct == 0
    failed = lock("INVARIANT NoLostWakeUp", wakes="FALSE", simulation=simulation)
    assert failed.violated == "NoLostWakeUp"
    assert failed.trace.steps[-1].action == "Release"


def test_printed_values_come_back_as_they_went(module):
    values = ['"quoted" \\ (* \n', {("A", 1): frozenset({1})}, ({"field": "x" * 30},) * 9]
    result = module("\n".join(f"ASSUME PrintT({format_value(value)})" for value in values))
    assert result.passed
    assert result.printed == values


@pytest.mark.parametrize(
    ("body", "config", "outcome", "line", "words"),
    [
        ("A == 1\nB == y", "", Outcome.PARSE_ERROR, 4, "Unknown operator"),
        ("A == )", "", Outcome.PARSE_ERROR, 3, "Encountered"),
        ("ASSUME 1 = 2", "", Outcome.ASSUMPTION, 3, "is false"),
        (CLOCK + "I == x = 2 => x.f", "SPECIFICATION Spec INVARIANT I", Outcome.ERROR, 7, '"f"'),
        (
            CLOCK + "F(y) == y + {}\nN == x' = F(x)",
            "INIT Init NEXT N",
            Outcome.ERROR,
            7,
            "Cannot cast",
        ),
        (CLOCK, "SPECIFICATION Spec INVARIANT Absent", Outcome.ERROR, None, "Absent"),
    ],
)
def test_errors_name_their_place(module, tmp_path, body, config, outcome, line, words):
    result = module(body, config)
    assert (result.outcome, result.violated) == (outcome, None)
    assert result.location == (line and f"{tmp_path / 'M.tla'}:{line}")
    assert words in result.summary()


@pytest.mark.parametrize(("finished", "status"), [(False, 0), (False, -9), (True, 1)])
def test_a_run_that_breaks_off_is_no_pass(finished, status):
    reader = OutputReader()
    reader.feed("java.lang.OutOfMemoryError\n")
    for line in ["@!@!@STARTMSG 2186:0 @!@!@\n", "@!@!@ENDMSG 2186 @!@!@\n"] * finished:
        reader.feed(line)
    result = reader.finish(status)
    assert result.outcome is Outcome.ERROR
    assert "OutOfMemoryError" in result.message


def test_a_kept_java_gives_the_answers_of_a_new_one(lock, module, monkeypatch):
    """CHOOSE goes by the order in which TLC first saw the strings, so it shows leftover state."""

    def answers():
        chosen = module('ASSUME PrintT(CHOOSE s \\in {"second", "first"}: TRUE)').printed
        broken = lock("INVARIANTS OneHolder NoLostWakeUp", wakes="FALSE")
        return chosen, broken.trace, lock("PROPERTY AllFinish").distinct

    def java_of(result):
        return re.search(r"\[pid: (\d+)\]", result.log.read_text())[1]

    monkeypatch.delenv("TLC_JAR", raising=False)
    before = java_of(module('ASSUME {"first", "second", "B", "A"} # {}\nASSUME TLCSet(1, 1)'))
    kept = answers()
    assert java_of(lock("")) == before
    assert not module("ASSUME TLCGet(1) = 1").passed
    assert module("x ==").outcome is Outcome.PARSE_ERROR
    assert java_of(lock("")) != before
    monkeypatch.setenv("TLC_JAR", str(toolchain.tlc_classpath()))
    assert java_of(lock("")) != java_of(lock(""))
    assert answers() == kept


def test_a_kept_java_survives_the_finalizers_of_earlier_runs(lock, monkeypatch):
    """One that came amid a restore would fail the next run, so many runs are needed."""
    monkeypatch.delenv("TLC_JAR", raising=False)
    outcomes = {lock("PROPERTY AllFinish", wakes="FALSE").outcome for _ in range(200)}
    assert outcomes == {Outcome.LIVENESS}
