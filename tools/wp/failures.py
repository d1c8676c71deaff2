"""Says where the goals that were not proved come from: the line, the function and the clause."""

import csv
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from tools.proofs.verdict import Problem

_LABEL = re.compile(r"(\w+): ")
_INVARIANT = re.compile(r"_loop_invariant_([a-z]\w*)")


def placed(report: Path, function: str, goals: Collection[str]) -> Iterator[Problem]:
    """`report` is Frama-C's list of properties. Only a goal's name has an invariant's label."""
    invariants = " or ".join(sorted(set(_INVARIANT.findall(" ".join(goals)))))
    with report.open(encoding="utf-8", newline="") as lines:
        for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
            kind, text = row["property kind"], row["property"]
            if (row["function"], row["status"]) == (function, "Unknown") and kind != "precondition":
                label = _LABEL.match(text)
                clause = invariants if kind == "loop invariant" else label and label[1]
                place = f"{row['directory']}/{row['file']}:{row['line']}"
                name = " ".join(filter(None, (function, kind, clause)))
                yield Problem(place, name, f"not proved: {text[:160]}")
