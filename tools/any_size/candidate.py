"""A would-be counterexample: Z3's values for some terms, and zero, FALSE or "" for all others.

Nothing that is proved rests on this module. It only suggests which lemmas Z3 lacks.

A *site* is the start of a symbol's application, such as `actor[p].todo[2]`. A quantifier whose body
has `actor[p].todo[i]` is taken to range over the sites like it.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from math import inf
from typing import NamedTuple

from tools.any_size.terms import (
    BOOL,
    INT,
    QUANTIFIERS,
    ZERO,
    Term,
    code,
    literal,
    minus,
    substitute,
    subterms,
)

_OPERATORS: Mapping[str, Callable[[int, int], int]] = {
    "=": operator.eq,
    "<=": operator.le,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "div": lambda a, b: a // b if b else 0,
}


@cache
def _paths(label: str, arity: int) -> list[str]:
    """A symbol's name has `[]` where each argument goes, unless it is one of a law's."""
    return ["[]".join(label.split("[]")[:n]) + f"/{n}" for n in range(1, arity + 1)]


class _Trigger(NamedTuple):
    """A site that ends in a quantifier's variable, plus `offset`."""

    path: str
    before: tuple[Term, ...] | None  # None if an inner quantifier binds any of them
    offset: Term


def _is_shifted(term: Term, variable: Term) -> bool:
    """Whether it is the variable, plus or minus terms that do not have it."""
    if term.op in ("+", "-"):
        a, b = term.args
        a, b = (b, a) if term.op == "+" and variable in b.free else (a, b)
        return variable not in b.free and _is_shifted(a, variable)
    return term is variable


@cache
def _hints(quantifier: Term, wide: bool) -> tuple[Sequence[_Trigger], Sequence[Term]]:
    """Its triggers, and the terms that its variable is said to equal, or else to be bounded by."""
    variable, body = quantifier.args
    triggers: dict[_Trigger, None] = {}
    compared: dict[str, dict[Term, None]] = {"=": {}, "<=": {}}
    for term in subterms(body, enter=lambda term: variable in term.free):
        if term.op in compared and variable in term.args:
            compared[term.op] |= dict.fromkeys(a for a in term.args if a.free <= quantifier.free)
        for n, path in enumerate(_paths(term.label, len(term.args)) if term.op == "symbol" else ()):
            last, before = term.args[n], term.args[:n]
            if _is_shifted(last, variable) and last.free <= body.free:
                offset = ZERO if last is variable else substitute(last, {variable: ZERO})
                known = all(each.free <= quantifier.free for each in before)
                triggers[_Trigger(path, before if known else None, offset)] = None
    direct = [each for each in triggers if each.offset is ZERO]
    if direct and not wide:
        return direct, [*compared["="]]
    return [*triggers], [*compared["="], *compared["<="]]


class ExhaustedError(Exception):
    """Quantifiers have ranged over more values than were allowed."""


class Candidate:
    def __init__(
        self, values: Mapping[Term, int], numbers: range = range(0), tries: float = inf
    ) -> None:
        """If it has no integers but `numbers`, its quantifiers can range over them all."""
        self.tries = tries  # how many more values they may range over
        self._numbers = {number: literal(number) for number in numbers}
        self.is_whole = bool(numbers)
        self._witnesses: dict[int, Term] = {}
        self._wide = False
        self.guesses = 0  # how often it has had no value from Z3
        self._essential: dict[Term, int] = {}
        self._given = dict(values)
        self._closed: dict[Term, int] = {}
        self._table: dict[object, int] = {}
        self._sites: dict[object, dict[int, Term]] = defaultdict(dict)
        for term, value in values.items():
            if term.op == "symbol":
                self._table[term.label, *map(self.assigned, term.args)] = value

    def assigned(self, term: Term) -> int:
        """Its value to Z3, which takes a quantified formula for a mere name."""
        if (value := self._given.get(term)) is None:
            if term.op == "literal":
                value = code(term)
            elif term.op in _OPERATORS:
                value = _OPERATORS[term.op](*map(self.assigned, term.args))
            elif term.op == "ite":
                value = self.assigned(term.args[1 if self.assigned(term.args[0]) else 2])
            elif term.op == "not":
                value = not self.assigned(term.args[0])
            else:
                value = (all if term.op == "and" else any)(map(self.assigned, term.args))
            self._given[term] = value
        return value

    def note(self, application: Term) -> None:
        """Z3's answer rests on it."""
        self._essential[application] = self.assigned(application)
        self._add_sites(application)

    def note_witness(self, witness: Term, near: Sequence[Term]) -> None:
        if witness.sort == INT and witness in self._given:
            self._witnesses.setdefault(self._given[witness], witness)
        for term in near:
            if term.op == "symbol" and witness in term.args:
                self._add_sites(term)

    def widen(self) -> None:
        """From now on quantifiers range over less likely values too."""
        self._numbers |= self._witnesses
        self._wide = True
        self._closed.clear()

    def essentials(self) -> "Candidate":
        """The same, without the values that nothing rests on."""
        kept = Candidate({})
        kept._sites, kept._essential = self._sites, self._essential
        kept._table = {
            (t.label, *map(self.assigned, t.args)): v for t, v in self._essential.items()
        }
        return kept

    def universe(self, sort: str) -> list[int]:
        """The values of that sort which the essential ones mention."""
        found = {v for term, v in self._essential.items() if term.sort == sort}
        for term in self._essential:
            found |= {code(a) for a in term.args if a.op == "literal" and a.sort == sort}
        return sorted(found)

    def certain(self, term: Term, bound: Mapping[Term, int]) -> int | None:
        """Its value, unless that is a plain guess."""
        while term.op == "ite":
            term = term.args[1 if self.value(term.args[0], dict(bound)) else 2]
        self._closed.clear()
        known = dict(bound)
        for arg in term.args if term.op == "symbol" else ():
            self.value(arg, known)
        before = self.guesses
        value = self.value(term, known)
        return value if self.guesses == before or (value and term.sort == BOOL) else None

    def _add_sites(self, application: Term) -> None:
        values = [*map(self.assigned, application.args)]
        for n, path in enumerate(_paths(application.label, len(values))):
            for key in ((path, *values[:n]), path):
                self._sites[key].setdefault(values[n], application.args[n])

    def range(self, quantifier: Term, bound: dict[Term, int]) -> Mapping[int, Term]:
        """The values to try for its variable, each with a term that has it."""
        if quantifier.args[0].sort == BOOL:
            return {each: literal(each) for each in (False, True)}
        triggers, compared = _hints(quantifier, self._wide)
        found: dict[int, Term] = {}
        for path, before, offset in triggers:
            key = path if before is None else (path, *[self.value(a, bound) for a in before])
            if key in self._sites and offset is ZERO:
                found = self._sites[key] | found
            elif key in self._sites:
                by = self.value(offset, bound)
                found = {v - by: minus(t, offset) for v, t in self._sites[key].items()} | found
        for term in compared:
            found.setdefault(self.value(term, bound), term)
        found = self._numbers | found if quantifier.args[0].sort == INT else found
        self.tries -= len(found)
        if self.tries < 0:
            raise ExhaustedError
        return found

    def value(self, term: Term, bound: dict[Term, int]) -> int:
        """`bound` has the values of its variables, and is given those of terms that have them."""
        done = bound if term.free else self._closed
        if (value := done.get(term)) is None:
            value = done[term] = self._compute(term, bound)
        return value

    def _compute(self, term: Term, bound: dict[Term, int]) -> int:
        op, args = term.op, term.args
        if op == "symbol":
            found = self._table.get((term.label, *[self.value(arg, bound) for arg in args]))
            self.guesses += found is None
            return found or 0
        if op in _OPERATORS:
            return _OPERATORS[op](self.value(args[0], bound), self.value(args[1], bound))
        if op == "literal":
            return code(term)
        if op == "not":
            return not self.value(args[0], bound)
        if op == "ite":
            return self.value(args[1 if self.value(args[0], bound) else 2], bound)
        decisive = op in ("or", "exists")
        if op in QUANTIFIERS:
            outer = {variable: bound[variable] for variable in term.free}
            for each in self.range(term, bound):
                if self.value(args[1], {**outer, args[0]: each}) == decisive:
                    return decisive
        else:
            for arg in args:
                if self.value(arg, bound) == decisive:
                    return decisive
        return not decisive
