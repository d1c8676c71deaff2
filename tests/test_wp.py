"""The proofs of the concurrent code refuse what they should. `make proofs` has the seeded bugs."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from tools.errors import ToolError
from tools.mutation import mutants, proved
from tools.mutation.verdicts import SURVIVED, Verdicts
from tools.paths import ROOT
from tools.wp import gate, hiding, proof, tree, unit

EXTRA = Path("src/pool/extra.c")
TWICE = """\
/*@
  requires small: n < 100;
  assigns \\nothing;
  ensures doubled: \\result == 2 * n;
*/
static uint32_t twice(uint32_t n)
{
    return n + n;
}
"""


@pytest.fixture(scope="module")
def shipped():
    return tree.read(ROOT)


def with_source(text):
    changed = tree.read(ROOT)
    changed.program.add(EXTRA, text)
    return changed


def with_file_edited(original, name, old, new):
    text = original.files[tree.FOLDER / name]
    assert old in text
    return replace(original, files={**original.files, tree.FOLDER / name: text.replace(old, new)})


def gate_says(text):
    return [f"{each.name}: {each.reason}" for each in gate.problems(ROOT, with_source(text))]


def test_a_true_contract_is_proved_and_has_no_dead_code():
    right = with_source(TWICE)
    assert proof.goals(right, "twice") > 0
    assert proof.dead_code(right, "twice") == set()


def test_a_failure_names_the_function_the_clause_and_the_line():
    with pytest.raises(ToolError, match=rf"{EXTRA}:4: twice postcondition doubled: not proved"):
        proof.goals(with_source(TWICE.replace("n + n", "n + n + 1")), "twice")


def test_a_run_time_error_is_found():
    with pytest.raises(ToolError, match=rf"{EXTRA}:8: .*division_by_zero"):
        proof.goals(with_source(TWICE.replace("n + n", "n + n + 0 / n")), "twice")


def test_a_contradictory_precondition_fails_a_smoke_test():
    assert proof.dead_code(with_source(TWICE.replace("n < 100", "n < 100 < n")), "twice")


def test_a_line_that_no_input_reaches_fails_a_smoke_test():
    text = TWICE.replace("    return", "    if (n > 100) {\n        return 0;\n    }\n    return")
    assert proof.dead_code(with_source(text), "twice") == {("twice", 3)}


def test_a_store_outside_the_guarantee_is_refused():
    text = """\
/*@
  requires THE_BACKEND && SOUND && buffer < BLOCKS;
  assigns STEPPING;
*/
static void steal_pins(wr_backend *backend, wr_buffer buffer)
{
    const wr_header_word seen = wr_header_load(&backend->headers[buffer]);
    const wr_header_word next = {0, seen.flags};

    (void)wr_header_commit(&backend->aio, &backend->headers[buffer], seen, next);
}
"""
    with pytest.raises(ToolError, match=r"steal_pins .*guarantee"):
        proof.goals(with_source(text), "steal_pins")


@pytest.mark.parametrize(
    "statement",
    [
        "backend->aio.busy[0] = NULL;",
        "backend->aio.idle_count = 0;",
        "backend->dirty_notes[0].segment = UINT32_MAX;",
        "backend->last_location.extent.fd = -1;",
    ],
)
def test_hiding_a_part_does_not_hide_damage_to_it(statement):
    text = f"""\
/*@
  requires THE_BACKEND && WORKING;
  assigns WRITING_PAGES;
  ensures working: WORKING;
*/
static void damage(wr_backend *backend)
{{
    {statement}
}}
"""
    problems = proof.unproved(with_source(text), "damage", work=1_000_000)
    assert "damage postcondition working" in [each.name for each in problems]


def test_a_hidden_fact_reads_only_its_part_and_its_inputs(shipped):
    words = shipped.vocabulary
    ghosts = re.search(r"/\*@ ghost(.*?)\*/", words.declarations, re.S)[1]
    changing = {*re.findall(r"(\w+)[,;]", ghosts)} - {"watched_in_c", "watched_handle_in_c"}
    fixed = re.sub(r"\s", "", words.definitions["attached"])
    for part in hiding.parts(shipped.files[tree.FOLDER / "parts.toml"]):
        for fact, inputs in part.facts.items():
            text = words.spelt_out(fact)
            given = words.spelt_out(" ".join(inputs))
            read = {*re.findall(r"(?<!&)\bthe_\w+(?:\.\w+)+", text)}
            read |= changing.intersection(re.findall(r"\w+", text))
            others = {each for each in read if not part.is_in(each) and each not in fixed}
            assert {each for each in others if each not in given} == set(), fact


def test_a_proof_is_kept_until_something_that_it_reads_changes(shipped):
    def meaning(one):
        return unit.build(one, "wr_header_load").meaning

    commented = with_file_edited(shipped, "invariants.h", "// The rely:", "// Some rely:")
    unrelated = with_file_edited(shipped, "backend.h", "extent.fd >= 0", "extent.fd >= 1")
    related = with_file_edited(shipped, "invariants.h", "(local ==> x == w)", "(x == w)")
    laws = with_file_edited(shipped, "laws.smt2", "(< k 14)", "(< k 13)")
    assert meaning(commented) == meaning(unrelated) == meaning(shipped)
    assert meaning(shipped) not in (meaning(related), meaning(laws))


def calling_twice(clause, body):
    return f"""{TWICE}
/*@
  requires n < 50;
  assigns \\nothing;
  ensures claimed: {clause};
*/
static void caller(uint32_t n)
{{
{body}
}}
"""


TWO_CALLS = "    (void)twice(n);\n    (void)twice(7);"
A_LOOP = """\
    /*@
      loop invariant i <= n;
      loop assigns i;
      loop variant n - i;
    */
    for (uint32_t i = 0; i < n; i++) {
        if (i > 5) {
            if (twice(i) == 20) {
                continue;
            }
            return;
        }
    }"""


@pytest.mark.parametrize(
    ("clause", "body", "holds"),
    [
        (
            "CALLS(twice) == 2 && TOTAL(twice, \\result) == 2 * n + 14 && ANSWER(twice) == 14"
            " && FIRST_ANSWER(twice) == 2 * n && GIVEN(twice, n) == 7"
            " && (CALLS(twice, n == OWN(n)) == 2 <==> n == 7)",
            TWO_CALLS,
            True,
        ),
        ("CALLS(twice) == 1", TWO_CALLS, False),
        ("ANSWER(twice) == 2 * n", TWO_CALLS, False),
        ("ANSWER(twice) == 0", "    (void)n;", False),
        ("throughout: CALLS(twice, n <= 5) == 0", A_LOOP, True),
        ("CALLS(twice) <= 1", A_LOOP, False),
        ("throughout: CALLS(twice) <= 1", A_LOOP, False),
    ],
)
def test_a_receipt_says_exactly_what_was_called(clause, body, holds):
    problems = proof.unproved(with_source(calling_twice(clause, body)), "caller", work=1_000_000)
    assert (problems == []) is holds
    assert all("claimed" in each.name for each in problems)


def test_a_caller_is_not_shown_its_callees_receipts():
    text = calling_twice("CALLS(twice) == 2", TWO_CALLS) + (
        "\n/*@\n  assigns \\nothing;\n  ensures none: CALLS(twice) == 0;\n*/\n"
        "static void outer(void)\n{\n    caller(1);\n}\n"
    )
    changed = with_source(text)
    assert proof.unproved(changed, "outer") == []
    assert proof.dead_code(changed, "outer") == set()
    assert "ensures claimed" not in unit.build(changed, "outer").files[unit.MAIN]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("CALLED(twice)", "CALLED(thrice)", "names thrice, which has no contract"),
        ("assigns \\nothing;\n  ensures doubled", "ensures doubled", "needs `assigns`"),
        ("ensures doubled", "behavior only: ensures doubled", "and no behaviours"),
        ("n < 100", "!CALLED(caller)", "twice has a receipt outside"),
    ],
)
def test_a_receipt_that_could_mislead_is_refused(old, new, message):
    text = calling_twice("CALLED(twice)", TWO_CALLS).replace(old, new)
    with pytest.raises(ToolError, match=message):
        unit.build(with_source(text), "caller")


def test_two_loads_agree_only_if_the_word_is_steady():
    text = """\
/*@
  assigns \\nothing;
  ensures if_steady: steady ==> \\result;
  ensures always: \\result;
*/
static bool agree(void)
{
    return wr_load64(&the_pool.logs, WR_RELAXED) == wr_load64(&the_pool.logs, WR_RELAXED);
}
"""
    problems = proof.unproved(with_source(text), "agree", work=1_000_000)
    assert [each.name for each in problems] == ["agree postcondition always"]


@pytest.mark.parametrize(("change", "killed"), [("{{< => <=}}", False), ("{{1 => 0}}", True)])
def test_only_a_mutant_that_differs_is_killed(shipped, tmp_path, change, killed):
    files = (Path("src/aio/min_max.h"), Path("src/aio/counters.h"))
    every = (m for file in files for m in mutants.of_text(file, (ROOT / file).read_text()))
    (mutant,) = (m for m in every if change in m.name)
    assert (proved.verdict(shipped, mutant, Verdicts(tmp_path)) != SURVIVED) is killed


def test_the_gate_accepts_a_plain_function():
    assert gate_says(TWICE) == []


def test_the_gate_refuses_a_callee_without_a_contract():
    text = "uint32_t unknown(void);\n\n" + TWICE.replace("n + n", "unknown()")
    assert gate_says(text) == ["twice: unknown has no contract"]


def test_the_gate_refuses_a_contract_without_a_body():
    text = TWICE.partition("\n{")[0] + ";\n"
    assert gate_says(text) == ["twice: it has no body to prove"]


def test_the_gate_refuses_a_loop_that_need_not_end():
    text = TWICE.replace("    return", "    while (n > 0) {\n    }\n    return")
    assert gate_says(text) == ["twice loop: it has no variant"]


def test_the_gate_refuses_trust_that_is_not_listed():
    changed = tree.read(ROOT)
    changed.program.add(
        tree.TRUSTED / "system.h", "/*@ assigns \\nothing; */\nvoid wr_version(void);\n"
    )
    assert [each.name for each in gate.problems(ROOT, changed)] == ["wr_version"]


def test_the_gate_refuses_an_axiom(shipped):
    cheating = with_file_edited(shipped, "objects.h", "logic integer QUEUE;", "axiom a: \\false;")
    assert [each.name for each in gate.problems(ROOT, cheating)] == ["axiom"]
