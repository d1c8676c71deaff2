"""Takes Next apart: into actions, and each action into the ways in which it can be taken."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from tools.any_size.expressions import Evaluator, Operator, Scope, at_line
from tools.any_size.syntax import Name, Node, UnsupportedError
from tools.any_size.terms import FALSE, TRUE, Term, and_
from tools.any_size.values import Scalar, Set, Shape, Supply, Value, as_set, conjunction, negation


@dataclass(frozen=True, eq=False)
class Step:
    """What an action chooses is a new constant, so a claim about a step holds for every choice."""

    action: str
    guards: Sequence[Scalar] = ()
    state: Mapping[str, Value] = field(default_factory=dict)  # afterwards
    choices: Sequence[tuple[str, Value]] = ()
    variables: Sequence[Term] = ()  # in the choices, if a Supply made those
    named: bool = False  # Only disjunctions lead from Next to the definition of an action.

    @property
    def guard(self) -> Scalar:
        return conjunction(self.guards)

    @property
    def impossible(self) -> bool:
        return any(guard.term is FALSE for guard in self.guards)

    def given(self, guard: Scalar) -> "Step":
        return replace(self, guards=[*self.guards, guard])


class Splitter:
    """With `initial`, it is a variable without a prime that can be assigned. With `supply`, that
    makes the choices."""

    def __init__(
        self, evaluator: Evaluator, *, initial: bool, supply: Supply | None = None
    ) -> None:
        self._evaluator, self._initial, self._supply = evaluator, initial, supply

    def steps(self, node: Node, scope: Scope, step: Step) -> Iterator[Step]:
        """An impossible step is cut short, and kept since its guard still has to be defined."""
        if step.impossible:
            yield from [] if step.guard.defined is TRUE else [step]
            return
        with at_line(node):
            yield from list(self._steps(node, scope._replace(primed=step.state), step))

    def _steps(self, node: Node, scope: Scope, step: Step) -> Iterator[Step]:
        evaluator = self._evaluator
        if node.op == "LET":
            yield from self.steps(node.args[0], evaluator.within(node, scope), step)
        elif node.op in ("$ConjList", "\\land"):
            ways = [step if _is_group(node.args[0]) else replace(step, named=True)]
            for part in node.args:
                found = (later for way in ways for later in self.steps(part, scope, way))
                ways = [replace(way, named=True) for way in found]
            yield from ways
        elif node.name and self._may_assign(node, node.name, scope):
            named = step if step.named else replace(step, action=node.name.text)
            yield from self.steps(*evaluator.enter(node, scope), named)
        elif node.op in ("=", "\\in") and (target := self._target(node.args[0], step)):
            value = evaluator.value(node.args[1], scope)
            options = (
                [(step, value)] if node.op == "=" else [*self._choose(target, as_set(value), step)]
            )
            yield from (replace(way, state={**way.state, target: new}) for way, new in options)
        elif node.primed:
            yield from self._branches(node, scope, step)
        else:
            yield from self._guarded(node, scope, step)

    def _may_assign(self, node: Node, name: Name, scope: Scope) -> bool:
        passed = isinstance(scope.bound.get(name), Operator)
        return passed or (name.body is not None and (node.primed or self._initial))

    def _target(self, node: Node, step: Step) -> str:
        if not self._initial:
            node = node.args[0] if node.op == "'" else Node("", "")
        if node.name and node.name.declared and node.name.text not in step.state:
            return "" if node.name.text in self._evaluator.constants else node.name.text
        return ""

    def _guarded(self, node: Node, scope: Scope, step: Step) -> Iterator[Step]:
        """That a set is not empty is a choice from it, which works for sets of sequences too."""
        if node.op == "/=" and node.args[1].op == "$SetEnumerate" and not node.args[1].args:
            source = as_set(self._evaluator.value(node.args[0], scope))
            if not source.finite:
                yield from (way for way, _ in self._choose("some", source, step))
                return
        yield step.given(self._evaluator.truth(node, scope))

    def _branches(self, node: Node, scope: Scope, step: Step) -> Iterator[Step]:
        evaluator = self._evaluator
        if node.op in ("$DisjList", "\\lor"):
            for part in node.args:
                yield from self.steps(part, scope, step)
        elif node.op == "$BoundedExists":
            yield from self._chosen(node, scope, step, 0)
        elif node.op == "$IfThenElse":
            test = evaluator.truth(node.args[0], scope)
            for guard, branch in zip((test, negation(test)), node.args[1:], strict=True):
                yield from self.steps(branch, scope, replace(step.given(guard), named=True))
        elif node.op == "$Case":
            arms, one = evaluator.arms(node, scope)
            checked = replace(step.given(Scalar(TRUE, and_(one.defined, one.term))), named=True)
            yield from self.steps(node, scope, checked.given(Scalar(FALSE)))
            for holds, arm in arms:
                yield from self.steps(arm, scope, checked.given(Scalar(holds)))
        elif node.op == "UNCHANGED":
            names = _variables(node.args[0])
            if twice := sorted(step.state.keys() & set(names)):
                raise UnsupportedError(f"{', '.join(twice)} is assigned and then UNCHANGED")
            yield replace(step, state={**step.state, **{name: scope.state[name] for name in names}})
        else:
            yield step.given(evaluator.truth(node, scope))

    def _chosen(self, node: Node, scope: Scope, step: Step, done: int) -> Iterator[Step]:
        if done == len(node.binders) or step.impossible:
            yield from self.steps(node.args[0], scope, step)
            return
        name, domain = node.binders[done]
        for way, value in self._choose(
            name.text, as_set(self._evaluator.value(domain, scope)), step
        ):
            yield from self._chosen(node, scope.with_(name, value), way, done + 1)

    def _choose(self, name: str, source: Set, step: Step) -> Iterator[tuple[Step, Value]]:
        numbers = count()

        def constants(shape: Shape) -> tuple[Sequence[Term], Value]:
            return (), shape(f"{name}@{len(step.choices)}@{next(numbers)}", ())

        for m in source.members(self._supply or constants):
            choices, variables = [*step.choices, (name, m.element)], [*step.variables, *m.variables]
            yield replace(step.given(m.guard), choices=choices, variables=variables), m.element


def _is_group(node: Node) -> bool:
    """As in `Next /\\ Watch`, whose steps keep the names of Next's actions."""
    if node.op == "\\land":
        return _is_group(node.args[0])
    body = node.name.body if node.name and node.primed and not node.args else None
    return body is not None and body.op in ("$DisjList", "\\lor")


def _variables(node: Node) -> list[str]:
    if node.op == "$Tuple":
        return [name for part in node.args for name in _variables(part)]
    if node.name and node.name.declared:
        return [node.name.text]
    if node.name and node.name.body and not node.args:
        return _variables(node.name.body)
    raise UnsupportedError("only variables can be UNCHANGED")
