"""model/checks.toml: profiles merge, and every mistake is named."""

import pytest

from tools.model import catalog, runs

CHECK = '[check.c]\nclaim = "x"\nmodule = "M"\ninvariants = ["I"]\n'
APALACHE = '[apalache.a]\nclaim = "x"\n'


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
        ("[check.c", "line 1|end of document"),
    ],
)
def test_mistakes_are_named(text, complaint):
    with pytest.raises(ValueError, match=complaint):
        catalog.parse(text)
