"""The proofs of the concurrent code refuse what they should. `make proofs` has the seeded bugs."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from tools.errors import ToolError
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
