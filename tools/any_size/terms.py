"""First-order terms over Bool, Int and Str, lightly simplified. Equal terms are one object."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from hashlib import blake2b
from itertools import count

from tools.any_size.syntax import UnsupportedError

BOOL, INT, STR = "Bool", "Int", "Str"
QUANTIFIERS = ("forall", "exists")


class Term:
    """`op` is an operator of SMT-LIB, "literal", "variable" or "symbol"; `label` tells the last
    three apart. A quantifier's arguments are its one variable and its body."""

    __slots__ = ("args", "free", "label", "op", "sort")

    def __init__(self, op: str, label: int | str, args: tuple["Term", ...], sort: str) -> None:
        self.op, self.label, self.args, self.sort = op, label, args, sort
        self.free: frozenset[Term] = frozenset([self] if op == "variable" else [])
        for arg in args:
            if not arg.free <= self.free:
                self.free = self.free | arg.free if self.free else arg.free
        if op in QUANTIFIERS:
            self.free = self.free.difference(args[:-1])


_terms: dict[object, Term] = {}
_variables = count()


def _term(op: str, args: tuple[Term, ...], sort: str, label: int | str = "") -> Term:
    key = (op, label, args, sort)
    return _terms.get(key) or _terms.setdefault(key, Term(op, label, args, sort))


def literal(value: int | str) -> Term:
    sort = BOOL if isinstance(value, bool) else INT if isinstance(value, int) else STR
    return _term("literal", (), sort, value)


TRUE, FALSE, ZERO, ONE = literal(True), literal(False), literal(0), literal(1)


_strings = {"": 0}


def code(literal: Term) -> int:
    """A literal's value to Z3, where each string is a number of its own."""
    if literal.sort == STR:
        return _strings.setdefault(str(literal.label), len(_strings))
    return int(literal.label)


def strings() -> dict[int, str]:
    return {number: text for text, number in _strings.items()}


def variable(sort: str) -> Term:
    return Term("variable", next(_variables), (), sort)


def symbol(name: str, args: Sequence[Term], sort: str) -> Term:
    return _term("symbol", tuple(args), sort, name)


def _expect(sort: str, *terms: Term) -> None:
    for term in terms:
        if term.sort != sort:
            raise UnsupportedError(f"a value is {term.sort} where {sort} is needed")


def not_(a: Term) -> Term:
    _expect(BOOL, a)
    if a.op == "literal":
        return literal(not a.label)
    return a.args[0] if a.op == "not" else _term("not", (a,), BOOL)


def _junction(op: str, unit: Term, parts: Iterable[Term]) -> Term:
    kept: dict[Term, None] = {}
    for part in parts:
        if part.op == op:
            kept.update(dict.fromkeys(part.args))
        elif part is not unit:
            if part.sort != BOOL:
                _expect(BOOL, part)
            if part.op == "literal":
                return part
            kept[part] = None
    for part in kept:
        if part.op == "not" and part.args[0] in kept:
            return not_(unit)
    return _term(op, tuple(kept), BOOL) if len(kept) > 1 else next(iter(kept), unit)


def and_(*parts: Term) -> Term:
    return _junction("and", TRUE, parts)


def or_(*parts: Term) -> Term:
    return _junction("or", FALSE, parts)


def implies(a: Term, b: Term) -> Term:
    return TRUE if a is b or b is TRUE else or_(not_(a), b)


def ite(c: Term, a: Term, b: Term) -> Term:
    _expect(a.sort, b)
    if c is TRUE or a is b:
        return a
    if c is FALSE:
        return b
    if a.sort == BOOL and a.op == "literal":
        return or_(c, b) if a is TRUE else and_(not_(c), b)
    if a.sort == BOOL and b.op == "literal":
        return implies(c, a) if b is TRUE else and_(c, a)
    return _term("ite", (c, a, b), a.sort)


@cache
def _is_one_of_literals(a: Term) -> bool:
    return a.op == "literal" or (a.op == "ite" and all(map(_is_one_of_literals, a.args[1:])))


@cache
def equal(a: Term, b: Term) -> Term:
    _expect(a.sort, b)
    if a is b or a.op == b.op == "literal":
        return literal(a is b)
    if a.op == "literal":
        a, b = b, a
    if b.op == "literal" and a.op == "ite" and _is_one_of_literals(a):
        return ite(a.args[0], equal(a.args[1], b), equal(a.args[2], b))
    return _term("=", (a, b), BOOL)


def number(a: Term) -> int | None:
    return int(a.label) if a.op == "literal" and a.sort == INT else None


def plus(a: Term, b: Term) -> Term:
    _expect(INT, a, b)
    if a.op == "literal":
        a, b = b, a
    if (offset := number(b)) is not None:
        if (known := number(a)) is not None:
            return literal(known + offset)
        if a.op == "+" and (earlier := number(a.args[1])) is not None:
            return plus(a.args[0], literal(earlier + offset))
    return a if b is ZERO else _term("+", (a, b), INT)


def minus(a: Term, b: Term) -> Term:
    _expect(INT, a, b)
    return _term("-", (a, b), INT) if (n := number(b)) is None else plus(a, literal(-n))


def arithmetic(op: str, a: Term, b: Term) -> Term:
    _expect(INT, a, b)
    return _term(op, (a, b), INT)


def at_most(a: Term, b: Term) -> Term:
    _expect(INT, a, b)
    low, high = number(a), number(b)
    return _term("<=", (a, b), BOOL) if low is None or high is None else literal(low <= high)


def below(a: Term, b: Term) -> Term:
    return not_(at_most(b, a))


def between(low: Term, a: Term, high: Term) -> Term:
    return and_(at_most(low, a), at_most(a, high))


def _quantified(op: str, variables: Iterable[Term], body: Term) -> Term:
    for each in reversed([*variables]):
        body = _term(op, (each, body), BOOL) if each in body.free else body
    return body


def forall(variables: Iterable[Term], body: Term) -> Term:
    return _quantified("forall", variables, body)


def exists(variables: Iterable[Term], body: Term) -> Term:
    return _quantified("exists", variables, body)


def free_in(term: Term) -> list[Term]:
    """Its free variables, oldest first."""
    return sorted(term.free, key=lambda each: each.label)


_BUILDERS: Mapping[str, Callable[..., Term]] = {
    "not": not_,
    "and": and_,
    "or": or_,
    "ite": ite,
    "=": equal,
    "+": plus,
    "-": minus,
    "<=": at_most,
    "forall": lambda each, body: forall([each], body),
    "exists": lambda each, body: exists([each], body),
}


def rebuilt(like: Term, args: Sequence[Term]) -> Term:
    build = _BUILDERS.get(like.op)
    return build(*args) if build else _term(like.op, tuple(args), like.sort, like.label)


def substitute(term: Term, terms: Mapping[Term, Term], known: Mapping[Term, Term] = {}) -> Term:
    """Replaces variables, and then the `known` terms that this makes.

    A variable is bound only where it was made, so none can be captured.
    """
    done, variables = dict(terms), frozenset(terms)

    def visit(each: Term) -> Term:
        if each not in done:
            if each.free.isdisjoint(variables):
                return each
            new = rebuilt(each, [*map(visit, each.args)])
            done[each] = known.get(new, new)
        return done[each]

    return visit(term)


def instance(quantifier: Term, value: Term, known: Mapping[Term, Term]) -> Term:
    return substitute(quantifier.args[1], {quantifier.args[0]: value}, known)


_digests: dict[Term, bytes] = {}


def _digest(term: Term, variables: Mapping[Term, bytes], open_terms: dict[Term, bytes]) -> bytes:
    done = open_terms if term.free else _digests
    if term not in done:
        if term.op in QUANTIFIERS:
            (bound, body), outer = term.args, variables if term.free else {}
            inner = {**outer, bound: f"{bound.sort} {len(outer)}".encode()}
            parts = [inner[bound], _digest(body, inner, dict(inner))]
        else:
            parts = [_digest(arg, variables, open_terms) for arg in term.args]
        head = f"{term.op} {term.label!r} {term.sort} {len(parts)}".encode()
        done[term] = blake2b(b" ".join([head, *parts]), digest_size=12).digest()
    return done[term]


def digest(*closed: Term) -> str:
    """The same for terms that differ only in their bound variables."""
    return _digest(_term("digest", closed, BOOL), {}, {}).hex()


_alike: dict[bytes, Term] = {}


def canonical(closed: Term) -> Term:
    """One term for all that have its digest."""
    return _alike.setdefault(_digest(closed, {}, {}), closed)


def subterms(*roots: Term, enter: Callable[[Term], bool] = lambda _: True) -> Iterator[Term]:
    seen, pending = set(), list(roots)
    while pending:
        if (term := pending.pop()) not in seen:
            seen.add(term)
            yield term
            pending += term.args if enter(term) else ()
