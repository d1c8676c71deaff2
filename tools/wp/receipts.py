"""Lets a contract speak of the calls that its own function makes: see proofs/wp/receipts.h.

Each receipt becomes a ghost of that one proof, which the callee's contract keeps up to date.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from tools.errors import ToolError
from tools.wp.program import Function, Program, closing
from tools.wp.vocabulary import POSTCONDITION, Vocabulary, squeezed, without_postconditions

_RECEIPT = re.compile(r"\b(CALLS|CALLED|TOTAL|ANSWER|FIRST_ANSWER|GIVEN|OWN)\(")
_THROUGHOUT = re.compile(r"ensures (\w+):\s+throughout:(.*)", re.S)
_SPECIFIER = re.compile(r"\b(?:static|inline|WR_[A-Z_]+)\s")
_LOOP = re.compile(r"\bloop assigns (?=.*?\*/\s*?\n( +)((?:for|while|do) .*?\n\1\}[^\n]*))", re.S)
_RETURNING_BLOCK = re.compile(r"\{\s*\n( +)(?:\S.*\n(?:(?:\1.*| *)\n)*?\1)??return\b[^;]*;")


def _without_receipts(contract: str, words: Vocabulary) -> str:
    """A callee's receipts are its own, and tell its caller nothing."""
    return without_postconditions(contract, lambda each: _RECEIPT.search(words.spelt_out(each)))


def with_invariants(definition: str, contract: str) -> str:
    """A postcondition that is named `throughout` is also an invariant of each loop."""
    found = filter(None, map(_THROUGHOUT.match, POSTCONDITION.findall(contract)))
    invariants = "".join(f"loop invariant {each[1]}: {squeezed(each[2])} " for each in found)
    return definition.replace("loop assigns ", f"{invariants}loop assigns ")


def _type_of(function: Function, parameter: str = "") -> str:
    """Without a parameter, of its result."""
    result, _, parameters = squeezed(function.prototype).partition(f"{function.name}(")
    if not parameter:
        return _SPECIFIER.sub("", result)
    if declared := re.search(rf"([^,]*)\b{parameter}[,)]", parameters):
        return declared[1]
    raise ToolError(f"a receipt names {parameter}, which is no parameter of {function.name}")


def _going_round(loop: str) -> str:
    """Without the blocks that end in a return. WP checks that nothing more is needed."""
    return _RETURNING_BLOCK.sub(lambda block: block[0] * ("continue;" in block[0]), loop)


def _with_clauses(contract: str, ghosts: Collection[str], first: str, last: str) -> str:
    head, _, tail = contract.replace("/*@", f"/*@ {first}", 1).rpartition("*/")
    if not ghosts:
        return f"{head}*/{tail}"
    head = head.replace("assigns \\nothing;", "")
    return f"{head} assigns {', '.join(ghosts)}; {last} */{tail}"


@dataclass
class Receipts:
    """Those of one proof. `callees` are the functions whose contracts it uses."""

    program: Program
    function: Function
    callees: Collection[str]
    _declarations: dict[str, str] = field(default_factory=dict)
    _at_entry: dict[str, str] = field(default_factory=dict)
    _sums: dict[tuple[str, str, str], str] = field(default_factory=dict)
    # For each callee: the ghosts that a call assigns, and what it then ensures of each receipt.
    _ghosts: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    _promises: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))

    def _ghost(self, name: str, c_type: str) -> str:
        self._declarations[name] = f"/*@ ghost {c_type} {name}; */"
        return name

    def _sum(self, callee: str, condition: str, amount: str) -> str:
        """A ghost would overflow, so a sum is an unknown function of one that each call assigns."""
        if callee not in self.callees:
            return "0"
        name = self._sums.setdefault((callee, condition, amount), f"sum_{len(self._sums)}")
        calls = self._ghost(f"calls_of_{callee}", "uint64_t")
        now, declared = f"{name}({calls})", f"logic integer {name}(integer calls);"
        self._declarations[name] = f"/*@ axiomatic Of_{name} {{ {declared} }} */"
        self._at_entry[name] = f"{now} == 0"
        self._ghosts[callee].add(calls)
        before = f"\\old({now})"
        promise = f"(({condition}) ? {now} == {before} + ({amount}) : {now} == {before})"
        self._promises[callee][name] = promise + f" && {before} >= 0" * (amount == "1")
        return now

    def _value(self, kind: str, callee: Function, parameter: str) -> str:
        name = f"{kind.lower()}_of_{callee.name}_{parameter}".rstrip("_")
        promise = f"{self._ghost(name, _type_of(callee, parameter))} == "
        promise += parameter or "\\result"
        if kind == "FIRST_ANSWER":
            calls = self._receipt("CALLS", callee.name)
            promise = f"\\old({calls}) == 0 ? {promise} : {name} == \\old({name})"
        self._ghosts[callee.name].add(name)
        self._promises[callee.name][name] = promise
        return name

    def _receipt(self, kind: str, arguments: str) -> str:
        name, _, rest = (each.strip() for each in squeezed(arguments).partition(","))
        if kind == "OWN":
            own = self._ghost(f"own_{name}", _type_of(self.function, name))
            self._at_entry[own] = f"{own} == {name}"
            return own
        callee = self.program.functions.get(name)
        if not callee or not callee.contract:
            raise ToolError(f"a receipt names {name}, which has no contract")
        if kind == "TOTAL":
            return self._sum(name, "\\true", rest)
        if kind in ("CALLS", "CALLED"):
            calls = self._sum(name, rest or "\\true", "1")
            return calls if kind == "CALLS" else f"({calls} > 0)"
        return self._value(kind, callee, rest)

    def written_out(self, text: str) -> str:
        """With a ghost in place of each receipt, and every line where it was."""
        if not (found := _RECEIPT.search(text)):
            return text
        end = closing(text, found.end())
        arguments = text[found.end() : end]
        receipt = self._receipt(found[1], self.written_out(arguments))
        breaks = "".join(re.findall(r"\\?\n", arguments))
        return text[: found.start()] + receipt + breaks + self.written_out(text[end + 1 :])

    def _assigned_by(self, callees: Collection[str]) -> Iterator[str]:
        for callee in sorted(self.callees):
            yield from sorted(self._ghosts[callee]) if callee in callees else ()

    def in_loops(self, definition: str) -> str:
        indirect = "".join(re.findall(r"/\*@ calls .*?\*/", definition, re.S))

        def assigns(loop: re.Match[str]) -> str:
            called = self.program.called_by(indirect + _going_round(loop[2]))
            return loop[0] + "".join(f"{ghost}, " for ghost in self._assigned_by(called))

        return _LOOP.sub(assigns, definition).replace(", \\nothing;", ";")

    def in_callee(self, name: str, contract: str, words: Vocabulary) -> str:
        shown, ghosts = _without_receipts(contract, words), sorted(self._ghosts[name])
        clauses = words.spelt_out(shown)
        if _RECEIPT.search(clauses):
            raise ToolError(f"{name} has a receipt outside the `ensures` clauses of its own text")
        # Added clauses would narrow a missing `assigns`, or fall inside the last behaviour.
        if ghosts and ("assigns " not in clauses or "behavior " in clauses):
            raise ToolError(f"a receipt names {name}, which needs `assigns` and no behaviours")
        promises = "".join(f"ensures {each}; " for each in self._promises[name].values())
        return _with_clauses(shown, ghosts, "", promises)

    def in_own(self, contract: str) -> str:
        at_entry = "".join(f"requires {each}; " for each in self._at_entry.values())
        return _with_clauses(contract, [*self._assigned_by(self.callees)], at_entry, "")

    @property
    def declarations(self) -> str:
        return "".join(f"{each}\n" for each in self._declarations.values())
