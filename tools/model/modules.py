"""Finds modules in spec/ and model/, and reads the little that the tools need from their text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from tools.errors import ToolError
from tools.tla.tlc import module_folders

_COMMENT_PART = re.compile(r'"(?:[^"\\\n]|\\.)*"|\\\*[^\n]*|\(\*|\*\)|[^"\\(*]+|.', re.DOTALL)
_EXTENDS = re.compile(r"\bEXTENDS\s+(\w+(?:\s*,\s*\w+)*)")
_INSTANCE = re.compile(r"\bINSTANCE\s+(\w+)")
# A definition runs to the next line that starts in the first column.
_DEFINITION = re.compile(r"^(\w+)\s*(?:\(([^=]*?)\))?\s*==(.*?)^(?=\S)", re.DOTALL | re.MULTILINE)
_CALL = re.compile(r"((?:\\E[^:]*:\s*)*)(\w+)(?:\(([^()]*)\))?")


@dataclass(frozen=True)
class Definition:
    parameters: list[str]
    body: str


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


def definitions(name: str) -> dict[str, Definition]:
    """The operators of the module and of those that it extends."""
    return {
        operator: Definition(re.findall(r"\w+", parameters), " ".join(body.split()))
        for path in closure(name, instances=False)
        for operator, parameters, body in _DEFINITION.findall(code_of(path))
    }


def actions_of_next(name: str, next_step: str = "Next") -> dict[str, str]:
    """Each action of the module's Next, with a formula that takes it for any of its parameters.

    `next_step` is the operator that a configuration puts in Next's place.
    """
    known = definitions(name)
    if next_step in known:
        known["Next"] = known[next_step]
    if "Next" not in known or not _members(known["Next"].body, known):
        raise ToolError(
            f"coverage needs the Next of {name} to be a disjunction of named actions or groups"
            " of them, each written as Action or \\E a \\in Set: Action(a)"
        )
    ways: dict[str, list[str]] = {}
    for action, formula in _expand("", "Next", [], known):
        ways.setdefault(action, []).append(f"({formula})")
    return {action: " \\/ ".join(formulas) for action, formulas in ways.items()}


def _members(body: str, known: Mapping[str, Definition]) -> list[re.Match[str]]:
    """The calls in a body that is nothing but a disjunction of calls; otherwise none."""
    parts = [part.strip() for part in body.removeprefix("\\/").split("\\/")]
    calls = [call for part in parts if (call := _CALL.fullmatch(part)) and call[2] in known]
    return calls if len(calls) == len(parts) else []


def _expand(
    binders: str, operator: str, arguments: list[str], known: Mapping[str, Definition]
) -> Iterator[tuple[str, str]]:
    definition = known[operator]
    actual = dict(zip(definition.parameters, arguments, strict=False))
    body = re.sub(r"\w+", lambda word: actual.get(word[0], word[0]), definition.body)
    members = _members(body, known)
    # An operator that only calls another is an action of its own, as Next's author named it.
    if len(members) < (1 if operator == "Next" else 2):
        yield operator, binders + operator + (f"({', '.join(arguments)})" if arguments else "")
        return
    for inner, member, given in (call.groups("") for call in members):
        passed = [argument.strip() for argument in given.split(",") if argument]
        yield from _expand(binders + inner, member, passed, known)
