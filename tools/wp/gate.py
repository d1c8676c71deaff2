"""What is proved, what is trusted, and what would be trusted silently if nothing looked."""

import re
from collections.abc import Iterator
from pathlib import Path

from tools.proofs.sources import CORE
from tools.proofs.verdict import Problem
from tools.wp.program import Excerpt, Function, Program, only_code
from tools.wp.tree import TRUSTED, Tree

SOUNDNESS = Path("docs/soundness.md")

_ASSUMPTION = re.compile(r"(?:@|;|\{)\s*(admit|axiom|lemma)\s")
_LOOP = re.compile(r"^ +(?:for|while|do) ", re.M)
# A loop has a variant, unless it says that it waits for others, or follows a list's links.
_ENDS = re.compile(r"loop variant |loop invariant (?:retries|walks):")
_LISTED = re.compile(r"<!-- begin trusted -->(.*?)<!-- end trusted -->", re.S)


def _is_in(excerpt: Excerpt | None, folder: Path) -> bool:
    return excerpt is not None and excerpt.file.is_relative_to(folder)


def is_trusted(function: Function) -> bool:
    return _is_in(function.contract, TRUSTED)


def obligations(program: Program) -> dict[str, Excerpt]:
    """The definition of each function that has a contract in src/. Those of src/core/ go apart."""
    return {
        name: function.definition
        for name, function in program.functions.items()
        if function.definition and not _is_in(function.definition, CORE)
        if _is_in(function.contract, Path("src"))
    }


def proved(program: Program) -> set[str]:
    """Those, and the helpers that they inline. It means something only if `problems` finds none."""
    names = obligations(program).keys()
    return {*names, *program.reach(names)[0]}


def users(program: Program, function: str) -> list[str]:
    """The proofs that go through a function's body: its own, or those that inline it."""
    return [f for f in obligations(program) if function in {f, *program.reach([f])[0]}]


def _endless_loops(name: str, definition: Excerpt) -> Iterator[Problem]:
    for loop in _LOOP.finditer(only_code(definition.text)):
        before = definition.text[: loop.end()].rpartition("\n")[0].rstrip()
        if not before.endswith("*/") or not _ENDS.search(before.rpartition("/*@")[2]):
            line = definition.line + definition.text.count("\n", 0, loop.end())
            yield Problem(f"{definition.file}:{line}", f"{name} loop", "it has no variant")


def _assumptions(root: Path, tree: Tree) -> Iterator[Problem]:
    sources = (file for file in tree.program.outlines if (root / file).exists())
    for file, text in {**tree.files, **{f: (root / f).read_text("utf-8") for f in sources}}.items():
        for match in _ASSUMPTION.finditer(text) if file.suffix in (".c", ".h") else ():
            line = text.count("\n", 0, match.start(1)) + 1
            yield Problem(f"{file}:{line}", match[1], "nothing may be assumed")


def _unlisted(root: Path, program: Program) -> Iterator[Problem]:
    """A trusted function of the library's is listed by name; any other, by its contract's file."""
    listed = "".join(_LISTED.findall((root / SOUNDNESS).read_text("utf-8")))
    for name, function in program.functions.items():
        if function.contract and is_trusted(function):
            own = function.definition and not _is_in(function.definition, CORE)
            if f"`{name if own else function.contract.file.name}`" not in listed:
                yield Problem(function.contract.place, name, f"{SOUNDNESS} does not list it")


def problems(root: Path, tree: Tree) -> list[Problem]:
    program, in_proofs = tree.program, proved(tree.program)
    found = [*_assumptions(root, tree), *_unlisted(root, program)]
    for name, definition in obligations(program).items():
        for callee in sorted(program.reach([name])[1]):
            if not program.functions[callee].contract:
                found.append(Problem(definition.place, name, f"{callee} has no contract"))
    for name, function in program.functions.items():
        if function.contract and _is_in(function.contract, Path("src")) and not function.definition:
            found.append(Problem(function.contract.place, name, "it has no body to prove"))
        if function.definition and name in in_proofs:
            found += _endless_loops(name, function.definition)
    return found
