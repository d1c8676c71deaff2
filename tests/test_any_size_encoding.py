"""The encoder and TLC give invariants and actions the same values, on the specification itself."""

import random
import re
from collections import Counter
from collections.abc import Mapping
from functools import cache

import pytest

from tests.any_size.concrete import World, encoded
from tools.any_size import bounded, laws, syntax, terms, values
from tools.any_size.claims import Claims
from tools.any_size.groups import GROUPS, PROTOCOL
from tools.any_size.solver import Solver
from tools.any_size.system import System, clauses
from tools.model import modules, runs
from tools.tla.tlc import Simulation, run_tlc
from tools.tla.values import Function, format_value

INSTANCES = ("own-join", "worker-detach", "killed", "write-new", "write-forgetting-sync")
SIMULATION = Simulation(traces=40, depth=120)
MUTATED_STATES = 16
ABOUT_ENABLED = ("AcquireNeverFails", "DeadlockFree", "WaitsLeadToAStep")


@pytest.fixture(scope="module")
def system():
    return System(syntax.read(modules.find(PROTOCOL.module)), careful=True)


@pytest.fixture(scope="module")
def solver():
    with Solver() as started:
        yield started


def record_of(names, suffix=""):
    return f"[{', '.join(f'{name} |-> {name}{suffix}' for name in names)}]"


def actions_for_which(operator):
    actions = modules.actions_of_next(PROTOCOL.with_bugs).items()
    return " \\cup ".join(f'(IF {operator}({s}) THEN {{"{a}"}} ELSE {{}})' for a, s in actions)


def first_steps(system, instance, wanted, folder):
    """The first step of each wanted action: its two states, the actions that were enabled, and
    those that it is of."""
    states = (record_of(system.state), record_of(system.variables, "'"))
    lines = [
        f"ASSUME TLCSet(1, {format_value(wanted)})",
        f"TakenActions == {actions_for_which('')}",
        f"EnabledActions == {actions_for_which('ENABLED ')}",
        "Note == IF TakenActions \\cap TLCGet(1) = {} THEN TRUE",
        f"        ELSE PrintT(<<{', '.join(states)}, EnabledActions, TakenActions>>)",
        "             /\\ TLCSet(1, TLCGet(1) \\ TakenActions)",
    ]
    watcher = runs.write_module(folder, "Steps", [instance.module], lines)
    config = runs.constants_section(instance) + "INIT Init NEXT Next ACTION_CONSTRAINT Note"
    result = run_tlc(watcher, config, folder, simulation=SIMULATION)
    assert result.passed, result.summary()
    return [(instance, *step) for step in result.printed]


@pytest.fixture(scope="module")
def steps(system, tmp_path_factory):
    known = {check.name.removesuffix("-helpers"): check for check in bounded.instances(PROTOCOL)}
    found, wanted = [], {*modules.actions_of_next(PROTOCOL.with_bugs)}
    for name in INSTANCES:
        found += first_steps(system, known[name], wanted, tmp_path_factory.mktemp(name))
        wanted -= {action for *_, taken in found for action in taken}
    return found


@cache
def definitions():
    return modules.definitions(PROTOCOL.module)


@cache
def is_overridden(action, overrides):
    """A model narrows some choices, so there TLC has fewer steps than the specification."""
    known, reached = definitions(), [action]
    for name in reached:
        words = set(re.findall(r"\w+", known[name].body)) & known.keys()
        reached += sorted(words - set(reached))
    return not set(overrides).isdisjoint(reached)


def is_step(world, solver, system, way, after):
    for mover in world.actors:
        if world.moved_by(mover).ground(way.guard.term, {}) is not terms.FALSE:
            same = (
                values.equality(way.state[name], encoded(after[name], like)).term
                for name, like in system.variables.items()
            )
            if world.allows(solver, terms.and_(way.guard.term, *same)):
                return True
    return False


def starts_from(way):
    """The tasks that its guard looks for first."""
    tests = (t for t in terms.subterms(way.guard.term) if t.op == "=")
    ops = (t.args for t in tests if t.args[0].label == "actor[].todo[].op")
    return {op.label for task, op in ops if task.args[1] is terms.ONE}


def test_actions(system, solver, steps):
    """Each step is also put to the other actions that serve one of its actors' first tasks."""
    ways = {way: starts_from(way) for way in system.steps if not way.impossible}
    agreed, refused = set(), 0
    for instance, before, after, _, taken in steps:
        world = World(system, before)
        for action in taken:
            own = (way for way in ways if way.action == action)
            assert any(is_step(world, solver, system, way, after) for way in own), action
            agreed.add(action)
        tasks = {actor["todo"][0]["op"] for actor in before["actor"].values() if actor["todo"]}
        for way in (way for way, ops in ways.items() if ops & tasks and way.action not in taken):
            if not is_overridden(way.action, tuple(instance.constants)):
                assert not is_step(world, solver, system, way, after), (way.action, taken)
                refused += 1
    assert len(agreed) >= 90
    assert refused >= 60


def test_enabled(system, solver, steps, tmp_path):
    """Where a model narrows an action's choices, TLC may find it disabled when it is not."""
    everything = modules.actions_of_next(PROTOCOL.module).items()
    actions = {action: step for action, step in everything if not is_overridden(action, ("Calls",))}
    lines = [f"Enables{action} == ENABLED ({step})" for action, step in actions.items()]
    module = syntax.read(runs.write_module(tmp_path, "Enabled", [PROTOCOL.module], lines))
    claims = Claims(System(module, careful=True))
    enabled = {a: claims.truth(*clauses(module, f"Enables{a}")).term for a in actions}
    seen = set()
    for instance, before, _, by_tlc, _ in steps:
        world = World(system, before)
        for action, claim in enabled.items():
            if not is_overridden(action, tuple(instance.constants)):
                assert world.allows(solver, claim) == (action in by_tlc), action
                seen.add((action, action in by_tlc))
    assert sum((action, False) in seen for action, holds in seen if holds) >= 35


def mutated(value, chance, words):
    """One scalar differs, or one collection has lost an element. The type is the same."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + 1 if value < 1 else value - 1
    if isinstance(value, str):
        return chance.choice(words)
    if isinstance(value, Mapping):
        key = chance.choice(sorted(value, key=str))
        return Function({**value, key: mutated(value[key], chance, words)})
    if isinstance(value, tuple) and value:
        place = chance.randrange(len(value))
        return (*value[:place], mutated(value[place], chance, words), *value[place + 1 :])
    return frozenset(sorted(value, key=str)[1:]) if isinstance(value, frozenset) else value


def mutant(state, chance):
    words = ["Unpin", "Define", "Wake", "STAGED", "IDLE", "kernel", "none", "write", "A"]
    changed = dict(state)
    for _ in range(chance.randint(3, 12)):
        name = chance.choice(["header", "frame", "lock", "handle", "io", "actor", "actor", "file"])
        changed[name] = mutated(changed[name], chance, words)
    return changed


def by_tlc(system, instance, asked, folder):
    """For each state, the value of each of its definitions."""
    lines = ["VARIABLE sample", "Samples =="]
    for number, (state, names) in enumerate(asked):
        given = [f"{name} = {format_value(state[name])}" for name in system.variables]
        shown = f"PrintT(<<{number}, {record_of(names)}>>)"
        lines.append("    \\/ " + " /\\ ".join([f"sample = {number}", *given, shown]))
    lines.append("Stay == UNCHANGED <<vars, sample>>")
    module = runs.write_module(folder, "Values", [instance.module], lines)
    result = run_tlc(module, runs.constants_section(instance) + "INIT Samples NEXT Stay", folder)
    assert result.passed, result.summary()
    return [found for _, found in sorted(result.printed, key=lambda pair: pair[0])]


def test_invariants(system, solver, steps, tmp_path):
    """TLC stops at an expression that is undefined, so this tests `defined` as well."""
    chance = random.Random(2)
    instance = steps[-1][0]
    states = [before for each, before, *_ in steps if each is instance]
    states = states[:2] + [mutant(chance.choice(states), chance) for _ in range(MUTATED_STATES)]
    claims = {}
    of_protocol = [group for group in GROUPS.values() if group.subject == PROTOCOL]
    for name in (name for g in of_protocol for name in (g.helpers, g.properties)):
        for clause in (c for c in clauses(system.module, name) if c.name not in ABOUT_ENABLED):
            earlier = claims.get(clause.name, values.YES)
            claims[clause.name] = values.conjunction((earlier, system.holds(clause)))
    worlds = [World(system, state) for state in states]
    defined = [
        [name for name, c in claims.items() if not world.allows(solver, terms.not_(c.defined))]
        for world in worlds
    ]
    found = by_tlc(system, instance, zip(states, defined, strict=True), tmp_path)
    seen = Counter()
    for world, answers in zip(worlds, found, strict=True):
        for name, holds in answers.items():
            claim = claims[name].term if holds else terms.not_(claims[name].term)
            assert world.allows(solver, claim), name
            if world.allows(solver, terms.not_(claim)):  # The laws fix a sum only up to one term.
                assert any(law.startswith("sum") for law in laws.needed([claim])), name
                seen["open"] += 1
            seen[holds] += 1
    assert all(found[0].values()) and found[0].keys() == claims.keys()
    assert seen[False] >= 30 and seen["open"] <= seen.total() // 20, seen
