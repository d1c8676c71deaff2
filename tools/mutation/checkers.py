"""What a mutant of the library is put before, cheapest first.

Each is a part of `make verify` or `make test`, some with fewer seeds, so each kill is theirs too.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from tools import library
from tools.concurrent import cbmc, program
from tools.concurrent.harnesses import Harness, cuts, harnesses
from tools.conformance import record, selection
from tools.conformance.suite import SHAPES
from tools.conformance.traces import Run, Shape
from tools.conformance.validate import validate
from tools.memory import build as relacy
from tools.memory import search
from tools.model import modules
from tools.mutation import drivers
from tools.mutation.mutants import functions
from tools.mutation.verdicts import SURVIVED
from tools.paths import ROOT, files
from tools.proofs.verdict import PROBE
from tools.simulator import build as simulator
from tools.simulator.coverage import line_coverage
from tools.simulator.run import run_seeds
from tools.simulator.suite import SEEDS

TRACE_SEEDS = 200
RELACY_SEARCH = search.Search("random", 1000)


@dataclass(frozen=True)
class Checker:
    """Both functions take the root of a copy. They read `inputs` and `settings` too."""

    kind: str
    name: str
    inputs: Sequence[Path]
    settings: object
    verdict: Callable[[Path], str]
    reached: Callable[[Path], Collection[str]]  # the library's functions that it can run


def _simulate(root: Path) -> str:
    built = simulator.build(root)
    outcome = run_seeds(built, SEEDS)
    return f"{outcome.kind} at seed {outcome.seed}" if outcome.kind else SURVIVED


@cache
def _simulated_functions(_: Path) -> set[str]:
    found = set()
    for file, lines in line_coverage(SEEDS).items():
        text = (ROOT / file).read_text("utf-8")
        for function in functions(text):
            first, last = (text.count("\n", 0, at) + 1 for at in (function.start, function.end))
            if any(lines.get(line) for line in range(first, last + 1)):
                found.add(function.name)
    return found


@cache
def _unmutated_runs(shape: Shape) -> list[Run]:
    return record.seeds(shape, range(TRACE_SEEDS))


def _validate(shape: Shape, root: Path) -> str:
    """A run that the mutation does not change is left to `make conformance`."""
    pairs = zip(record.seeds(shape, range(TRACE_SEEDS), root), _unmutated_runs(shape), strict=True)
    runs = [run for run, unmutated in pairs if run != unmutated]
    if failed := [run.outcome for run in runs if run.outcome != "passed"]:
        return failed[0]
    if not runs:
        return SURVIVED
    return validate(selection.novel(runs), root / "traces").rejection.partition("\n")[0]


def _prove(harness: Harness, root: Path) -> str:
    """A lost probe is no kill: one harmless extra round of a loop that is cut can lose it."""
    names = (problem.name for problem in cbmc.prove(root, harness, root / "cbmc").problems)
    return next((name for name in names if not name.startswith(PROBE)), SURVIVED)


def _harness_reach(harness: Harness, root: Path) -> set[str]:
    return program.reached(root, harness, root / "cbmc")


def _search(root: Path) -> str:
    built = relacy.build(root)
    failures = (search.run(built, each, RELACY_SEARCH).failure for each in search.scenarios())
    try:
        return next(filter(None, failures), SURVIVED)
    except search.CrashError as error:
        return str(error).partition("\n")[0]


def _relacy_functions(root: Path) -> set[str]:
    """All that it compiles, which is more than it runs."""
    compiled = set(library.files(root)) - {root / relacy.LEFT_OUT}
    return {function.name for file in compiled for function in functions(file.read_text("utf-8"))}


def checkers() -> Iterator[Checker]:
    simulated = files("tests/simulator/**/*.[ch]")
    yield Checker("simulator", "seeds", simulated, SEEDS, _simulate, _simulated_functions)

    for source in files("tests/drivers/*.c"):
        name = source.stem
        inputs = [source, *files("tests/drivers/support/*", "mk/build.mk")]
        run, reached = partial(drivers.verdict, name), partial(drivers.reached, name)
        if settings := drivers.settings_of(name):
            yield Checker("drivers", name, inputs, settings, run, reached)

    traced = files("tests/conformance/*")
    traced += [*simulated, *sorted(modules.closure("Trace"))]
    for name, shape in SHAPES.items():
        run = partial(_validate, shape)
        yield Checker("traces", name, traced, (shape, TRACE_SEEDS), run, _simulated_functions)

    modelled = files("spec/*.tla", "proofs/*.tla", "proofs/concurrent/*.tla")
    for harness in sorted((each for each in harnesses() if not each.deep), key=lambda h: h.cost):
        inputs = [ROOT / harness.source, *program.model_files(), *modelled]
        run, reached = partial(_prove, harness), partial(_harness_reach, harness)
        yield Checker("CBMC", harness.name, inputs, (harness, cuts()), run, reached)

    inputs = files("proofs/memory/*")
    yield Checker("Relacy", "scenarios", inputs, RELACY_SEARCH, _search, _relacy_functions)
