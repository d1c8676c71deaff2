"""Shows the parts of a state that make a goal fail, before the step and after it."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product
from textwrap import fill

from tools.any_size import terms
from tools.any_size.candidate import Candidate
from tools.any_size.steps import Step
from tools.any_size.terms import BOOL, STR, Term
from tools.any_size.values import (
    Function,
    Record,
    Scalar,
    Seq,
    Set,
    Value,
    sample,
    scalars,
    with_scalars,
)
from tools.tla import values as tla

_LONGEST = 12  # elements of a sequence that are shown
_ANY = tla.ModelValue("_")


class _Reader:
    """Gives `_ANY` for whatever the counterexample does not rest on."""

    def __init__(self, candidate: Candidate) -> None:
        self._candidate, self._strings = candidate.essentials(), terms.strings()
        self._nameless: dict[int, str] = {}

    def _scalar(self, term: Term, bound: Mapping[Term, int]) -> tla.Value:
        value = self._candidate.certain(term, bound)
        if value is None or term.sort == BOOL:
            return _ANY if value is None else bool(value)
        if term.sort == STR and value not in self._strings:
            return self._nameless.setdefault(value, f"S{len(self._nameless) + 1}")
        return self._strings[value] if term.sort == STR else value

    def _points(
        self, like: Set, bound: Mapping[Term, int]
    ) -> Iterator[tuple[Value, dict[Term, int]]]:
        point = with_scalars(sample(like), terms.variable)
        variables = [each.term for each in scalars(point)]
        for values in product(*(self._candidate.universe(each.sort) for each in variables)):
            yield point, {**bound, **dict(zip(variables, values, strict=True))}

    def read(self, value: Value, bound: Mapping[Term, int], like: Value) -> tla.Value:
        """`like` is an arbitrary value of the same type."""
        if isinstance(value, Scalar):
            return self._scalar(value.term, bound)
        if isinstance(value, Record) and isinstance(like, Record):
            found = {k: self.read(f(), bound, like.fields[k]()) for k, f in value.fields.items()}
            return _function({k: v for k, v in found.items() if v != ()})
        if isinstance(value, Function) and isinstance(like, Function):
            points = self._points(like.domain, bound)
            read = (
                (p, b, self.read(value.at(p), b, like.at(p)))
                for p, b in points
                if self._within(like, p, b)
            )
            return _function({self.read(p, b, p): v for p, b, v in read})
        if isinstance(value, Set) and isinstance(like, Set):
            points = self._points(like, bound)
            held = (
                self.read(p, b, p) for p, b in points if self._scalar(value.has(p).term, b) is True
            )
            return frozenset(held) or _ANY
        if isinstance(value, Seq) and isinstance(like, Seq):
            return self._sequence(value, bound, like)
        return _ANY

    def _within(self, function: Function, point: Value, bound: Mapping[Term, int]) -> bool:
        return self._scalar(function.domain.has(point).term, bound) is True

    def _sequence(self, value: Seq, bound: Mapping[Term, int], like: Seq) -> tla.Value:
        if all(self._scalar(each.length.term, bound) is _ANY for each in (value, like)):
            return _ANY
        length = self._candidate.value(value.length.term, dict(bound))
        indices = map(terms.literal, range(1, min(length, _LONGEST) + 1))
        items = tuple(self.read(value.at(i), bound, like.at(i)) for i in indices)
        return _ANY if set(items) == {_ANY} else items


def _function(pairs: Mapping[tla.Value, tla.Value]) -> tla.Value:
    return tla.Function({k: v for k, v in pairs.items() if v is not _ANY}) or _ANY


def _lines(name: str, value: tla.Value) -> Iterator[tuple[str, str]]:
    """A function has a line for each argument, and an actor one for each field and each task."""
    is_record = isinstance(value, Mapping) and all(str(key)[:1].islower() for key in value)
    if isinstance(value, Mapping) and (not is_record or re.fullmatch(r"\w+|actor\[[^]]*\]", name)):
        for key, part in value.items():
            path = f"{name}.{key}" if is_record else f"{name}[{tla.format_value(key)}]"
            yield from _lines(path, part)
    elif name.endswith(".todo"):
        yield from ((f"{name}[{n}]", tla.format_value(t)) for n, t in enumerate(value, start=1))
        yield f"Len({name})", str(len(value))
    elif value is not _ANY:
        yield name, tla.format_value(value)


def _section(title: str, lines: Mapping[str, str]) -> list[str]:
    wrap = partial(fill, width=100, initial_indent="  ", subsequent_indent="      ")
    return [f"{title}:", *(wrap(f"{name} = {text}") for name, text in lines.items())] * bool(lines)


def describe(candidate: Candidate, state: Mapping[str, Value], step: Step | None) -> str:
    reader = _Reader(candidate)

    def lines(values: Mapping[str, Value], like: Mapping[str, Value]) -> dict[str, str]:
        read = ((name, reader.read(value, {}, like[name])) for name, value in values.items())
        return dict(line for name, value in read for line in _lines(name, value))

    before = lines(state, state)
    report = _section("In a state where (_ is anything)", before)
    if step:
        chosen = {name: value for name, value in step.choices if isinstance(value, Scalar | Seq)}
        after = lines({n: v for n, v in step.state.items() if v is not state[n]}, state)
        changed = {name: text for name, text in after.items() if before.get(name) != text}
        report += _section(f"{step.action} chooses", lines(chosen, chosen))
        report += _section("and afterwards", changed)
    return "\n".join(report)
