"""`make model ONLY=any-size`: a row for each group of properties, and two that test the proofs."""

import subprocess
import sys
from functools import partial
from pathlib import Path

from tools import toolchain
from tools.any_size import bounded
from tools.any_size.groups import GROUPS, PROTOCOL
from tools.any_size.hints import HINTS_FILE
from tools.any_size.seeded import BUGS_FILE
from tools.checks import Check, row
from tools.errors import ToolError
from tools.model import catalog, modules
from tools.paths import ROOT

_PROVER = [Path(__file__).with_name("__main__.py"), ROOT / "requirements/z3.txt", HINTS_FILE]

_row = partial(row, tags=["any-size"])


def _run_prover(task: str) -> str:
    toolchain.tlc_classpath()
    toolchain.z3()
    command = [sys.executable, "-m", "tools.any_size", task]
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    if done.returncode:
        raise ToolError(done.stdout.strip() or f"the prover ended with status {done.returncode}")
    return done.stdout.strip()


def checks() -> list[Check]:
    if not modules.closure(PROTOCOL.module):
        return []
    planted = {path for g in GROUPS.values() for path in modules.closure(g.subject.with_bugs)}
    models = [*sorted(planted), catalog.catalog_file()]
    proofs = [
        _row(
            f"any-size-{name}",
            group.claim,
            f"any size, given {', '.join(group.assumed)}" if group.assumed else "any size",
            partial(_run_prover, name),
            checker="Z3",
            inputs=[*modules.closure(group.subject.module), *_PROVER],
            cost=group.cost,
        )
        for name, group in GROUPS.items()
    ]
    bugs = _row(
        "any-size-bugs",
        "Seeded bugs fail those proofs",
        "must fail",
        partial(_run_prover, "bugs"),
        checker="Z3",
        inputs=[*models, *_PROVER, BUGS_FILE],
        cost=70,
    )
    helpers = _row(
        "any-size-helpers",
        "Their helper invariants hold in the models",
        "the instances that take every action",
        bounded.check_helpers,
        checker="TLC",
        inputs=models,
        cost=150,
        deep=True,
    )
    return [*proofs, bugs, helpers]
