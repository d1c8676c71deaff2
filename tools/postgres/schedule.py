"""Turns a counterexample of the PostgreSQL model into turns that a server can be made to take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, TypeAlias

from tools.errors import ToolError
from tools.model import modules, records, runs
from tools.model.catalog import ModelCheck
from tools.tla.tlc import TlcResult, Trace, run_tlc
from tools.tla.values import State

# A backend's place is one of these, or the state that one of its handles is about to enter.
OUTSIDE, SPINNING, PANIC = "outside", "spinning", "PANIC"
WAIT_EVENTS = {"buffer": "BufferIo", "handle": "AioIoCompletion", "ring": "AioUringCompletion"}
# How a run ends when nobody makes another call.
HANGS, SPINS, PANICS, FINISHES = "hangs", "spins", "panics", "finishes"

_UNLOGGED = "unlogged"
_SPINNING_PROPERTY = "NobodySpins"

Handles: TypeAlias = Mapping[str, Sequence[str]]


class NotReplayableError(ToolError):
    """The counterexample is real in the model, but a server cannot be steered through it."""


@dataclass(frozen=True)
class Turn:
    backend: str
    calls: int  # How many of its script's calls it has begun by the end.
    passes: Sequence[str]  # The states that it moves handles to, in order.
    place: str
    handles: Handles  # By the end, the sorted states of each backend's handles that are in use.

    def __str__(self) -> str:
        place = f"stops before {self.place}"
        if self.place in WAIT_EVENTS:
            place = f"sleeps in {WAIT_EVENTS[self.place]}"
        place = {OUTSIDE: "idles", SPINNING: SPINS, PANIC: PANICS}.get(self.place, place)
        passes = f"passes {', '.join(self.passes)} and " if self.passes else ""
        held = "; ".join(f"{who} {', '.join(s)}" for who, s in sorted(self.handles.items()) if s)
        handles = f" (handles: {held or 'none'})" if self.handles else ""
        return f"{self.backend} {passes}{place}{handles}"


@dataclass(frozen=True)
class Schedule:
    version: int
    is_of_stock: bool  # Whether the model is of an unchanged server.
    method: str
    handles_each: int
    scripts: Mapping[str, Sequence[Mapping[str, Any]]]
    turns: Sequence[Turn]
    ending: str  # Empty if the violation leaves that open.


def of_check(check: ModelCheck) -> Schedule:
    """The shortest schedule that a server can follow to the check's violation."""
    if check.constants.get("Next") != "<- PgNext":
        raise ToolError(f"{check.name} is not a check of PostgreSQL's shared buffers")
    first = runs.run(check)
    if not (violated := first.tlc.violated):
        raise ToolError(f"{check.name} has no counterexample: {first.tlc.summary()}")
    if violated not in (*check.invariants, _SPINNING_PROPERTY):
        raise NotReplayableError(
            f"{check.name} breaks {violated}; a replay needs an invariant or {_SPINNING_PROPERTY}"
        )
    found = _search(check, violated, {})
    if found.passed:
        anywhere = _search(check, violated, {"CanBeHeld": "<- Always"})
        raise NotReplayableError(f"{check.name} {_obstacle(anywhere.trace)}")
    scripts = next(v[1] for v in found.printed if isinstance(v, tuple) and v[:1] == ("script",))
    turns = _turns(found.trace)
    if not turns or violated == "NoStepIsRefused":
        raise NotReplayableError(f"{check.name} fails before there is anything for a server to do")
    return Schedule(
        version=int(check.constants["Version"]),
        is_of_stock=not (check.plants or "cure" in check.tags),
        method=check.constants["Method"].strip('"'),
        handles_each=int(check.constants["Depth"]),
        scripts=scripts,
        turns=turns,
        ending=_ending(turns, found.trace.steps[-1].state),
    )


def _search(check: ModelCheck, violated: str, overrides: Mapping[str, str]) -> TlcResult:
    constants = {**check.constants, "ReadLengths": "<- WholeReads", **overrides}
    steered = replace(check, specification="ReplaySpec", invariants=(), properties=())
    if violated == _SPINNING_PROPERTY:
        steered = replace(steered, constants=constants, properties=[violated])
    else:
        constants["Sought"] = f"<- {violated}"
        steered = replace(steered, constants=constants, invariants=["SoughtWhenHeld"])
    folder = records.workdir(check) / "replay"
    result = run_tlc(modules.find("PgReplay"), runs.config_text(steered), folder)
    if not (result.passed or result.violated or result.trace.loops_to is not None):
        raise ToolError(f"TLC found no schedule for {check.name}: {result.summary()}")
    return result


def _obstacle(unsteered: Trace) -> str:
    """Why no schedule will do, from a counterexample in which a turn may end anywhere."""
    for who, states in _by_turn(unsteered):
        if states[-1]["turn"]["to"] == _UNLOGGED:
            task = states[-1]["actor"][who]["todo"][0]["op"]
            return f"needs a stop where the server logs nothing: {who} before {task}"
    return (
        "needs what a replay cannot bring about: a failed or slow read, an error, an exit,"
        " a step of a worker, or the end of a batch that the script leaves open"
    )


def _by_turn(trace: Trace) -> list[tuple[str, list[State]]]:
    states = [step.state for step in trace.steps[1:] if step.action != "DeviceIo"]
    return [(who, list(run)) for who, run in groupby(states, lambda state: state["turn"]["who"])]


def _turns(trace: Trace) -> list[Turn]:
    turns = []
    for who, states in _by_turn(trace):
        last, passes = states[-1], []
        for left in (state["turn"]["from"] for state in states):
            if left not in (OUTSIDE, _UNLOGGED):
                # Reclaiming is one step in the model, and two changes of state in the server.
                passes += [left, "IDLE"] if left == "COMPLETED_LOCAL" else [left]
        calls, place = last["actor"][who]["calls"], last["turn"]["to"]
        # A server that has panicked cannot be asked for its handles.
        turns.append(Turn(who, calls, passes, place, {} if place == PANIC else _handles(last)))
    if trace.loops_to is not None:
        turns[-1] = replace(turns[-1], place=SPINNING)
    return turns


def _handles(state: State) -> Handles:
    used = [
        (owner, w["state"]) for (owner, _), w in state["handle"].items() if w["state"] != "IDLE"
    ]
    return {who: sorted(s for owner, s in used if owner == who) for who, _ in state["handle"]}


def _ending(turns: Sequence[Turn], last: State) -> str:
    if turns[-1].place in (SPINNING, PANIC):
        return SPINS if turns[-1].place == SPINNING else PANICS
    backends = last["actor"].values()
    asleep = [me for me in backends if me["asleep"][0]]
    at_rest = all(me in asleep or not (me["todo"] or me["batch"]) for me in backends)
    return HANGS if asleep and at_rest else ""
