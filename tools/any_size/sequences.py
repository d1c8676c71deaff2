"""TLA+'s ways to make a sequence.

Each also lists its members in terms of the sequences that it was made from. So a claim about the
elements of Tail(s) mentions s[i] and not s[i + 1], and Z3 can match it with what it knows of s.
"""

from collections.abc import Callable
from functools import cache

from tools.any_size import terms
from tools.any_size.terms import FALSE, INT, ONE, ZERO, Term, and_, minus, plus
from tools.any_size.values import (
    Lazy,
    Member,
    Members,
    Scalar,
    Seq,
    Supply,
    Value,
    as_number,
    choice,
    narrowed,
)


def indexed(length: Scalar, at: Callable[[Term], Value]) -> Seq:
    def members(supply: Supply) -> list[Member]:
        variables, value = supply(lambda name, args: Scalar(terms.symbol(name, args, INT)))
        index = as_number(value).term
        guard = Scalar(terms.between(ONE, index, length.term), length.defined)
        return [Member(variables, guard, at(index), index)]

    return Seq(length, at, members)


class Position(Scalar):
    """A member of a sequence's domain, which knows the element that is there."""

    within: Seq
    element: Value


def positions(of: Seq) -> Members:
    def position(member: Member) -> Member:
        index = Position(member.position)
        index.within, index.element = of, member.element
        return member._replace(element=index)

    return lambda supply: [*map(position, of.members(supply))]


def element_at(of: Seq, index: Value) -> Value:
    if isinstance(index, Position) and index.within is of:
        return index.element
    return of.at(as_number(index).term)


def _shifted(members: Members, by: Term) -> Members:
    return lambda supply: [m._replace(position=plus(m.position, by)) for m in members(supply)]


def concatenation(a: Seq, b: Seq) -> Seq:
    split = a.length.term
    length = Scalar(plus(split, b.length.term), and_(a.length.defined, b.length.defined))

    def at(index: Term) -> Value:
        in_first = FALSE if split is ZERO else terms.at_most(index, split)
        return choice(in_first, a.at(index), b.at(minus(index, split)))

    later = _shifted(b.members, split)
    return Seq(length, cache(at), lambda supply: a.members(supply) + later(supply))


def part(whole: Seq, first: Term, last: Term) -> Seq:
    """SubSeq, for bounds that are within the sequence or in the wrong order."""
    skipped = minus(first, ONE)
    size = terms.ite(terms.at_most(first, last), minus(last, skipped), ZERO)
    within = narrowed(whole.members, lambda m: Scalar(terms.between(first, m.position, last)))
    return Seq(
        Scalar(size, whole.length.defined),
        lambda index: whole.at(plus(index, skipped)),
        _shifted(within, minus(ZERO, skipped)),
    )


def changed(old: Seq, index: Term, change: Callable[[Value], Value]) -> Seq:
    """[old EXCEPT ![index] = change(@)]."""
    new = Lazy(lambda: change(old.at(index)))

    def at(position: Term, before: Value) -> Value:
        return choice(terms.equal(position, index), new(), before)

    def members(supply: Supply) -> list[Member]:
        return [m._replace(element=at(m.position, m.element)) for m in old.members(supply)]

    items = old.items and [at(terms.literal(n), item) for n, item in enumerate(old.items, start=1)]
    return Seq(old.length, lambda position: at(position, old.at(position)), members, items)
