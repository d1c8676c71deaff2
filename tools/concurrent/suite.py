"""The rely/guarantee checks of `make proofs`. Each leaves its logs in build/concurrent/NAME/."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tools import seeded
from tools.checks import Check
from tools.concurrent import cbmc, program, protocol, tables
from tools.concurrent.harnesses import CATALOG, Harness, harnesses
from tools.concurrent.store import WORK
from tools.errors import ToolError, Unavailable
from tools.paths import ROOT
from tools.proofs.verdict import Problem, Verdict
from tools.results import Result, Status


@dataclass(frozen=True)
class _Row:
    name: str
    claim: str
    checker: str
    bound: str

    def check(
        self, prove: Callable[[Path], Verdict], inputs: Sequence[Path], cost: float, deep: bool
    ) -> Check:
        tags = ("proofs", "concurrent", self.checker.lower())
        return Check(self.name, tags, inputs, partial(self._run, prove), cost, deep)

    def _run(self, prove: Callable[[Path], Verdict]) -> Result:
        start = time.monotonic()
        result = partial(Result, self.name, self.claim, self.checker, self.bound)
        try:
            verdict = prove(WORK / self.name)
        except ToolError as error:
            status = Status.NOT_RUN if isinstance(error, Unavailable) else Status.FAILED
            return result(
                status, str(error).partition("\n")[0], time.monotonic() - start, str(error)
            )
        seconds = time.monotonic() - start
        if not verdict.problems:
            return result(Status.PASSED, verdict.summary, seconds)
        detail = "\n".join(map(str, verdict.problems))
        return result(Status.FAILED, verdict.problems[0].name, seconds, detail)


def _inputs(harness: Harness) -> list[Path]:
    own = [ROOT / harness.source, ROOT / CATALOG]
    return [*own, *program.model_files(), *program.library_files(ROOT), *tables.inputs(ROOT)]


def _harness_checks() -> Iterator[Check]:
    for each in harnesses():
        row = _Row(f"harness-{each.name}", each.claim, "CBMC", each.bound)
        yield row.check(partial(cbmc.prove, ROOT, each), _inputs(each), each.cost, each.deep)


def _catch(bug: seeded.SeededBug, harness: Harness, caught: str, workdir: Path) -> Verdict:
    copy = seeded.copy_tree(workdir / "tree", bug.edits)
    if found := cbmc.Prepared(copy, harness, workdir).refute(caught):
        return Verdict(f"caught at {found.place}", [])
    return Verdict("", [Problem(harness.name, caught, f"missed {bug.name}")])


def _seeded_checks() -> Iterator[Check]:
    usual = {each.name: each for each in harnesses()}
    for bug, name, caught in seeded.caught_by("harness"):
        harness = replace(usual[name], sizes={**usual[name].sizes, **bug.sizes})
        row = _Row(f"harness-seeded-{bug.name}", bug.title, "CBMC", "must fail")
        inputs = [*_inputs(harness), ROOT / seeded.CATALOG]
        yield row.check(partial(_catch, bug, harness, caught), inputs, 2, bug.deep)


def _laws(_: Path) -> Verdict:
    return Verdict(f"{tables.generated_c(ROOT).read_text('utf-8').count(';')} tables", [])


def _tlc_checks() -> Iterator[Check]:
    claim = "Each rely is reflexive and transitive, and its table exact"
    # It is given the highest cost so that it starts first: every harness waits for its tables.
    row = _Row("rely-laws", claim, "TLC", "every view of a word")
    yield row.check(_laws, tables.inputs(ROOT), 1000, deep=False)

    for instance in protocol.instances():
        model, inputs = instance.check, instance.specification.inputs()
        claim = f"The rely admits others' steps, and the guarantee one's own: {model.name}"
        row = _Row(f"rely-{model.name}", claim, "TLC", model.bound)
        yield row.check(partial(protocol.verify, instance, None), inputs, 15, instance.deep)
        for mistake, claim in instance.mistakes.items():
            row = _Row(f"rely-seeded-{mistake}", f"Seeded bug: {claim}", "TLC", "must fail")
            yield row.check(partial(protocol.verify, instance, mistake), inputs, 4, deep=False)


def checks() -> list[Check]:
    return [*_tlc_checks(), *_harness_checks(), *_seeded_checks()]
