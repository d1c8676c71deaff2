"""TLC's verdicts on PostgreSQL's logs. A run takes seconds, so each test makes only one."""

import random
from itertools import product

import pytest

from tools.errors import Unavailable
from tools.paths import ROOT
from tools.pglog import command, validate
from tools.pglog.parse import STATES, parse_log
from tools.postgres import install
from tools.process import attempt
from tools.tla.tlc import run_tlc

WORKER = ROOT / "tests/fixtures/pglog/worker.log"
NEXT = dict(zip(STATES, (*STATES[1:], "IDLE"), strict=True))
RESTART = "[2] LOG:  all server processes terminated; reinitializing\n"


def line(handle, pid, old, new):
    return (
        f"[{pid}] DEBUG:  io {handle}|op readv|target smgr|state {old}: updating state to {new}\n"
    )


def fault_in(lines):
    return validate.first_fault(parse_log(lines, "[%p] "))


def random_run(seed, length):
    """Four slots of three handles, with releases, foreign completions, new pids and crashes."""
    rng, lines = random.Random(seed), []
    states, pids, completers = ["IDLE"] * 12, [100, 101, 102, 103], {}
    while len(lines) < length:
        handle = rng.randrange(12)
        slot, old = handle // 3, states[handle]
        siblings = states[3 * slot : 3 * slot + 3]
        if rng.random() < 0.002:
            lines.append(RESTART)
            states = ["IDLE"] * 12
        elif old != "IDLE" or "HANDED_OUT" not in siblings:
            pids[slot] += 4 if set(siblings) == {"IDLE"} else 0
            new = "IDLE" if old == "HANDED_OUT" and rng.random() < 0.2 else NEXT[old]
            if new == "COMPLETED_IO":
                completers[handle] = rng.choice([50, *pids])
            completing = new in ("COMPLETED_IO", "COMPLETED_SHARED")
            lines.append(line(handle, completers[handle] if completing else pids[slot], old, new))
            states[handle] = new
    return lines


def test_exactly_nine_transitions_are_legal(tmp_path):
    module = tmp_path / "Pairs.tla"
    module.write_text(
        """---- MODULE Pairs ----
EXTENDS PgHandle, TLC
VARIABLE x
States == {LifeCycle[n] : n \\in DOMAIN LifeCycle}
Rule(a, b) == Broken(Server(FALSE), [handle |-> 1, process |-> 1, from |-> a, to |-> b])
Init == x = 0 /\\ PrintT({<<a, b, Rule(a, b)>> : a, b \\in States})
Next == UNCHANGED x
===="""
    )
    config = "INIT Init\nNEXT Next\nCONSTANTS Handles = {1} Processes = {1}"
    legal = {*NEXT.items(), ("HANDED_OUT", "IDLE")}
    assert run_tlc(module, config, tmp_path).printed == [
        {
            (*pair, "none" if pair in legal else "LegalTransition")
            for pair in product(STATES, STATES)
        }
    ]


def test_excerpts_of_random_legal_runs_are_accepted():
    lines = random_run(0, 600)[137:]
    for seed in range(1, 6):
        lines += [RESTART, *random_run(seed, 600)]
    assert fault_in(lines) is None


@pytest.mark.parametrize(
    ("seed", "old", "rule", "words"),
    [
        (1, "COMPLETED_SHARED", "OwnerActs", "only the handle's owner may"),
        (2, "COMPLETED_IO", "OneCompleter", "began this completion"),
    ],
)
def test_a_strangers_step_is_caught_at_its_line(seed, old, rule, words):
    lines = random_run(seed, 3 * validate.BATCH)
    targets = [n for n, text in enumerate(lines) if f"state {old}:" in text and n > validate.BATCH]
    first, later = sorted(random.Random(seed).sample(targets, 2))
    for n in (first, later):
        lines[n] = "[7]" + lines[n].partition("]")[2]
    fault = fault_in(lines)
    assert (fault.line, rule in fault.reason, words in fault.reason) == (first + 1, True, True)


ACQUIRE, DEFINE = ("IDLE", "HANDED_OUT"), ("HANDED_OUT", "DEFINED")


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([line(0, 5, *ACQUIRE), line(1, 5, *ACQUIRE)], "the other is handle 0, at line 1"),
        ([line(0, 5, *ACQUIRE), line(0, 5, *DEFINE), line(1, 5, *DEFINE)], "two handles"),
        ([line(0, 5, *ACQUIRE), line(0, 5, "DEFINED", "STAGED")], "line 1 left it HANDED_OUT"),
        ([RESTART, line(0, 5, *DEFINE)], "a restart left it IDLE"),
        ([line(0, 5, *DEFINE), line(0, 5, "DEFINED", "LOST")], "names a state"),
    ],
    ids=["two-handed-out", "one-from-before-the-excerpt", "lost-step", "restart", "unknown-state"],
)
def test_the_last_line_is_at_fault(lines, words):
    fault = fault_in(lines)
    assert fault.line == len(lines)
    assert words in fault.reason


def test_the_command_accepts_a_recorded_log(capsys):
    assert command.main(WORKER, None) == 0
    assert "48 transitions" in capsys.readouterr().out


def test_make_fails_and_names_the_first_offending_line(tmp_path):
    lines = WORKER.read_text().splitlines(keepends=True)
    at = next(n for n, text in enumerate(lines) if text.endswith("to COMPLETED_LOCAL\n"))
    lines[at] = lines[at].replace("to COMPLETED_LOCAL", "to IDLE")
    lines[at + 2] = lines[at + 2].replace("updating state to ", "updating state to NO")
    log = tmp_path / "it's $a (log).txt"
    log.write_text("".join(lines))
    done = attempt("make", "check-pglog", f"LOG={log}", "LOG_PREFIX=%m [%p] ")
    assert done.returncode != 0
    assert f"line {at + 1}: {lines[at]}" in done.stdout
    assert "may only become COMPLETED_LOCAL" in done.stdout


def test_a_missing_micromamba_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("tools.toolchain.install.TOOLS_DIR", tmp_path)
    with pytest.raises(Unavailable, match="micromamba is missing"):
        install.installation.__wrapped__()
