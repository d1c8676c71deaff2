"""Finds modules in spec/ and model/, and reads the little that the tools need from their text."""

import re
from pathlib import Path

from tools.errors import ToolError
from tools.tla.tlc import module_folders

_COMMENT_PART = re.compile(r'"(?:[^"\\\n]|\\.)*"|\\\*[^\n]*|\(\*|\*\)|[^"\\(*]+|.', re.DOTALL)
_EXTENDS = re.compile(r"\bEXTENDS\s+(\w+(?:\s*,\s*\w+)*)")
_INSTANCE = re.compile(r"\bINSTANCE\s+(\w+)")
# A definition runs to the next line that starts in the first column.
_NEXT = re.compile(r"^Next\s*==(.*?)^(?=\S)", re.DOTALL | re.MULTILINE)
_CALL = re.compile(r"(?:.*(?::|/\\))?\s*([\w!]+)\s*(?:\(.*\))?")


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


def actions_of_next(name: str) -> dict[str, str]:
    """Each action of the module's Next, as "Module.Action", with a formula that takes it."""
    for path in closure(name, instances=False):
        if definition := _NEXT.search(code_of(path)):
            actions: dict[str, list[str]] = {}
            for disjunct in _disjuncts(definition[1], path):
                call = _CALL.fullmatch(disjunct)
                actions.setdefault(call[1] if call else disjunct, []).append(f"({disjunct})")
            return {f"{path.stem}.{action}": " \\/ ".join(ways) for action, ways in actions.items()}
    raise ToolError(f"coverage needs a definition of Next in {name} or a module that it extends")


def _disjuncts(body: str, path: Path) -> list[str]:
    disjuncts = [" ".join(part.split()) for part in body.split("\\/") if part.strip()]
    bullets = {line.index("\\/") for line in f"Next =={body}".splitlines() if "\\/" in line}
    if len(bullets) > 1 or any(part.endswith(":") for part in disjuncts):
        raise ToolError(f"{path}: coverage needs Next to be one flat, aligned list of disjuncts")
    return disjuncts
