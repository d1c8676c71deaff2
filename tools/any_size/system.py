"""A specification's state, steps and invariants, as terms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tools.any_size import sets, terms
from tools.any_size.expressions import Evaluator, Scope, at_line
from tools.any_size.steps import Splitter, Step
from tools.any_size.syntax import Module, Node, outline
from tools.any_size.terms import INT, Term
from tools.any_size.values import (
    Absent,
    Function,
    Record,
    Scalar,
    Seq,
    Set,
    Value,
    as_set,
    sample,
    with_scalars,
)
from tools.errors import ToolError

# The module must define these. The first two give each constant and variable its type.
CONSTANTS, TYPES, INIT, NEXT = "Constants", "Types", "Init", "Next"
_BY = "#0, #1: #1"  # By(reasons, claim) == claim


@dataclass(frozen=True, eq=False)
class Clause:
    name: str
    node: Node
    reasons: Sequence["Clause"] | None = None  # `By(reasons, clause)` limits its proof to these

    def __str__(self) -> str:
        return f"{self.name} ({self.node.place})"


def clauses(module: Module, name: str) -> list[Clause]:
    """A conjunction is taken apart, through the definitions that it names."""

    def split(node: Node, within: str) -> Iterator[Clause]:
        if node.name and node.name.body and not node.args:
            yield from split(node.name.body, node.name.text)
        elif node.op in ("$ConjList", "\\land"):
            for part in node.args:
                yield from split(part, within)
        elif node.name and node.name.text == "By" and outline(node.name) == _BY:
            reasons = [each for each in split(node.args[0], within) if each.node.op != "TRUE"]
            yield from (replace(each, reasons=reasons) for each in split(node.args[1], within))
        else:
            yield Clause(within, node)

    return list(split(Node("name", "", name=module.definition(name)), name))


class System:
    def __init__(self, module: Module, *, careful: bool, prefix: str = "") -> None:
        self.module, self._prefix = module, prefix
        self.evaluator = Evaluator(module, careful=careful)
        self.evaluator.constants.update(map(self._declare, clauses(module, CONSTANTS)))
        self.variables = dict(map(self._declare, clauses(module, prefix + TYPES)))
        self.state = {**self.evaluator.constants, **self.variables}

    def _declare(self, clause: Clause) -> tuple[str, Value]:
        """`x \\in S` makes x an arbitrary value of S's type. S may mention earlier constants."""
        node = clause.node
        subject = node.args[0].name if node.op == "\\in" else None
        if not (subject and subject.declared):
            raise ToolError(f"{node.place}: {clause.name} can only say `name \\in Set`")
        with at_line(node):
            kind = self.evaluator.value(node.args[1], Scope(self.evaluator.constants, {}, {}))
            return subject.text, sets.shape_of(as_set(kind))(subject.text, ())

    def holds(self, clause: Clause, after: Step | None = None) -> Scalar:
        state = {**self.state, **after.state} if after else self.state
        with at_line(clause.node):
            return self.evaluator.truth(clause.node, Scope(state, {}, {}))

    @cached_property
    def steps(self) -> list[Step]:
        """Those of Init, which are named so, and then those of Next."""
        found: list[Step] = []
        for name, state in ((INIT, self.evaluator.constants), (NEXT, self.state)):
            body = self.evaluator.resolve(self.module.definition(self._prefix + name)).body
            assert body is not None
            splitter = Splitter(self.evaluator, initial=name == INIT)
            found += splitter.steps(body, Scope(state, {}, {}), Step(name, named=name == INIT))
        for step in (step for step in found if not step.impossible):
            if missing := [name for name in self.variables if name not in step.state]:
                raise ToolError(f"{step.action} does not say what becomes of {', '.join(missing)}")
        return found

    def changes(self, step: Step) -> Mapping[str, Term]:
        """For each symbol of the state that the step may change, a term with its new value."""
        found = {}
        for name in self.variables:
            for old, new in leaves(self.state[name], step.state[name]):
                if old is not new:
                    marked = terms.symbol("becomes", [old, new], terms.BOOL)
                    found[str(old.label)] = terms.forall(terms.free_in(marked), marked)
        return found


def leaves(old: Value, new: Value) -> Iterator[tuple[Term, Term]]:
    """Each symbol of an arbitrary value, over new variables, and the same part of another value."""
    if old is new or isinstance(new, Absent):
        return
    if isinstance(old, Scalar) and isinstance(new, Scalar):
        yield old.term, new.term
    elif isinstance(old, Record) and isinstance(new, Record):
        for key, field in old.fields.items():
            yield from leaves(field(), new.fields[key]())
    elif isinstance(old, Set) and isinstance(new, Set):
        element = with_scalars(sample(old), terms.variable)
        yield from leaves(old.has(element), new.has(element))
    elif isinstance(old, Function) and isinstance(new, Function):
        argument = with_scalars(sample(old.domain), terms.variable)
        yield from leaves(old.at(argument), new.at(argument))
    elif isinstance(old, Seq) and isinstance(new, Seq):
        positions = range(1, len(old.items or ()) + 1)
        for index in [*map(terms.literal, positions)] or [terms.variable(INT)]:
            yield from leaves(old.at(index), new.at(index))
        yield from leaves(old.length, new.length)
    else:
        raise ToolError(f"a step makes a {type(new).__name__} of a {type(old).__name__}")
