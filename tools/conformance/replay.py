"""Replays TLC's counterexamples for hazard B1 on the C, with the cure and without it."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from tools import seeded
from tools.conformance import record
from tools.conformance.traces import Run
from tools.conformance.validate import validate
from tools.errors import ToolError
from tools.model import catalog, modules, runs
from tools.model.actors import ActorChanges
from tools.tla.tlc import run_tlc

MODEL = "B1-waitref-uncured"
# Each route's invariant, and the simulator's seeded bug that takes that half of the cure out.
ROUTES = {
    "publication": ("NoHangBeforePublication", "B1-publish"),
    "submission": ("NoHangBeforeSubmission", "B1-submit"),
}
_BACKENDS = "AB"

Turn = tuple[int, str]


def _counterexample(invariant: str, workdir: Path) -> list[Turn]:
    """Who takes which action. The device's step is left out: a trace places it by itself."""
    (check,) = (check for check in catalog.load().tlc if check.name == MODEL)
    check = replace(check, invariants=[invariant], properties=())
    tlc = run_tlc(modules.find(check.module), runs.config_text(check), workdir)
    if tlc.violated != invariant:
        raise ToolError(f"TLC gives no counterexample to {invariant}: {tlc.summary()}")
    steps = tlc.trace.steps
    movers = (ActorChanges(a.state, b.state).mover for a, b in pairwise(steps))
    return [
        (_BACKENDS.index(mover), step.action)
        for mover, step in zip(movers, steps[1:], strict=True)
        if mover is not None
    ]


def _own_actions(turns: list[Turn]) -> list[list[str]]:
    return [[action for who, action in turns if who == slot] for slot in range(len(_BACKENDS))]


def _turns(run: Run) -> list[Turn]:
    return [(event.slot, event.action) for event in run.events[1:]]


def replay(route: str, workdir: Path) -> str:
    """Returns what happened. Raises ToolError if that is not what must."""
    invariant, bug = ROUTES[route]
    turns = _counterexample(invariant, workdir / "model")
    order = [who for who, _ in turns]
    with seeded.planted(seeded.bugs()[bug].edits) as root:
        uncured = record.schedule(order, root)
    if _own_actions(_turns(uncured)) != _own_actions(turns):
        raise ToolError(f"the C strays from the schedule\nTLC: {turns}\nC:   {_turns(uncured)}")
    if uncured.outcome != "hang":
        raise ToolError(f"without the cure, the run does not hang: {uncured.outcome}")
    cured = record.schedule(order)
    if cured.outcome != "passed":
        raise ToolError(f"with the cure, the run ends in: {cured.outcome}")
    verdict = validate([cured], workdir / "trace")
    if verdict.rejection:
        raise ToolError(verdict.rejection)
    if not {"Sleep", "Wake"} <= verdict.taken.keys():
        raise ToolError(
            "with the cure, the waiter was never woken, so the schedule missed the hazard"
        )
    return f"completes; uncured, hangs after {len(turns)} actions"
