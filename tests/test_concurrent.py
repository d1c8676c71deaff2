"""The rely/guarantee harnesses refuse what they should. `make proofs` has the seeded bugs."""

import re
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tools.concurrent import cbmc, program, tables
from tools.concurrent.clauses import exclusions
from tools.concurrent.harnesses import FOLDER, cuts, harnesses
from tools.errors import ToolError
from tools.model import modules
from tools.paths import ROOT
from tools.seeded import caught_by, copy_tree, edit
from tools.wp import gate
from tools.wp.tree import sources_alone

HARNESSES = {each.name: each for each in harnesses()}
DIRTYING = HARNESSES["wr_mark_dirty"]
DIRTYING_FILE = "src/buffer/change.c"
FIRST_STEP = "    if (is_logs_file(backend, tag.file)) {\n"
FACTS = "abcde"


@pytest.fixture
def tree(tmp_path):
    return copy_tree(tmp_path / "a tree, with $odd 'names")


def problems_with(tree, statement):
    edit(tree / DIRTYING_FILE, FIRST_STEP, statement + FIRST_STEP)
    return cbmc.prove(tree, DIRTYING, tree.parent / "out").problems


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.frozensets(st.sampled_from(FACTS)), min_size=1, unique=True))
def test_clauses_admit_exactly_the_rows(rows):
    found = exclusions(FACTS, rows)
    for values in product((False, True), repeat=len(FACTS)):
        valuation = dict(zip(FACTS, values, strict=True))
        admitted = not any(each.items() <= valuation.items() for each in found)
        assert admitted == (frozenset(f for f in FACTS if valuation[f]) in rows)


def test_only_the_environment_assumes():
    files = (ROOT / FOLDER).rglob("*.[ch]")
    assuming = {file.parent.name for file in files if "__CPROVER_assume" in file.read_text()}
    assert assuming == {"environment"}


def test_each_stubbed_function_is_proved_or_has_a_harness_that_runs_it():
    usual = [each for each in HARNESSES.values() if not each.deep]
    checked = {name for each in usual for name in each.functions if name not in each.stubs}
    checked |= gate.proved(sources_alone(ROOT))
    assert {name for each in usual for name in each.stubs} <= checked


def test_each_harness_has_a_seeded_bug():
    usual = {name for name, each in HARNESSES.items() if not each.deep}
    assert {name for _, name, _ in caught_by("harness")} == usual


def test_the_actions_named_are_the_specifications():
    named = {action for each in HARNESSES.values() for action in each.actions}
    assert named
    assert named - modules.definitions("Protocol").keys() == set()


@pytest.mark.parametrize("cut", cuts(), ids=lambda cut: cut.name)
def test_each_cut_has_a_loop_and_a_reason(cut):
    assert all(re.search(cut.line, (ROOT / file).read_text()) for file in cut.files)
    assert cut.why


def test_each_harness_overrides_only_cuts_that_exist():
    overridden = {name for each in HARNESSES.values() for name in each.rounds}
    assert overridden <= {cut.name for cut in cuts()}


def test_a_failure_names_the_property_and_the_librarys_line(tree):
    store = "    wr_store64(&backend->headers[buffer].state, 0, WR_RELAXED);\n"
    first = problems_with(tree, store)[0]
    lines = enumerate((tree / DIRTYING_FILE).read_text().splitlines(keepends=True), start=1)
    assert first.name == "a header's word changes only by compare-and-swap"
    assert first.place in [f"{DIRTYING_FILE}:{number}" for number, line in lines if line == store]


def test_a_new_loop_is_not_cut_silently_and_its_probe_is_missed(tree):
    names = [each.name for each in problems_with(tree, "    while (backend->lock_count > 0) {}\n")]
    assert names == [
        "unwinding assertion loop 0",
        "probe: a clean page is dirtied",
        "probe: a dirty page is marked again",
        "probe: the page is outdated",
    ]


def test_a_stub_hides_the_function_that_it_stands_for(tmp_path):
    reached = program.reached(ROOT, HARNESSES["wr_start_buffer_io"], tmp_path)
    assert {"wr_start_buffer_io", "wr_claim", "wr_header_commit", "wr_header_start_io"} <= reached
    assert not {"wr_wait_io", "wr_aio_acquire", "wr_pin"} & reached


def test_a_rely_that_is_not_transitive_is_refused(tmp_path):
    copy_tree(tmp_path, folders=("spec", FOLDER))
    one_step = r"Rank[u.state] - Rank[v.state] \in {0, 1}"
    edit(tmp_path / FOLDER / "Interference.tla", "Rank[u.state] >= Rank[v.state]", one_step)
    # The header's tables are most of the work, and are not what is being tested.
    edit(tmp_path / FOLDER / "InterferenceTables.tla", "<- HeaderWords", "<- {EmptyHeader}")
    with pytest.raises(ToolError, match="the handle tables are not transitive"):
        tables.print_tables(tmp_path, tmp_path / "out")
