"""The catalogue of seeded bugs fits the sources, and each of its bugs is some check's to catch."""

import pytest

from tools import seeded
from tools.errors import ToolError
from tools.paths import ROOT

BUGS = seeded.bugs()


@pytest.mark.parametrize("name", BUGS)
def test_each_bug_still_fits_the_sources(name):
    texts = {file: (ROOT / file).read_text() for file, _, _ in BUGS[name].edits}
    for file, old, new in BUGS[name].edits:
        assert texts[file].count(old) == 1
        texts[file] = texts[file].replace(old, new)


def test_no_bug_is_listed_twice():
    assert len({repr(bug.edits) for bug in BUGS.values()}) == len(BUGS)


@pytest.mark.parametrize(("old", "count"), [("no such text", "0"), ("wr_aio", r"\d\d")])
def test_an_edit_must_match_exactly_once(tmp_path, old, count):
    with pytest.raises(ToolError, match=rf"^proofs/seeded_bugs.toml .* {count} times"):
        seeded.copy_tree(tmp_path, [["src/aio/wait.c", old, ""]])
