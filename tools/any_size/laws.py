"""The operators that first-order logic lacks. Each use is a new symbol, with laws that hold of it.

A symbol is named by what it stands for, so the same expression in the same state has the same one.
docs/soundness.md lists the laws.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, count, product

from tools.any_size import terms
from tools.any_size.syntax import UnsupportedError
from tools.any_size.terms import (
    INT,
    ONE,
    ZERO,
    Term,
    and_,
    at_most,
    below,
    between,
    digest,
    equal,
    exists,
    forall,
    implies,
    not_,
    or_,
    plus,
    substitute,
    symbol,
)
from tools.any_size.values import (
    YES,
    Member,
    Record,
    Scalar,
    Seq,
    Set,
    Supply,
    Value,
    as_number,
    both,
    bound,
    every,
    narrowed,
    provided,
    sample,
    scalars,
    some,
    with_scalars,
)

_laws: dict[str, Term] = {}


def _named(kind: str, own: Sequence[Term], meaning: Term) -> tuple[str, list[Term]]:
    """The symbol's name, and its parameters: the variables that `meaning` has besides `own`."""
    parameters = [each for each in terms.free_in(meaning) if each not in own]
    closed = forall([*parameters, *own], symbol(kind, [meaning, *own], terms.BOOL))
    return f"{kind}-{digest(closed)}", parameters


def _any_element(source: Set) -> tuple[list[Term], Value]:
    element = with_scalars(sample(source), terms.variable)
    return [each.term for each in scalars(element)], element


def _layout(value: Value) -> str:
    """Tells apart values whose scalars are alike, such as 1 and <<1>>."""
    if isinstance(value, Record):
        return f"({','.join(f'{k}:{_layout(value.fields[k]())}' for k in sorted(value.fields))})"
    return f"<{','.join(map(_layout, value.items or ()))}>" if isinstance(value, Seq) else "_"


def chosen(source: Set, test: Callable[[Value], Scalar]) -> tuple[Value, Scalar]:
    """CHOOSE, and whether there is anything to choose."""
    own, element = _any_element(source)
    fits = both(source.has(element), lambda: test(element)).term
    name, parameters = _named(f"choose{_layout(element)}", own, fits)
    numbers = count()
    value = with_scalars(element, lambda sort: symbol(f"{name} {next(numbers)}", parameters, sort))
    it_fits = substitute(fits, {x: part.term for x, part in zip(own, scalars(value), strict=True)})
    choice = some(source.members, test)
    law = implies(choice.term, it_fits)
    if source.finite and isinstance(element, Scalar) and element.term.sort == INT:
        law = and_(law, _has_least(source))
    _laws.setdefault(name, forall(terms.free_in(law), law))
    # The symbol stands in the claim, so that its laws come with it.
    return value, Scalar(it_fits, choice.defined)


def _has_least(numbers: Set) -> Term:
    def is_least(least: Value) -> Scalar:
        return every(
            numbers.members, lambda n: Scalar(at_most(as_number(least).term, as_number(n).term))
        )

    return implies(some(numbers.members, lambda _: YES).term, some(numbers.members, is_least).term)


def selection(whole: Seq, test: Callable[[Value], Scalar]) -> Seq:
    """SelectSeq. `source` and `target` take a position back to the whole, and forth."""
    i, j, k = (terms.variable(INT) for _ in range(3))
    passes = and_(between(ONE, i, whole.length.term), test(whole.at(i)).term)
    passing = narrowed(whole.members, lambda member: test(member.element))
    name, parameters = _named("select", [i], passes)
    size = symbol(name, parameters, INT)

    def source(position: Term) -> Term:
        return symbol(f"{name} source", [*parameters, position], INT)

    def target(position: Term) -> Term:
        return symbol(f"{name} target", [*parameters, position], INT)

    def comes_from(position: Term) -> Term:
        origin = and_(
            substitute(passes, {i: source(position)}), equal(target(source(position)), position)
        )
        return implies(between(ONE, position, size), origin)

    def is_kept(member: Member) -> Term:
        new = target(member.position)
        kept = and_(between(ONE, new, size), equal(source(new), member.position))
        return forall(member.variables, implies(member.guard.term, kept))

    in_order = implies(
        and_(at_most(ONE, j), below(j, k), at_most(k, size)), below(source(j), source(k))
    )
    facts = (
        at_most(ZERO, size),
        comes_from(ONE),
        forall([j], comes_from(j)),
        forall([j, k], in_order),
    )
    law = and_(*facts, *map(is_kept, passing(bound)))
    _laws.setdefault(name, forall(terms.free_in(law), law))
    defined = some(whole.members, test).defined

    def members(supply: Supply) -> list[Member]:
        return [member._replace(position=target(member.position)) for member in passing(supply)]

    def at(position: Term) -> Value:
        return provided(defined, whole.at(source(position)))

    return Seq(Scalar(size, defined), cache(at), members)


@dataclass(frozen=True)
class _Sum:
    """Of `weight`, which is never negative, and is positive for finitely many values of `own`."""

    name: str
    origin: str
    parameters: Sequence[Term]
    own: Sequence[Term]
    weight: Term

    def total(self, parameters: Sequence[Term]) -> Term:
        return symbol(self.name, parameters, INT)

    def weight_of(self, parameters: Sequence[Term], point: Sequence[Term]) -> Term:
        pairs = zip([*self.parameters, *self.own], [*parameters, *point], strict=True)
        return substitute(self.weight, dict(pairs))

    def point(self) -> list[Term]:
        return [terms.variable(each.sort) for each in self.own]


_sums: dict[str, _Sum] = {}


def _apart(x: Sequence[Term], y: Sequence[Term]) -> Term:
    return not_(and_(*map(equal, x, y)))


def total(source: Set, weight: Callable[[Value], Scalar], origin: str) -> Scalar:
    """The sum over a set of the weights that are positive. Cardinality gives each element 1."""
    if not source.finite:
        raise UnsupportedError("a set that may be infinite is counted")
    own, element = _any_element(source)
    given = weight(element)
    counts = both(source.has(element), lambda: Scalar(at_most(ZERO, given.term), given.defined))
    positive = terms.ite(counts.term, given.term, ZERO)
    name, parameters = _named("sum", own, positive)
    if name not in _sums:
        found = _sums[name] = _Sum(name, origin, parameters, own, positive)
        _laws[name] = and_(_has_terms(found), _exceeds_terms(name))
    return Scalar(symbol(name, parameters, INT), forall(own, counts.defined))


def _has_terms(of: _Sum) -> Term:
    """A sum is 0, or it has a term; and is that term, or has a second."""
    u, v, whole = of.point(), of.point(), of.total(of.parameters)
    wu, wv = (of.weight_of(of.parameters, point) for point in (u, v))
    second = exists(v, and_(_apart(u, v), below(ZERO, wv)))
    first = exists(u, and_(below(ZERO, wu), or_(equal(whole, wu), second)))
    return forall(of.parameters, and_(or_(equal(whole, ZERO), first), at_most(ZERO, whole)))


@cache
def _exceeds_terms(name: str) -> Term:
    """A sum is at least any one of its terms, and any two."""
    of = _sums[name]
    x, y, whole = of.point(), of.point(), of.total(of.parameters)
    wx, wy = (of.weight_of(of.parameters, point) for point in (x, y))
    pair = forall(y, implies(_apart(x, y), at_most(plus(wx, wy), whole)))
    return forall([*of.parameters, *x], and_(at_most(wx, whole), pair))


def _difference(a: _Sum, b: _Sum, *, by_how_much: bool) -> Term:
    """Two sums differ in two terms, or by the one term in which they may. Without `by_how_much`,
    it says only that they are equal or differ in a term, which has far fewer instances."""
    x, y, z = (a.point() for _ in range(3))
    # Sums of one family are compared for the same parameters, and others for any.
    ours = a.parameters
    alike = [p.sort for p in ours] == [p.sort for p in b.parameters]
    theirs = ours if alike else [terms.variable(p.sort) for p in b.parameters]

    def gap(point: Sequence[Term]) -> Term:
        return terms.minus(a.weight_of(ours, point), b.weight_of(theirs, point))

    twice = exists(y, and_(_apart(x, y), not_(equal(gap(x), ZERO)), not_(equal(gap(y), ZERO))))
    elsewhere = forall(z, or_(not_(_apart(x, z)), equal(gap(z), ZERO)))
    once = and_(elsewhere, equal(terms.minus(a.total(ours), b.total(theirs)), gap(x)))
    at_all = or_(not_(equal(gap(x), ZERO)), equal(a.total(ours), b.total(theirs)))
    law = exists(x, or_(twice, once) if by_how_much else at_all)
    return forall(dict.fromkeys([*ours, *theirs]), law)


def _comparable(a: _Sum, b: _Sum) -> bool:
    return a.origin == b.origin and [x.sort for x in a.own] == [x.sort for x in b.own]


def prolific(names: Iterable[str]) -> list[Term]:
    """Those parts of these symbols' laws that have the most instances."""
    return [_exceeds_terms(name) for name in names if name in _sums]


def needed(claims: Iterable[Term]) -> dict[str, Term]:
    """The laws of the symbols in these terms and in those laws, by symbol."""
    found: dict[str, Term] = {}
    pending = list(claims)
    while pending:
        names = [
            str(t.label).partition(" ")[0] for t in terms.subterms(*pending) if t.op == "symbol"
        ]
        new = {name: _laws[name] for name in names if name in _laws and name not in found}
        found |= new
        pending = list(new.values())
    return found


def differences(names: Iterable[str], known: Iterable[str], minor: Collection[str]) -> list[Term]:
    """Relates each of these sums to the others that the same expression gave. Of a `minor` one it
    says only when it is equal to them."""
    new, old = ([_sums[name] for name in each if name in _sums] for each in (names, known))
    return [
        _difference(a, b, by_how_much=a.name not in minor and b.name not in minor)
        for a, b in (*product(new, old), *combinations(new, 2))
        if _comparable(a, b)
    ]
