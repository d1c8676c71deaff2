"""Reads the encoder's terms in one state that TLC has printed.

Each quantifier is spelt out over all the values that could matter. What is left has only an
action's choices and the symbols of the laws, and Z3 says which answers those allow.
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache

from tools.any_size import laws, sets, terms, values
from tools.any_size.terms import BOOL, FALSE, INT, QUANTIFIERS, STR, TRUE, literal
from tools.any_size.values import Function, Record, Scalar, Set

NUMBERS = range(-1, 9)
ACTOR_CHOICES = ("a@0@0.0", "p@0@0.0", "h@0@0.0", "w@0@0.0")
# Outside its domain a function has values that no right answer can depend on.
JUNK = {BOOL: FALSE, INT: literal(77), STR: literal("junk")}


def pairs(function):
    """TLC prints a function whose domain is 1..n as a sequence."""
    return dict(function.items() if isinstance(function, Mapping) else enumerate(function, start=1))


def plain(value):
    if isinstance(value, Mapping):
        return values.record({key: plain(field) for key, field in value.items()})
    if isinstance(value, tuple):
        return values.sequence([*map(plain, value)])
    return Scalar(literal(value))


def encoded(value, like):
    """`like` is an arbitrary value of the same type."""
    if isinstance(like, Scalar):
        return plain(value)
    if isinstance(like, Record):
        return values.record({key: encoded(value[key], f()) for key, f in like.fields.items()})
    if isinstance(like, Set):
        return sets.enumeration(*map(plain, value))
    parts = [(plain(key), encoded(item, at(like, key))) for key, item in pairs(value).items()]
    if not isinstance(like, Function):
        return values.sequence([item for _, item in parts])

    def lookup(argument):
        found = parts[0][1] if parts else values.ABSENT
        for key, item in parts[1:]:
            found = values.choice(values.equality(argument, key).term, item, found)
        return found

    return Function(sets.enumeration(*(key for key, _ in parts)), lookup)


def at(function, key):
    return function.at(plain(key) if isinstance(function, Function) else literal(key))


class World:
    def __init__(self, system, state):
        self.names = {*system.state}
        self.tables = defaultdict(dict)
        self.strings = {literal(""): None}
        self.done = {}
        self.actors = sorted(state["actor"])
        for name, like in system.state.items():
            self.fill(like, state[name])

    def moved_by(self, actor):
        """Fixes the actor that a step chooses first, so that most of it can be worked out."""
        self.done = {terms.symbol(name, (), STR): literal(actor) for name in ACTOR_CHOICES}
        return self

    def fill(self, like, value):
        if isinstance(like, Scalar):
            self.set(like.term, literal(value))
        elif isinstance(like, Record):
            for key, field in like.fields.items():
                self.fill(field(), value[key])
        elif isinstance(like, Set):
            for element in value:
                self.set(like.has(plain(element)).term, TRUE)
        else:
            if not isinstance(like, Function) and like.items is None:
                self.set(like.length.term, literal(len(value)))
            for key, item in pairs(value).items():
                self.fill(at(like, key), item)

    def set(self, application, value):
        self.tables[application.label][application.args] = value
        self.strings |= dict.fromkeys(t for t in (*application.args, value) if t.sort == STR)

    def ground(self, term, bound):
        done = bound if term.free else self.done
        if term not in done:
            done[term] = self.compute(term, bound)
        return done[term]

    def compute(self, term, bound):
        if term.op in QUANTIFIERS:
            variable, body = term.args
            outer = {each: bound[each] for each in term.free}
            parts = (self.ground(body, {**outer, variable: x}) for x in self.universe(term))
            return junction(term.op == "forall", parts)
        if term.op in ("and", "or"):
            return junction(term.op == "and", (self.ground(arg, bound) for arg in term.args))
        if term.op == "ite" and (test := self.ground(term.args[0], bound)).op == "literal":
            return self.ground(term.args[1 if test is TRUE else 2], bound)
        args = tuple(self.ground(arg, bound) for arg in term.args)
        if term.op != "symbol" or not self.is_state(term.label):
            return terms.rebuilt(term, args)
        table = self.tables[term.label]
        found = table.get(args, JUNK[term.sort])
        for key, value in table.items() if any(arg.op != "literal" for arg in args) else ():
            found = terms.ite(terms.and_(*map(terms.equal, args, key)), value, found)
        return found

    def is_state(self, label):
        return label.replace("[", ".").partition(".")[0] in self.names

    def universe(self, quantifier):
        sort = quantifier.args[0].sort
        if sort == STR:
            places, compared = uses(quantifier)
            indices = (args[n] for label, n in places for args in self.tables.get(label, ()))
            others = self.strings if any(t.op == "symbol" for t in compared) else ()
            named = (t for t in compared if t.op == "literal")
            return dict.fromkeys([*indices, *named, *others, *map(literal, ["", *self.actors])])
        return [*map(literal, NUMBERS if sort == INT else (False, True))]

    def allows(self, solver, claim):
        """Whether some choices make it true."""
        found = self.ground(claim, {})
        if found.op == "literal":
            return found is TRUE
        grounded = [found, *(self.ground(law, {}) for law in laws.needed([found]).values())]
        low, high = literal(NUMBERS[0]), literal(NUMBERS[-1])
        unknowns = [t for t in terms.subterms(found) if t.op == "symbol" and t.sort == INT]
        with solver.scope():
            solver.assume([*grounded, *(terms.between(low, each, high) for each in unknowns)])
            return {"sat": True, "unsat": False}[solver.check([], 0)]


@cache
def uses(quantifier):
    """Where its variable is an argument, and the strings in what it is compared with."""
    variable = quantifier.args[0]
    inside = [*terms.subterms(quantifier.args[1], enter=lambda term: variable in term.free)]
    applications = (term for term in inside if term.op == "symbol")
    places = {(t.label, n): 0 for t in applications for n, a in enumerate(t.args) if a is variable}
    tests = (term for term in inside if term.op == "=" and variable in term.args)
    return places, [term for term in terms.subterms(*tests) if term.sort == STR]


def junction(is_and, parts):
    kept = []
    for part in parts:
        if part is (FALSE if is_and else TRUE):
            return part
        kept.append(part)
    return terms.and_(*kept) if is_and else terms.or_(*kept)
