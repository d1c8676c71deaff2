"""Each excerpt in docs/one-read.md is still in the file that it is quoted from."""

import re

import pytest

from tools.conformance import replay
from tools.paths import ROOT
from tools.proofs.contracts import contracts
from tools.proofs.tables import tables
from tools.proofs.words import HEADER

PAGE = (ROOT / "docs/one-read.md").read_text("utf-8")
# The source, the language and the text of each fenced block.
BLOCKS = re.findall(r"^(?:<!-- excerpt: (\S+) -->\n)?```(\w*)\n(.*?)^```$", PAGE, re.M | re.S)
SOURCES = sorted({source for source, _, _ in BLOCKS if source})
GAP = re.compile(r"^ *\.\.\.$", re.M)
TRACE = "build/conformance/replay-B1-submission/trace/Recorded.tla"


def generated_contracts(folder):
    return contracts(tables(ROOT, HEADER, folder))


def recorded_trace(folder):
    replay.replay("submission", folder)
    return (folder / "trace/Recorded.tla").read_text("utf-8")


# These are made afresh, since what lies in build/ may be older than the sources.
GENERATED = {"build/proofs/wp-header_step/contracts.h": generated_contracts, TRACE: recorded_trace}


def first_missing(excerpt, text):
    """The first piece between gaps that does not follow the one before, however it is wrapped."""
    rest = f" {' '.join(text.split())} "
    for piece in GAP.split(excerpt):
        _, found, after = rest.partition(f" {' '.join(piece.split())} ")
        if not found:
            return piece
        rest = f" {after}"
    return None


@pytest.mark.parametrize("source", SOURCES)
def test_each_excerpt_is_in_its_source(source, tmp_path):
    generate = GENERATED.get(source)
    text = generate(tmp_path) if generate else (ROOT / source).read_text("utf-8")
    excerpts = [excerpt for quoted, _, excerpt in BLOCKS if quoted == source]
    # The page shows one run in several blocks, with no event left out between them.
    for excerpt in ["".join(excerpts)] if source == TRACE else excerpts:
        missing = first_missing(excerpt, text)
        assert missing is None, f"docs/one-read.md quotes this, which {source} lacks:\n{missing}"


def test_every_block_but_a_command_names_its_source():
    assert [text for source, language, text in BLOCKS if not source and language != "sh"] == []
    assert {source for source in SOURCES if source.startswith("build/")} == GENERATED.keys()


@pytest.mark.parametrize(
    ("excerpt", "missing"),
    [
        ("a = 1;\n    b = 2;\n", None),
        ("a = 1;\n...\nc = 3;\n", None),
        ("a = 1;\nc = 3;\n", "a = 1;\nc = 3;\n"),
        ("c = 3;\n...\na = 1;\n", "\na = 1;\n"),
        ("b = 4;\n", "b = 4;\n"),
    ],
)
def test_only_wrapping_and_marked_gaps_are_overlooked(excerpt, missing):
    assert first_missing(excerpt, "a = 1; b = 2;\nc = 3;\n") == missing
