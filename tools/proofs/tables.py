"""Has TLC print each operator's table, and check that the table says all that the operator does."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from tools.errors import ToolError
from tools.proofs.sources import LARGEST_COUNT, Operator, implemented_operators
from tools.proofs.words import KINDS, FieldValue, WordKind, snake_case
from tools.tla.tlc import run_tlc
from tools.tla.values import Value, format_value, parse_value


@dataclass(frozen=True)
class Input:
    """An argument or a field that an operator depends on, with a C condition for each value."""

    name: str
    conditions: Mapping[FieldValue, str]


@dataclass(frozen=True)
class Row:
    outcome: str
    after: Mapping[str, FieldValue]  # for the counter, its change


@dataclass(frozen=True)
class Table:
    operator: Operator
    inputs: tuple[Input, ...]
    fields: tuple[str, ...]  # those that it reads or writes
    rows: Mapping[tuple[FieldValue, ...], Row]  # by the values of `inputs`


@dataclass(frozen=True)
class Tables:
    kind: WordKind
    ranges: Mapping[str, tuple[FieldValue, ...]]  # of every field but the counter
    steps: tuple[Table, ...]

    @property
    def flags(self) -> list[str]:
        return [field for field, values in self.ranges.items() if values == (False, True)]

    def narrowed_to(self, function: str | None) -> "Tables":
        """All of them, unless it is one of the steps."""
        own = tuple(table for table in self.steps if table.operator.function == function)
        return replace(self, steps=own or self.steps)

    def is_word(self, word: str) -> str:
        """The condition that a C word stands for one of the specification's."""
        kind = self.kind
        states = (
            f"({' || '.join(kind.holds(word, field, value) for value in values)})"
            for field, values in self.ranges.items()
            if field not in self.flags
        )
        return " && ".join([f"{word}.{kind.counter} <= {kind.counter_limit}", *states])


def _class_of(kind: WordKind, limit: str) -> str:
    """The C conditions themselves, so that they cannot differ from those that TLC checks."""
    cases = " [] ".join(f'{test.format("n")} -> "{name}"' for name, test in kind.classes.items())
    return cases.replace("==", "=").replace("&&", "/\\").replace(kind.counter_limit, limit)


def _printer(kind: WordKind, operators: list[Operator]) -> str:
    limit = f"Max{kind.counter.capitalize()}"
    lines = [
        f"---- MODULE {kind.prefix}Tables ----",
        "EXTENDS Integers, TLC",
        f"{limit} == {LARGEST_COUNT}",
        f"INSTANCE {kind.module}",
        f"AllWords == {kind.words}",
        f"ClassOf(n) == CASE {_class_of(kind, limit)}",
        f'INSTANCE StepTable WITH Words <- AllWords, Counter <- "{kind.counter}", Class <- ClassOf',
        # As strings, because TLC takes far longer to lay a large value out than to compute it.
        "ASSUME PrintT(ToString(Ranges))",
    ]
    for operator in operators:
        count = len(operator.arguments)
        call = ", ".join(["w", *(f"a[{index + 1}]" for index in range(count))])
        table = f"Table(LAMBDA w, a : {operator.name}({call}), [1..{count} -> BOOLEAN])"
        lines.append(f"ASSUME PrintT(ToString({table}))")
    return "\n".join([*lines, "====", ""])


def _table(
    kind: WordKind, ranges: Mapping[str, tuple[FieldValue, ...]], operator: Operator, printed: Value
) -> Table:
    if not printed["faithful"]:
        raise ToolError(
            f"{operator.place}: {operator.name} tells apart values of {kind.counter} that are in "
            f"one class\nIt treats {format_value(printed['exception'])} unlike the rest of its "
            "class. The classes are in tools/proofs/words.py."
        )
    values = {**ranges, kind.counter: tuple(kind.classes)}
    fields = tuple(field for field in values if field in next(iter(printed["rows"]))["before"])
    inputs = [Input(f, {v: kind.holds("word", f, v) for v in values[f]}) for f in fields]
    for name in map(snake_case, operator.arguments):
        inputs.append(Input(name, {False: f"{name} == 0", True: f"{name} != 0"}))
    rows = {
        (*(row["before"][f] for f in fields), *row["arguments"]): Row(row["outcome"], row["after"])
        for row in printed["rows"]
    }
    return Table(operator, tuple(inputs), fields, rows)


def _print_tables(root: Path, kind: WordKind, operators: list[Operator], workdir: Path) -> Tables:
    workdir.mkdir(parents=True, exist_ok=True)
    module = workdir / f"{kind.prefix}Tables.tla"
    module.write_text(_printer(kind, operators))
    tlc = run_tlc(module, "", workdir, library=[root / "proofs", root / "spec"])
    if not tlc.passed:
        raise ToolError(f"TLC cannot print the tables of {kind.spec}\n{tlc.summary()}")
    printed_ranges, *printed = map(parse_value, tlc.printed)
    ranges = {field: tuple(sorted(printed_ranges[field])) for field in sorted(printed_ranges)}
    steps = (_table(kind, ranges, *pair) for pair in zip(operators, printed, strict=True))
    return Tables(kind, ranges, tuple(steps))


_locks = {kind.name: threading.Lock() for kind in KINDS}
_printed: dict[tuple[bytes, ...], Tables] = {}


def tables(root: Path, kind: WordKind, workdir: Path) -> Tables:
    """TLC runs once for each text of the modules, however many checks ask."""
    operators = implemented_operators(root, kind)
    modules = [root / kind.spec, *sorted((root / "proofs").glob("*.tla"))]
    key = tuple(module.read_bytes() for module in modules)
    with _locks[kind.name]:
        if key not in _printed:
            _printed[key] = _print_tables(root, kind, operators, workdir)
        return _printed[key]
