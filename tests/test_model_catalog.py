"""model/checks.toml: profiles merge, and every mistake is named."""

import subprocess

import pytest

from tools.model import catalog, runs
from tools.paths import ROOT

CHECK = '[check.c]\nclaim = "x"\nmodule = "M"\ninvariants = ["I"]\n'
APALACHE = '[apalache.a]\nclaim = "x"\n'
BUG = '[check.b]\nclaim = "x"\nviolates = "I"\nplants = { Op = "<- Wrong" }\n'
BOUND_BUG = BUG + 'module = "M"\nbinds = true\n'


def planted(text):
    return {check.name: check for check in catalog.plant_bugs(catalog.parse(text).tlc)}


def test_every_shipped_check_has_a_known_bug():
    bare = {c.name for c in catalog.load().tlc if not (c.violates or c.planted or c.no_known_bug)}
    assert not bare


def test_a_bug_is_planted_in_each_instance_and_equal_runs_are_shared():
    checks = planted(
        BOUND_BUG
        + CHECK.replace(".c", ".large")
        + "constants = { N = 3 }\ncost = 99\n"
        + CHECK
        + "constants = { N = 2 }\n"
        + CHECK.replace(".c", ".live")
        + 'constants = { N = 2 }\nproperties = ["P"]\n'
    )
    assert checks["b"].constants == {"N": "2", "Op": "<- Wrong"}
    assert checks["c"].planted == checks["live"].planted == [checks["b"]]
    (large,) = checks["large"].planted
    assert (large.name, large.constants["N"]) == ("large+b", "3")


@pytest.mark.parametrize(
    ("keys", "bugs"),
    [
        ("", ["b"]),
        ('catches = ["other"]', ["other"]),
        ('no_known_bug = "it is a tautology"', []),
    ],
)
def test_a_bound_bug_gives_way_only_to_another_or_to_a_reason(keys, bugs):
    other = BUG.replace(".b", ".other").replace("Wrong", "Worse")
    first = CHECK.replace(".c", ".first") + 'catches = ["b", "other"]\n'
    assert [
        bug.name for bug in planted(BOUND_BUG + other + first + CHECK + keys)["c"].planted
    ] == bugs


def test_profiles_merge_into_a_configuration():
    (check,) = catalog.parse("""
        [profile.base]
        module = "M"
        view = "V"
        invariants = ["I"]
        constants = { N = "1", Script = "<- One", Flag = true }
        [profile.big]
        use = ["base"]
        constants = { N = 2, Op = "<- [Other]Two" }
        [check.c]
        use = ["base", "big"]
        claim = "x"
        view = ""
        invariants = ["J"]
        properties = ["P"]
        constants = { Script = '"text"' }
    """).tlc
    assert runs.config_text(check).splitlines() == [
        "CONSTANTS",
        "    N = 2",
        '    Script = "text"',
        "    Flag = TRUE",
        "    Op <- [Other]Two",
        "SPECIFICATION Spec",
        "INVARIANT I",
        "INVARIANT J",
        "PROPERTY P",
    ]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (CHECK + 'invariant = ["J"]', r"\[check.c\]: unknown key invariant .*mean invariants"),
        (CHECK + "length = 1", "unknown key length"),
        ("[profile.unused]\ncolour = 1", r"\[profile.unused\]: unknown key colour"),
        ("[checks.c]", "unknown section checks"),
        ('[[check]]\nclaim = "x"', r"written as \[check.NAME\]"),
        ('[check."../up"]', "named with letters"),
        (CHECK + 'properties = "P"', "properties must be a list"),
        (CHECK + 'reaches = ["x > 1"]', "reaches must be a list of TLA. names"),
        (CHECK + 'use = ["none"]', "unknown profile none"),
        ('[profile.p]\nuse = ["p"]\n' + CHECK + 'use = ["p"]', "p > p"),
        ('[check.c]\nmodule = "M"', "lacks claim"),
        ('[check.c]\nclaim = "x"\nmodule = "M"', "checks nothing"),
        (CHECK + 'violates = "J"', "J is not among"),
        (CHECK + 'view = "V"\nproperties = ["P"]', "unsound for liveness"),
        (CHECK + 'symmetry = "S"\nproperties = ["P"]', "unsound for liveness"),
        (CHECK + "simulate = { traces = 5 }", "simulate lacks depth"),
        (CHECK + "simulate = { traces = 0, depth = 5 }", "simulate must be"),
        (APALACHE + 'module = "M"\ninv = "I"', "lacks length"),
        (APALACHE + "typecheck = true\nrejected = true", "takes no rejected"),
        (CHECK + 'catches = ["c"]', "no known bug that has plants is called c"),
        (BUG.replace('"I"', '"J"') + CHECK + 'catches = ["b"]', "without checking J"),
        (BUG + CHECK, "no check catches it"),
        (BUG + "binds = true", "lacks module"),
        (CHECK + "plants = { N = 1 }", "lacks violates"),
        ("[check.c", "line 1|end of document"),
    ],
)
def test_mistakes_are_named(text, complaint):
    with pytest.raises(ValueError, match=complaint):
        planted(text)


def test_the_example_of_a_new_action_applies_and_edits_five_files():
    patch = ROOT / "examples/new-action.patch"
    command = ["git", "apply", "--check", "--numstat", patch]
    edited = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert len(edited.splitlines()) == 5
