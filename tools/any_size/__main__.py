"""Does one of the suite's rows, or writes the hints. It has a process to itself,
since half of the work is Python's."""

import gc
import sys
from functools import cache
from pathlib import Path

from tools.any_size import hints, seeded, syntax
from tools.any_size.groups import GROUPS
from tools.any_size.proving import prove, recalled
from tools.errors import ToolError
from tools.model import modules
from tools.paths import BUILD, ROOT

_DEEPEST_TERM = 20_000


def _cache(group: str) -> Path:
    return BUILD / "any-size" / f"{group}.json"


@cache
def _module(group: str) -> syntax.Module:
    return syntax.read(modules.find(GROUPS[group].subject.module))


def _prove(group: str) -> str:
    return prove(f"any-size-{group}", _module(group), GROUPS[group], _cache(group))


def _outcome(row: str) -> str:
    if row == "bugs":
        return seeded.catch_bugs()
    if row == "hints":
        for name in GROUPS:
            _prove(name)
        hints.write(p for n, g in GROUPS.items() for p in recalled(_module(n), g, _cache(n)))
        return f"wrote {hints.HINTS_FILE.relative_to(ROOT)}"
    return _prove(row)


if __name__ == "__main__":
    sys.setrecursionlimit(_DEEPEST_TERM)
    gc.disable()  # Terms are never freed, so each collection would visit them all for nothing.
    try:
        print(_outcome(sys.argv[1]))
    except ToolError as error:
        print(error)
        sys.exit(1)
