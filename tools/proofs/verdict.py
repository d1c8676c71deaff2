"""What a prover found."""

from collections.abc import Sequence
from dataclasses import dataclass

from tools.errors import ToolError

PROBE = "probe: "  # begins the name of a check that must fail, to show that it is reached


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

    def outcome(self) -> str:
        """The summary, or else a ToolError that lists the problems."""
        if self.problems:
            raise ToolError("\n".join([self.problems[0].name, *map(str, self.problems)]))
        return self.summary
