"""Turns tables into ACSL contracts: labelled clauses for the outcome and for every field."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from tools.proofs.tables import Row, Table, Tables
from tools.proofs.words import FieldValue, WordKind, outcome_constant, snake_case

RESULT = "\\result.word"

# The conditions of a case, and what then holds.
Case: TypeAlias = tuple[tuple[str, ...], str]


def merged_cases(
    table: Table, conclusion: Callable[[Row], str], chosen: tuple[FieldValue, ...] = ()
) -> tuple[Case, ...]:
    """The rows that start with `chosen`, merged wherever an input makes no difference."""
    if len(chosen) == len(table.inputs):
        return (((), conclusion(table.rows[chosen])),)
    alike: dict[tuple[Case, ...], list[str]] = {}
    for value, condition in table.inputs[len(chosen)].conditions.items():
        alike.setdefault(merged_cases(table, conclusion, (*chosen, value)), []).append(condition)
    if len(alike) == 1:
        return next(iter(alike))
    return tuple(
        ((_any_of(conditions), *further), holds)
        for cases, conditions in alike.items()
        for further, holds in cases
    )


def _any_of(conditions: Sequence[str]) -> str:
    return conditions[0] if len(conditions) == 1 else f"({' || '.join(conditions)})"


def _implications(table: Table, conclusion: Callable[[Row], str]) -> list[str]:
    return [
        f"{' && '.join(conditions)} ==> {holds}" if conditions else holds
        for conditions, holds in merged_cases(table, conclusion)
    ]


def _has_value(kind: WordKind, field: str, value: FieldValue) -> str:
    if field == kind.counter:
        return f"{RESULT}.{field} == word.{field} + ({value})"
    return kind.holds(RESULT, field, value)


def _field_clause(tables: Tables, table: Table, field: str) -> list[str]:
    kind = tables.kind
    if field in table.fields:
        return _implications(table, lambda row: _has_value(kind, field, row.after[field]))
    if field in tables.flags:
        return [f"{kind.holds(RESULT, field, True)} <==> {kind.holds('word', field, True)}"]
    return [f"{RESULT}.{snake_case(field)} == word.{snake_case(field)}"]


def _other_bits(tables: Tables) -> list[str]:
    """Bit by bit, because WP proves little about a wider mask."""
    named = " | ".join(map(tables.kind.mask, tables.flags))
    return [
        f"(({named}) & {bit:#x}U) == 0 ==> "
        f"(({RESULT}.flags & {bit:#x}U) != 0 <==> (word.flags & {bit:#x}U) != 0)"
        for bit in (1 << index for index in range(tables.kind.flag_bits))
    ]


def _contract(tables: Tables, table: Table) -> str:
    kind, operator = tables.kind, table.operator
    clauses = {
        "outcome": _implications(
            table, lambda row: f"\\result.outcome == {outcome_constant(row.outcome)}"
        ),
    }
    for field in (kind.counter, *tables.ranges):
        label = "flags" if field in tables.flags else field  # a goal a flag takes twice as long
        clauses.setdefault(label, []).extend(_field_clause(tables, table, field))
    if kind.flag_bits:
        clauses["other_bits"] = _other_bits(tables)
    separator = " &&\n        "
    return "\n".join(
        [
            f"/* {operator.name}, {operator.place} */",
            f"/*@ requires is_word: {tables.is_word('word')};",
            "    assigns \\nothing;",
            *(
                f"    ensures {operator.name}_{label}:\n"
                f"        {separator.join(f'({part})' for part in parts)};"
                for label, parts in clauses.items()
            ),
            "*/",
            f"wr_{kind.name}_step {operator.function}({operator.parameters(kind)});\n",
        ]
    )


def contracts(tables: Tables) -> str:
    """A header that declares each step function again, with its contract."""
    kind = tables.kind
    preamble = f'/* Generated from {kind.spec}. */\n#include "{kind.header}"\n'
    return "\n".join([preamble, *(_contract(tables, table) for table in tables.steps)])
