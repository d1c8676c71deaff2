"""Asks Z3 for a counterexample, and rules each one out, until there is none or one stands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from string import ascii_uppercase

from tools.any_size import terms
from tools.any_size.candidate import Candidate, ExhaustedError
from tools.any_size.grounding import Lemmas, Search, unknowns
from tools.any_size.solver import Solver
from tools.any_size.terms import INT, TRUE, Term

# A claim is given up after so many questions, at so many unknowns, if one question is this much
# work for Z3, or when so many values have been tried in search of lemmas.
_ROUNDS, _UNKNOWNS, _WORK, _TRIES = 160, 4000, 20_000_000, 2_000_000
# In the first rounds only the formulas that are likeliest to help are looked at, and for some
# more only the first facts.
_NARROW_ROUNDS, _FIRST_ROUNDS = 2, 80
_LONGEST_SMALL_SEQUENCE = 6


@dataclass(frozen=True)
class Answer:
    used: Sequence[str] | None = None  # the facts from which the claim follows, if it was proved
    counterexample: Candidate | None = None  # none either, if the search was given up


@dataclass(frozen=True)
class Question:
    """Z3 has been told that `posed` and `laws` hold, and each of `facts` if its flag does. The
    first of `posed` denies the claim."""

    posed: Sequence[Term]
    laws: Sequence[Term]
    facts: Mapping[Term, Term]
    first: Sequence[Term]  # the flags of the facts to begin with
    likely: Sequence[Term]
    remote: Sequence[Term]  # more laws, which matter so seldom that they are looked at last

    def held(self, flags: Sequence[Term]) -> list[Term]:
        return [*self.posed, *(self.facts[flag] for flag in flags), *self.laws]


@dataclass(frozen=True)
class Size:
    things: int  # actors, who are named by letters; buffers; and handles a backend
    numbers: int


def _small(unknown: Term, size: Size) -> Term:
    if unknown.sort == INT:
        largest = size.things if unknown.label in ("PoolSize", "Depth") else size.numbers
        largest = _LONGEST_SMALL_SEQUENCE if str(unknown.label).endswith("#") else largest
        return terms.between(terms.literal(-1), unknown, terms.literal(largest))
    if unknown.label in ("Backends[]", "Workers[]"):
        names = (
            terms.equal(unknown.args[0], terms.literal(x)) for x in ascii_uppercase[: size.things]
        )
        return terms.implies(unknown, terms.or_(*names))
    return TRUE


def converse(
    solver: Solver, lemmas: Lemmas, question: Question, size: Size | None = None
) -> Answer:
    """With a `size` it proves nothing, and only looks for a counterexample that is so small."""
    flags, asked = question.first, dict[Term, None]()
    held, remote = question.held(flags), question.remote
    tries: float = _TRIES
    Search(lemmas, Candidate({}), []).repair(question.posed[0], wanted=True)
    for rounds in range(_ROUNDS):
        new, lemmas.new = lemmas.new, []
        asked |= dict.fromkeys(term for formula in (*held, *new) for term in unknowns(formula))
        if len(asked) > _UNKNOWNS:
            break
        solver.assume([*new, *(_small(term, size) for term in asked if size)])
        verdict = solver.check(flags, _WORK)
        if verdict == "unsat" and not size:
            return Answer([str(flag.label) for flag in solver.used(flags)])
        if verdict != "sat":
            break
        numbers = range(_LONGEST_SMALL_SEQUENCE + 1 if size else 0)
        candidate = Candidate(solver.values(asked), numbers, tries)
        try:
            Search(lemmas, candidate, held).run(question.likely if rounds < _NARROW_ROUNDS else [])
        except ExhaustedError:
            break
        tries, candidate.tries = candidate.tries, inf
        if len(flags) < len(question.facts) and (rounds >= _FIRST_ROUNDS or not lemmas.new):
            flags = [*question.facts]
            held = question.held(flags)
        elif remote and not lemmas.new:
            held, remote = [*held, *remote], []
        elif not lemmas.new:
            return Answer(counterexample=candidate)
    return Answer()
