"""A remembered pass lasts until the code that its check runs, or its own entry, changes."""

import ast
import sys
from dataclasses import replace

import pytest

from tools import seeded
from tools.__main__ import ALL_SUITES, DEEP_ONLY
from tools.cache import digest
from tools.checks import of_suite
from tools.imports import closure
from tools.paths import ROOT, files
from tools.process import run

SUITES = [*ALL_SUITES, *DEEP_ONLY]
LOADED = """
import importlib, sys
importlib.import_module(sys.argv[1]).checks()
print(*(getattr(module, "__file__", "") for module in list(sys.modules.values())), sep="\\n")
"""
DIGESTS = f"""
from tools.cache import digest
from tools.checks import of_suite
print([digest((), check.entry) for suite in {SUITES} for check in of_suite(suite)])
"""


@pytest.mark.parametrize("suite", SUITES)
def test_a_check_depends_on_exactly_the_code_that_its_suite_loads(suite):
    loaded = set(run(sys.executable, "-c", LOADED, suite).splitlines())
    own = {file for file in files("tools/**/*.py", "tests/**/*.py") if str(file) in loaded}
    for inputs in {frozenset(p for p in c.inputs if p.suffix == ".py") for c in of_suite(suite)}:
        programs = inputs - own  # those that it runs in another process
        launcher = {java for file in own for java in file.parent.glob("*.java")}
        assert set(closure(inputs)) == own | launcher | set(closure(programs))


def test_no_import_is_hidden_from_the_cache():
    code = {file for suite in SUITES for file in closure(of_suite(suite)[0].inputs)}
    for file in (file for file in code if file.suffix == ".py"):
        nodes = list(ast.walk(ast.parse(text := file.read_text())))
        assert not any(node.level for node in nodes if isinstance(node, ast.ImportFrom)), file
        assert "import_module" not in text or file == ROOT / "tools/checks.py", file


def test_an_edit_counts_wherever_it_is_imported_and_nowhere_else(tmp_path):
    (tmp_path / "kit").mkdir()
    texts = {
        "suite.py": "import os\ndef late():\n    from kit import near",
        "kit/__init__.py": "",
        "kit/near.py": "from kit.far import name",
        "kit/far.py": "import suite",
        "kit/other.py": "import kit.near",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)

    def now():
        return digest(closure([tmp_path / "suite.py"], tmp_path))

    for name, text in texts.items():
        before = now()
        (tmp_path / name).write_text(f"{text}\npass")
        assert (now() != before) == (name != "kit/other.py"), name


def test_an_edit_to_a_seeded_bug_reruns_its_rows_alone(monkeypatch):
    def now():
        checks = [check for suite in SUITES for check in of_suite(suite)]
        assert not [c.name for c in checks if ROOT / seeded.CATALOG in c.inputs]
        return {(check.name, digest((), check.entry)) for check in checks}

    before, bugs = now(), seeded.bugs()
    monkeypatch.setattr(seeded, "bugs", lambda: bugs | {"B19": replace(bugs["B19"], edits=[])})
    changed = {name for name, _ in now() - before}
    assert changed == {"simulator-B19", "harness-seeded-B19", "memory-B19"}


def test_an_entry_has_the_same_digest_in_every_run():
    seeds = [{"PYTHONHASHSEED": seed} for seed in "12"]
    assert len({run(sys.executable, "-c", DIGESTS, variables=seed) for seed in seeds}) == 1
