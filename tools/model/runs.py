"""Puts one entry of the catalog to TLC, and judges the answer."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from tools.model import modules
from tools.model.catalog import ModelCheck
from tools.model.records import workdir
from tools.model.words import plain
from tools.tla.tlc import Outcome, TlcResult, run_tlc
from tools.tla.values import Value, format_value

_PROGRESS_SECONDS = 15
_STEPS_LEFT = "steps not yet taken"


@dataclass(frozen=True)
class Run:
    check: ModelCheck
    tlc: TlcResult
    reached: frozenset[str]  # Witnesses that held, and actions that were taken.
    untaken: Sequence[str] = ()  # Steps of its scripts.

    @property
    def problem(self) -> str:
        """Why this is not the expected answer, with the gist on the first line; else empty."""
        check, tlc = self.check, self.tlc
        if tlc.checked_liveness and (check.view or check.symmetry):
            return "safety_only is wrong: a view or symmetry is unsound for these properties"
        if check.violates and tlc.passed:
            return f"{check.violates} holds, but should be violated"
        if check.violates and tlc.violated and tlc.violated != check.violates:
            return f"{tlc.violated} is violated, instead of {check.violates}"
        if not tlc.passed and tlc.violated != check.violates:
            return tlc.summary()
        if missed := [name for name in check.reaches if name not in self.reached]:
            return f"never reaches {', '.join(missed)}"
        if not tlc.generated and not tlc.trace.steps:
            return "there is no initial state"
        if self.untaken:
            return "\n".join(f"never takes {step}" for step in self.untaken)
        return ""

    @property
    def extent(self) -> str:
        if self.check.simulate:
            return f"{self.tlc.generated:,} simulated states"
        return f"{self.tlc.distinct:,} states"


def constants_section(check: ModelCheck) -> str:
    lines = [
        f"    {name} {value}" if value.startswith("<-") else f"    {name} = {value}"
        for name, value in check.constants.items()
    ]
    return "\n".join(["CONSTANTS", *lines, ""]) if lines else ""


def config_text(check: ModelCheck) -> str:
    sections = {
        "SPECIFICATION": [check.specification],
        "INVARIANT": check.invariants,
        "PROPERTY": check.properties,
        "VIEW": [check.view],
        "SYMMETRY": [check.symmetry],
    }
    lines = [f"{keyword} {name}\n" for keyword, names in sections.items() for name in names if name]
    return constants_section(check) + "".join(lines)


def write_module(folder: Path, name: str, extends: Sequence[str], lines: Sequence[str]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    text = [f"---- MODULE {name} ----", f"EXTENDS {', '.join(extends)}", *lines, "====", ""]
    path = folder / f"{name}.tla"
    path.write_text("\n".join(text), encoding="utf-8")
    return path


def measures_coverage(check: ModelCheck) -> bool:
    """A step of a model with a bug in it says nothing about the specification."""
    return check.coverage and not check.deep and not check.violates


def actions(check: ModelCheck) -> dict[str, str]:
    next_step = check.constants.get("Next", "Next").removeprefix("<-").strip()
    return modules.actions_of_next(check.module, next_step)


def run(check: ModelCheck) -> Run:
    module = modules.find(check.module)
    sought = {name: name for name in check.reaches}
    if measures_coverage(check):
        # No check constrains the search, so an enabled step is taken. Asking only until it is
        # costs far less than TLC's -coverage, which counts every subexpression.
        sought |= {name: f"ENABLED (({step}) /\\ Next)" for name, step in actions(check).items()}
    scripted = not check.violates and "ScriptSteps" in modules.definitions(check.module)
    if sought or scripted:
        watched = replace(check, invariants=["NoteSightings", *check.invariants])
        tlc = _tlc(watched, _watcher(check, sought, scripted=scripted), workdir(check))
    else:
        tlc = _tlc(check, module, workdir(check))
    if tlc.outcome is Outcome.LIVENESS:
        tlc = _name_property(check, module, tlc)
    seen = (name for name in sought if _sighting(name) in tlc.printed_text)
    return Run(check, tlc, frozenset(seen), _untaken(tlc) if scripted and tlc.passed else ())


def _untaken(tlc: TlcResult) -> list[str]:
    """From the watcher's last report. Each step is <<who, position, step>>."""
    *_, left = (v[1] for v in tlc.printed if isinstance(v, tuple) and v[:1] == (_STEPS_LEFT,))
    steps = sorted(cast("set[tuple[Value, int, Value]]", left), key=lambda s: (str(s[0]), s[1]))
    return [f"step {at} of {plain(who)}: {format_value(step)}" for who, at, step in steps]


def _sighting(witness: str) -> str:
    return format_value(f"reached {witness}")


def _watcher(check: ModelCheck, sought: Mapping[str, str], *, scripted: bool) -> Path:
    """Adds an invariant that always holds, and prints each predicate's name when first it does."""
    lines = [f"ASSUME \\A sighting \\in 1..{len(sought)}: TLCSet(sighting, FALSE)"]
    if scripted:
        # Register 0 has the steps that are left, so once all are taken a state costs one test.
        lines += [
            f'NoteStepsLeft(left) == TLCSet(0, left) /\\ PrintT(<<"{_STEPS_LEFT}", left>>)',
            "ASSUME NoteStepsLeft(ScriptSteps)",
            "NoteSightings ==",
            "    /\\ IF TLCGet(0) # {} /\\ TLCGet(0) \\cap StepsTaken # {}",
            "       THEN NoteStepsLeft(TLCGet(0) \\ StepsTaken) ELSE TRUE",
        ]
    else:
        lines.append("NoteSightings ==")
    for register, (name, predicate) in enumerate(sought.items(), start=1):
        lines += [
            f"    /\\ IF ~TLCGet({register}) /\\ {predicate}",
            f"       THEN TLCSet({register}, TRUE) /\\ PrintT({_sighting(name)}) ELSE TRUE",
        ]
    extends = [check.module, "Naturals", "TLC"]
    return write_module(workdir(check), f"{check.module}Watched", extends, lines)


def _name_property(check: ModelCheck, module: Path, found: TlcResult) -> TlcResult:
    """Not every TLC says which temporal property failed, so they are tried one at a time."""
    if found.violated and check.violates in ("", found.violated):
        return found
    if len(check.properties) == 1:
        return replace(found, violated=check.properties[0])
    for name in sorted(check.properties, key=lambda name: name != check.violates):
        alone = replace(check, invariants=(), properties=[name])
        result = _tlc(alone, module, workdir(check) / name)
        if result.outcome is Outcome.LIVENESS:
            return replace(result, violated=name)
    return found


def _tlc(check: ModelCheck, module: Path, folder: Path) -> TlcResult:
    return run_tlc(
        module,
        config_text(check),
        folder,
        simulation=check.simulate,
        progress=_progress_printer(check.name),
    )


def _progress_printer(name: str) -> Callable[[str], None]:
    last = time.monotonic()

    def show(progress: str) -> None:
        nonlocal last
        if time.monotonic() - last >= _PROGRESS_SECONDS:
            last = time.monotonic()
            print(f"  {name}: {progress}", flush=True)

    return show
