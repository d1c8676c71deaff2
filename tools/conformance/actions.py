"""The actions of Protocol, and how each shows in a trace, as the specification itself says."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tools.model import modules
from tools.tla.values import format_value

MODULE = "Protocol"
_NOTE = re.compile(r"^\\\* (Traced|Implied|Untraced)(?: at| by)?: (.*)\n(\w+)", re.MULTILINE)


@dataclass(frozen=True)
class Action:
    name: str
    call: str  # In terms of the actor p and the handle h.
    points: tuple[str, ...]  # The trace points that stand for it, or on whose account it is taken.
    implied: bool
    excuse: str  # Why it is in no trace, if so.


def _notes() -> Mapping[str, tuple[str, str]]:
    texts = (path.read_text(encoding="utf-8-sig") for path in modules.closure(MODULE))
    return {name: (kind, said) for text in texts for kind, said, name in _NOTE.findall(text)}


def actions() -> Iterator[Action]:
    notes, known = _notes(), modules.definitions(MODULE)
    for name in modules.actions_of_next(MODULE):
        kind, said = notes.get(name, ("Traced", name))
        call = name + "".join("(h)" if each == "h" else "(p)" for each in known[name].parameters)
        excuse = said if kind == "Untraced" else ""
        yield Action(name, call, () if excuse else tuple(said.split()), kind == "Implied", excuse)


def dispatch() -> list[str]:
    """The definitions of Act and ActionsAt, for model/conformance/Trace.tla."""
    every = list(actions())
    at: dict[str, set[str]] = {}
    for action in every:
        for point in (action.name,) if action.implied else action.points:
            at.setdefault(point, set()).add(action.name)
    shared = {point: frozenset(names) for point, names in at.items() if names != {point}}
    return [
        "GeneratedAct(name, p, h) == CASE",
        *(f"    name = {format_value(action.name)} -> {action.call} []" for action in every),
        "    OTHER -> FALSE",
        "GeneratedActionsAt(point) == CASE",
        *(f"    point = {format_value(k)} -> {format_value(v)} []" for k, v in shared.items()),
        "    OTHER -> {point}",
    ]
