"""Does one of the suite's rows, or writes the hints. It has a process to itself,
since half of the work is Python's."""

import gc
import sys
from pathlib import Path

from tools.any_size import bounded, hints, seeded, syntax
from tools.any_size.groups import GROUPS, MODULE
from tools.any_size.proving import prove, recalled
from tools.errors import ToolError
from tools.model import modules
from tools.paths import BUILD, ROOT

_DEEPEST_TERM = 20_000


def _cache(group: str) -> Path:
    return BUILD / "any-size" / f"{group}.json"


def _outcome(row: str) -> str:
    if row == "bugs":
        return seeded.catch_bugs(syntax.read(modules.find(bounded.MODULE)))
    module = syntax.read(modules.find(MODULE))
    if row == "hints":
        for name, group in GROUPS.items():
            prove(f"any-size-{name}", module, group, _cache(name))
        hints.write(p for name, g in GROUPS.items() for p in recalled(module, g, _cache(name)))
        return f"wrote {hints.HINTS_FILE.relative_to(ROOT)}"
    return prove(f"any-size-{row}", module, GROUPS[row], _cache(row))


if __name__ == "__main__":
    sys.setrecursionlimit(_DEEPEST_TERM)
    gc.disable()  # Terms are never freed, so each collection would visit them all for nothing.
    try:
        print(_outcome(sys.argv[1]))
    except ToolError as error:
        print(error)
        sys.exit(1)
