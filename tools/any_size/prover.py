"""Takes a goal apart, and gives each part to Z3 with the facts and the laws."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from tools.any_size import hints, laws, terms
from tools.any_size.candidate import Candidate
from tools.any_size.dialogue import Answer, Question, Size, converse
from tools.any_size.goals import Fact, Goal
from tools.any_size.grounding import Instances, Lemmas
from tools.any_size.solver import Solver
from tools.any_size.terms import BOOL, FALSE, STR, Term, implies, not_

_SMALL_SIZES = (Size(1, 6), Size(2, 6), Size(3, 6), Size(4, 6), Size(1, 1_000_000))


def _conjuncts(claim: Term) -> Sequence[Term]:
    return claim.args if claim.op == "and" else [claim]


def _settled(guard: Term) -> dict[Term, Term]:
    """The terms whose values the guard gives outright."""
    known = {}
    for part in _conjuncts(guard):
        if part.op == "=" and part.args[1].op == "literal":
            known[part.args[0]] = part.args[1]
        elif part.op in ("not", "symbol"):
            known[part.args[0] if part.op == "not" else part] = terms.literal(part.op != "not")
    return known


def _cases(claim: Term, known: Mapping[Term, Term]) -> Iterator[tuple[Term, Term | None]]:
    """A claim about all actors is shown of one that it names, and of another, who comes with it."""
    for part in _conjuncts(claim):
        if (named := _named_actor(part)) is None:
            yield part, None
            continue
        other = terms.symbol("another actor", (), STR)
        same = terms.equal(other, named)
        yield terms.instance(part, named, known), None
        yield terms.or_(same, terms.instance(part, other, {**known, same: FALSE})), other


def _named_actor(claim: Term) -> Term | None:
    if claim.op == "forall" and (actor := claim.args[0]).sort == STR:
        for term in terms.subterms(claim.args[1], enter=lambda term: actor in term.free):
            if term.op == "=" and term.args[0] is actor and not term.args[1].args:
                return None if term.args[1].free else term.args[1]
    return None


class Prover:
    """For the goals that have the same `given`."""

    def __init__(self, solver: Solver, given: Term, facts: Sequence[Fact]) -> None:
        self._solver, self._given, self._instances = solver, given, Instances(_settled(given))
        self._flags = {fact.name: terms.symbol(fact.name, (), BOOL) for fact in facts}
        self._laws = {name: law for fact in facts for name, law in fact.laws.items()}
        solver.assume(implies(self._flags[fact.name], fact.term) for fact in facts)
        solver.assume([given, *self._laws.values()])

    def attempt(self, goal: Goal) -> Answer:
        assert goal.given is self._given
        promising = hints.promising(goal)
        # A search that has gone astray seldom recovers, while a fresh one mostly ends soon.
        for first in (promising, promising, goal.facts):
            if (answer := self._attempt(goal, first)) != Answer():
                return answer
            self._solver.reseed()
        return Answer()

    def _attempt(self, goal: Goal, first: Sequence[Fact]) -> Answer:
        used: set[str] = set()
        for claim, other in _cases(goal.claim(), self._instances.known):
            if other and goal.own and self._follows_at_once(claim, other, goal.own):
                used.add(goal.own.name)
            elif (answer := self._refute(not_(claim), goal, first)).used is None:
                return answer
            else:
                used.update(answer.used)
        return Answer(sorted(used))

    def _follows_at_once(self, claim: Term, other: Term, fact: Fact) -> bool:
        """Whether the fact says the same of the other actor, because the step has left it alone."""
        if fact.term.op != "forall" or fact.term.args[0].sort != STR:
            return False
        before = self._instances.of(fact.term, other)
        held, wanted = ({*map(terms.canonical, each.args)} for each in (before, claim))
        return before.op == claim.op == "or" and held <= wanted

    def small_counterexample(self, goal: Goal) -> Candidate | None:
        for size in _SMALL_SIZES:
            for claim, _ in _cases(goal.claim(), self._instances.known):
                if found := self._refute(not_(claim), goal, goal.facts, size).counterexample:
                    return found
        return None

    def _refute(
        self, denial: Term, goal: Goal, first: Sequence[Fact], size: Size | None = None
    ) -> Answer:
        if denial is FALSE:
            return Answer([])
        needed = laws.needed([denial, goal.given])
        new = [name for name in needed if name not in self._laws]
        claimed = laws.needed([denial])
        differences = laws.differences(new, self._laws, minor={*new} - {*claimed})
        extra = [*(needed[name] for name in new), *differences]
        known = self._laws | needed
        # A claim that a step keeps about a sum rests on how the sum differs from what it was.
        cited = (fact.laws for fact in first if fact is not goal.own)
        near = {*(() if goal.own else claimed)}.union(*cited)
        remote = laws.prolific(name for name in known if name not in near)
        parts = (part for law in known.values() for part in _conjuncts(law))
        question = Question(
            posed=[denial, goal.given],
            laws=[*(part for part in parts if part not in remote), *differences],
            remote=remote,
            facts={self._flags[fact.name]: fact.term for fact in goal.facts},
            first=[*dict.fromkeys(self._flags[fact.name] for fact in first)],
            likely=[*([goal.own.term] if goal.own else []), denial, goal.given],
        )
        with self._solver.scope():
            self._solver.assume([denial, *extra])
            return converse(self._solver, Lemmas(self._instances), question, size)


def provers(goals: Iterable[Goal]) -> Iterator[tuple[Goal, Prover]]:
    """Each step has a Z3 of its own, which is not slowed by the terms of other steps."""
    for (given, _), group in groupby(goals, lambda goal: (goal.given, goal.step or goal)):
        alike = [*group]
        facts = max((goal.facts for goal in alike), key=len)
        with Solver() as solver:
            prover = Prover(solver, given, facts)
            yield from ((goal, prover) for goal in alike)
