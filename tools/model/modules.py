"""Finds modules in spec/ and model/, and reads the little that the tools need from their text."""

import re
from collections.abc import Mapping
from pathlib import Path

from tools.errors import ToolError
from tools.tla.tlc import module_folders

_COMMENT_PART = re.compile(r'"(?:[^"\\\n]|\\.)*"|\\\*[^\n]*|\(\*|\*\)|[^"\\(*]+|.', re.DOTALL)
_EXTENDS = re.compile(r"\bEXTENDS\s+(\w+(?:\s*,\s*\w+)*)")
_INSTANCE = re.compile(r"\bINSTANCE\s+(\w+)")
# A definition runs to the next line that starts in the first column.
_DEFINITION = re.compile(r"^(\w+)\s*(?:\([^=]*?\))?\s*==(.*?)^(?=\S)", re.DOTALL | re.MULTILINE)
_CALL = re.compile(r"(?:\\E[^:]*:\s*)*(?:(\w+)(?:\((?:[^()]|\([^()]*\))*\))?)?")


def _known() -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for folder in module_folders():
        for path in sorted(folder.glob("*.tla")):
            found.setdefault(path.stem, []).append(path)
    return found


def find(name: str) -> Path:
    match _known().get(name, []):
        case []:
            raise ToolError(f"there is no {name}.tla in spec/ or model/")
        case [path]:
            return path
        case several:
            raise ToolError(f"two modules are called {name}: {' and '.join(map(str, several))}")


def code_of(path: Path) -> str:
    """The module's text without its comments."""
    kept, depth = [], 0
    for part in _COMMENT_PART.findall(path.read_text(encoding="utf-8-sig", errors="replace")):
        if part == "(*":
            depth += 1
        elif part == "*)" and depth:
            depth -= 1
            kept.append(" ")
        elif not depth and not part.startswith("\\*"):
            kept.append(part)
    return "".join(kept)


def closure(name: str, *, instances: bool = True) -> list[Path]:
    """The module and all of ours that it is built from. TLC reports one that is missing."""
    known, names = _known(), [name]
    for current in names:
        for path in known.get(current, []):
            code = code_of(path)
            used = re.findall(r"\w+", " ".join(_EXTENDS.findall(code)))
            used += _INSTANCE.findall(code) if instances else []
            names += [other for other in dict.fromkeys(used) if other not in names]
    return [path for current in names for path in known.get(current, [])]


def definitions(name: str) -> dict[str, str]:
    """The body of each operator in the module and those that it extends."""
    sources = closure(name, instances=False)
    return dict(found for path in sources for found in _DEFINITION.findall(code_of(path)))


def actions_of_next(name: str, steps: Mapping[str, int]) -> list[str]:
    """The actions of the module's Next, through any depth of disjunctions that only group them.

    `steps` are TLC's counts. They are not enough: for an action whose parameter has no values,
    one TLC has no count, and another has a zero in the name of the group around it.
    """
    bodies = definitions(name)
    if "Next" not in bodies:
        raise ToolError(f"coverage needs a Next in {name}, or in a module that it extends")

    def expand(operator: str, callers: tuple[str, ...]) -> list[str]:
        calls = [_CALL.fullmatch(part.strip()) for part in bodies.get(operator, "").split("\\/")]
        members = [call[1] for call in calls if call and call[1]]
        groups = all(calls) and members and all(member in bodies for member in members)
        if not groups or steps.get(operator) or operator in callers:
            return [operator]
        return [action for member in members for action in expand(member, (*callers, operator))]

    return sorted({action for operator in ("Next", *steps) for action in expand(operator, ())})
