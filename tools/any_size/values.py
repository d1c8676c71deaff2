"""TLA+ values as terms. Only scalars are terms; the rest say how to reach their scalars.

Each scalar has a condition, `defined`, under which no operator on the way to it was applied outside
its domain. Where that holds, its term is its value.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from tools.any_size import terms
from tools.any_size.syntax import UnsupportedError
from tools.any_size.terms import FALSE, TRUE, ZERO, Term, and_, implies, not_, or_

T = TypeVar("T")


class Lazy(Generic[T]):
    __slots__ = ("_make", "_value")

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._value: T | None = None

    def __call__(self) -> T:
        if self._value is None:
            self._value = self._make()
        return self._value


class Scalar(NamedTuple):
    term: Term
    defined: Term = TRUE


class Absent:
    """An undefined value of no known type, such as an element of the empty sequence."""


class Member(NamedTuple):
    """Stands for one element for each value of `variables` that satisfies `guard`."""

    variables: Sequence[Term]
    guard: Scalar
    element: "Value"
    position: Term = ZERO  # in a sequence


# Makes an arbitrary value of some type, from a function that gives its scalars: see `shapes`.
Shape: TypeAlias = Callable[[str, Sequence[Term]], "Value"]
# Makes an arbitrary value of a shape, from variables that can be bound or from new constants.
Supply: TypeAlias = Callable[[Shape], tuple[Sequence[Term], "Value"]]
Members: TypeAlias = Callable[[Supply], list[Member]]
Test: TypeAlias = Callable[["Value"], Scalar]


@dataclass(frozen=True, eq=False)
class Record:
    fields: Mapping[str, Callable[[], "Value"]]


@dataclass(frozen=True, eq=False)
class Set:
    has: Callable[["Value"], Scalar]
    members: Members
    finite: bool
    shape: Shape | None = None
    within: "Set | None" = None  # if it stands for any subset of another


@dataclass(frozen=True, eq=False)
class Function:
    domain: Set
    at: Callable[["Value"], "Value"]


@dataclass(frozen=True, eq=False)
class Seq:
    length: Scalar
    at: Callable[[Term], "Value"]
    members: Members
    items: Sequence["Value"] | None = None  # if its length is known


Value: TypeAlias = Scalar | Record | Set | Function | Seq | Absent
ABSENT, YES, NO, UNDEFINED = Absent(), Scalar(TRUE), Scalar(FALSE), Scalar(FALSE, FALSE)


def _as(kind: type[T], absent: T, value: Value) -> T:
    if isinstance(value, Absent):
        return absent
    if not isinstance(value, kind):
        raise UnsupportedError(f"a {type(value).__name__} is used as a {kind.__name__}")
    return value


_NO_SET = Set(lambda _: UNDEFINED, lambda _: [Member((), UNDEFINED, ABSENT)], finite=True)
as_truth = partial(_as, Scalar, UNDEFINED)
as_number = partial(_as, Scalar, Scalar(ZERO, FALSE))
as_set = partial(_as, Set, _NO_SET)
as_seq = partial(_as, Seq, Seq(Scalar(ZERO, FALSE), lambda _: ABSENT, _NO_SET.members))


def scalars(value: Value) -> list[Scalar]:
    """Of a value that has a fixed number of them."""
    if isinstance(value, Scalar):
        return [value]
    if isinstance(value, Record):
        return [each for key in sorted(value.fields) for each in scalars(value.fields[key]())]
    if isinstance(value, Seq) and value.items is not None:
        return [each for item in value.items for each in scalars(item)]
    raise UnsupportedError(f"a {type(value).__name__} is bound, or used as an index")


def with_scalars(like: Value, make: Callable[[str], Term]) -> Value:
    """A value of the same type, whose scalars are made from their sorts in `scalars`' order."""
    if isinstance(like, Record):
        return record({key: with_scalars(like.fields[key](), make) for key in sorted(like.fields)})
    if isinstance(like, Seq) and like.items is not None:
        return sequence([with_scalars(item, make) for item in like.items])
    return Scalar(make(scalars(like)[0].term.sort))


def sample(source: Set) -> Value:
    """A value of the type that all of its members have, which must have a fixed size."""
    samples = [m.element for m in source.members(bound) if m.element is not ABSENT]
    blanks = [with_scalars(each, lambda sort: terms.symbol("", (), sort)) for each in samples]
    if any(equality(blanks[0], other) != YES for other in blanks):
        raise UnsupportedError("the members of a set have different types")
    return samples[0] if samples else Scalar(ZERO)


def bound(shape: Shape) -> tuple[Sequence[Term], Value]:
    value = with_scalars(shape("", ()), terms.variable)
    return [each.term for each in scalars(value)], value


def record(fields: Mapping[str, Value]) -> Record:
    return Record({key: partial(fields.__getitem__, key) for key in fields})


def sequence(items: Sequence[Value]) -> Seq:
    numbered = [(terms.literal(n), item) for n, item in enumerate(items, start=1)]

    def at(index: Term) -> Value:
        found = items[-1] if items else ABSENT
        for position, item in reversed(numbered[:-1]):
            found = choice(terms.equal(index, position), item, found)
        return found

    members = [Member((), YES, item, position) for position, item in numbered]
    return Seq(Scalar(terms.literal(len(items))), cache(at), lambda _: members, items)


# ---- Logic. As in TLC, an operand need be defined only if those before it leave the answer open.


def negation(a: Scalar) -> Scalar:
    return Scalar(not_(a.term), a.defined)


def conjunction(parts: Iterable[Scalar]) -> Scalar:
    held: list[Term] = []
    defined = TRUE
    for part in parts:
        if part.defined is not TRUE:
            defined = and_(defined, implies(and_(*held), part.defined))
        held.append(part.term)
        if part.term is FALSE:
            break
    return Scalar(and_(*held), defined)


def disjunction(parts: Iterable[Scalar]) -> Scalar:
    held: list[Term] = []
    defined = TRUE
    for part in parts:
        if part.defined is not TRUE:
            defined = and_(defined, or_(*held, part.defined))
        held.append(part.term)
        if part.term is TRUE:
            break
    return Scalar(or_(*held), defined)


def both(a: Scalar, b: Callable[[], Scalar]) -> Scalar:
    return a if a.term is FALSE else conjunction((a, b()))


def _cases(members: Members, test: Test) -> tuple[list[tuple[Member, Term]], Term]:
    """Each member with its test, and that all of them are defined."""
    cases, defined = [], []
    for member in members(bound):
        found = NO if member.guard.term is FALSE else test(member.element)
        cases.append((member, found.term))
        both_defined = and_(member.guard.defined, implies(member.guard.term, found.defined))
        defined.append(terms.forall(member.variables, both_defined))
    return cases, and_(*defined)


def some(members: Members, test: Test) -> Scalar:
    cases, defined = _cases(members, test)
    return Scalar(
        or_(*(terms.exists(m.variables, and_(m.guard.term, t)) for m, t in cases)), defined
    )


def every(members: Members, test: Test) -> Scalar:
    cases, defined = _cases(members, test)
    held = (terms.forall(m.variables, implies(m.guard.term, t)) for m, t in cases)
    return Scalar(and_(*held), defined)


def narrowed(members: Members, test: Callable[[Member], Scalar]) -> Members:
    def kept(supply: Supply) -> list[Member]:
        tested = (m._replace(guard=both(m.guard, partial(test, m))) for m in members(supply))
        return [member for member in tested if member.guard != NO]

    return kept


def subset(a: Set, b: Set) -> Scalar:
    return YES if a is b else every(a.members, b.has)


def equality(a: Value, b: Value) -> Scalar:
    if isinstance(a, Absent) or isinstance(b, Absent):
        return UNDEFINED
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        return Scalar(terms.equal(a.term, b.term), and_(a.defined, b.defined))
    if isinstance(a, Record) and isinstance(b, Record) and a.fields.keys() == b.fields.keys():
        return conjunction(equality(a.fields[key](), b.fields[key]()) for key in a.fields)
    if isinstance(a, Set) and isinstance(b, Set):
        return conjunction((subset(a, b), subset(b, a)))
    if isinstance(a, Function) and isinstance(b, Function):
        agree = partial(every, a.domain.members, lambda x: equality(a.at(x), b.at(x)))
        return both(equality(a.domain, b.domain), agree)
    if isinstance(a, Seq) and isinstance(b, Seq):
        first, second = (a, b) if b.items is None else (b, a)
        differences = narrowed(
            first.members, lambda m: negation(equality(m.element, second.at(m.position)))
        )
        return both(equality(a.length, b.length), lambda: every(differences, lambda _: NO))
    raise UnsupportedError("values of different types are compared")


def _either(condition: Term, a: Members, b: Members) -> Members:
    first = narrowed(a, lambda _: Scalar(condition))
    second = narrowed(b, lambda _: Scalar(not_(condition)))

    def only_if(test: Term, members: list[Member]) -> list[Member]:
        return [
            m._replace(guard=Scalar(m.guard.term, implies(test, m.guard.defined))) for m in members
        ]

    return lambda s: only_if(condition, first(s)) + only_if(not_(condition), second(s))


def choice(c: Term, a: Value, b: Value) -> Value:
    """IF c THEN a ELSE b."""
    if c is TRUE or c is FALSE:
        return a if c is TRUE else b
    if a is b:
        return a
    if isinstance(a, Absent) or isinstance(b, Absent):
        return provided(not_(c), b) if isinstance(a, Absent) else provided(c, a)
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        return Scalar(terms.ite(c, a.term, b.term), terms.ite(c, a.defined, b.defined))
    if isinstance(a, Record) and isinstance(b, Record) and a.fields.keys() == b.fields.keys():

        def field(key: str) -> Value:
            return choice(c, a.fields[key](), b.fields[key]())

        return Record({key: Lazy(partial(field, key)) for key in a.fields})
    if isinstance(a, Set) and isinstance(b, Set):
        members, finite = _either(c, a.members, b.members), a.finite and b.finite
        return Set(lambda x: as_truth(choice(c, a.has(x), b.has(x))), members, finite)
    if isinstance(a, Function) and isinstance(b, Function):
        domain = as_set(choice(c, a.domain, b.domain))
        return Function(domain, lambda x: choice(c, a.at(x), b.at(x)))
    if isinstance(a, Seq) and isinstance(b, Seq):
        return _either_sequence(c, a, b)
    raise UnsupportedError("the branches of a choice have different types")


def _either_sequence(c: Term, a: Seq, b: Seq) -> Seq:
    length = as_number(choice(c, a.length, b.length))
    if a.items is not None and b.items is not None and len(a.items) == len(b.items):
        items = [choice(c, x, y) for x, y in zip(a.items, b.items, strict=True)]
        return as_seq(provided(length.defined, sequence(items)))
    # An index that is in the domain is not into the empty one.
    first = TRUE if b.length.term is ZERO else FALSE if a.length.term is ZERO else c
    at = cache(lambda index: choice(first, a.at(index), b.at(index)))
    return Seq(length, at, _either(c, a.members, b.members))


def provided(condition: Term, value: Value) -> Value:
    """The same value, defined only under `condition`."""
    if condition is TRUE or isinstance(value, Absent):
        return value
    if isinstance(value, Scalar):
        return Scalar(value.term, and_(condition, value.defined))
    if isinstance(value, Record):
        fields = value.fields
        return Record({key: Lazy(partial(_field, condition, fields[key])) for key in fields})
    if isinstance(value, Function):
        domain = as_set(provided(condition, value.domain))
        return Function(domain, lambda x: provided(condition, value.at(x)))
    # A member that is never there, but has to be defined, speaks for an empty collection too.
    sentinel = Member((), Scalar(FALSE, condition), ABSENT)

    def members(supply: Supply) -> list[Member]:
        return [sentinel, *value.members(supply)]

    if isinstance(value, Set):
        return Set(lambda x: as_truth(provided(condition, value.has(x))), members, value.finite)
    items = value.items and [provided(condition, item) for item in value.items]
    length = as_number(provided(condition, value.length))
    return Seq(length, lambda i: provided(condition, value.at(i)), members, items)


def _field(condition: Term, field: Callable[[], Value]) -> Value:
    return provided(condition, field())
