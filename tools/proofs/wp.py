"""Proves one file of src/core/ with Frama-C WP.

frama-c exits with 0 whatever it proved, and trusts what it is told to, so its reports are read:
every property is valid, none is merely assumed, no smoke test fires, and each function
has a contract.
"""

import csv
import json
import re
import shlex
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from tools import toolchain
from tools.errors import ToolError
from tools.proofs import sources
from tools.proofs.contracts import contracts
from tools.proofs.sources import Function, Operator
from tools.proofs.tables import tables
from tools.proofs.verdict import Problem, Verdict
from tools.proofs.words import KINDS

GOAL_SECONDS = 10
LIBRARY = "FRAMAC_SHARE"
GOALS, PROPERTIES = "goals.json", "properties.tsv"

_KERNEL = ("-c11", "-machdep", "gcc_x86_64", "-warn-unsigned-overflow")
# With fewer provers at once, WP spends half of its time asleep between goals.
EVERY_PASS = ("-wp-rte", "-wp-definitions-terminate", "-wp-declarations-terminate", "-wp-par", "3")
# A smoke test passes when the prover gives up, which CVC4 does at once and Z3 only at its timeout.
# So Z3 gets a pass of its own, over what is left.
_FIRST_PASS = ("-wp", "-wp-prover", "cvc4", "-wp-smoke-tests")
_SECOND_PASS = ("-wp", "-wp-prover", "z3", "-wp-no-smoke-tests")

# A precondition is proved at each call, as a "precondition of" row of the caller.
_HYPOTHESES = ("precondition", "behavior assumption")
_LABEL = re.compile(r"(\w+): ")
_ASSUMPTION = re.compile(r"(?:@|;|\{)\s*(admit|axiom|axiomatic)\s")


def run_frama_c(root: Path, file: Path, workdir: Path, options: list[str]) -> None:
    # Frama-C finds relative paths from PWD, not from its working directory. It splits file names
    # and the preprocessor's options at commas, so neither holds a path that the user chose.
    command = ["env", "PWD=/proc/self/cwd", f"WR_CONTRACTS={workdir / 'contracts.h'}"]
    command += [f"WHY3CONFIG={toolchain.why3_configuration()}"]
    command += [str(toolchain.frama_c()), *_KERNEL, str(file)]
    command += ['-cpp-extra-args=-Isrc -include "$WR_CONTRACTS"']
    command += [*_FIRST_PASS, *options, "-wp-report-json", str(workdir / GOALS)]
    command += ["-then", *_SECOND_PASS, *options, "-wp-report-json", str(workdir / "retried.json")]
    command += ["-then", "-report-untried", "-report-csv", str(workdir / PROPERTIES)]
    for stale in (GOALS, PROPERTIES):
        (workdir / stale).unlink(missing_ok=True)
    done = subprocess.run(
        command, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    again = f"cd {shlex.quote(str(root))} && {shlex.join(command)}"
    (workdir / "frama-c.log").write_text(f"{again}\n\n{done.stdout}", "utf-8")
    if done.returncode:
        raise ToolError("Frama-C gave no answer\n" + "\n".join(done.stdout.splitlines()[-20:]))


def _obligations(report: Path, defined: Mapping[str, Function]) -> list[dict[str, str]]:
    """A callee's contract is left out: it is proved with the file that holds its body."""
    with report.open(encoding="utf-8", newline="") as lines:
        return [
            row
            for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
            if row["function"] in defined or row["property kind"] == "lemma"
            if row["property kind"] not in _HYPOTHESES and LIBRARY not in row["directory"]
        ]


def _assumptions(root: Path) -> Iterator[Problem]:
    for file in sources.core_files(root, "*.[ch]"):
        text = (root / file).read_text("utf-8")
        for match in _ASSUMPTION.finditer(text):
            line = text.count("\n", 0, match.start(1)) + 1
            yield Problem(f"{file}:{line}", match[1], "nothing may be assumed")


def _unproved(
    row: Mapping[str, str], defined: Mapping[str, Function], operators: Mapping[str, Operator]
) -> Problem:
    function, kind = row["function"], row["property kind"]
    label = _LABEL.match(row["property"])
    name = " ".join(filter(None, (function, kind, label and label[1])))
    reason = "not proved"
    if row["directory"].startswith("src/"):
        place = f"{row['directory']}/{row['file']}:{row['line']}"
        return Problem(place, name, f"{reason}: {row['property']}")
    if function in operators:
        reason += f" against {operators[function].name}, {operators[function].place}"
    return Problem(defined[function].place, name, reason)


def _smoke_tests(report: Path) -> Iterator[tuple[str, str, bool]]:
    """Each test's function and name, and whether it passed."""
    for function, goals in json.loads(report.read_text("utf-8")).get("wp:functions", {}).items():
        for goal, provers in goals.items():
            if "_wp_smoke_" in goal:
                counts = provers["wp:main"]
                name = re.sub(r"_s\d+$", "", goal.partition("_wp_smoke_")[2])
                yield function, name, counts.get("valid") == counts["total"]


def _generate_contracts(root: Path, file: Path, workdir: Path) -> dict[str, Operator]:
    """Writes contracts.h for the step functions that `file` sees, and returns their operators."""
    seen = {function.file for function in sources.functions(root, file)}
    needed = [tables(root, kind, workdir) for kind in KINDS if Path("src", kind.header) in seen]
    workdir.mkdir(parents=True, exist_ok=True)
    (workdir / "contracts.h").write_text("\n".join(map(contracts, needed)), "utf-8")
    return {table.operator.function: table.operator for each in needed for table in each.steps}


def prove(
    root: Path, file: Path, workdir: Path, only: str | None = None, seconds: int = GOAL_SECONDS
) -> Verdict:
    """Proves every function that `file` defines, or `only` that one, in `seconds` a goal."""
    operators = _generate_contracts(root, file, workdir)
    defined = {n: f for n, f in sources.definitions(root, file).items() if only in (None, n)}
    chosen = ["-wp-fct", only] if only else []
    run_frama_c(root, file, workdir, [*EVERY_PASS, "-wp-timeout", str(seconds), *chosen])
    rows = _obligations(workdir / PROPERTIES, defined)
    smoke = list(_smoke_tests(workdir / GOALS))
    problems = [
        Problem(defined[function].place, f"{function} smoke test {name}", "no input gets there")
        for function, name, passed in smoke
        if not passed
    ]
    # What is valid only under hypotheses fails too, but is not worth reading beside its cause.
    unproved = [row for row in rows if row["status"] != "Valid"]
    causes = [row for row in unproved if not row["status"].startswith("Partially")] or unproved
    problems += [_unproved(row, defined, operators) for row in causes]
    promised = {row["function"] for row in rows if row["property kind"] == "postcondition"}
    problems += [
        Problem(function.place, name, "it has no contract with an `ensures` clause")
        for name, function in defined.items()
        if name not in promised
    ]
    problems += _assumptions(root)
    if not rows and not problems:
        problems.append(Problem(f"{file}:1", file.name, "WP found nothing to prove"))
    functions = f"{len(defined)} function{'s' * (len(defined) != 1)}"
    summary = f"{functions}, {len(rows)} properties, {len(smoke)} smoke tests"
    return Verdict(summary, problems)
