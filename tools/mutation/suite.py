"""The mutation checks of `make verify-deep`. Each lists its verdicts in build/mutation/NAME.txt."""

import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from tools.checks import Check
from tools.mutation import core, library
from tools.mutation.checkers import checkers
from tools.mutation.mutants import Mutant, of_folders
from tools.mutation.tree import copy_of
from tools.mutation.verdicts import SURVIVED, WORK, Verdicts, files
from tools.paths import ROOT
from tools.proofs.sources import CORE
from tools.results import Result, Status

FEWEST_KILLS = 90


def _write_verdicts(name: str, found: Mapping[Mutant, str]) -> None:
    lines = (f"{mutant}\n    {verdict or 'SURVIVED'}\n" for mutant, verdict in found.items())
    (WORK / f"{name}.txt").write_text("".join(lines), "utf-8")


def _tally(found: Mapping[Mutant, str]) -> str:
    kills = Counter(verdict.partition(":")[0] for verdict in found.values() if verdict != SURVIVED)
    shares = ", ".join(f"{checker} {count}" for checker, count in kills.most_common())
    return f"{kills.total()} of {len(found)} killed ({shares})"


def check_core() -> Result:
    start, name = time.monotonic(), "mutants-core"
    with copy_of(str(CORE), "proofs/cbmc") as root:
        found = core.judge(root, of_folders(root, [CORE]), Verdicts())
    _write_verdicts(name, found)
    faults = core.faults(found, core.equivalents())
    outcome = f"{_tally(found)}; {len(faults) or 'no'} unexplained"
    status = Status.FAILED if faults or not found else Status.PASSED
    claim = "The proofs kill every mutant of the core that is not equivalent"
    seconds = time.monotonic() - start
    return Result(
        name, claim, "WP, CBMC", "all mutants", status, outcome, seconds, "\n".join(faults)
    )


def library_result(name: str, found: Mapping[Mutant, str], seconds: float) -> Result:
    survivors = sorted(str(mutant) for mutant, verdict in found.items() if verdict == SURVIVED)
    status = Status.PASSED if len(found) - len(survivors) >= FEWEST_KILLS else Status.FAILED
    claim = f"The checks together kill {FEWEST_KILLS}% of the mutants of aio/ and buffer/"
    bound, detail = f"a sample of {len(found)}", "\n".join(f"survived: {m}" for m in survivors)
    return Result(name, claim, "all", bound, status, _tally(found), seconds, detail)


def check_library(number: int = 1) -> Result:
    start = time.monotonic()
    with copy_of(*library.COPIED) as root:
        judge = library.Judge(root, checkers(), Verdicts())
        found = {mutant: judge.verdict(mutant) for mutant in library.sample(root, number)}
    name = "mutants-library" + f"-{number}" * (number > 1)
    _write_verdicts(name, found)
    result = library_result(name, found, time.monotonic() - start)
    if result.status is Status.PASSED:  # a failure's detail is printed anyway
        print(result.detail, flush=True)
    return result


def checks() -> list[Check]:
    proved = [*files("src/core/*"), *core.proof_files(), ROOT / core.EQUIVALENTS]
    checked: list[Path] = [file for checker in checkers() for file in checker.inputs]
    checked += files("src/**/*.[ch]", "proofs/concurrent/*.toml")
    return [
        Check("mutants-core", ("mutation",), proved, check_core, 600, deep=True),
        Check("mutants-library", ("mutation",), checked, check_library, 900, deep=True),
    ]
