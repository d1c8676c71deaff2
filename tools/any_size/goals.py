"""What has to be shown, for properties to hold in every reachable state of every instance."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from tools.any_size import laws
from tools.any_size.claims import Claims
from tools.any_size.groups import GROUPS, Group
from tools.any_size.steps import Step
from tools.any_size.syntax import Module
from tools.any_size.system import CONSTANTS, INIT, TYPES, Clause, System, clauses
from tools.any_size.terms import TRUE, Term, and_, digest, subterms
from tools.errors import ToolError

_IN_DOMAIN = "applies each operator within its domain"
_FOLLOWS = "follows from the helper invariants"


@dataclass(frozen=True)
class Fact:
    """A clause, in an arbitrary state."""

    clause: Clause
    term: Term

    @cached_property
    def name(self) -> str:
        return digest(self.term)

    @cached_property
    def laws(self) -> dict[str, Term]:
        return laws.needed([self.term])

    @cached_property
    def symbols(self) -> set[str]:
        found = subterms(self.term, *self.laws.values())
        return {str(term.label) for term in found if term.op == "symbol"}


@dataclass(frozen=True)
class Goal:
    """`claim` is to follow from `given` and `facts`. Goals with the same `key` say the same."""

    what: str
    subject: str  # the name of the helper, lemma or property that it is about
    key: str
    claim: Callable[[], Term]
    facts: Sequence[Fact]
    step: Step | None = None
    given: Term = TRUE
    own: Fact | None = None  # the claim as it was before the step
    cites: bool = False  # whether the specification has chosen its facts


def _goal(
    what: str,
    subject: str,
    claim: Term,
    facts: Sequence[Fact],
    step: Step | None = None,
    given: Term = TRUE,
    own: Fact | None = None,
) -> Goal:
    return Goal(what, subject, digest(given, claim), lambda: claim, facts, step, given, own)


class Goals:
    def __init__(self, module: Module, group: Group) -> None:
        prefix = group.subject.prefix
        self.careful = System(module, careful=True, prefix=prefix)
        self.plain = System(module, careful=False, prefix=prefix)
        self._module, self._group = module, group
        assumptions = [Clause("ASSUME", node) for node in module.assumptions]
        self._constants = self._facts_of([*clauses(module, CONSTANTS), *assumptions])
        self._types = self._facts_of(clauses(module, prefix + TYPES))
        # The groups that it assumes have seen to the types of their own subjects' variables.
        known = {GROUPS[name].subject.prefix + TYPES for name in group.assumed}
        typed = zip(self.careful.variables, self._types, strict=True)
        self._untyped = {name: fact for name, fact in typed if fact.clause.name not in known}
        assumed = [c for name in group.assumed for c in clauses(module, GROUPS[name].helpers)]
        self.own = self._facts_of(clauses(module, group.helpers))
        self.facts = [*self._constants, *self._types, *self._facts_of(assumed), *self.own]

    def _facts_of(self, found: Sequence[Clause]) -> list[Fact]:
        return [Fact(clause, self.plain.holds(clause).term) for clause in found]

    def __iter__(self) -> Iterator[Goal]:
        yield from self._of_domains()
        yield from self.of_claims()
        for step in self.careful.steps if self._untyped else ():
            yield from self._of_types(step)
        for step in self.plain.steps:
            yield from self.of_helpers(step)

    def _of_domains(self) -> Iterator[Goal]:
        """Each clause is defined wherever those before it hold, so elsewhere it needs no care."""
        first = len(self.facts) - len(self.own) if self._group.assumed else 0
        for position, fact in enumerate(self.facts[first:], first):
            defined = self.careful.holds(fact.clause).defined
            yield _goal(
                f"{fact.clause} {_IN_DOMAIN}", fact.clause.name, defined, self.facts[:position]
            )

    def of_claims(self) -> Iterator[Goal]:
        """A lemma is only a formula on the way, so it does not have to be defined."""
        facts, claims = self.facts, Claims(self.careful)
        for clause in clauses(self._module, self._group.lemmas) if self._group.lemmas else ():
            lemma = Fact(clause, claims.truth(clause).term)
            yield self._follows(clause, lemma.term, facts)
            facts = [*facts, lemma]
        for clause in clauses(self._module, self._group.properties):
            claim = claims.truth(clause)
            yield _goal(f"{clause} {_IN_DOMAIN}", clause.name, claim.defined, self.facts)
            yield self._follows(clause, claim.term, facts)

    def _follows(self, clause: Clause, claim: Term, facts: Sequence[Fact]) -> Goal:
        goal = _goal(f"{clause} {_FOLLOWS}", clause.name, claim, facts)
        if clause.reasons is None:
            return goal
        cited = {reason.node for reason in clause.reasons}
        reasons = [fact for fact in facts if fact.clause.node in cited]
        known = {fact.clause.node for fact in reasons}
        for reason in clause.reasons:
            if reason.node not in known:
                raise ToolError(f"{clause} cites {reason}, which is no helper or earlier lemma")
        return replace(goal, facts=[*self._constants, *self._types, *reasons], cites=True)

    def _before(self, step: Step) -> Sequence[Fact]:
        return self._constants if step.action == INIT else self.facts

    def _of_types(self, step: Step) -> Iterator[Goal]:
        """To be of its type, each part of the new state has to be defined."""
        guard, facts = step.guard, self._before(step)
        old = self.careful.variables
        changed = {name for name, new in step.state.items() if new is not old.get(name, new)}
        if guard.defined is not TRUE and changed <= self._untyped.keys():
            yield _goal(
                f"the guard of {step.action} {_IN_DOMAIN}", TYPES, guard.defined, facts, step
            )
        for name, fact in self._untyped.items():
            if not step.impossible and name in changed:
                what = f"{step.action} {_IN_DOMAIN}, and gives {name} a value in {fact.clause}"
                typed = and_(*self.careful.holds(fact.clause, step))
                yield _goal(
                    what, TYPES, typed, facts, step, guard.term, fact if fact in facts else None
                )

    def of_helpers(self, step: Step) -> Iterator[Goal]:
        """A step keeps any clause that mentions nothing which it changes."""
        if step.impossible:
            return
        changes, guard, facts = self.plain.changes(step), step.guard.term, self._before(step)
        key, initial = digest(guard, *changes.values()), step.action == INIT
        for fact in self.own:
            if initial or not fact.symbols.isdisjoint(changes):
                what = f"{step.action} {'establishes' if initial else 'keeps'} {fact.clause}"
                claim, own = partial(self._after, fact.clause, step), None if initial else fact
                yield Goal(
                    what, fact.clause.name, f"{key} {fact.name}", claim, facts, step, guard, own
                )

    def _after(self, clause: Clause, step: Step) -> Term:
        return self.plain.holds(clause, step).term
