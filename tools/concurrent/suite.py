"""The rely/guarantee checks of `make proofs`. Each leaves its logs in build/concurrent/NAME/."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tools import seeded
from tools.checks import Check, row
from tools.concurrent import cbmc, program, protocol, tables
from tools.concurrent.harnesses import WORK, Harness, cuts, harnesses
from tools.errors import ToolError
from tools.paths import ROOT

_by_tlc = partial(row, checker="TLC", tags=("proofs", "concurrent", "tlc"))
_by_cbmc = partial(row, checker="CBMC", tags=("proofs", "concurrent", "cbmc"))


def _prove(harness: Harness, name: str) -> str:
    return cbmc.prove(ROOT, harness, WORK / name).outcome()


def _catch(bug: seeded.SeededBug, harness: Harness, caught: str, name: str) -> str:
    copy = seeded.copy_tree(WORK / name / "tree", bug.edits)
    if found := cbmc.Prepared(copy, harness, WORK / name).refute(caught):
        return f"caught at {found.place}"
    raise ToolError(f"{harness.name} does not refute: {caught}")


def _harness_checks() -> Iterator[Check]:
    shared = [*program.model_files(), *program.library_files(ROOT), *tables.inputs(ROOT)]
    known, known_cuts = {each.name: each for each in harnesses()}, cuts()
    for each in known.values():
        name = f"harness-{each.name}"
        check = partial(_by_cbmc, inputs=[*shared, ROOT / each.source], entry=(each, known_cuts))
        yield check(
            name,
            each.claim,
            each.bound,
            partial(_prove, each, name),
            cost=each.cost,
            deep=each.deep or each.beside_wp,
        )
    for bug, harness, caught in seeded.caught_by("harness"):
        name, each = f"harness-seeded-{bug.name}", known[harness]
        catch = partial(_catch, bug, replace(each, sizes={**each.sizes, **bug.sizes}), caught, name)
        check = partial(
            _by_cbmc, inputs=[*shared, ROOT / each.source], entry=(each, known_cuts, bug)
        )
        yield check(name, bug.title, "must fail", catch, cost=7, deep=bug.deep or each.beside_wp)


def _laws() -> str:
    return f"{tables.generated_c(ROOT).read_text('utf-8').count(';')} tables"


def _tlc_checks() -> Iterator[Check]:
    claim = "Each rely is reflexive and transitive, and its table exact"
    # It is given the highest cost so that it starts first: every harness waits for its tables.
    yield _by_tlc(
        "rely-laws", claim, "every view of a word", _laws, inputs=tables.inputs(ROOT), cost=1000
    )

    for model in protocol.instances():
        name = f"rely-{model.name}"
        check = partial(_by_tlc, inputs=protocol.inputs(), entry=model)
        claim = f"The rely admits others' steps, and the guarantee one's own: {model.name}"
        verify = partial(protocol.verify, model, None, WORK / name)
        yield check(
            name, claim, model.bound, verify, cost=15, deep=model.name not in protocol.QUICK
        )
        for mistake, claim in protocol.QUICK.get(model.name, {}).items():
            name = f"rely-seeded-{mistake}"
            verify = partial(protocol.verify, model, mistake, WORK / name)
            yield check(name, f"Seeded bug: {claim}", "must fail", verify, cost=4)


def checks() -> list[Check]:
    return [*_tlc_checks(), *_harness_checks()]
