"""Has TLC print the rely and the guarantee of Interference.tla, and writes them as C predicates."""

from collections.abc import Collection, Iterable
from pathlib import Path

from tools import toolchain
from tools.concurrent.clauses import Exclusion, exclusions
from tools.concurrent.harnesses import FOLDER
from tools.errors import ToolError
from tools.imports import closure
from tools.proofs.words import KINDS, snake_case
from tools.store import stored
from tools.tla.tlc import run_tlc
from tools.tla.values import Value, parse_value

_NAMES = ("InterferenceTables", "WordTables", "LockInterference", "Interference")
MODULES = [FOLDER / f"{name}.tla" for name in _NAMES]
# Enough for every class of count that a view tells apart, and for a step within the widest.
_CONFIG = "CONSTANTS MaxPins = 5 MaxSharers = 4\n"


def _tests(argument: str, kind: str, names: Iterable[str]) -> frozenset[str]:
    """Facts, each as the C that tests it. model/views.h gives them their bits."""
    return frozenset(f"({argument} & {kind.upper()}_{name.upper()})" for name in names)


def _view(argument: str, kind: str, view: Value) -> frozenset[str]:
    names = (
        snake_case(field) if value is True else f"is_{value}"
        for field, value in view.items()
        if value
    )
    return _tests(argument, kind, names)


def _clause(exclusion: Exclusion) -> str:
    return f"({' || '.join(f'!{test}' if value else test for test, value in exclusion.items())})"


def _predicate(name: str, arguments: Iterable[str], clauses: Iterable[Exclusion]) -> str:
    signature = f"bool {name}({', '.join(f'uint32_t {each}' for each in arguments)})"
    body = " &&\n           ".join(map(_clause, clauses))
    return f"{signature}\n{{\n    return {body};\n}}\n"


def _predicates(kind: str, tables: Value) -> Iterable[str]:
    views = tables["views"]
    # A flag that no view has is a fact too: it must stay clear.
    flags = {field: True for field, value in views[0].items() if isinstance(value, bool)}

    def facts(argument: str) -> list[str]:
        return sorted(
            _view(argument, kind, flags).union(*(_view(argument, kind, v) for v in views))
        )

    def relation(rows: Collection[Value]) -> list[Exclusion]:
        table = [
            _view("before", kind, views[before - 1])
            | _view("after", kind, views[after - 1])
            | _tests("change", kind, map(snake_case, change))
            for before, after, change in sorted(rows, key=lambda row: (*row[:2], sorted(row[2])))
        ]
        changes = sorted({test for row in table for test in row if test.startswith("(change")})
        found = exclusions([*facts("before"), *facts("after"), *changes], table)
        # `before` is known to be Ok, and a rely that assumed so could hide a fault.
        return [each for each in found if not all(test.startswith("(before") for test in each)]

    for name, ids in {"ok": range(1, len(views) + 1), **tables.get("tests", {})}.items():
        rows = [_view("view", kind, views[i - 1]) for i in sorted(ids)]
        yield _predicate(f"{kind}_{snake_case(name)}", ["view"], exclusions(facts("view"), rows))
    for name in ("rely", "guarantee"):
        yield _predicate(f"{kind}_{name}", ["before", "after", "change"], relation(tables[name]))


def print_tables(root: Path, workdir: Path) -> str:
    """The C. Raises ToolError if a rely is not reflexive or transitive, or a table not faithful."""
    tlc = run_tlc(root / MODULES[0], _CONFIG, workdir, library=[root / "spec"])
    if not tlc.passed:
        raise ToolError(f"TLC cannot print the tables of {MODULES[-1]}\n{tlc.summary()}")
    parts = [f'/* Generated from {MODULES[-1]}. */\n#include "model/views.h"\n']
    for kind, tables in map(parse_value, tlc.printed):
        if broken := [law for law, holds in tables["laws"].items() if not holds]:
            raise ToolError(f"{MODULES[-1]}: the {kind} tables are not {' or '.join(broken)}")
        parts += _predicates(kind, tables)
    return "\n".join(parts)


def inputs(root: Path) -> list[Path]:
    return [root / file for file in (*MODULES, *(kind.spec for kind in KINDS))]


def generated_c(root: Path) -> Path:
    def write(target: Path) -> None:
        target.write_text(print_tables(root, target.parent), "utf-8")

    read = [*inputs(root), *closure([Path(__file__)])]
    return stored("interference.c", toolchain.identity("TLC"), read, write)
