"""Has TLC check the rely and the guarantee against the protocol, on the model's own instances."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tools.concurrent.store import FOLDER
from tools.errors import ToolError
from tools.model import catalog, modules
from tools.model.catalog import ModelCheck
from tools.model.runs import config_text
from tools.paths import ROOT
from tools.proofs.verdict import Problem, Verdict
from tools.tla.tlc import run_tlc

MODULE = FOLDER / "InterferenceCheck.tla"
PROPERTIES = ("RelyAdmitsOthers", "GuaranteeAdmitsOwn")
# `make verify-deep` takes waitref's other instances.
QUICK_INSTANCES = ("own-join", "eviction", "host-claims", "recycling")
MISTAKES = {
    "TooStrongRely": "a rely that lets no IO finish under a pin",
    "TooNarrowGuarantee": "a guarantee that lets only the owner complete",
}
MISTAKES_INSTANCE = "own-join"


@dataclass(frozen=True)
class Instance:
    check: ModelCheck
    deep: bool


def instances() -> Iterator[Instance]:
    known = {
        check.name: check
        for check in catalog.load().tlc
        if "waitref" in check.tags and not (check.violates or check.simulate or check.deep)
    }
    if missing := sorted({*QUICK_INSTANCES, MISTAKES_INSTANCE} - known.keys()):
        raise ToolError(f"model/checks.toml no longer has {' or '.join(missing)}")
    for name, check in known.items():
        yield Instance(check, name not in QUICK_INSTANCES)


def inputs() -> list[Path]:
    own = [ROOT / MODULE, ROOT / FOLDER / "Interference.tla", catalog.catalog_file()]
    return [*own, *modules.closure("Bugs")]


def verify(instance: ModelCheck, mistake: str | None, workdir: Path) -> Verdict:
    """With a `mistake`, that property is checked instead, and must be violated."""
    wanted = replace(
        instance,
        specification="Steps",
        invariants=(),
        properties=[mistake] if mistake else ["BeginsOk", *PROPERTIES],
    )
    tlc = run_tlc(
        ROOT / MODULE, config_text(wanted), workdir, quick=instance.name in QUICK_INSTANCES
    )
    if mistake and tlc.violated == mistake:
        return Verdict(f"rejected after {len(tlc.trace.steps) - 1} steps", [])
    if tlc.passed and not mistake:
        return Verdict(f"{tlc.distinct:,} states", [])
    reason = "holds, but should be violated" if tlc.passed else tlc.summary()
    name = mistake or tlc.violated or "TLC"
    return Verdict("", [Problem(str(MODULE), name, f"{reason}; see {tlc.log}")])
