"""The rows of `make proofs ONLY=wp` for the concurrent code: one a file, and one a seeded bug."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from tools import library, seeded
from tools.checks import Check, row
from tools.concurrent import tables
from tools.errors import ToolError
from tools.paths import ROOT, files
from tools.proofs import sources
from tools.proofs.verdict import Problem, Verdict
from tools.wp import gate, proof, tree

BOUND = "any size"
SECONDS_A_FUNCTION = 8
# `make verify` has time for these files and seeded bugs. `make verify-deep` has the others.
READ_PATH = (
    "aio",
    *(f"buffer/{name}" for name in ("buffer_io", "content_lock", "header", "host_io")),
    *(f"buffer/{name}" for name in ("peek", "read", "run", "terminate")),
)
QUICK_BUGS = ("B4", "changed-guarantee")


@cache
def _shipped() -> tree.Tree:
    return tree.read(ROOT)


def _prove(names: Sequence[str]) -> str:
    goals, failures = 0, []
    for name in names:
        try:
            goals += proof.goals(_shipped(), name)
        except ToolError as error:
            failures.append(str(error))
    if failures:
        raise ToolError("\n".join(failures))
    return f"{len(names)} function{'s' * (len(names) != 1)}, {goals} goals"


def _smoke(names: Sequence[str]) -> str:
    """A helper's line may be dead for one caller. It must not be for all that are proved."""
    program, problems = _shipped().program, []
    for name in names:
        for function, line in sorted(proof.dead_code(_shipped(), name)):
            users = gate.users(program, function)
            part = program.functions[function].definition
            if part and all((function, line) in proof.dead_code(_shipped(), f) for f in users):
                place = f"{part.file}:{max(part.line + line, part.line)}"
                problems.append(Problem(place, f"{function} smoke test", "no input gets there"))
    return Verdict("no contradiction, and no dead code", problems).outcome()


def _gate() -> str:
    count = len(gate.proved(_shipped().program))
    return Verdict(f"{count} functions", gate.problems(ROOT, _shipped())).outcome()


def _catch(bug: seeded.SeededBug, function: str, clause: str) -> str:
    folders = ("spec", "proofs", "src")
    copy = seeded.copy_tree(proof.WORK / f"seeded-{bug.name}", bug.edits, folders)
    found = proof.unproved(tree.read(copy), function)
    if not any(clause in problem.name for problem in found):
        reported = ", ".join(problem.name for problem in found) or "nothing"
        raise ToolError(f"{clause} of {function} missed {bug.name}; WP reported {reported}")
    return f"caught by {clause}"


def _is_deep(file: Path) -> bool:
    stem = file.relative_to("src").with_suffix("")
    return not any(stem.is_relative_to(part) for part in READ_PATH)


def _rows(check: Callable[..., Check]) -> Iterator[Check]:
    # Without the generated contracts, so that listing the rows does not run TLC.
    obligations = gate.obligations(tree.sources_alone(ROOT))
    by_file = defaultdict(list)
    for name, definition in obligations.items():
        by_file[definition.file.with_suffix("")].append(name)
    for stem, names in sorted(by_file.items()):
        label, cost = "-".join(stem.parts[1:]), SECONDS_A_FUNCTION * len(names)
        claim = f"{stem.relative_to('src')} meets its contracts, with no run-time error"
        yield check(
            f"wp-{label}", claim, BOUND, partial(_prove, names), cost=cost, deep=_is_deep(stem)
        )
        claim = f"The proof of {stem.relative_to('src')} is not vacuous"
        yield check(f"wp-smoke-{label}", claim, BOUND, partial(_smoke, names), cost=cost, deep=True)
    for bug, function, clause in seeded.caught_by("wp"):
        if function in obligations:
            catch, deep = partial(_catch, bug, function, clause), bug.name not in QUICK_BUGS
            yield check(
                f"wp-seeded-{bug.name}",
                bug.title,
                "must fail",
                catch,
                cost=20,
                deep=deep,
                entry=bug,
            )


def inputs() -> list[Path]:
    own = [*library.files(ROOT), *files(tree.FOLDER / "**/*"), ROOT / "requirements/z3.txt"]
    return [*own, *tables.inputs(ROOT), *sources.proof_files()]


def checks() -> list[Check]:
    check = partial(row, checker="WP", tags=("proofs", "wp"), inputs=inputs())
    claim = "Each callee of a proved function is proved, or listed as trusted"
    whole = check("wp-gate", claim, "src/", _gate, inputs=[*inputs(), ROOT / gate.SOUNDNESS])
    return [whole, *_rows(check)]
