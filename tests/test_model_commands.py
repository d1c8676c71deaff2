"""make model, explain, apalache and the diagrams, run as a user would on a small project."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tools import toolchain
from tools.paths import ROOT

FIXTURES = Path(__file__).parent / "fixtures/model"
APALACHE_CHECKS = """
[profile.step]
claim = "inductive"
module = "Counter"
cinit = "Constants"
length = 1
[apalache.types]
claim = "typed"
typecheck = true
[apalache.even]
use = ["step"]
init = "Even"
inv = "Even"
[apalache.weak]
use = ["step"]
init = "NotFive"
inv = "NotFive"
rejected = true
"""
PLANTED_CHECKS = """
[profile.lock]
module = "Lock"
constants = { Actors = '{"A", "B"}', WakesSleepers = true }
[check.safe]
use = ["lock"]
claim = "safe"
invariants = ["NoLostWakeUp"]
catches = ["forgets-to-wake"]
[check.live]
use = ["lock"]
claim = "live"
properties = ["AllFinish"]
[check.forgets-to-wake]
claim = "A sleeper is stranded"
plants = { WakesSleepers = false }
violates = "NoLostWakeUp"
[check.never-finishes]
claim = "A stranded sleeper never finishes"
module = "Lock"
plants = { WakesSleepers = false }
violates = "AllFinish"
binds = true
"""


class Project:
    def __init__(self, root):
        self.root = root
        shutil.copytree(ROOT / "tools", root / "tools")
        self.add(FIXTURES / "Lock.tla", "spec")
        self.add(FIXTURES / "checks.toml", "model")

    def add(self, source, folder):
        (self.root / folder).mkdir(exist_ok=True)
        shutil.copy(source, self.root / folder)

    def edit(self, name, old, new):
        path = self.root / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def run(self, command, status, **variables):
        fixed = {"TLC_JAR": str(toolchain.tlc_classpath()), "APALACHE": "off", "ONLY": ""}
        done = subprocess.run(
            [sys.executable, "-m", "tools", command],
            cwd=self.root,
            env=os.environ | fixed | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert "Traceback" not in done.stdout
        assert done.returncode == status, done.stdout
        return done.stdout


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "my project")


def test_passes_and_then_rechecks_only_what_changed(project):
    output = project.run("model", 0)
    assert "safe: passed: 15 states" in output
    assert "forgets-to-wake: passed: breaks NoLostWakeUp in 4 steps" in output
    assert "never-finishes: passed: breaks AllFinish" in output
    assert "coverage: passed: 4 actions" in output
    project.edit("model/checks.toml", '"TicksRise"', '"DeviceTicks"')
    assert project.run("model", 0).count("(cached)") == 2


def test_a_broken_protocol_gets_a_timeline(project):
    project.edit("spec/Lock.tla", "@ /\\ ~WakesSleepers", "@")
    output = project.run("model", 1, ONLY="safe")
    assert "safe: FAILED: NoLostWakeUp is violated" in output
    assert "B waits for the lock, held by nobody" in output
    assert (project.root / "build/model/safe/timeline.svg").exists()


@pytest.mark.parametrize(
    ("only", "old", "new", "complaint"),
    [
        ("forgets", '"FALSE"', '"TRUE"', "NoLostWakeUp holds, but should be violated"),
        ("forgets", 'violates = "NoLost', 'violates = "OneHolder"#', "instead of OneHolder"),
        ("never", 'violates = "AllFinish"', 'violates = "DeviceTicks"', "AllFinish is violated, i"),
        ("forgets", 'module = "Lock"', 'module = "Lack"', "there is no Lack.tla"),
        ("forgets", '"OneHolder"', '"Absent"', "Absent"),
        ("safe", '"SomebodySleeps"', '"SomebodySleeps", "TwoHolders"', "never reaches TwoHolders"),
        ("safe", "coverage = true", 'view = "vars"\nsafety_only = true', "safety_only is wrong"),
        ("safe", "coverage = true", "covrage = true", "checks.toml: [check.safe]: unknown key"),
    ],
)
def test_any_other_outcome_fails(project, only, old, new, complaint):
    project.edit("model/checks.toml", old, new)
    assert complaint in project.run("model", 1, ONLY=only)


def test_known_bugs_run_once_in_the_checks_that_catch_them(project):
    (project.root / "model/checks.toml").write_text(PLANTED_CHECKS)
    output = project.run("model", 0)
    assert "live: passed: 15 states, catches 1 bug" in output
    assert "forgets-to-wake: passed: breaks NoLostWakeUp in 4 steps" in output
    assert len(list(project.root.glob("build/model/*/*.log"))) == 4
    assert "B waits for the lock" in project.run("explain", 0, BUG="never-finishes")


def test_bounds_too_small_for_a_known_bug_fail(project):
    (project.root / "model/checks.toml").write_text(PLANTED_CHECKS.replace(', "B"', ""))
    output = project.run("model", 1, ONLY="safe live")
    assert "safe: FAILED: does not catch forgets-to-wake" in output
    assert "live: FAILED: does not catch never-finishes" in output
    assert "AllFinish holds, but should be violated" in output


def test_an_untaken_step_of_a_script_is_named(project):
    project.edit("spec/Lock.tla", '"hold", "done">>', '"hold", "done", "retire">>')
    output = project.run("model", 1, ONLY="safe")
    assert 'safe: FAILED: never takes step 4 of A: "retire"' in output
    assert 'never takes step 4 of B: "retire"' in output


def test_a_slip_in_the_spec_is_placed(project):
    project.edit("spec/Lock.tla", "!.holder = a]", "!.holder = who]")
    assert "spec/Lock.tla:17" in project.run("model", 1, ONLY="forgets")


def test_untaken_actions_are_named(project):
    extra = "Never == ticks = 9 /\\ UNCHANGED vars\nRetire(w) == UNCHANGED vars\n"
    group = "Rare == Never \\/ \\E w \\in {}: Retire(w)\n"
    project.edit("spec/Lock.tla", "Next ==\n", f"{extra}{group}Next ==\n    \\/ Rare\n")
    assert "never taken: Lock!Never, Lock!Retire" in project.run("model", 1, ONLY="safe coverage")


def test_a_folder_of_model_has_checks_of_its_own(project):
    folder = project.root / "model/other"
    project.add(FIXTURES / "checks.toml", "model/other")
    assert "already has a check called safe" in project.run("model", 1)
    text = (folder / "checks.toml").read_text().replace("[check.", "[check.other-")
    (folder / "checks.toml").write_text(text.replace('"Lock"', '"Latch"'))
    text = (FIXTURES / "Lock.tla").read_text()
    (folder / "Latch.tla").write_text(text.replace("MODULE Lock", "MODULE Latch"))
    assert "coverage: passed: 8 actions" in project.run("model", 0, ONLY="safe coverage")
    assert "B waits for the lock" in project.run("explain", 0, BUG="other-forgets-to-wake")


def test_coverage_is_not_run_without_its_checks(project):
    assert "NOT RUN: ONLY leaves out safe" in project.run("model", 1, ONLY="coverage")


def test_explain(project):
    output = project.run("explain", 0, BUG="b1")
    assert output.index("The holder <leaves>") < output.index("lock: holder nobody > A")
    assert "  never-finishes (bug, B1, B10): A stranded" in output
    picture = ElementTree.parse(project.root / "build/model/forgets-to-wake/timeline.svg")
    assert "B waits for the lock, held by nobody" in picture.getroot().itertext()


def test_explain_with_model_values_and_a_catalog_saved_on_windows(project):
    project.edit("model/checks.toml", '{"A", "B"}', "{A, B}")
    project.edit("spec/Lock.tla", "lock.holder>>", '"nobody">>')
    path = project.root / "model/checks.toml"
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert "B waits for the lock" in project.run("explain", 0, BUG="Forgets-To-Wake")


@pytest.mark.parametrize(("bug", "status"), [("", 0), ("B99", 1)])
def test_explain_lists_the_bugs(project, bug, status):
    output = project.run("explain", status, BUG=bug)
    assert "forgets-to-wake (bug, B1): A release that wakes nobody" in output
    assert "safe" not in output


@pytest.fixture
def page(project):
    """The page of results, in a project that has all that `make diagrams` reads."""
    project.add(ROOT / "spec/IoHandle.tla", "spec")
    project.add(ROOT / "spec/BufferHeader.tla", "spec")
    page = project.root / "docs/model-results.md"
    page.parent.mkdir()
    page.write_text("top\n<!-- begin bounds -->\nold\n<!-- end bounds -->\nbottom\n")
    return page


def test_diagrams_follow_the_operators(project, page):
    project.edit("model/checks.toml", "One holder,", "One | holder,")
    project.run("model", 0, ONLY="safe")
    assert "not run on the model as it is now: forgets-to-wake, never" in project.run("diagrams", 0)
    lines = page.read_text().splitlines()
    assert (lines[0], lines[-1], "old" in lines) == ("top", "bottom", False)
    assert "One \\| holder, and everybody finishes | TLC | 2 actors | 15 states" in lines[5]
    assert "NOT RUN" in lines[6]
    words = set(ElementTree.parse(page.parent / "img/handle-states.svg").getroot().itertext())
    assert {"STAGED", "Submit(inRing)"} <= {word.strip() for word in words}

    project.run("model", 0, ONLY="diagrams")
    project.edit("spec/IoHandle.tla", 'HandleMove(w, "DEFINED"', 'HandleMove(w, "HANDED_OUT"')
    assert "stale: handle-states.svg" in project.run("model", 1, ONLY="diagrams")


def test_a_result_stays_in_the_table_for_as_long_as_its_model_does(project, page):
    def row():
        project.run("diagrams", 0)
        return next(line for line in page.read_text().splitlines() if "`safe`" in line)

    project.run("model", 0, ONLY="safe")
    assert "15 states" in row()
    shutil.rmtree(project.root / "build")
    project.edit("model/checks.toml", "One holder,", "A single holder,")
    project.edit("spec/Lock.tla", "\nInit ==", "\n\\* A remark.\nInit ==")
    assert "A single holder, and everybody finishes | TLC | 2 actors | 15 states" in row()
    project.edit("spec/Lock.tla", "lock.holder>>", '"nobody">>')
    assert "NOT RUN" in row()


@pytest.fixture
def typed(project):
    (project.root / "spec/Lock.tla").unlink()
    project.add(FIXTURES / "Counter.tla", "spec")
    (project.root / "model/checks.toml").write_text(APALACHE_CHECKS)
    return project


def test_apalache_off_is_not_a_pass(typed):
    assert "even: NOT RUN: APALACHE=off" in typed.run("apalache", 1)


@pytest.mark.parametrize(
    ("only", "says", "exits", "verdict"),
    [
        ("even", "The outcome is: NoError", 0, "passed"),
        ("even", "", 0, "FAILED: no verdict"),
        ("even", "", 12, "FAILED: Even is violated"),
        ("weak", "", 12, "passed"),
        ("weak", "", 120, "FAILED: no verdict"),
        ("weak", "The outcome is: NoError", 0, "FAILED: NotFive holds"),
        ("types", "", 120, "FAILED: Counter does not type-check"),
    ],
)
def test_apalache_answers(typed, only, says, exits, verdict):
    launcher = typed.root / "apalache-mc"
    launcher.write_text(f"#!/bin/sh\necho '{says}'\nexit {exits}\n")
    launcher.chmod(0o755)
    output = typed.run("apalache", int(verdict != "passed"), ONLY=only, APALACHE=str(launcher))
    assert f"{only}: {verdict}" in output


@pytest.mark.skipif(os.environ.get("APALACHE", "off") in ("", "off"), reason="needs APALACHE=path")
def test_real_apalache(typed):
    launcher = str(toolchain.apalache())
    assert "3 passed" in typed.run("apalache", 0, APALACHE=launcher)
    typed.edit("spec/Counter.tla", "% 2 = 0", "% 2 = 0 /\\ FALSE")
    assert "even: FAILED: there is no run" in typed.run(
        "apalache", 1, APALACHE=launcher, ONLY="even"
    )
    typed.edit("spec/Counter.tla", "count = 0", 'count = "none"')
    assert "Counter.tla:" in typed.run("apalache", 1, APALACHE=launcher, ONLY="types")
