"""Runs Frama-C WP on some functions of a program, and reads what it could not prove."""

import json
import re
import shlex
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from tools import toolchain
from tools.errors import ToolError
from tools.process import attempt
from tools.proofs.verdict import Problem
from tools.wp import failures
from tools.wp.tree import FOLDER
from tools.wp.unit import MAIN, Unit

# Limits on Z3's own count of its work, so that a busy machine gives the same verdict.
GOAL_WORK = 62_000_000
SMOKE_WORK = 300_000

_OPTIONS = (
    *("-no-autoload-plugins", "-load-module", "wp,rtegen,report"),
    *("-c11", "-machdep", "gcc_x86_64", "-no-warn-pointer-downcast"),
    "-rte-no-pointer-call",  # a `calls` annotation shows more
    *("-wp-model", "Typed+cast", "-wp-timeout", "120", "-wp-smoke-timeout", "120"),
    *("-wp-warn-key", "pedantic-assigns=inactive", "-wp-no-warn-memory-model"),
    *("-wp-no-ground", "-wp-no-pruning"),  # these take long, and settle nothing more
    "-wp-no-filter",  # it would drop the fields of an initialised struct
    *("-wp-par", "3"),  # with fewer, WP spends most of its time asleep between goals
)
_PREPROCESSOR = (
    f"-Isrc -I{FOLDER} -I{FOLDER}/include -D_Alignof=__alignof__ -DWR_HAVE_LIBURING"
    " -DWR_ATOMIC_SHIM='\"shim.h\"'"
)
_SMOKE = re.compile(r"^\[wp\] (\S+):(\d+): Warning: Failed smoke-test", re.M)
_NO_CONTRACT = re.compile(r"Neither code nor specification for function (\w+)")
_NOISE = re.compile(r".*Warning: \n  (Cast with|Neither code|Ignoring call).*\n(   .*\n)*")
# After any of these, WP has put something of its own in place of what it could not translate.
_MISREADINGS = re.compile(
    r"^.*(?:No code nor implicit|Why3 Error|Missing 'calls'|not yet impl"
    r"|[Uu]nion|Ignoring (?!call via)|ignoring|Calling undeclared).*$",
    re.M,
)


@dataclass(frozen=True)
class Findings:
    goals: int
    problems: list[Problem]


def _configure_why3(workdir: Path, work: int) -> Path:
    drivers = workdir / FOLDER / "why3-drivers"  # z3.drv imports one of them
    drivers.unlink(missing_ok=True)
    drivers.symlink_to(toolchain.why3_data() / "drivers")
    (workdir / "why3.conf").write_text(
        f"{toolchain.why3_settings(megabytes=4000)}"
        '[prover]\nname = "Z3"\nversion = "5"\nshortcut = "z3"\n'
        f'command = "sh -c \'. \\"$WR_PROOFS/solve.sh\\"\' solve {work} %f"\n'
        f'driver = "./{FOLDER}/z3.drv"\n',
        "utf-8",
    )
    return workdir / "why3.conf"


def _run(unit: Unit, workdir: Path, work: int, options: Collection[str]) -> str:
    """Frama-C's log."""
    for file, text in unit.files.items():
        (workdir / file).parent.mkdir(parents=True, exist_ok=True)
        (workdir / file).write_text(text, "utf-8")
    objects = re.findall(r"\bthe_\w+", unit.files[FOLDER / "objects.h"])
    # Frama-C finds relative paths from PWD, and splits its options at commas.
    command = ["env", "PWD=/proc/self/cwd", f"WHY3CONFIG={_configure_why3(workdir, work).name}"]
    command += [
        f"WR_Z3={toolchain.z3()}",
        f"WR_PROOFS={workdir / FOLDER}",
        str(toolchain.frama_c()),
    ]
    command += [str(MAIN), f"-cpp-extra-args=-I. {_PREPROCESSOR}"]
    command += [*_OPTIONS, "-wp-alias-vars", ",".join(sorted(set(objects)))]
    command += [f"-inline-calls={','.join(sorted(unit.helpers))}"]
    command += ["-wp", "-wp-prover", "z3", "-wp-fct", unit.function.name, *options]
    done = attempt(*command, cwd=workdir)
    again = f"cd {shlex.quote(str(workdir))} && {shlex.join(command)}"
    (workdir / "frama-c.log").write_text(f"{again}\n\n{done.stdout}{done.stderr}", "utf-8")
    if done.returncode:
        last = _NOISE.sub("", done.stdout).splitlines()[-20:] + done.stderr.splitlines()[:10]
        raise ToolError("\n".join(["Frama-C gave no answer", *last]))
    if misread := _MISREADINGS.search(done.stdout):
        raise ToolError(f"WP cannot take this as it is\n{misread[0]}\nSee {workdir}/frama-c.log")
    if bare := set(_NO_CONTRACT.findall(done.stdout)) - unit.only_named:
        raise ToolError(f"a callee has no contract: {', '.join(sorted(bare))}")
    return done.stdout


def prove(
    unit: Unit, workdir: Path, work: int = GOAL_WORK, options: Collection[str] = ()
) -> Findings:
    """The count of goals decides. The list of properties only says where the unproved ones are."""
    name, definition = unit.function.name, unit.function.definition
    for stale in ("goals.json", "properties.tsv"):
        (workdir / stale).unlink(missing_ok=True)
    reports = ["-wp-report-json", "goals.json", "-then", "-report-csv", "properties.tsv"]
    _run(unit, workdir, work, ["-wp-rte", *options, *reports])
    goals = json.loads((workdir / "goals.json").read_text("utf-8")).get("wp:functions", {})
    counts = {goal: each["wp:main"] for goal, each in goals.get(name, {}).items()}
    total = counts.pop("wp:section", {"total": 0})["total"]
    unproved = [goal for goal, each in counts.items() if each.get("valid") != each["total"]]
    place = definition.place if definition else name
    if not total:
        return Findings(0, [Problem(place, name, "WP found nothing to prove")])
    placed = list(failures.placed(workdir / "properties.tsv", name, unproved)) if unproved else []
    return Findings(total, placed or [Problem(place, goal, "not proved") for goal in unproved])


def dead_lines(unit: Unit, workdir: Path) -> set[tuple[Path, int]]:
    """Where WP's smoke tests show that no input gets to."""
    kinds = ("ensures", "requires", "assigns", "assert", "invariant", "variant", "exits")
    # What follows a call is tested anyway.
    options = ["-wp-smoke-tests", "-wp-no-smoke-dead-call", f"-wp-prop=-@{',-@'.join(kinds)}"]
    log = _run(unit, workdir, SMOKE_WORK, options)
    contract = unit.function.contract
    # WP passes over a function that has no precondition and calls nothing.
    if "Smoke-test" not in log and contract and "requires " in contract.text:
        raise ToolError(f"WP ran no smoke test of {unit.function.name}")
    return {(Path(file), int(line)) for file, line in _SMOKE.findall(log)}
