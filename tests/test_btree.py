"""The example B+tree: the C cases of tests/btree/, its tour, and its manual."""

import re

import pytest

from tools.paths import ROOT, files
from tools.process import attempt

MANUAL = ROOT / "docs/btree.md"


def text_of(pattern):
    return "".join(path.read_text() for path in files(pattern))


def blocks_of(language):
    return re.findall(rf"^```{language}\n(.*?)^```", MANUAL.read_text(), re.M | re.S)


def run_cases(command, source, *arguments, seed=1):
    cases = re.findall(r"^CASE\((\w+)\)", text_of(f"tests/btree/{source}"), re.M)
    variables = {"BTREE_SEED": str(seed)}
    finished = attempt(*command, *arguments, *cases, seconds=600, variables=variables)
    assert finished.returncode == 0, f"BTREE_SEED={seed}\n{finished.stdout}{finished.stderr}"
    assert sorted(re.findall(r"^ok (\w+)$", finished.stderr, re.M)) == sorted(cases) != []


@pytest.mark.parametrize("variant", ["plain", "asan", "tsan"])
def test_the_tree_agrees_with_a_map(launcher, variant, method, caching, disk):
    seed = sum(f"{variant} {method} {caching}".encode())
    run_cases(launcher(variant, "btree-test"), "crowd.c", method, caching, disk, seed=seed)


def test_the_directed_cases(launcher, method, disk):
    run_cases(launcher("asan", "btree-test"), "directed.c", method, "buffered", disk)


def test_the_tour_prints_what_the_manual_shows(launcher, disk):
    finished = attempt(*launcher("plain", "btree"), disk / "tree", seconds=600)
    assert (finished.returncode, finished.stderr) == (0, "")
    # How many splits there are, and so how many changes, depends on the schedule.
    changes = r"(\d+) of (\d+)"
    (shown,) = blocks_of("text")
    assert re.sub(changes, "", finished.stdout) == re.sub(changes, "", shown)
    before, after = (tuple(map(int, pair)) for pair in re.findall(changes, finished.stdout))
    assert before[0] == before[1] < after[0] < after[1]


def test_the_tour_overwrites_no_file(launcher, data):
    contents = data.read_bytes()
    finished = attempt(*launcher("plain", "btree"), data)
    assert (finished.returncode, data.read_bytes()) == (1, contents)
    assert "File exists" in finished.stderr


def test_the_manual_quotes_the_tree():
    source = " ".join(text_of("examples/btree/*.c").split())
    quotes = [" ".join(block.split()) for block in blocks_of("c")]
    assert quotes
    assert [quote for quote in quotes if quote not in source] == []


def test_the_tree_needs_only_the_public_header():
    included = set(re.findall(r'#include "(.*)"', text_of("examples/btree/*.[ch]")))
    assert included == {"waitref.h", "btree.h", "node.h"}
