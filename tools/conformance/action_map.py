"""The table that ties each action to its C function, contracts, harnesses and traces."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.concurrent.harnesses import Harness, harnesses
from tools.model import modules
from tools.paths import ROOT
from tools.proofs import sources
from tools.proofs.words import KINDS

PAGE = ROOT / "docs/actions.md"

# Actions that the C takes under another's trace point, or on the way to it: see model/conformance/.
_TRACED_WITH = {
    "Protocol": {
        "CallReclaim": "Reclaim",
        "ReclaimFinished": "Reclaim",
        "CallSubmit": "SubmitStaged",
        "DropPins": "Exit",
        "DeviceRead": "TakeCompletion",
    },
    "WritePath": {
        "AdvanceLog": "SkipFlush",
        "BeginConfirm": "ConfirmWrite",
        "CallMarkDirty": "MarkDirty",
        "CallRead": "StartBufferIO",
        "CallUnlock": "Unlock",
        "ClaimNew": "StartBufferIO",
        "DeviceRead": "TakeCompletion",
        "DeviceWrite": "TakeCompletion",
        "EndConfirm": "ConfirmWrite",
        "EndInvalidate": "CallInvalidate",
        "EndList": "ConfirmWrite",
        "FindNoVictim": "ReportPoolFull",
        "HostClaimOutput": "ClaimOutput",
        "LookUpBlock": "Miss",
        "Poll": "TakeCompletion",
        "PublishRead": "Publish",
        "StartRead": "StartBufferIO",
        "Submit": "Stage",
        "TerminateRead": "TerminateBufferIO",
        "WriteInline": "ReadInline",
    },
}
NOT_IN_C = {
    "Kill": "nothing runs when a process dies; the simulator does kill, untraced",
    "Poison": "the supervisor's one store, which the simulator makes, untraced",
    "GiveUp": "a host unwinds by itself, with EndBatch, EndClaim and CallUnpin",
    "AbortBufferIO": "no call of the library fails while it holds a claim for input",
}
_CHOICE = "it only chooses pages, which traces do not follow; what is done to each page is followed"
NOT_FOLLOWED = {
    **dict.fromkeys(("BeginWindow", "CutWindow"), _CHOICE),
    **dict.fromkeys(("ChooseVictim", "WriteVictim", "AddCompanions", "AwaitVictim"), _CHOICE),
    **dict.fromkeys(("CallList", "CallWriteList", "PauseList", "DropList"), _CHOICE),
    "ChangeFile": "the host does it, behind the pool",
    "Crash": "nothing runs then; the simulator works out what one would leave",
}
_EXCUSES = {"Protocol": NOT_IN_C, "WritePath": NOT_FOLLOWED}
_WORDS = re.compile(r"\b(?:header|handle|ring|lock)' =|\bStep(?:Header|Handle)\(")
_FUNCTION_OR_POINT = re.compile(
    r"^\w[^;{}()\n]*?(?P<function>\w+)\([^;{}]*\)\n\{"
    r"|WR_TRACE(?P<kind>_WRITE)?(?:(?:_RUN)?\(|_IF\([^;]*?,)\s*(?P<action>[A-Z][a-z]\w+),",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Row:
    module: str
    action: str
    functions: list[str]
    contracts: list[str]
    harnesses: list[str]
    traced: int
    stores: bool  # to a header, a handle or a lock

    @property
    def excuse(self) -> str:
        return _EXCUSES[self.module].get(self.action, "")

    def holes(self) -> Iterator[str]:
        name = f"{self.module}'s {self.action}"
        if self.excuse:
            if self.traced or (self.functions and self.module == "Protocol"):
                yield f"{name} is traced now: take its excuse out of {Path(__file__).name}"
            return
        if not self.functions:
            yield f"{name} has no trace point in src/"
        if not self.traced:
            yield f"{name} is in no validated trace"
        if self.stores and not self.harnesses:
            yield f"{name} stores to a shared word, and no CBMC harness covers it"


def _trace_points(module: str) -> dict[str, list[str]]:
    """The functions with each trace point that was written for that module."""
    found = defaultdict(list)
    for path in sorted((ROOT / "src").rglob("*.[ch]")):
        function = ""
        for match in _FUNCTION_OR_POINT.finditer(path.read_text("utf-8")):
            if match["function"]:
                function = match["function"]
            elif function and bool(match["kind"]) == (module == "WritePath"):
                found[match["action"]].append(function)
    return found


def _covered(harness: Harness, module: str) -> Sequence[str]:
    return harness.actions if module == "Protocol" else harness.write_actions


def _text_of(operator: str, known: Mapping[str, modules.Definition]) -> str:
    """Its body, and those of the operators that it is built from."""
    names = [operator]
    for name in names:
        words = re.findall(r"\w+", re.sub(r'"[^"]*"', "", known[name].body))
        names += [word for word in dict.fromkeys(words) if word in known and word not in names]
    return " ".join(known[name].body for name in names)


def _harnesses_of(module: str, action: str, point: str) -> list[str]:
    """A step that the two modules share has Protocol's harness."""
    usual = [each for each in harnesses() if not each.deep]
    own = [each.name for each in usual if action in _covered(each, module)]
    shared = [each.name for each in usual if point in each.actions]
    return own if own or module == "Protocol" else shared


def rows(module: str, taken: Mapping[str, int]) -> list[Row]:
    points, known = _trace_points("Protocol") | _trace_points(module), modules.definitions(module)
    steps = [step for kind in KINDS for step in sources.implemented_operators(ROOT, kind)]
    found = []
    for action in modules.actions_of_next(module):
        text, point = _text_of(action, known), _TRACED_WITH[module].get(action, action)
        found.append(
            Row(
                module,
                action,
                list(dict.fromkeys(points.get(point, []))),
                [step.function for step in steps if f"{step.name}(" in text],
                _harnesses_of(module, action, point),
                taken.get(action, 0),
                bool(_WORDS.search(text)),
            )
        )
    return found


def holes(table: list[Row]) -> list[str]:
    found = [hole for row in table for hole in row.holes()]
    for module in _EXCUSES:
        covered = (action for each in harnesses() for action in _covered(each, module))
        named = {*_trace_points(module), *covered}
        unknown = named - {row.action for row in table if row.module == module}
        found += [f"{name} is no action of {module}" for name in sorted(unknown)]
    return found


def _section(module: str, table: list[Row]) -> list[str]:
    def cell(names: list[str]) -> str:
        return ", ".join(f"`{name}`" for name in names) or "none"

    lines = ["", f"## {module}", ""]
    lines += ["| Action | C function | Generated contract | CBMC harness | Times in traces |"]
    lines += ["|---|---|---|---|---:|"]
    lines += [
        f"| {row.action} | {cell(row.functions)} | {cell(row.contracts)} | {cell(row.harnesses)}"
        f" | {row.traced:,} |"
        for row in table
        if not row.excuse
    ]
    lines += ["", "These are model-checked, and in no trace:", "", "| Action | Why |", "|---|---|"]
    return lines + [f"| {row.action} | {row.excuse} |" for row in table if row.excuse]


def markdown(table: list[Row]) -> str:
    lines = [
        "# From each action to the C",
        "",
        "Generated by `make diagrams`. `make conformance` fails if an action has no C function,",
        "is in no validated trace, or stores to a shared word outside every harness. An action",
        "without a contract uses no operator of `BufferHeader`, `IoHandle` or `ContentLock`.",
    ]
    for module in _EXCUSES:
        lines += _section(module, [row for row in table if row.module == module])
    return "\n".join([*lines, ""])
