"""TLA+'s ways to make a set."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import count

from tools.any_size import terms
from tools.any_size.sequences import indexed
from tools.any_size.syntax import UnsupportedError
from tools.any_size.terms import BOOL, FALSE, INT, ZERO, Term, and_
from tools.any_size.values import (
    ABSENT,
    UNDEFINED,
    YES,
    Absent,
    Function,
    Lazy,
    Member,
    Members,
    Record,
    Scalar,
    Set,
    Shape,
    Supply,
    Value,
    as_seq,
    as_set,
    as_truth,
    both,
    bound,
    conjunction,
    disjunction,
    equality,
    every,
    narrowed,
    provided,
    sample,
    scalars,
    sequence,
    some,
    subset,
    with_scalars,
)


def shape_of(source: Set) -> Shape:
    """Makes a value from new symbols, so that it may be any member of the set, or some others."""
    return source.shape or _like(source)


def _like(source: Set) -> Shape:
    def shape(name: str, args: Sequence[Term]) -> Value:
        numbers = count()
        return with_scalars(
            sample(source), lambda sort: terms.symbol(f"{name}.{next(numbers)}", args, sort)
        )

    return shape


def typed(shape: Shape, test: Callable[[Value], Scalar], *, finite: bool) -> Set:
    def has(value: Value) -> Scalar:
        return UNDEFINED if isinstance(value, Absent) else test(value)

    def members(supply: Supply) -> list[Member]:
        variables, element = supply(shape)
        return [Member(variables, has(element), element)]

    return Set(has, members, finite, shape)


def _atoms(sort: str, test: Callable[[Term], Scalar], *, finite: bool) -> Set:
    def has(value: Value) -> Scalar:
        if not isinstance(value, Scalar) or value.term.sort != sort:
            raise UnsupportedError(f"a value of another type is sought in a set of {sort}")
        return as_truth(provided(value.defined, test(value.term)))

    return typed(lambda name, args: Scalar(terms.symbol(name, args, sort)), has, finite=finite)


def whole(sort: str) -> Set:
    return _atoms(sort, lambda _: YES, finite=sort == BOOL)


NATURALS = _atoms(INT, lambda n: Scalar(terms.at_most(ZERO, n)), finite=False)


def for_reuse(source: Set) -> Set:
    """The same set, remembering its answers. A claim about a union's members then stands once, and
    not for each part."""
    remembered = cache(source.has)

    def has(value: Value) -> Scalar:
        return remembered(value) if isinstance(value, Scalar) else source.has(value)

    members = source.members(bound) if source.finite and not source.shape else []
    if len(members) > 1 and any(member.variables for member in members):
        return typed(_like(source), has, finite=True)
    return replace(source, has=has)


def interval(low: Scalar, high: Scalar) -> Set:
    defined = and_(low.defined, high.defined)
    return _atoms(
        INT, lambda n: Scalar(terms.between(low.term, n, high.term), defined), finite=True
    )


def of_members(members: Members, *, finite: bool) -> Set:
    return Set(lambda value: some(members, partial(equality, value)), members, finite)


def enumeration(*items: Value) -> Set:
    members = sequence(items).members
    shape = (lambda _name, _args: items[0]) if len(items) == 1 else None
    return Set(of_members(members, finite=True).has, members, True, shape)


def such_that(source: Set, test: Callable[[Value], Scalar]) -> Set:
    members = narrowed(source.members, lambda member: test(member.element))
    return Set(
        lambda value: both(source.has(value), lambda: test(value)),
        members,
        source.finite,
        source.shape,
    )


def union(a: Set, b: Set) -> Set:
    return Set(
        lambda value: disjunction((a.has(value), b.has(value))),
        lambda supply: a.members(supply) + b.members(supply),
        a.finite and b.finite,
    )


def union_over(source: Set, part: Callable[[Value], Set]) -> Set:
    """UNION {part(x): x \\in source}."""

    def parts(outer: Member, supply: Supply) -> list[Member]:
        if outer.guard.term is FALSE:
            return [outer._replace(element=ABSENT)]
        return [
            Member([*outer.variables, *m.variables], conjunction((outer.guard, m.guard)), m.element)
            for m in part(outer.element).members(supply)
        ] or [Member(outer.variables, Scalar(FALSE, outer.guard.defined), ABSENT)]

    def is_finite() -> bool:
        try:
            samples = source.members(bound)
        except UnsupportedError:
            return False
        return all(m.guard.term is FALSE or part(m.element).finite for m in samples)

    return Set(
        lambda value: some(source.members, lambda x: part(x).has(value)),
        lambda supply: [m for outer in source.members(supply) for m in parts(outer, supply)],
        source.finite and is_finite(),
    )


def product(*factors: Set) -> Set:
    def shape(name: str, args: Sequence[Term]) -> Value:
        return sequence([shape_of(f)(f"{name}.{n}", args) for n, f in enumerate(factors, start=1)])

    def has(value: Value) -> Scalar:
        items = as_seq(value).items
        if items is None or len(items) != len(factors):
            raise UnsupportedError("a value of another type is sought in a set of tuples")
        return conjunction(factor.has(item) for factor, item in zip(factors, items, strict=True))

    def after(chosen: Sequence[Value]) -> Set:
        if len(chosen) == len(factors):
            return enumeration(sequence(chosen))
        return union_over(factors[len(chosen)], lambda item: after([*chosen, item]))

    finite = all(factor.finite for factor in factors)
    return Set(
        typed(shape, has, finite=finite).has,
        lambda supply: after([]).members(supply),
        finite,
        shape,
    )


def records(fields: Mapping[str, Set]) -> Set:
    def shape(name: str, args: Sequence[Term]) -> Value:
        made = {key: partial(shape_of(fields[key]), f"{name}.{key}", args) for key in fields}
        return Record({key: Lazy(make) for key, make in made.items()})

    def has(value: Value) -> Scalar:
        if not isinstance(value, Record) or value.fields.keys() != fields.keys():
            raise UnsupportedError(f"a value is not a record of {', '.join(fields)}")
        return conjunction(fields[key].has(value.fields[key]()) for key in fields)

    return typed(shape, has, finite=all(field.finite for field in fields.values()))


def functions(domain: Set, values: Set) -> Set:
    def shape(name: str, args: Sequence[Term]) -> Value:
        at = cache(lambda *indices: shape_of(values)(name + "[]" * len(indices), [*args, *indices]))

        def value_at(index: Value) -> Value:
            if isinstance(index, Absent):
                return ABSENT
            parts = scalars(index)
            return provided(and_(*(p.defined for p in parts)), at(*(p.term for p in parts)))

        return Function(domain, value_at)

    def has(value: Value) -> Scalar:
        if not isinstance(value, Function):
            raise UnsupportedError("a value of another type is sought in a set of functions")
        in_range = partial(every, domain.members, lambda x: values.has(value.at(x)))
        return both(equality(value.domain, domain), in_range)

    return typed(shape, has, finite=domain.finite and values.finite)


def subsets(source: Set) -> Set:
    """Of an infinite set, only the finite subsets: of others, membership is undefined."""

    def shape(name: str, args: Sequence[Term]) -> Value:
        def has(value: Value) -> Scalar:
            parts = scalars(value)
            held = terms.symbol(
                name + "[]" * len(parts), [*args, *(part.term for part in parts)], BOOL
            )
            return Scalar(held, and_(*(part.defined for part in parts)))

        return replace(typed(_like(source), has, finite=True), within=source)

    def has(value: Value) -> Scalar:
        return subset(as_set(value), source) if as_set(value).finite else UNDEFINED

    def members(supply: Supply) -> list[Member]:
        if not source.finite:
            raise UnsupportedError("a subset is chosen from a set that may be infinite")
        return typed(shape, has, finite=True).members(supply)

    return Set(has, members, source.finite, shape)


def sequences(source: Set) -> Set:
    def shape(name: str, args: Sequence[Term]) -> Value:
        length = Scalar(terms.symbol(f"{name}#", args, INT))
        return indexed(length, cache(lambda index: shape_of(source)(f"{name}[]", [*args, index])))

    def has(value: Value) -> Scalar:
        found = as_seq(value)
        counted = Scalar(terms.at_most(ZERO, found.length.term), found.length.defined)
        return both(counted, lambda: every(found.members, source.has))

    return typed(shape, has, finite=False)
