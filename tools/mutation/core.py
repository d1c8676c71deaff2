"""Judges mutants of src/core/ by the proofs alone, rerunning only the mutated function."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

from tools import toolchain
from tools.errors import ToolError
from tools.imports import closure
from tools.mutation import core_wp
from tools.mutation.mutants import Mutant, without_comments
from tools.mutation.tree import compiles, replaced
from tools.mutation.verdicts import SURVIVED, Verdicts
from tools.paths import ROOT
from tools.proofs import cbmc, sources
from tools.proofs.c_tables import c_tables
from tools.proofs.tables import tables
from tools.proofs.words import KINDS, WordKind
from tools.store import contents, key

EQUIVALENTS = Path("proofs/equivalent_mutants.toml")
NOT_C = "does not compile"
_BY_CBMC = (sources.PACKING, *(kind.source for kind in KINDS))


def _with_headers(root: Path, file: Path) -> Iterator[str]:
    text = (root / file).read_text("utf-8")
    yield text
    for header in re.findall(r'#include "(.*)"', text):
        yield from _with_headers(root, Path("src", header))


def _step_harness(root: Path, kind: WordKind, function: str) -> Path:
    """The comparison with the function's own table. A helper has none, and gets them all."""
    harness = root / f"{kind.name}-{function}.c"
    if not harness.exists():
        printed = tables(ROOT, kind, root / "tables").narrowed_to(function)
        harness.write_text(c_tables(printed), "utf-8")
    return harness


def _programs(root: Path, mutant: Mutant) -> Iterator[list[Path]]:
    if mutant.file == sources.PACKING:
        yield [sources.PACKING_HARNESS, sources.PACKING]
    for kind in KINDS:
        packs_it = mutant.function.name.endswith(f"pack_{kind.name}")
        if mutant.file == kind.source or packs_it:
            yield [_step_harness(root, kind, mutant.function.name), kind.source, sources.PACKING]


def _cbmc_verdict(root: Path, mutant: Mutant, text: str) -> str:
    for program in _programs(root, mutant):
        with replaced(root / mutant.file, text):
            if problems := cbmc.run(root, program, root / "cbmc").problems:
                return f"CBMC: {problems[0].name}"
    return SURVIVED


def _by_cbmc(root: Path, mutants: Sequence[Mutant], verdicts: Verdicts) -> Iterator[str]:
    texts = [without_comments(text) for file in _BY_CBMC for text in _with_headers(root, file)]
    shared = key(
        texts,
        contents(closure([Path(__file__), *sources.proof_files()])),
        toolchain.identity("CBMC"),
    )

    def verdict(mutant: Mutant) -> str:
        if not compiles(root, mutant):
            return NOT_C
        control = partial(_cbmc_verdict, root, mutant, (root / mutant.file).read_text("utf-8"))
        if failure := verdicts.ask(key(shared, mutant.function.name), control):
            raise ToolError(f"{mutant.function.name} fails even without a mutation\n{failure}")
        return _cbmc_verdict(root, mutant, mutant.text)

    for mutant in mutants:
        yield verdicts.ask(key(shared, without_comments(mutant.text)), partial(verdict, mutant))


def _by_wp(root: Path, mutants: Sequence[Mutant], verdicts: Verdicts) -> Iterator[str]:
    texts = list(_with_headers(root, mutants[0].file))
    shared = key(texts, contents(closure([Path(core_wp.__file__)])))
    names = {m: key(shared, toolchain.identity("WP"), m.definition) for m in mutants}
    unknown = [mutant for mutant in mutants if verdicts.recall(names[mutant]) is None]
    if valid := [mutant for mutant in unknown if compiles(root, mutant)]:
        for mutant, verdict in zip(valid, core_wp.judge(root, valid), strict=True):
            verdicts.record(names[mutant], verdict)
    return (verdicts.ask(names[mutant], lambda: NOT_C) for mutant in mutants)


def judge(root: Path, mutants: Sequence[Mutant], verdicts: Verdicts) -> dict[Mutant, str]:
    """The verdict on each mutant that compiles. `root` is a copy of src/core/ and proofs/cbmc/."""
    found: dict[Mutant, str] = {}
    for file, group in groupby(mutants, lambda mutant: mutant.file):
        batch, prover = list(group), _by_cbmc if file in _BY_CBMC else _by_wp
        found.update(zip(batch, prover(root, batch, verdicts), strict=True))
    return {mutant: verdict for mutant, verdict in found.items() if verdict != NOT_C}


def equivalents() -> dict[str, str]:
    """The reason for each listed mutant, by the mutant's name."""
    listed = tomllib.loads((ROOT / EQUIVALENTS).read_text("utf-8"))
    return {f"{name}: {change}": why for name in listed for change, why in listed[name].items()}


def faults(found: Mapping[Mutant, str], listed: Mapping[str, str]) -> list[str]:
    by_name = {mutant.name: verdict for mutant, verdict in found.items()}
    problems = [
        f"{mutant}: survives. Strengthen the contract, or say in {EQUIVALENTS} why it is equivalent"
        for mutant, verdict in found.items()
        if verdict == SURVIVED and not listed.get(mutant.name, "").strip()
    ]
    for name in listed:
        if name not in by_name:
            problems.append(f"{EQUIVALENTS}: {name}: there is no such mutant")
        elif by_name[name] != SURVIVED:
            problems.append(f"{EQUIVALENTS}: {name}: it is killed by {by_name[name]}")
    return problems
