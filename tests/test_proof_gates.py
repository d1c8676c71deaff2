"""The proofs refuse what they should. Each test edits a copy; `make proofs` has the seeded bugs."""

import re
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tools.errors import ToolError
from tools.proofs import cbmc, sources, wp
from tools.proofs.contracts import merged_cases
from tools.proofs.tables import Input, Row, Table, tables
from tools.proofs.words import HANDLE, HEADER
from tools.seeded import copy_tree, edit

STAGE = "HandleStage(w) =="
EXTRA = Path("src/core/extra.c")


@pytest.fixture
def tree(tmp_path):
    return copy_tree(tmp_path / "a tree, with $odd 'names", folders=sources.PROVED_FOLDERS)


def wp_problems(tree, code):
    (tree / EXTRA).write_text(code)
    return [str(problem) for problem in wp.prove(tree, EXTRA, tree / "out", seconds=1).problems]


def test_an_operator_without_a_function_is_named(tree):
    edit(tree / HANDLE.spec, STAGE, f"HandleCancel(w, byOwner) == HandleStep(1, w)\n{STAGE}")
    with pytest.raises(ToolError, match=r"IoHandle.tla:\d+: HandleCancel has no C") as error:
        sources.implemented_operators(tree, HANDLE)
    assert "wr_handle_cancel(wr_handle_word word, bool by_owner)" in str(error.value)


def test_arguments_in_another_order_are_refused(tree):
    edit(tree / HEADER.spec, "(w, output, wait, join)", "(w, output, join, wait)")
    with pytest.raises(ToolError, match="HeaderStartIo has no C function"):
        sources.implemented_operators(tree, HEADER)


def test_a_constant_beyond_the_counts_that_tlc_compares_is_refused(tree):
    edit(tree / HEADER.spec, "w.pins >= MaxPins - 1", "w.pins >= MaxPins - 1 \\/ w.pins = 100")
    with pytest.raises(ToolError, match=r"BufferHeader.tla:\d+: .* at 100"):
        sources.operators(tree, HEADER)


def test_an_operator_that_tells_generations_apart_is_refused(tree):
    special = 'IF w.generation = 3 THEN HandleStep("REFUSED", w) ELSE'
    edit(tree / HANDLE.spec, STAGE, f"{STAGE} {special}")
    with pytest.raises(ToolError, match="HandleStage tells apart values of generation"):
        tables(tree, HANDLE, tree / "out")


def test_a_table_has_the_fields_that_its_operator_reads_or_writes(tree):
    steps = {table.operator.name: table for table in tables(tree, HANDLE, tree / "out").steps}
    assert set(steps["HandleStage"].fields) == {"state"}
    assert set(steps["HandleSubmit"].fields) == {"state", "inRing", "waiters"}
    assert steps["HandleReclaim"].rows["COMPLETED_SHARED", "any"] == Row(
        "DONE", {"state": "IDLE", "generation": 1}
    )


def test_a_contract_without_a_body_is_a_gap(tree):
    (tree / "src/core/extra.h").write_text("\n/*@ ensures \\false; */\nint wr_trusted(void);\n")
    assert [(gap.place, gap.name) for gap in sources.gaps(tree)] == [
        ("src/core/extra.h:3", "wr_trusted")
    ]


def test_a_packing_function_outside_the_harness_is_a_gap(tree):
    with (tree / sources.PACKING).open("a") as file:
        file.write("int wr_pack_more(void) { return 0; }\n")
    assert [gap.name for gap in sources.gaps(tree)] == ["wr_pack_more"]


def test_wp_proves_a_handwritten_contract_with_behaviours_a_loop_and_a_call(tree):
    code = r"""
        /*@ requires n < 100; assigns \nothing; ensures same: \result == n; */
        static unsigned count(unsigned n) {
            unsigned i = 0;
            /*@ loop invariant i <= n; loop assigns i; loop variant n - i; */
            while (i < n) { i++; }
            return i;
        }
        /*@ assigns \nothing;
            behavior small: assumes n < 100; ensures \result == n;
            behavior large: assumes n >= 100; ensures \result == 0;
            complete behaviors; disjoint behaviors; */
        unsigned wr_small(unsigned n) { return n < 100 ? count(n) : 0; }
    """
    assert wp_problems(tree, code) == []


def test_wp_names_each_fault_with_its_line(tree):
    code = r"""int wr_bare(void) { return 1; }
        /*@ assigns \nothing; ensures two: \result == 2; */ int wr_one(void) { return 1; }
        /*@ requires small: n < 9; assigns \nothing; ensures \result == n; */ int id(int n) { return n; }
        /*@ assigns \nothing; ensures \result == n; */ int wr_any(int n) { return id(n); }
        /*@ assigns \nothing; ensures \result == 0; */ int wr_told(int n) { /*@ admit n == 0; */ return n; }
        /*@ assigns \nothing; ensures \result == 0; */ int wr_spin(int n) { /*@ loop assigns \nothing; */ while (n) {} return n; }
    """  # noqa: E501
    problems = "\n".join(wp_problems(tree, code))
    for expected in (
        r"extra.c:1: wr_bare: it has no contract",
        r"extra.c:2: wr_one postcondition two: not proved",
        r"extra.c:4: wr_any precondition of id small: not proved",
        r"extra.c:5: admit",
        r"extra.c:6: wr_spin termination",
    ):
        assert re.search(expected, problems), problems


def test_cbmc_points_at_the_function_and_gives_an_input(tree):
    edit(tree / HANDLE.source, "next.in_ring = in_ring;", "next.in_ring = true;")
    (problem,) = cbmc.prove_steps(tree, HANDLE, tree / "out").problems
    assert problem.name == "HandleSubmit inRing"
    assert problem.place == sources.definitions(tree, HANDLE.source)["wr_handle_submit"].place
    assert "in_ring = FALSE" in problem.reason


def test_cbmc_fails_a_harness_whose_checks_are_never_reached(tree):
    edit(tree / sources.PACKING_HARNESS, "handle < WR_MAX_HANDLES", "handle < 5 && handle > 5")
    problems = cbmc.prove_packing(tree, tree / "out").problems
    assert [problem.name for problem in problems] == ["probe: reference"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 3), max_size=4), st.data())
def test_merging_rows_leaves_each_with_exactly_its_own_case(sizes, data):
    inputs = tuple(
        Input(f"x{i}", {value: f"x{i}={value};" for value in range(size)})
        for i, size in enumerate(sizes)
    )
    outcomes = st.sampled_from("AAB")
    rows = {key: Row(data.draw(outcomes), {}) for key in product(*map(range, sizes))}
    cases = merged_cases(Table(None, inputs, (), rows), lambda row: row.outcome)
    for key, row in rows.items():
        facts = [each.conditions[value] for each, value in zip(inputs, key, strict=True)]
        applying = [
            outcome
            for conditions, outcome in cases
            if all(any(fact in condition for fact in facts) for condition in conditions)
        ]
        assert applying == [row.outcome]
