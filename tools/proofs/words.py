"""How the specification's three kinds of word are spelt in C: the one link written by hand.

Everything else follows from names. HeaderStartIo is wr_header_start_io, the field inRing is
in_ring, tagValid is WR_FLAG_TAG_VALID, and the outcome "DONE" is WR_STEP_DONE. Each expression here
is both C and ACSL.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

FieldValue: TypeAlias = bool | int | str


def snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def outcome_constant(outcome: str) -> str:
    return f"WR_STEP_{outcome}"


@dataclass(frozen=True)
class WordKind:
    name: str
    module: str
    helpers: frozenset[str]  # definitions that are named like steps, and are not
    counter: str
    counter_limit: str
    counter_wraps: bool  # when it is packed
    classes: Mapping[str, str]  # of the counter's values, each as a condition; TLC checks them
    flag_bits: int  # the width of the C field `flags`; 0 if each Boolean is a field of its own
    words: str  # the set of all, in TLA+

    @property
    def prefix(self) -> str:
        return self.name.capitalize()

    @property
    def spec(self) -> Path:
        return Path("spec", f"{self.module}.tla")

    @property
    def header(self) -> str:
        return f"core/{self.name}_step.h"

    @property
    def source(self) -> Path:
        return Path("src", self.header).with_suffix(".c")

    def mask(self, field: str) -> str:
        return f"WR_FLAG_{snake_case(field).upper()}"

    def constant(self, value: FieldValue) -> str:
        return f"WR_{self.name.upper()}_{value}" if isinstance(value, str) else str(int(value))

    def holds(self, word: str, field: str, value: FieldValue) -> str:
        """The condition that `field` of `word` has `value`, or for the counter is in that class."""
        member = f"{word}.{snake_case(field)}"
        if field == self.counter:
            return self.classes[str(value)].format(member)
        if isinstance(value, bool):
            bit = f"({word}.flags & {self.mask(field)})" if self.flag_bits else member
            return f"{bit} {'!=' if value else '=='} 0"
        return f"{member} == {self.constant(value)}"


HEADER = WordKind(
    name="header",
    module="BufferHeader",
    helpers=frozenset({"HeaderStep"}),
    counter="pins",
    counter_limit="WR_MAX_PINS",
    counter_wraps=False,
    classes={
        "none": "{0} == 0",
        "one": "{0} == 1",
        "middle": "({0} > 1 && {0} < WR_MAX_PINS - 1)",
        "all_but_one": "{0} == WR_MAX_PINS - 1",
        "all": "{0} == WR_MAX_PINS",
    },
    flag_bits=32,
    words="HeaderWords",
)
HANDLE = WordKind(
    name="handle",
    module="IoHandle",
    helpers=frozenset({"HandleStep", "HandleMove"}),
    counter="generation",
    counter_limit="WR_MAX_GENERATION",
    counter_wraps=True,
    classes={"any": "{0} <= WR_MAX_GENERATION"},
    flag_bits=0,
    words=r"""{[state |-> s, generation |-> g] @@ flags :
        s \in HandleStates, g \in 0..MaxGeneration,
        flags \in [DOMAIN FreshHandle \ {"state", "generation"} -> BOOLEAN]}""",
)
LOCK = WordKind(
    name="lock",
    module="ContentLock",
    helpers=frozenset({"LockStep"}),
    counter="sharers",
    counter_limit="WR_MAX_SHARERS",
    counter_wraps=False,
    classes={
        "none": "{0} == 0",
        "one": "{0} == 1",
        "middle": "({0} > 1 && {0} < WR_MAX_SHARERS)",
        "all": "{0} == WR_MAX_SHARERS",
    },
    flag_bits=0,
    words="LockWords",
)
KINDS = (HEADER, HANDLE, LOCK)
