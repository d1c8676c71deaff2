"""Runs a CBMC harness over shipped sources. Every check must hold and every probe be reached."""

import json
import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tools import toolchain
from tools.errors import ToolError
from tools.process import attempt
from tools.proofs import sources
from tools.proofs.c_tables import c_tables
from tools.proofs.tables import tables
from tools.proofs.verdict import PROBE, Problem, Verdict
from tools.proofs.words import WordKind

# Bounds, pointers, shifts, signed overflow, bodies and unwinding are checked by default.
_OPTIONS = ("-Isrc", "-Iproofs/cbmc", "-D__CPROVER__", "--drop-unused-functions", "--json-ui")


def _inputs(failure: Any) -> Iterator[str]:
    """The values that the failing function gave its scalar variables."""
    function = failure["sourceLocation"].get("function")
    for step in failure.get("trace", ()):
        here = step.get("sourceLocation", {}).get("function") == function
        named = "$" not in step.get("lhs", "$") and not step["lhs"].startswith("return_value")
        if here and named and not step["hidden"] and "data" in step["value"]:
            yield f"{step['lhs']}={step['value']['data']}"


def _problem(result: Any) -> Problem | None:
    name, location = result["description"], result["sourceLocation"]
    place = f"{location.get('file')}:{location.get('line')}"
    if name.startswith(PROBE):
        return (
            None if result["status"] == "FAILURE" else Problem(place, name, "no input gets there")
        )
    if result["status"] == "SUCCESS":
        return None
    values = dict(assignment.split("=", 1) for assignment in _inputs(result))
    example = ", ".join(f"{variable} = {value}" for variable, value in values.items())
    return Problem(place, name, f"fails with {example}" if example else result["status"].lower())


def run(root: Path, files: Sequence[Path], workdir: Path) -> Verdict:
    """`files` are the harness, which has `main`, and the sources that it calls."""
    # CBMC puts file names into a shell line, so they leave out the path that the user chose.
    relative = (os.path.relpath(root / file, root) for file in files)
    command = [str(toolchain.cbmc()), *_OPTIONS, *relative]
    done = attempt(*command, cwd=root)
    workdir.mkdir(parents=True, exist_ok=True)
    (workdir / "cbmc.sh").write_text(f"cd {shlex.quote(str(root))} && {shlex.join(command)}\n")
    try:
        messages = json.loads(done.stdout)
    except json.JSONDecodeError as error:
        raise ToolError(f"CBMC stopped with status {done.returncode}\n{done.stderr}") from error
    results = [result for message in messages for result in message.get("result", ())]
    probes = sum(result["description"].startswith(PROBE) for result in results)
    if not probes or probes == len(results):
        errors = (m["messageText"] for m in messages if m.get("messageType") == "ERROR")
        raise ToolError(
            "\n".join([f"CBMC found no check and probe in {files[0]}", *errors, done.stderr])
        )
    summary = f"{len(results) - probes} properties, {probes} probes"
    return Verdict(summary, [problem for problem in map(_problem, results) if problem])


def prove_packing(root: Path, workdir: Path) -> Verdict:
    return run(root, [sources.PACKING_HARNESS, sources.PACKING], workdir)


def prove_steps(root: Path, kind: WordKind, workdir: Path, only: str | None = None) -> Verdict:
    """Compares each step with its table, or `only` that function."""
    printed = tables(root, kind, workdir).narrowed_to(only)
    workdir.mkdir(parents=True, exist_ok=True)
    harness = workdir / "tables.c"
    harness.write_text(c_tables(printed), "utf-8")
    verdict = run(root, [harness, kind.source, sources.PACKING], workdir)

    operators = {table.operator.name: table.operator for table in printed.steps}
    functions = sources.definitions(root, kind.source)

    def in_the_sources(problem: Problem) -> Problem:
        """Points at the function and its operator, and not at the generated comparison."""
        if not (operator := operators.get(problem.name.split()[0])):
            return problem
        reason = f"against {operator.place}, {problem.reason}"
        return replace(problem, place=functions[operator.function].place, reason=reason)

    rows = sum(len(table.rows) for table in printed.steps)
    summary = f"{len(operators)} steps, {rows} rows, {verdict.summary}"
    return Verdict(summary, [in_the_sources(problem) for problem in verdict.problems])
