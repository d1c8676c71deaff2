"""The checks of `make proofs`. Each leaves its generated files and logs in build/proofs/NAME/."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from tools import seeded
from tools.checks import Check, row
from tools.paths import BUILD, ROOT, files
from tools.proofs import cbmc, sources, wp
from tools.proofs.verdict import Problem, Verdict
from tools.proofs.words import KINDS
from tools.wp import gate, tree

# The true goals take a small part of this; a false one takes all of it.
SEEDED_GOAL_SECONDS = 2


def _check(
    name: str,
    claim: str,
    checker: str,
    bound: str,
    cost: float,
    prove: Callable[[Path], Verdict],
    entry: object = None,
) -> Check:
    inputs = [*files(sources.CORE / "**/*"), *sources.proof_files()]
    check = partial(row, checker=checker, tags=("proofs", checker.lower()), inputs=inputs)
    return check(
        name, claim, bound, lambda: prove(BUILD / "proofs" / name).outcome(), cost=cost, entry=entry
    )


def _coverage(_: Path) -> Verdict:
    count = sum(len(sources.implemented_operators(ROOT, kind)) for kind in KINDS)
    return Verdict(f"{count} operators", sources.gaps(ROOT))


def _wp_checks() -> Iterator[Check]:
    modules = {kind.source: kind.module for kind in KINDS}
    for file in sources.core_files(ROOT, "*.c"):
        if file != sources.PACKING:
            does = f"computes {modules[file]}" if file in modules else "meets its contracts"
            claim = f"{file.name} {does}, with no run-time error"
            prove = partial(wp.prove, ROOT, file)
            cost = 30 if file in modules else 5
            yield _check(f"wp-{file.stem}", claim, "WP", "all inputs", cost, prove)


def _cbmc_checks() -> Iterator[Check]:
    words = "all 2^64 words"
    for kind in KINDS:
        claim = f"A stored {kind.name} changes as {kind.module} says"
        prove = partial(cbmc.prove_steps, ROOT, kind)
        yield _check(f"cbmc-{kind.name}", claim, "CBMC", words, 3, prove)
    claim = "Words and wait references survive packing"
    yield _check("cbmc-packing", claim, "CBMC", words, 1, partial(cbmc.prove_packing, ROOT))


def _catch(
    bug: seeded.SeededBug, checker: str, function: str, caught: str, workdir: Path
) -> Verdict:
    copy = seeded.copy_tree(workdir / "tree", bug.edits, sources.PROVED_FOLDERS)
    kind = next(kind for kind in KINDS if function.startswith(f"wr_{kind.name}_"))
    if checker == "WP":
        found = wp.prove(copy, kind.source, workdir, function, SEEDED_GOAL_SECONDS).problems
    else:
        found = cbmc.prove_steps(copy, kind, workdir, function).problems
    if any(caught in problem.name for problem in found):
        return Verdict(f"caught by {caught}", [])
    reported = ", ".join(problem.name for problem in found) or "nothing"
    return Verdict("", [Problem(function, caught, f"missed {bug.name}, and reported {reported}")])


def _seeded_checks() -> Iterator[Check]:
    concurrent = gate.obligations(tree.sources_alone(ROOT))
    for checker in ("WP", "CBMC"):
        for bug, function, caught in seeded.caught_by(checker.lower()):
            if function in concurrent:
                continue  # tools.wp.suite plants it
            name = f"{checker.lower()}-seeded-{bug.name}"
            catch = partial(_catch, bug, checker, function, caught)
            yield _check(name, bug.title, checker, "must fail", 5, catch, bug)


def checks() -> list[Check]:
    claim = "Each operator has its C function, and each core function its checker"
    coverage = _check("core-coverage", claim, "gcc", "src/core/", 1, _coverage)
    return [coverage, *_wp_checks(), *_cbmc_checks(), *_seeded_checks()]
