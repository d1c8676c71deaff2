"""Does one of the suite's rows. It has a process to itself, since half of the work is Python's."""

import gc
import sys

from tools.any_size import bounded, seeded, syntax
from tools.any_size.groups import GROUPS, MODULE
from tools.any_size.proving import prove
from tools.errors import ToolError
from tools.model import modules
from tools.paths import BUILD

_DEEPEST_TERM = 20_000


def _outcome(row: str) -> str:
    if row == "bugs":
        return seeded.catch_bugs(syntax.read(modules.find(bounded.MODULE)))
    module = syntax.read(modules.find(MODULE))
    return prove(f"any-size-{row}", module, GROUPS[row], BUILD / "any-size" / f"{row}.json")


if __name__ == "__main__":
    sys.setrecursionlimit(_DEEPEST_TERM)
    gc.disable()  # Terms are never freed, so each collection would visit them all for nothing.
    try:
        print(_outcome(sys.argv[1]))
    except ToolError as error:
        print(error)
        sys.exit(1)
