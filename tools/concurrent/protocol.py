"""Has TLC check the rely and the guarantee against the specification, on its own instances."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tools.concurrent.harnesses import FOLDER
from tools.errors import ToolError
from tools.model import catalog, modules
from tools.model.catalog import ModelCheck
from tools.model.runs import config_text
from tools.paths import ROOT
from tools.tla.tlc import run_tlc

MODULE = FOLDER / "InterferenceCheck.tla"
PROPERTIES = ("RelyAdmitsOthers", "GuaranteeAdmitsOwn")
# The instances of `make verify`, and the mistakes that each must reject. The others are deep.
QUICK: Mapping[str, Mapping[str, str]] = {
    "own-join": {
        "TooStrongRely": "a rely that lets no IO finish under a pin",
        "TooNarrowGuarantee": "a guarantee that lets only the owner complete",
    },
    "eviction": {},
    "host-claims": {},
    "recycling": {},
    "write-idle": {"TooStrongLock": "a rely that lets no write finish under a lock"},
    "write-truncation": {},
}
_MODEL = "Bugs"


def inputs() -> list[Path]:
    own = [MODULE, FOLDER / "Interference.tla", FOLDER / "LockInterference.tla"]
    return [*(ROOT / file for file in own), *modules.closure(_MODEL)]


def instances() -> list[ModelCheck]:
    passing = (c for c in catalog.load().tlc if not (c.violates or c.simulate or c.deep))
    known = [c for c in passing if c.module == _MODEL and {"waitref", "write"} & {*c.tags}]
    if missing := sorted(QUICK.keys() - {check.name for check in known}):
        raise ToolError(f"model/ no longer has the check {' or '.join(missing)}")
    return known


def verify(instance: ModelCheck, mistake: str | None, workdir: Path) -> str:
    """With a `mistake`, that property is checked instead, and must be violated."""
    wanted = replace(
        instance,
        specification="Steps",
        invariants=(),
        properties=[mistake] if mistake else ["BeginsOk", *PROPERTIES],
    )
    tlc = run_tlc(ROOT / MODULE, config_text(wanted), workdir)
    if mistake and tlc.violated == mistake:
        return f"rejected after {len(tlc.trace.steps) - 1} steps"
    if tlc.passed and not mistake:
        return f"{tlc.distinct:,} states"
    reason = "holds, but should be violated" if tlc.passed else tlc.summary()
    name = mistake or tlc.violated or "TLC"
    raise ToolError(f"{name}\n{MODULE}: {name}: {reason}; see {tlc.log}")
