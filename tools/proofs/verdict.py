"""What a prover found."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    place: str  # file:line
    name: str  # of the property
    reason: str

    def __str__(self) -> str:
        return f"{self.place}: {self.name}: {self.reason}"


@dataclass(frozen=True)
class Verdict:
    """`summary` says what was established, and holds only if there are no problems."""

    summary: str
    problems: Sequence[Problem]
