"""The patch that cures hazard B1, and the same with one of its parts left out."""

import re

from tools.errors import ToolError
from tools.paths import ROOT

PATCH = ROOT / "examples/postgres-hang/cure.patch"

# By the check of the model that leaves the same part out: a line that only that hunk has.
_HUNKS = {
    "cure-needs-publication": "ConditionVariableBroadcast(BufferDescriptorGetIOCV(buf_hdr));",
    "cure-needs-submission": "ConditionVariableBroadcast(&ioh->cv);",
    "cure-needs-deciding-afresh": "state == PGAIO_HS_SUBMITTED",
}
_SYNCHRONOUS_TEST = "!(ioh->flags & PGAIO_HF_SYNCHRONOUS)"
SPIN_PART = "cure-needs-synchronous-test"
PARTS = (*_HUNKS, SPIN_PART)


def whole() -> str:
    return PATCH.read_text(encoding="utf-8")


def without(part: str) -> str:
    patch, mark = whole(), _HUNKS.get(part, _SYNCHRONOUS_TEST)
    if patch.count(mark) != 1:
        raise ToolError(f"{PATCH.name} must have exactly one line with {mark}")
    if part not in _HUNKS:
        return patch.replace(mark, "true")
    hunk = next(h for h in re.findall(r"^@@.*\n(?:\+(?!\+\+ ).*\n)+", patch, re.M) if mark in h)
    # A file that is left with no hunk loses its heading too.
    return re.sub(r"^--- .*\n\+\+\+ .*\n(?!@@)", "", patch.replace(hunk, ""), flags=re.M)
