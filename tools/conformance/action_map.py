"""The table that ties each action to its C function, contracts, harnesses and traces."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tools.concurrent.harnesses import harnesses
from tools.conformance.actions import MODULE, Action, actions
from tools.model import modules
from tools.paths import ROOT
from tools.proofs import sources
from tools.proofs.words import KINDS
from tools.wp import gate, tree

PAGE = ROOT / "docs/actions.md"

_INTRODUCTION = """\
# From each action to the C

An [action](glossary.md#action) is one atomic step of the specification. Use this page to find
the C that takes an action, and the checks that cover it. [one-read.md](one-read.md) follows one
row in detail. `make diagrams` generates this page, so do not edit it by hand.

The columns are:

- **C function**: the functions with a trace point that stands for the action.
- **Generated contract**: the pure functions that compute the action's change to a shared word.
  Their contracts are generated from `BufferHeader`, `IoHandle` and `ContentLock`. An action that
  uses no operator of those modules has none.
- **Proved**: whether Frama-C WP proves every function in the column "C function".
- **CBMC harness**: the [harnesses](../proofs/concurrent/README.md) that check the action within
  bounds. Some of them run only in `make verify-deep`.
- **Times in traces**: how often the action occurs in the simulator's
  [validated traces](proofs.md#traces).

`make conformance` fails if an action in the first table has no C function, or is in no validated
trace. It also fails if one stores to a shared word, and neither a proof nor a harness covers it.

## Actions that traces take
"""
_UNTRACED = """\
## Actions that are in no trace

TLC checks these actions in the specification, but no recorded run of the C takes them. Each reason
comes from the comment above the action in `spec/`.
"""

_WORDS = re.compile(r"\b(?:header|handle|ring|lock)' =|\bStep(?:Header|Handle)\(")
_FUNCTION_OR_POINT = re.compile(
    r"^\w[^;{}()\n]*?(?P<function>\w+)\([^;{}]*\)\n\{"
    r"|WR_TRACE(?:_RUN)?(?:\(|_IF\([^;]*?,)\s*(?P<action>[A-Z][a-z]\w+),",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Row:
    action: Action
    functions: list[str]
    contracts: list[str]
    proved: bool  # by WP, in each of those functions
    harnesses: list[str]
    traced: int
    stores: bool  # to a header, a handle or a lock

    def holes(self) -> Iterator[str]:
        name = self.action.name
        if self.action.excuse:
            if self.traced:
                yield f"{name} is traced now: take its excuse out of the specification"
            return
        if not self.functions:
            yield f"{name} has no trace point in src/"
        if not self.traced:
            yield f"{name} is in no validated trace"
        if self.stores and not self.proved and not self.harnesses:
            yield f"{name} stores to a shared word, and neither a proof nor a harness covers it"


def _trace_points() -> dict[str, list[str]]:
    """The functions with each trace point."""
    found = defaultdict(list)
    for path in sorted((ROOT / "src").rglob("*.[ch]")):
        function = ""
        for match in _FUNCTION_OR_POINT.finditer(path.read_text("utf-8")):
            if match["function"]:
                function = match["function"]
            elif function:
                found[match["action"]].append(function)
    return found


def _text_of(operator: str, known: Mapping[str, modules.Definition]) -> str:
    """Its body, and those of the operators that it is built from."""
    names = [operator]
    for name in names:
        words = re.findall(r"\w+", re.sub(r'"[^"]*"', "", known[name].body))
        names += [word for word in dict.fromkeys(words) if word in known and word not in names]
    return " ".join(known[name].body for name in names)


def rows(taken: Mapping[str, int]) -> list[Row]:
    points, known = _trace_points(), modules.definitions(MODULE)
    steps = [step for kind in KINDS for step in sources.implemented_operators(ROOT, kind)]
    usual = [each for each in harnesses() if not each.deep]
    proved = gate.proved(tree.sources_alone(ROOT))
    found = []
    for action in actions():
        text = _text_of(action.name, known)
        functions = list(dict.fromkeys(f for point in action.points for f in points.get(point, [])))
        found.append(
            Row(
                action,
                functions,
                [step.function for step in steps if f"{step.name}(" in text],
                bool(functions) and proved.issuperset(functions),
                [each.name for each in usual if action.name in each.actions],
                taken.get(action.name, 0),
                bool(_WORDS.search(text)),
            )
        )
    return found


def holes(table: list[Row]) -> list[str]:
    named = {*_trace_points(), *(action for each in harnesses() for action in each.actions)}
    unknown = sorted(named - {row.action.name for row in table})
    found = [hole for row in table for hole in row.holes()]
    return found + [f"{name} is no action of {MODULE}" for name in unknown]


def markdown(table: list[Row]) -> str:
    def cell(names: list[str]) -> str:
        return ", ".join(f"`{name}`" for name in names) or "none"

    lines = [
        _INTRODUCTION,
        "| Action | C function | Generated contract | Proved | CBMC harness | Times in traces |",
        "|---|---|---|---|---|---:|",
    ]
    lines += [
        f"| {row.action.name} | {cell(row.functions)} | {cell(row.contracts)}"
        f" | {'yes' if row.proved else 'no'} | {cell(row.harnesses)} | {row.traced:,} |"
        for row in table
        if not row.action.excuse
    ]
    lines += ["", _UNTRACED, "| Action | Why it is in no trace |", "|---|---|"]
    lines += [f"| {row.action.name} | {row.action.excuse} |" for row in table if row.action.excuse]
    return "\n".join([*lines, ""])
