"""Hides from a proof the state that its function never touches: see proofs/wp/parts.toml."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tools.wp.vocabulary import POSTCONDITION, Vocabulary, without_postconditions

_WHOLE_ARRAY = re.compile(r"\bALL\(the_[\w.]+, \w+\)")
_LOCATION = re.compile(rf"{_WHOLE_ARRAY.pattern}|(?<!#define )\b[a-z_.]+\b(?=,|$)")
# These name objects only to compare addresses.
_ADDRESS = re.compile(r"BASE\(&the_\w+(?:\[0\])?\)")
_ADDRESSES_ONLY = ("announced", "is_request")


@dataclass(frozen=True)
class Part:
    private: Sequence[str]
    facts: Mapping[str, Sequence[str]]

    def is_in(self, text: str) -> bool:
        return any(re.search(pattern, text) for pattern in self.private)


def parts(toml: str) -> list[Part]:
    return [Part(each["private"], each.get("facts", {})) for each in tomllib.loads(toml).values()]


@dataclass(frozen=True)
class Abstraction:
    text: str
    definitions: Mapping[str, str]
    declarations: str


def _triggers(conjunct: str) -> str:
    """A fixed fact matters to a text that names its field, or an array that it makes valid."""
    field = re.search(r"the_(?:aio|backend)(\.pool)?(?:\.hooks)?\.(\w+)", conjunct)
    fields = [rf"{'pool' * bool(field[1])}(\.|->){field[2]}\b"] if field else []
    return "|".join(fields + re.findall(r"the_(?!aio|backend|pool|workers)\w+", conjunct))


@dataclass(frozen=True)
class View:
    """What one proof sees. `effects` are the macros that list locations for `assigns` clauses."""

    words: Vocabulary
    effects: Mapping[str, str]
    hidden: Sequence[Part]

    def _is_hidden(self, text: str) -> bool:
        return any(part.is_in(text) for part in self.hidden)

    def _touched(self, text: str) -> str:
        opaque = {"attached", *_ADDRESSES_ONLY, *self.effects}
        opaque |= {fact for part in self.hidden for fact in part.facts}
        return _WHOLE_ARRAY.sub("", _ADDRESS.sub("", self.words.spelt_out(text, opaque)))

    def _fixed_facts(self, touched: str) -> list[str]:
        body = self.words.definitions["attached"].partition("=")[2].rstrip(";")
        conjuncts = re.split(r"&&\n(?= {6}\S)", body)
        return [each for each in conjuncts if re.search(_triggers(each), touched)]

    def narrowed_for(self, contract_and_bodies: str, callees: str) -> "View":
        """What a callee promises about a part is no reason to see that part."""
        touched = self._touched(contract_and_bodies + POSTCONDITION.sub("", callees))
        touched += "".join(self._fixed_facts(touched))
        still = [part for part in self.hidden if not part.is_in(touched)]
        narrowed = View(self.words, self.effects, still)
        return self if narrowed == self else narrowed.narrowed_for(contract_and_bodies, callees)

    def without_hidden_promises(self, callees: str) -> str:
        return without_postconditions(callees, lambda each: self._is_hidden(self._touched(each)))

    def _assigned_by(self, clause: str) -> set[str]:
        lists = (self.effects.get(name, "") for name in self.words.used_by(clause))
        return {*_WHOLE_ARRAY.findall(self.words.spelt_out(clause))}.union(
            *map(_LOCATION.findall, lists)
        )

    def _ghosts(self, unit: str) -> dict[str, str]:
        """Locations that are only ever assigned together share a ghost, which saves WP time."""
        clauses = re.findall(r"\bassigns [^;]*;", self.words.spelt_out(unit))
        assigned = [self._assigned_by(each) for each in clauses]
        groups: dict[tuple[bool, ...], str] = {}
        return {
            location: groups.setdefault(
                tuple(location in each for each in assigned), f"hidden_{len(groups)}"
            )
            for location in sorted(filter(self._is_hidden, set().union(*assigned)))
        }

    def abstracted(self, unit: str) -> Abstraction:
        own, ghosts = self.words.definitions, self._ghosts(unit)

        def with_ghosts(text: str, locations: re.Pattern[str] = _WHOLE_ARRAY) -> str:
            return locations.sub(lambda match: ghosts.get(match[0], match[0]), text)

        changed = {name: with_ghosts(text) for name, text in own.items()}
        changed |= {name: with_ghosts(own[name], _LOCATION) for name in self.effects}
        fixed = (e for e in self._fixed_facts(self._touched(unit)) if not self._is_hidden(e))
        changed["attached"] = f"predicate attached = {' && '.join(fixed)};"
        declarations = [f"/*@ ghost int {ghost}; */" for ghost in sorted(set(ghosts.values()))]
        for part in self.hidden:
            for fact, inputs in part.facts.items():
                text = self.words.spelt_out(fact)
                read = Part([each for each in part.private if re.search(each, text)], {})
                given = [*sorted({g for each, g in ghosts.items() if read.is_in(each)}), *inputs]
                given = given or ["0"]
                formal = ", ".join(f"integer a{index}" for index in range(len(given)))
                declarations.append(
                    f"/*@ axiomatic Of_{fact} {{ predicate hidden_{fact}({formal}); }} */"
                )
                changed[fact] = f"{own[fact].partition('=')[0]}= hidden_{fact}({', '.join(given)});"
        return Abstraction(with_ghosts(unit), changed, "\n".join(declarations))
