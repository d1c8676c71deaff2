"""Gives a TLA+ expression its value. Whatever is not here is an error that names its line."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import combinations
from typing import NamedTuple, TypeAlias

from tools.any_size import laws, sequences, sets, terms
from tools.any_size.syntax import Module, Name, Node, UnsupportedError, outline
from tools.any_size.terms import BOOL, FALSE, INT, ONE, STR, TRUE, ZERO, Term, and_, not_
from tools.any_size.values import (
    ABSENT,
    NO,
    YES,
    Absent,
    Function,
    Lazy,
    Record,
    Scalar,
    Set,
    Value,
    as_number,
    as_seq,
    as_set,
    as_truth,
    choice,
    conjunction,
    disjunction,
    equality,
    every,
    negation,
    provided,
    sequence,
    some,
    subset,
)
from tools.errors import ToolError

Thunk: TypeAlias = Callable[[], Value]


class Operator(NamedTuple):
    name: Name
    scope: "Scope"


class Scope(NamedTuple):
    state: Mapping[str, Value]  # constants and variables
    primed: Mapping[str, Value]
    bound: Mapping[Name | str, Thunk | Operator]

    def with_(self, name: Name | str, value: Value) -> "Scope":
        return Scope(self.state, self.primed, {**self.bound, name: lambda: value})


@contextmanager
def at_line(node: Node) -> Iterator[None]:
    try:
        yield
    except UnsupportedError as error:
        raise ToolError(f"{node.place}: Z3 cannot be given this: {error}") from error


def _numeric(op: Callable[[Term, Term], Term]) -> Callable[[Value, Value], Value]:
    def apply(left: Value, right: Value) -> Value:
        a, b = as_number(left), as_number(right)
        return Scalar(op(a.term, b.term), and_(a.defined, b.defined))

    return apply


def _domain(value: Value) -> Set:
    if isinstance(value, Function):
        return value.domain
    indices = sets.interval(Scalar(ONE), as_seq(value).length)
    return Set(indices.has, sequences.positions(as_seq(value)), finite=True)


def _intersection(a: Set, b: Set) -> Set:
    return sets.such_that(a, b.has) if a.finite else sets.such_that(b, a.has)


# The operators that are total, and that use all of their operands.
_STRICT: Mapping[str, Callable[..., Value]] = {
    "TRUE": lambda: YES,
    "FALSE": lambda: NO,
    "BOOLEAN": lambda: sets.whole(BOOL),
    "STRING": lambda: sets.whole(STR),
    "Int": lambda: sets.whole(INT),
    "Nat": lambda: sets.NATURALS,
    "\\lnot": lambda a: negation(as_truth(a)),
    "\\equiv": lambda a, b: equality(as_truth(a), as_truth(b)),
    "=": equality,
    "/=": lambda a, b: negation(equality(a, b)),
    "+": _numeric(terms.plus),
    "-": _numeric(terms.minus),
    "-.": partial(_numeric(terms.minus), Scalar(ZERO)),
    "*": _numeric(partial(terms.arithmetic, "*")),
    "<": _numeric(terms.below),
    "\\leq": _numeric(terms.at_most),
    ">": _numeric(lambda a, b: terms.below(b, a)),
    "\\geq": _numeric(lambda a, b: terms.at_most(b, a)),
    "..": lambda a, b: sets.interval(as_number(a), as_number(b)),
    "\\in": lambda a, b: as_set(b).has(a),
    "\\notin": lambda a, b: negation(as_set(b).has(a)),
    "\\subseteq": lambda a, b: subset(as_set(a), as_set(b)),
    "\\union": lambda a, b: sets.union(as_set(a), as_set(b)),
    "\\intersect": lambda a, b: _intersection(as_set(a), as_set(b)),
    "\\": lambda a, b: sets.such_that(as_set(a), lambda x: negation(as_set(b).has(x))),
    "UNION": lambda a: sets.union_over(as_set(a), as_set),
    "SUBSET": lambda a: sets.subsets(as_set(a)),
    "Seq": lambda a: sets.sequences(as_set(a)),
    "$CartesianProd": lambda *factors: sets.product(*map(as_set, factors)),
    "$SetOfFcns": lambda a, b: sets.functions(as_set(a), as_set(b)),
    "$Tuple": lambda *items: sequence(items),
    "DOMAIN": _domain,
    "Len": lambda a: as_seq(a).length,
    "\\o": lambda a, b: sequences.concatenation(as_seq(a), as_seq(b)),
    "Append": lambda a, b: sequences.concatenation(as_seq(a), sequence([b])),
}

# The specification writes its one sum as a count. That definition is known by its whole text.
_TOTAL = (
    "#0: Cardinality(UNION($SetOfAll(#1 in Backends,"
    " $CartesianProd($SetEnumerate(#1), ..(1, $FcnApply(#0, #1))))))"
)


class Evaluator:
    """Without `careful`, it takes every operator's argument to be in its domain. That is far
    cheaper, and is right for an expression that has been shown to be defined."""

    def __init__(self, module: Module, *, careful: bool) -> None:
        self.module, self._careful = module, careful
        self._totals = {name for name in module.definitions.values() if outline(name) == _TOTAL}
        self.constants: dict[str, Value] = {}
        self._constant: dict[Name | Node, Value] = {}
        self.forms: dict[str, Callable[[Node, Scope], Value]] = {
            "literal": lambda node, _: Scalar(terms.literal(node.literal)),
            "name": self._name,
            "$SetEnumerate": self._enumeration,
            "AtNode": lambda _, scope: self._thunk(scope, "@")(),
            "LET": lambda node, scope: self.value(node.args[0], self.within(node, scope)),
            "'": self._prime,
            "=>": self._implication,
            "$IfThenElse": self._conditional,
            "$Case": self._case,
            "$Except": self._except,
            "SelectSeq": self._selection,
            **dict.fromkeys(("$ConjList", "\\land"), lambda n, s: conjunction(self._truths(n, s))),
            **dict.fromkeys(("$DisjList", "\\lor"), lambda n, s: disjunction(self._truths(n, s))),
            **dict.fromkeys(("$BoundedForall", "$BoundedExists", "$SetOfAll"), self._over_binders),
            **dict.fromkeys(("$FcnConstructor", "$SubsetOf", "$BoundedChoose"), self._over_binder),
            **dict.fromkeys(("$RcdConstructor", "$SetOfRcds"), self._record),
        }
        self._partial: Mapping[str, Callable[..., Value]] = {
            "$FcnApply": self.apply,
            "$RcdSelect": self.apply,
            "Head": lambda s: self.apply(as_seq(s), Scalar(ONE)),
            "Tail": self._tail,
            "SubSeq": self._part,
            "\\div": self._quotient,
        }

    def value(self, node: Node, scope: Scope) -> Value:
        try:
            if form := self.forms.get(node.op):
                return form(node, scope)
            if node.op == "Cardinality":
                counted = as_set(self.value(node.args[0], scope))
                return laws.total(counted, lambda _: Scalar(ONE), node.place)
            if not (operator := _STRICT.get(node.op) or self._partial.get(node.op)):
                raise UnsupportedError(f"{node.op.lstrip('$')} is unknown to the encoder")
            return operator(*[self.value(arg, scope) for arg in node.args])
        except UnsupportedError:
            with at_line(node):
                raise

    def truth(self, node: Node, scope: Scope) -> Scalar:
        found = self.value(node, scope)
        if isinstance(found, Scalar) and found.term.sort == BOOL:
            return found
        if isinstance(found, Absent):
            return as_truth(found)
        raise ToolError(f"{node.place}: this should be TRUE or FALSE")

    def _truths(self, node: Node, scope: Scope) -> Iterator[Scalar]:
        return (self.truth(arg, scope) for arg in node.args)

    def _needing(self, condition: Callable[[], Scalar], value: Value) -> Value:
        return provided(and_(*reversed(condition())), value) if self._careful else value

    # ---- Names

    def resolve(self, name: Name) -> Name:
        other = None if name.local else self.module.overrides.get(name.text)
        return self.module.definition(other) if other and name.body else name

    def operator(self, name: Name, scope: Scope) -> Operator:
        if isinstance(found := scope.bound.get(name), Operator):
            return found
        return Operator(self.resolve(name), scope if name.local else scope._replace(bound={}))

    def enter(self, node: Node, scope: Scope) -> tuple[Node, Scope]:
        """The body of the operator that `node` applies, and its scope."""
        assert node.name is not None
        given = [
            self.operator(arg.name, scope)
            if arg.name and arg.op == "operator"
            else Lazy(partial(self.value, arg, scope))
            for arg in node.args
        ]
        return self._applied(self.operator(node.name, scope), given)

    def _applied(self, to: Operator, given: Sequence[Thunk | Operator]) -> tuple[Node, Scope]:
        if to.name.body is None:
            raise UnsupportedError(f"{to.name.text} has no definition")
        bound = dict(to.scope.bound)
        bound.update(zip(to.name.parameters, given, strict=True))
        return to.name.body, Scope(to.scope.state, to.scope.primed, bound)

    def within(self, let: Node, scope: Scope) -> Scope:
        bound = dict(scope.bound)
        inner = Scope(scope.state, scope.primed, bound)
        for name in let.definitions:
            if name.body and not name.parameters:
                bound[name] = Lazy(partial(self.value, name.body, inner))
        return inner

    def _thunk(self, scope: Scope, name: Name | str) -> Thunk:
        if (found := scope.bound.get(name)) is None or isinstance(found, Operator):
            raise UnsupportedError("this name has no value here")
        return found

    def _name(self, node: Node, scope: Scope) -> Value:
        assert node.name is not None
        if not node.args and node.name in scope.bound:
            return self._thunk(scope, node.name)()
        if node.name.declared:
            if node.name.text not in scope.state:
                raise UnsupportedError(f"{node.name.text} has no type, or no value yet")
            return scope.state[node.name.text]
        name = self.resolve(node.name)
        if name.is_constant:
            if name not in self._constant:
                found = self.value(*self.enter(node, Scope(self.constants, {}, {})))
                self._constant[name] = sets.for_reuse(found) if isinstance(found, Set) else found
            return self._constant[name]
        if name in self._totals:
            weights, backends = self.value(node.args[0], scope), as_set(scope.state["Backends"])
            return laws.total(backends, lambda p: as_number(self.apply(weights, p)), name.text)
        return self.value(*self.enter(node, scope))

    def _enumeration(self, node: Node, scope: Scope) -> Value:
        if node in self._constant:
            return self._constant[node]
        found = sets.enumeration(*[self.value(arg, scope) for arg in node.args])
        if all(arg.op == "literal" for arg in node.args):
            found = self._constant[node] = sets.for_reuse(found)
        return found

    def _prime(self, node: Node, scope: Scope) -> Value:
        name = node.args[0].name
        if not (name and name.declared and name.text in scope.primed):
            raise UnsupportedError("only a variable that has been assigned can be primed")
        return scope.primed[name.text]

    # ---- Choices

    def _implication(self, node: Node, scope: Scope) -> Value:
        sides = self._truths(node, scope)
        return disjunction(side if n else negation(side) for n, side in enumerate(sides))

    def _conditional(self, node: Node, scope: Scope) -> Value:
        test = self.truth(node.args[0], scope)
        then = ABSENT if test.term is FALSE else self.value(node.args[1], scope)
        otherwise = ABSENT if test.term is TRUE else self.value(node.args[2], scope)
        return provided(test.defined, choice(test.term, then, otherwise))

    def arms(self, case: Node, scope: Scope) -> tuple[list[tuple[Term, Node]], Scalar]:
        """Each arm under its condition, and the claim that exactly one of them applies."""
        pairs = [arm.args for arm in case.args]
        tests = [self.truth(test, scope) for test, _ in pairs if test.op != "OTHER"]
        held = [test.term for test in tests]
        if len(held) < len(pairs):
            held.append(and_(*map(not_, held)))
        arms = [(t, arm) for t, (_, arm) in zip(held, pairs, strict=True) if t is not FALSE]
        if not self._careful:
            return arms, YES
        apart = (not_(and_(a.term, b.term)) for a, b in combinations(tests, 2))
        covered = TRUE if len(held) > len(tests) else terms.or_(*held)
        return arms, Scalar(and_(covered, *apart), and_(*(test.defined for test in tests)))

    def _case(self, node: Node, scope: Scope) -> Value:
        arms, exactly_one = self.arms(node, scope)
        values = [(test, self.value(arm, scope)) for test, arm in reversed(arms)]
        found = values[0][1] if values else ABSENT
        for test, value in values[1:]:
            found = choice(test, value, found)
        return self._needing(lambda: exactly_one, found)

    # ---- Binders

    def _over_binders(self, node: Node, scope: Scope, done: int = 0) -> Value:
        if done == len(node.binders):
            if node.op == "$SetOfAll":
                return sets.enumeration(self.value(node.args[0], scope))
            return self.truth(node.args[0], scope)
        name, domain = node.binders[done]
        source = as_set(self.value(domain, scope))

        def inner(value: Value) -> Value:
            return self._over_binders(node, scope.with_(name, value), done + 1)

        if node.op == "$SetOfAll":
            return sets.union_over(source, lambda value: as_set(inner(value)))
        quantifier = every if node.op == "$BoundedForall" else some
        return quantifier(source.members, lambda value: as_truth(inner(value)))

    def _over_binder(self, node: Node, scope: Scope) -> Value:
        if len(node.binders) != 1:
            raise UnsupportedError("a function has several arguments")
        name, domain = node.binders[0]
        source = as_set(self.value(domain, scope))
        if node.op == "$FcnConstructor":
            return Function(source, lambda x: self.value(node.args[0], scope.with_(name, x)))

        def test(value: Value) -> Scalar:
            return self.truth(node.args[0], scope.with_(name, value))

        if node.op == "$SubsetOf":
            return sets.such_that(source, test)
        value, possible = laws.chosen(source, test)
        return self._needing(lambda: possible, value)

    # ---- Records, functions and sequences

    def _record(self, node: Node, scope: Scope) -> Value:
        pairs = (pair.args for pair in node.args)
        fields = {str(key.literal): Lazy(partial(self.value, item, scope)) for key, item in pairs}
        if node.op == "$RcdConstructor":
            return Record(fields)
        return sets.records({key: as_set(field()) for key, field in fields.items()})

    def apply(self, to: Value, index: Value) -> Value:
        if isinstance(to, Absent) or isinstance(index, Absent):
            return ABSENT
        if isinstance(to, Record):
            return to.fields[_field(to, index)]()
        found = (
            to.at(index) if isinstance(to, Function) else sequences.element_at(as_seq(to), index)
        )
        return self._needing(lambda: _domain(to).has(index), found)

    def _except(self, node: Node, scope: Scope) -> Value:
        def change(path: Sequence[Value], new: Node, old: Value) -> Value:
            if not path:
                return self.value(new, scope.with_("@", old))
            return _updated(old, path[0], partial(change, path[1:], new))

        found = self.value(node.args[0], scope)
        for steps, new in (pair.args for pair in node.args[1:]):
            found = change([self.value(step, scope) for step in steps.args], new, found)
        return found

    def _tail(self, value: Value) -> Value:
        whole = as_seq(value)
        rest = sequences.part(whole, terms.literal(2), whole.length.term)
        return self._needing(lambda: _domain(whole).has(Scalar(ONE)), rest)

    def _part(self, value: Value, *bounds: Value) -> Value:
        whole, (first, last) = as_seq(value), map(as_number, bounds)
        within = partial(subset, sets.interval(first, last), _domain(whole))
        return self._needing(within, sequences.part(whole, first.term, last.term))

    def _selection(self, node: Node, scope: Scope) -> Value:
        assert node.args[1].name is not None
        test = self.operator(node.args[1].name, scope)
        return laws.selection(
            as_seq(self.value(node.args[0], scope)),
            lambda element: self.truth(*self._applied(test, [lambda: element])),
        )

    def _quotient(self, a: Value, b: Value) -> Value:
        positive = Scalar(terms.below(ZERO, as_number(b).term))
        return self._needing(lambda: positive, _numeric(partial(terms.arithmetic, "div"))(a, b))


def _field(of: Record, key: Value) -> str:
    if not (isinstance(key, Scalar) and key.term.op == "literal" and key.term.label in of.fields):
        raise UnsupportedError(f"this is not one of the fields {', '.join(of.fields)}")
    return str(key.term.label)


def _updated(old: Value, index: Value, change: Callable[[Value], Value]) -> Value:
    if isinstance(old, Absent) or isinstance(index, Absent):
        return ABSENT
    if isinstance(old, Record):
        key = _field(old, index)
        return Record({**old.fields, key: Lazy(lambda: change(old.fields[key]()))})
    if not isinstance(old, Function):
        position = as_number(index)
        return provided(position.defined, sequences.changed(as_seq(old), position.term, change))
    new = Lazy(lambda: change(old.at(index)))

    def at(argument: Value) -> Value:
        same = equality(argument, index)
        return provided(same.defined, _patched(same.term, new(), old.at(index), old.at(argument)))

    return Function(old.domain, at)


def _patched(here: Term, new: Value, replaced: Value, old: Value) -> Value:
    """IF here THEN new ELSE old, where `here` makes `old` the value that is `replaced`. A field
    that has not changed keeps its term, so a claim about it needs no proof."""
    if new is replaced:
        return old
    if (
        here.op != "literal"
        and isinstance(new, Record)
        and isinstance(replaced, Record)
        and isinstance(old, Record)
        and new.fields.keys() == old.fields.keys()
    ):

        def field(key: str) -> Value:
            return _patched(here, new.fields[key](), replaced.fields[key](), old.fields[key]())

        return Record({key: Lazy(partial(field, key)) for key in old.fields})
    return choice(here, new, old)
