"""Decides a claim with quantifiers by asking Z3 questions that have none.

To Z3 a quantified formula is just a name for a truth value. Each time that Z3 finds a way to make
the claim false, it is told more of what the names mean, in lemmas of two kinds: what holds of all
values holds of this term, and what holds of some value holds of this new constant. Neither kind can
make a false claim provable. `Lemmas` makes them; how `Search` chooses them need not be trusted.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import count

from tools.any_size import terms
from tools.any_size.candidate import Candidate
from tools.any_size.terms import QUANTIFIERS, TRUE, Term, canonical, implies


@cache
def unknowns(formula: Term) -> Sequence[Term]:
    """What Z3 gives values to: the applications of symbols, and the outermost quantifiers."""
    found = terms.subterms(formula, enter=lambda term: term.op not in QUANTIFIERS)
    return [term for term in found if term.op == "symbol" or term.op in QUANTIFIERS]


def _needs_witness(quantifier: Term, holds: bool) -> bool:
    return holds == (quantifier.op == "exists")


class Instances:
    """Shared by the goals that take the same terms to have `known` values."""

    def __init__(self, known: Mapping[Term, Term]) -> None:
        self.known = known
        self._made: dict[tuple[Term, Term], Term] = {}

    def of(self, quantifier: Term, value: Term) -> Term:
        if (quantifier, value) not in self._made:
            self._made[quantifier, value] = terms.instance(quantifier, value, self.known)
        return self._made[quantifier, value]


class Lemmas:
    """Each says that if a quantifier has a truth value, so does an instance of it."""

    def __init__(self, instances: Instances) -> None:
        self._instances = instances
        self._constants = count()
        self.made: dict[tuple[Term, bool], dict[Term, Term]] = defaultdict(dict)  # by term
        self.new: list[Term] = []

    def at(self, quantifier: Term, holds: bool, term: Term) -> Term:
        assert not _needs_witness(quantifier, holds)
        return self._instance(quantifier, holds, term)

    def witnessed(self, quantifier: Term, holds: bool) -> Term:
        assert _needs_witness(quantifier, holds)
        for instance in self.made[quantifier, holds].values():
            return instance
        witness = terms.symbol(f"some {next(self._constants)}", (), quantifier.args[0].sort)
        return self._instance(quantifier, holds, witness)

    def _instance(self, quantifier: Term, holds: bool, term: Term) -> Term:
        made = self.made[quantifier, holds]
        if term not in made:
            body = made[term] = self._instances.of(quantifier, term)
            lemma = implies(quantifier, body) if holds else implies(body, quantifier)
            self.new += [] if lemma is TRUE else [lemma]
        return made[term]


class Search:
    """Finds the lemmas that rule one candidate out."""

    def __init__(self, lemmas: Lemmas, candidate: Candidate, held: Sequence[Term]) -> None:
        """Z3 has been told that all of `held` hold. Terms of the first ones are preferred."""
        self._lemmas, self._candidate = lemmas, candidate
        self._met: set[tuple[Term, bool]] = set()
        self._relied_on = self._justify(held)

    def _justify(self, held: Sequence[Term]) -> list[tuple[Term, bool]]:
        """The quantifiers on which Z3's answer rests. Such applications are noted too."""
        candidate, relied_on, seen = self._candidate, [], set()
        pending = [*reversed(held)]
        while pending:
            if (term := pending.pop()) in seen:
                continue
            seen.add(term)
            value = bool(candidate.assigned(term))
            if term.op in QUANTIFIERS:
                relied_on.append((canonical(term), value))
                for where, instance in self._lemmas.made[canonical(term), value].items():
                    pending.append(instance)
                    if _needs_witness(term, value):
                        candidate.note_witness(where, unknowns(instance))
            elif term.op == ("or" if value else "and"):
                pending.append(next(a for a in term.args if candidate.assigned(a) == value))
            elif term.op == "ite":
                pending += (term.args[0], term.args[1 if candidate.assigned(term.args[0]) else 2])
            else:
                pending += term.args
                if term.op == "symbol":
                    candidate.note(term)
        return relied_on

    def run(self, likely: Sequence[Term]) -> None:
        """Looks further only for as long as it has found nothing, beginning with `likely`."""
        for formula in likely:
            self.repair(formula, wanted=True)
        self._try_all(self._meet)
        if not self._candidate.is_whole:
            self._try_all(self._settle_guesses)
        if not self._lemmas.new:
            self._candidate.widen()
            self._met.clear()
            self._try_all(self._meet)

    def _try_all(self, attempt: Callable[[Term, bool], None]) -> None:
        for quantifier, holds in () if self._lemmas.new else self._relied_on:
            attempt(quantifier, holds)

    def repair(self, formula: Term, *, wanted: bool) -> None:
        if formula.op in QUANTIFIERS:
            self._meet(canonical(formula), wanted)
        elif formula.op == "not":
            self.repair(formula.args[0], wanted=not wanted)
        elif formula.op in ("and", "or") and self._candidate.value(formula, {}) != wanted:
            for part in formula.args:
                self.repair(part, wanted=wanted)

    def _meet(self, quantifier: Term, holds: bool) -> None:
        """Makes the lemmas that the quantifier needs if it is to have that truth value."""
        if (quantifier, holds) in self._met:
            return
        self._met.add((quantifier, holds))
        if _needs_witness(quantifier, holds):
            self.repair(self._lemmas.witnessed(quantifier, holds), wanted=holds)
            return
        variable, body = quantifier.args
        for value, term in self._candidate.range(quantifier, {}).items():
            if self._candidate.value(body, {variable: value}) != holds:
                self.repair(self._lemmas.at(quantifier, holds, term), wanted=holds)

    def _settle_guesses(self, quantifier: Term, holds: bool) -> None:
        """An instance that holds only thanks to a guess may have terms that break another."""
        if not _needs_witness(quantifier, holds):
            variable, body = quantifier.args
            for value, term in self._candidate.range(quantifier, {}).items():
                before = self._candidate.guesses
                self._candidate.value(body, {variable: value})
                if self._candidate.guesses > before:
                    self._lemmas.at(quantifier, holds, term)
