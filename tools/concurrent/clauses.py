"""Turns a table of true rows into clauses, which a SAT solver takes far better than a look-up."""

from collections.abc import Collection, Sequence
from functools import reduce
from operator import and_
from typing import TypeAlias

# Values for some of the facts. No row of the table has them all.
Exclusion: TypeAlias = dict[str, bool]


def exclusions(facts: Sequence[str], rows: Collection[frozenset[str]]) -> list[Exclusion]:
    """A valuation, given as its true facts, is a row exactly if it matches none of the result.

    Walks the tree of valuations. Each branch without a row is excluded, by as few facts as will do.
    """
    everything = (1 << len(rows)) - 1
    having: dict[tuple[str, bool], int] = {}
    for fact in facts:
        having[fact, True] = int("0" + "".join("01"[fact in row] for row in rows), 2)
        having[fact, False] = everything & ~having[fact, True]
    found: list[Exclusion] = []

    def widened(branch: Exclusion) -> Exclusion:
        for fact in list(branch):
            rest = {other: value for other, value in branch.items() if other != fact}
            if not reduce(and_, map(having.__getitem__, rest.items()), everything):
                branch = rest
        return branch

    def walk(branch: Exclusion, matching: int) -> None:
        if not matching:
            if not any(known.items() <= branch.items() for known in found):
                found.append(widened(branch))
        elif len(branch) < len(facts):
            fact = facts[len(branch)]
            for value in (False, True):
                walk(branch | {fact: value}, matching & having[fact, value])

    walk({}, everything)
    return found
