"""The mutation checks of `make verify-deep`. Each lists its verdicts in build/mutation/NAME.txt."""

import os
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tools.checks import Check, row
from tools.errors import ToolError
from tools.mutation import core, library, proved
from tools.mutation.checkers import checkers
from tools.mutation.mutants import Mutant, of_folders
from tools.mutation.tree import copy_of
from tools.mutation.verdicts import SURVIVED, WORK, Verdicts
from tools.paths import ROOT, files
from tools.proofs.sources import CORE, proof_files
from tools.wp import suite as wp
from tools.wp import tree

FEWEST_KILLS = 90  # in a hundred


def _write_verdicts(name: str, found: Mapping[Mutant, str]) -> None:
    lines = (f"{mutant}\n    {verdict or 'SURVIVED'}\n" for mutant, verdict in found.items())
    (WORK / f"{name}.txt").write_text("".join(lines), "utf-8")


def _tally(found: Mapping[Mutant, str]) -> str:
    kills = Counter(verdict.partition(":")[0] for verdict in found.values() if verdict != SURVIVED)
    shares = ", ".join(f"{checker} {count}" for checker, count in kills.most_common())
    return f"{kills.total()} of {len(found)} killed ({shares})"


def _check_core() -> str:
    with copy_of(str(CORE), "proofs/cbmc") as root:
        found = core.judge(root, of_folders(root, [CORE]), Verdicts())
    _write_verdicts("mutants-core", found)
    faults = core.faults(found, core.equivalents())
    outcome = f"{_tally(found)}; {len(faults) or 'no'} unexplained"
    if faults or not found:
        raise ToolError("\n".join([outcome, *faults]))
    return outcome


def library_outcome(found: Mapping[Mutant, str]) -> str:
    """Prints the survivors, or lists them in the error if they are too many."""
    survivors = sorted(f"survived: {m}" for m, verdict in found.items() if verdict == SURVIVED)
    if 100 * (len(found) - len(survivors)) < FEWEST_KILLS * len(found):
        raise ToolError("\n".join([_tally(found), *survivors]))
    print(*survivors, sep="\n", flush=True)
    return _tally(found)


def check_library(number: int = 1) -> str:
    with copy_of(*library.COPIED) as root:
        judge = library.Judge(root, checkers(), Verdicts())
        found = {mutant: judge.verdict(mutant) for mutant in library.sample(root, number)}
    _write_verdicts("mutants-library" + f"-{number}" * (number > 1), found)
    return library_outcome(found)


def check_proved(number: int = 1) -> str:
    shipped = tree.read(ROOT)
    with copy_of("src") as root:
        mutants = proved.sample(root, shipped, number)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        judged = pool.map(partial(proved.verdict, shipped, verdicts=Verdicts()), mutants)
        found = dict(zip(mutants, judged, strict=True))
    _write_verdicts("mutants-proved" + f"-{number}" * (number > 1), found)
    return library_outcome(found)


def checks() -> list[Check]:
    check = partial(row, tags=("mutation",), deep=True)
    inputs = [*files(CORE / "*", core.EQUIVALENTS), *proof_files()]
    by_proofs = partial(check, checker="WP, CBMC", inputs=inputs, cost=600)
    inputs = [file for checker in checkers() for file in checker.inputs]
    inputs += files("src/**/*.[ch]", "proofs/concurrent/*.toml")
    by_all = partial(check, checker="all", inputs=inputs, cost=900)
    every = "The proofs kill every mutant of the core that is not equivalent"
    most = f"The checks together kill {FEWEST_KILLS}% of the mutants of aio/, pool/ and buffer/"
    by_wp = partial(check, checker="WP", inputs=wp.inputs(), cost=900)
    alone = f"WP alone kills {FEWEST_KILLS}% of the one-token mutants of the proved concurrent code"
    return [
        by_proofs("mutants-core", every, "all mutants", _check_core),
        by_all("mutants-library", most, f"a sample of {library.SAMPLE_SIZE}", check_library),
        by_wp("mutants-proved", alone, f"a sample of {proved.SAMPLE_SIZE}", check_proved),
    ]
