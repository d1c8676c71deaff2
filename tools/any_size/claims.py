"""A lemma or a property, as a term that implies it. Only these may use ENABLED, or speak of all
subsets of a set."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count

from tools.any_size import laws, terms
from tools.any_size.expressions import Evaluator, Scope, at_line
from tools.any_size.steps import Splitter, Step
from tools.any_size.syntax import Node, UnsupportedError
from tools.any_size.system import Clause, System
from tools.any_size.terms import BOOL, ONE, QUANTIFIERS, Term, and_, or_
from tools.any_size.values import (
    YES,
    Scalar,
    Seq,
    Set,
    Shape,
    Value,
    as_set,
    bound,
    disjunction,
    negation,
    sequence,
)

_MARK = "enabled "  # No name in a specification has a space.


def _simplest(shape: Shape) -> tuple[Sequence[Term], Value]:
    """Of sequences it tries only those of one element, and of subsets only the whole."""
    value = shape("", ())
    if isinstance(value, Seq) and value.items is None:
        return bound(lambda *_: sequence([value.at(ONE)]))
    if isinstance(value, Set) and value.within:
        return (), value.within
    return bound(shape)


def _is_marked(term: Term) -> bool:
    return term.op == "symbol" and str(term.label).startswith(_MARK)


@cache
def _unmarked(term: Term, *, positive: bool) -> Term:
    """A marked term only implies its ENABLED, so it may stand only where more truth is harmless."""
    if _is_marked(term) and positive:
        return _unmarked(term.args[0], positive=True)
    if term.op in ("and", "or", "not", *QUANTIFIERS):
        inner = positive != (term.op == "not")
        return terms.rebuilt(term, [_unmarked(arg, positive=inner) for arg in term.args])
    if any(map(_is_marked, terms.subterms(term, *laws.needed([term]).values()))):
        raise UnsupportedError("ENABLED is denied, or used as a value")
    return term


class Claims:
    def __init__(self, careful: System) -> None:
        self._state, self._marks = careful.state, count()
        self._evaluator = Evaluator(careful.module, careful=True)
        self._evaluator.constants.update(careful.evaluator.constants)
        self._evaluator.forms["ENABLED"] = self._enabled
        self._splitter = Splitter(self._evaluator, initial=False, supply=_simplest)

    def truth(self, clause: Clause) -> Scalar:
        """A claim about all subsets is made of one that is arbitrary, and named as it is bound."""
        node, scope, premise = clause.node, Scope(self._state, {}, {}), YES
        with at_line(node):
            if node.op == "$BoundedForall" and [d.op for _, d in node.binders] == ["SUBSET"]:
                ((name, domain),) = node.binders
                subsets = as_set(self._evaluator.value(domain, scope))
                (member,) = subsets.members(lambda shape: ((), shape(f"any {name.text}", ())))
                node, scope, premise = node.args[0], scope.with_(name, member.element), member.guard
            holds = disjunction((negation(premise), self._evaluator.truth(node, scope)))
            return Scalar(*(_unmarked(term, positive=True) for term in holds))

    def _enabled(self, node: Node, scope: Scope) -> Scalar:
        ways = or_(*self._ways(node.args[0], scope))
        return Scalar(terms.symbol(f"{_MARK}{next(self._marks)}", [ways], BOOL))

    def _ways(self, action: Node, scope: Scope) -> Iterator[Term]:
        """It keeps the shape of the action, so a lemma about a part has that part's term."""
        if action.op in ("$DisjList", "\\lor"):
            for part in action.args:
                yield from self._ways(part, scope)
        elif action.op == "$BoundedExists" and len(action.binders) == 1:
            ((name, domain),) = action.binders
            for m in as_set(self._evaluator.value(domain, scope)).members(_simplest):
                ways = or_(*self._ways(action.args[0], scope.with_(name, m.element)))
                yield terms.exists(m.variables, and_(*m.guard, ways))
        elif action.name and action.name.body:
            yield from self._ways(*self._evaluator.enter(action, scope))
        else:
            for step in self._splitter.steps(action, scope, Step("")):
                yield terms.exists(step.variables, and_(*step.guard))
