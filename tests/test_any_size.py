"""The prover for any size proves what is true, and nothing that is false or undefined."""

import re
import tomllib
from dataclasses import replace
from functools import cache

import pytest

from tools.any_size import bounded, hints, proving, seeded, syntax
from tools.any_size.goals import Goals
from tools.any_size.groups import GROUPS, PROTOCOL, Group
from tools.any_size.prover import Prover, provers
from tools.any_size.system import clauses
from tools.errors import ToolError
from tools.model import catalog, modules

GROUP = Group("", "Helpers", "Properties")
HEAD = """---- MODULE Toy ----
EXTENDS Integers, Sequences, FiniteSets
CONSTANTS Backends, PoolSize
VARIABLES pins, line
Constants == Backends \\in SUBSET STRING /\\ PoolSize \\in Nat
Types == pins \\in [Backends -> Int] /\\ line \\in Seq(Int)
Init == pins = [p \\in Backends |-> 0] /\\ line = <<>>
Total(f) == Cardinality(UNION {{p} \\X (1..f[p]): p \\in Backends})
Elements(s) == {s[i]: i \\in DOMAIN s}
IsBig(n) == n > 5
By(reasons, claim) == claim
Least(S) == CHOOSE x \\in S: \\A y \\in S: x <= y
"""
TOY = {
    "Pin(p)": "pins' = [pins EXCEPT ![p] = @ + 1] /\\ line' = Append(line, pins[p])",
    "Unpin(p)": "pins[p] > 0 /\\ pins' = [pins EXCEPT ![p] = @ - 1] /\\ line' = Tail(line)",
    "Next": "\\E p \\in Backends: Pin(p) \\/ Unpin(p)",
    "Counted": "Total(pins) = Len(line)",
    "Natural": "\\A p \\in Backends: pins[p] >= 0",
    "Helpers": "Natural /\\ Counted",
    "Properties": "\\A p \\in Backends: pins[p] <= Len(line)",
}

TRUE_CLAIMS = [
    "\\A x \\in Elements(SelectSeq(line, IsBig)): x > 5",
    "Len(line) > 1 /\\ line[1] < 5 /\\ line[2] > 5 => SelectSeq(line, IsBig)[1] = line[2]",
    "line # <<>> => line = <<Head(line)>> \\o Tail(line)",
    "Len(line) > 3 /\\ IsBig(line[3]) => Least({i \\in DOMAIN line: IsBig(line[i])}) <= 3",
    "Cardinality(Backends) = 1 => \\A p, q \\in Backends: p = q",
    "Total(pins) = 0 => \\A p \\in Backends: pins[p] = 0",
    "\\A p \\in Backends: [pins EXCEPT ![p] = 3][p] = 3",
    "[line EXCEPT ![Len(line) + 1] = 3] = line",
    "SubSeq(line, 9, 2) = <<>>",
    "Len(line) \\div 2 <= Len(line)",
    "Backends # {} => ENABLED Next",
    "\\A p \\in Backends: pins[p] > 0 => ENABLED Unpin(p)",
    "\\A some \\in SUBSET Backends: \\A p \\in some: pins[p] >= 0",
]
FALSE_CLAIMS = [
    "Cardinality(Backends) <= 3",
    "Cardinality(Backends) # 7",
    "Total(pins) < 1000",
    "\\A p, q, r, s \\in Backends: p = q \\/ p = r \\/ p = s \\/ q = r \\/ q = s \\/ r = s",
    "SelectSeq(line, IsBig) = line",
    "Len(SelectSeq(line, IsBig)) < 2",
    "line # <<>> => (CHOOSE x \\in Elements(line): TRUE) = line[1]",
    "\\A p \\in Backends: \\E q \\in Backends: p # q",
    '"" \\notin Backends',
    "\\A x \\in {1} \\cup 3..PoolSize: x = 1",
    "(CHOOSE r \\in [a: 1..2]: TRUE).a = (CHOOSE x \\in 1..2: TRUE)",
    "ENABLED Next",
    "\\A p \\in Backends: ENABLED Unpin(p)",
    "ENABLED (\\E n \\in 1..PoolSize: line' = <<n>> /\\ UNCHANGED pins)",
    "\\A some \\in SUBSET Backends: some = Backends",
    "\\A some \\in SUBSET Backends: some = {}",
    "By(Natural, Total(pins) = Len(line))",
]
# Each would be true if its operator were total.
UNDEFINED_CLAIMS = [
    'pins["A"] = pins["A"]',
    "line[1] = line[1]",
    "Head(line) = Head(line)",
    "Len(Tail(line)) >= 0",
    "Len(SubSeq(line, 1, 2)) = 2",
    "(CHOOSE p \\in Backends: TRUE) \\in STRING",
    "(CASE PoolSize > 1 -> 1 [] PoolSize = 1 -> 1) = 1",
    "(CASE PoolSize > 1 -> 1 [] PoolSize > 2 -> 2 [] OTHER -> 1) = 1",
    "1 \\div PoolSize = 1 \\div PoolSize",
    '[p \\in Backends |-> {}]["A"] = {}',
    '\\A x \\in [p \\in Backends |-> {}]["A"]: FALSE',
    "(IF PoolSize > 0 THEN [n |-> <<>>[1]] ELSE [n |-> 1]).n = 1",
    "ENABLED (Head(line) = Head(line) /\\ UNCHANGED <<pins, line>>)",
]


@pytest.fixture
def read(tmp_path):
    def module(**changes):
        definitions = TOY | {name.replace("_p", "(p)"): text for name, text in changes.items()}
        lines = [f"{name} == {text}" for name, text in definitions.items()]
        (tmp_path / "Toy.tla").write_text(HEAD + "\n".join([*lines, "===="]))
        return syntax.read(tmp_path / "Toy.tla")

    return module


@pytest.fixture
def prove(read, tmp_path):
    return lambda **changes: proving.prove("toy", read(**changes), GROUP, tmp_path / "kept.json")


def test_claims(read):
    claims = [*TRUE_CLAIMS, *FALSE_CLAIMS, *UNDEFINED_CLAIMS]
    goals = Goals(read(Properties=" /\\ ".join(f"({claim})" for claim in claims)), GROUP)
    asked = [*goals.of_claims()]
    done = [prover.attempt(g).used is not None for g, prover in provers(asked)]
    proved = [defined and true for defined, true in zip(done[::2], done[1::2], strict=True)]
    assert [claim for claim, holds in zip(claims, proved, strict=True) if holds] == TRUE_CLAIMS


def test_a_lemma_is_proved_before_it_is_used(read, tmp_path):
    def prove(lemmas):
        module = read(Lemma=lemmas, Claim="By(Lemma, Len(line) >= Total(pins))")
        group = replace(GROUP, lemmas="Lemma", properties="Claim")
        return proving.prove("toy", module, group, tmp_path / "kept.json")

    assert prove("Len(line) + 1 > Total(pins)")
    with pytest.raises(ToolError, match=r"^not proved: Lemma \S+ follows [^\n]*\n\n"):
        prove("Len(line) > Total(pins)")
    with pytest.raises(ToolError, match=r"^not proved: Lemma"):
        prove("By(Natural, Len(line) + 1 > Total(pins))")


@pytest.mark.parametrize("hint", [{}, {"usually": "Counted", "Pin": "Nonsense"}])
def test_hints_change_no_answer(prove, monkeypatch, hint):
    monkeypatch.setattr(hints, "_hints", lambda: {"Natural": hint, "Counted": hint})
    assert prove()
    with pytest.raises(ToolError, match="not proved: Pin keeps Counted"):
        prove(Pin_p="pins' = pins /\\ line' = Append(line, 1)")


def test_hints_name_what_the_proofs_used(read, prove, monkeypatch, tmp_path):
    monkeypatch.setattr(hints, "HINTS_FILE", tmp_path / "hints.toml")
    monkeypatch.setattr(hints, "_hints", dict)
    prove()
    hints.write(proving.recalled(read(), GROUP, tmp_path / "kept.json"))
    assert "Counted" in tomllib.loads(hints.HINTS_FILE.read_text())["Properties"]["usually"]


def test_no_name_has_a_meaning_of_its_own(tmp_path):
    (tmp_path / "Names.tla").write_text("""---- MODULE Names ----
CONSTANT Flag
VARIABLE enabledFor
By(reasons, claim) == reasons /\\ claim
Constants == Flag \\in BOOLEAN
Types == enabledFor \\in [BOOLEAN -> BOOLEAN]
Helpers == TRUE
Properties == enabledFor[TRUE] /\\ By(Flag, TRUE)
====""")
    asked = [*Goals(syntax.read(tmp_path / "Names.tla"), GROUP).of_claims()][1::2]
    assert [prover.attempt(goal).used for goal, prover in provers(asked)] == [None, None]


def test_a_group_assumes_only_earlier_ones():
    names = [*GROUPS]
    assert all({*GROUPS[name].assumed} <= {*names[:n]} for n, name in enumerate(names))


def test_the_helpers_are_checked_only_in_the_protocol_that_is_proved():
    instances = bounded.instances(PROTOCOL)
    assert len(instances) >= 35
    assert [each.name for each in instances if "Next" in each.constants] == []


def test_each_known_safety_bug_of_the_protocol_is_put_to_the_proof():
    read = cache(lambda subject: syntax.read(modules.find(subject.module)))
    proved = {c.name for g in GROUPS.values() for c in clauses(read(g.subject), g.properties)}
    known = (check for check in catalog.load().tlc if check.violates in proved and check.plants)
    of_waitref = {
        check.name.rpartition("+")[2] for check in known if "postgresql" not in check.tags
    }
    assert len(of_waitref) >= 30
    assert of_waitref <= {bug.name for bug in seeded.bugs()}


def test_only_the_goals_of_a_changed_action_are_proved_again(prove, monkeypatch):
    assert re.fullmatch(r"\d+ goals", prove())
    asked, attempt = [], Prover.attempt
    monkeypatch.setattr(Prover, "attempt", lambda *a: asked.append(a[1].what) or attempt(*a))
    prove()
    assert not asked
    prove(Pin_p=f"pins[p] < 9 /\\ {TOY['Pin(p)']}")
    assert asked and all(re.match("(the guard of )?Pin ", what) for what in asked)


def test_a_proof_is_not_recalled_without_the_facts_that_it_used(prove):
    prove()
    with pytest.raises(ToolError, match="not proved: Properties"):
        prove(Helpers="Natural")


def test_a_failure_names_the_action_and_the_invariant_and_shows_both_states(prove):
    with pytest.raises(ToolError) as failure:
        prove(Unpin_p="line # <<>> /\\ pins' = [pins EXCEPT ![p] = @ - 1] /\\ line' = Tail(line)")
    report = str(failure.value)
    assert report.startswith("not proved: Unpin keeps Natural (Toy.tla:17)")
    assert re.search(
        r'pins\["(.)"\] = 0\n.*p = "\1"\nand afterwards:.*pins\["\1"\] = -1', report, re.S
    )


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"Helpers": "Natural /\\ Counted /\\ line # <<>>"}, "Init establishes Helpers"),
        ({"Pin_p": "line[1] > 0 /\\ UNCHANGED <<pins, line>>"}, "the guard of Pin applies each"),
        ({"Pin_p": "line' = Tail(line) /\\ UNCHANGED pins"}, "and gives line a value in Types"),
        ({"Pin_p": "pins' = [q \\in {p} |-> 0] /\\ UNCHANGED line"}, "gives pins a value in Types"),
        ({"Pin_p": "pins' = pins /\\ TRUE"}, "Pin does not say what becomes of line"),
        ({"Natural": "PoolSize % 2 = 0"}, "Toy.tla:17: Z3 cannot be given this: % is unknown"),
        ({"Natural": "ENABLED Next"}, "Toy.tla:17: Z3 cannot be given this: ENABLED is unknown"),
        (
            {"Natural": "Cardinality(Nat) > 0"},
            "Toy.tla:17: .* a set that may be infinite is counted",
        ),
        ({"Properties": "~ENABLED Next"}, "Toy.tla:19: .* ENABLED is denied"),
        ({"Properties": "(ENABLED Next) = FALSE"}, "Toy.tla:19: .* ENABLED is denied"),
        (
            {"Properties": "Cardinality({p \\in Backends: ENABLED Pin(p)}) >= 0"},
            "ENABLED is denied",
        ),
        ({"Properties": "ENABLED (PoolSize' = PoolSize + 1)"}, "Toy.tla:19|not proved: Properties"),
        ({"Properties": "By(PoolSize > 9, PoolSize >= 0)"}, "which is no helper or earlier lemma"),
        ({"Natural": 'PoolSize = "two"'}, "Toy.tla:17: .* a value is Str where Int is needed"),
        ({"Natural": "(line')' = line"}, "SANY rejects Toy.tla(.|\n)*Level error"),
        ({"Natural": "Nonsense"}, "SANY rejects Toy.tla(.|\n)*Nonsense"),
    ],
)
def test_refusals(prove, changes, complaint):
    with pytest.raises(ToolError, match=complaint):
        prove(**changes)
