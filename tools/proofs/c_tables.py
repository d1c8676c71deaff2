"""Turns tables into C for CBMC: each table row for row, and a check of the step against it.

Each check takes any of the 2^64 stored words through unpacking, the step and packing.
"""

from itertools import product

from tools.proofs.tables import Input, Table, Tables
from tools.proofs.words import outcome_constant, snake_case


def _value(tables: Tables, word: str, field: str) -> str:
    if field in tables.flags:
        return f"({tables.kind.holds(word, field, True)})"
    return f"{word}.{snake_case(field)}"


def _rows(tables: Tables, table: Table) -> list[str]:
    members = "".join(f" int {snake_case(field)};" for field in table.fields)
    lines = [f"static const struct {{ wr_outcome outcome;{members} }} {table.operator.name}[] = {{"]
    for key in product(*(each.conditions for each in table.inputs)):
        row = table.rows[key]
        values = [outcome_constant(row.outcome)]
        values += [tables.kind.constant(row.after[field]) for field in table.fields]
        inputs = (f"{each.name}={value}" for each, value in zip(table.inputs, key, strict=True))
        lines.append(f"    {{{', '.join(values)}}}, /* {' '.join(inputs)} */")
    return [*lines, "};"]


def _narrow_row(each: Input) -> str:
    """A value that meets no condition leads out of the table, which fails the bounds check."""
    choices = (f"{test} ? {index} : " for index, test in enumerate(each.conditions.values()))
    return f"    row = row * {len(each.conditions)} + ({''.join(choices)}NO_ROW);"


def _expected(tables: Tables, table: Table, field: str) -> str:
    kind, before = tables.kind, _value(tables, "word", field)
    if field not in table.fields:
        return before
    entry = f"{table.operator.name}[row].{snake_case(field)}"
    if field != kind.counter:
        return entry
    total = f"(int64_t){before} + {entry}"
    return f"(({total}) & {kind.counter_limit})" if kind.counter_wraps else total


def _unused_states(tables: Tables, table: Table) -> list[str]:
    """An encoding that is none of the spec's states has no row, and no step gets past it."""
    states = [field for field in tables.ranges if field not in tables.flags]
    if not states:
        return []
    kept = " && ".join(
        f"after.{f} == word.{f}" for f in map(snake_case, (*states, tables.kind.counter))
    )
    name = f"{table.operator.name} unused state"
    return [
        f"    if (!({tables.is_word('word')})) {{",
        f'        CHECK({kept} && step.outcome != WR_STEP_DONE, "{name}");',
        f'        PROBE("{name}");',
        "        return;",
        "    }",
    ]


def _comparison(tables: Tables, table: Table) -> list[str]:
    kind, operator = tables.kind, table.operator
    arguments = [snake_case(argument) for argument in operator.arguments]
    call = f"{operator.function}({', '.join(['word', *arguments])})"
    claims = {"outcome": f"step.outcome == {operator.name}[row].outcome"}
    for field in (kind.counter, *tables.ranges):
        claims[field] = f"{_value(tables, 'after', field)} == {_expected(tables, table, field)}"
    if kind.flag_bits:
        claims["other bits"] = "((after.flags ^ word.flags) & ~NAMED_FLAGS) == 0"
    return [
        f"static void check_{operator.function}(void)",
        "{",
        f"    const wr_{kind.name}_word word = wr_unpack_{kind.name}(nondet_word());",
        *(f"    const bool {argument} = nondet_word() != 0;" for argument in arguments),
        f"    const wr_{kind.name}_step step = {call};",
        f"    const uint64_t stored = wr_pack_{kind.name}(step.word);",
        f"    const wr_{kind.name}_word after = wr_unpack_{kind.name}(stored);",
        "    int64_t row = 0;",
        *_unused_states(tables, table),
        *map(_narrow_row, table.inputs),
        *(f'    CHECK({claim}, "{operator.name} {name}");' for name, claim in claims.items()),
        f'    PROBE("{operator.name}");',
        "}",
    ]


def _flag_masks(tables: Tables) -> list[str]:
    masks = [tables.kind.mask(flag) for flag in tables.flags]
    single_bits = " && ".join(f"{mask} != 0 && ({mask} & ({mask} - 1)) == 0" for mask in masks)
    return [
        f"#define NAMED_FLAGS ({' | '.join(masks)})",
        f'_Static_assert({single_bits}, "each flag is one bit");',
        f'_Static_assert(NAMED_FLAGS == {" + ".join(masks)}, "no two flags share a bit");',
    ]


def c_tables(tables: Tables) -> str:
    lines = [f"/* Generated from {tables.kind.spec}. */"]
    lines += ['#include "core/packing.h"', '#include "harness.h"', "#define NO_ROW INT32_MIN"]
    if tables.kind.flag_bits:
        lines += _flag_masks(tables)
    for table in tables.steps:
        lines += ["", *_rows(tables, table), "", *_comparison(tables, table)]
    calls = (f"    check_{table.operator.function}();" for table in tables.steps)
    return "\n".join([*lines, "", "int main(void)", "{", *calls, "}", ""])
