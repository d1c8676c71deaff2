"""The PostgreSQL model as its readers meet it: in the docs, and through plain TLC."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

from tools import toolchain
from tools.model import catalog, configs, modules
from tools.paths import ROOT

CHECKS = {check.name: check for check in catalog.load().tlc}


@pytest.fixture
def checkout(tmp_path):
    """What a clone has that plain TLC needs, and nothing that was built."""
    for folder in ("spec", "model", ".vscode"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return tmp_path


def run_java(words, folder):
    words = [str(toolchain.tlc_classpath()) if word == "tla2tools.jar" else word for word in words]
    words.insert(1, f"-Djava.io.tmpdir={folder}")
    return subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False).stdout


def plain_tlc(checkout, name):
    """By the command at the top of the configuration."""
    heading = (checkout / f"model/configs/{name}.cfg").read_text()
    return run_java(shlex.split(re.search("java .*", heading)[0]), checkout)


def edit(path, old, new):
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


def test_the_table_of_functions_has_just_the_actions_of_the_model():
    page = (ROOT / "docs/postgresql-model.md").read_text()
    table = page.partition("| Action |")[2].partition("\n\n")[0]
    first_cells = " ".join(re.findall(r"^\| ([^|]*)", table, re.MULTILINE))
    listed = re.findall(r"`(\w+)`", first_cells)
    assert sorted(listed) == sorted(modules.actions_of_next("Bugs", "PgNext"))


def test_the_manual_lists_each_configuration():
    listed = set(re.findall(r"\bMC_\w+", (ROOT / "docs/model.md").read_text()))
    assert listed == {configs.module_name(check) for check in CHECKS.values() if check.config}


def test_the_manuals_command_finds_the_hang(checkout):
    command = re.search(r"^java (?:.*\\\n)*.*", (ROOT / "docs/model.md").read_text(), re.MULTILINE)
    printed = run_java(shlex.split(command[0].replace("\\\n", "")), checkout)
    assert "Invariant NoHangBeforePublication is violated" in printed


def test_the_editors_paths_find_every_module_from_the_folder_of_a_configuration(checkout):
    paths = json.loads((checkout / ".vscode/settings.json").read_text())
    library = ":".join(paths["tlaplus.moduleSearchPaths"])
    command = ["java", f"-DTLA-Library={library}", "-cp", "tla2tools.jar", "tlc2.TLC"]
    printed = run_java([*command, "MC_change_holds.tla"], checkout / "model/configs")
    assert "No error has been found" in printed


def test_plain_tlc_names_a_step_that_cannot_be_taken(checkout):
    edit(checkout / "model/configs/MC_19_cured.cfg", "PatientPair", "ForgotPin")
    printed = plain_tlc(checkout, "MC_19_cured")
    assert "B cannot take step 1 of its script: Start <<0>>" in printed
    assert "Invariant NoStepIsRefused is violated" in printed


def test_the_manuals_change_to_start_buffer_io_is_refuted(checkout):
    page = (ROOT / "docs/changing-the-protocol.md").read_text()
    old, new = re.search(r"```diff\n-(.*)\n\+(.*)\n", page).groups()
    edit(checkout / "model/postgresql/PgBufmgr.tla", old, new)
    assert "NoBlockingWithStagedIo is violated" in plain_tlc(checkout, "MC_deep_19_crossed")
