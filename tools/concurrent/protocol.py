"""Has TLC check the rely and the guarantee against the specifications, on their own instances."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from tools.concurrent.harnesses import FOLDER
from tools.errors import ToolError
from tools.model import catalog, modules
from tools.model.catalog import ModelCheck
from tools.model.runs import config_text
from tools.paths import ROOT
from tools.tla.tlc import run_tlc

PROPERTIES = ("RelyAdmitsOthers", "GuaranteeAdmitsOwn")


@dataclass(frozen=True)
class Specification:
    module: Path  # that ties the rely to it
    tag: str  # of its instances
    model: str
    quick: tuple[str, ...]  # `make verify-deep` takes its other instances
    mistakes: Mapping[str, str]  # that the first of them must reject

    def inputs(self) -> list[Path]:
        own = [self.module, FOLDER / "Interference.tla", FOLDER / "LockInterference.tla"]
        return [*(ROOT / file for file in own), *modules.closure(self.model)]


SPECIFICATIONS = (
    Specification(
        FOLDER / "InterferenceCheck.tla",
        "waitref",
        "Bugs",
        ("own-join", "eviction", "host-claims", "recycling"),
        {
            "TooStrongRely": "a rely that lets no IO finish under a pin",
            "TooNarrowGuarantee": "a guarantee that lets only the owner complete",
        },
    ),
    Specification(
        FOLDER / "WriteInterferenceCheck.tla",
        "write",
        "WriteBugs",
        ("write-idle", "write-truncation"),
        {"TooStrongLock": "a rely that lets no write finish under a lock"},
    ),
)


@dataclass(frozen=True)
class Instance:
    specification: Specification
    check: ModelCheck

    @property
    def deep(self) -> bool:
        return self.check.name not in self.specification.quick

    @property
    def mistakes(self) -> Mapping[str, str]:
        return self.specification.mistakes if self.check.name == self.specification.quick[0] else {}


def instances() -> Iterator[Instance]:
    passing = [c for c in catalog.load().tlc if not (c.violates or c.simulate or c.deep)]
    for specification in SPECIFICATIONS:
        known = [
            check
            for check in passing
            if specification.tag in check.tags and check.module == specification.model
        ]
        if missing := sorted(set(specification.quick) - {check.name for check in known}):
            raise ToolError(f"model/ no longer has the check {' or '.join(missing)}")
        yield from (Instance(specification, check) for check in known)


def verify(instance: Instance, mistake: str | None, workdir: Path) -> str:
    """With a `mistake`, that property is checked instead, and must be violated."""
    wanted = replace(
        instance.check,
        specification="Steps",
        invariants=(),
        properties=[mistake] if mistake else ["BeginsOk", *PROPERTIES],
    )
    module = instance.specification.module
    tlc = run_tlc(ROOT / module, config_text(wanted), workdir, quick=not instance.deep)
    if mistake and tlc.violated == mistake:
        return f"rejected after {len(tlc.trace.steps) - 1} steps"
    if tlc.passed and not mistake:
        return f"{tlc.distinct:,} states"
    reason = "holds, but should be violated" if tlc.passed else tlc.summary()
    name = mistake or tlc.violated or "TLC"
    raise ToolError(f"{name}\n{module}: {name}: {reason}; see {tlc.log}")
