"""Finds the operators in spec/ and the functions in src/core/. Paths are relative to `root`."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tools import toolchain
from tools.errors import ToolError
from tools.paths import files
from tools.process import run
from tools.proofs.verdict import Problem
from tools.proofs.words import KINDS, WordKind, snake_case

CORE = Path("src/core")
PROVED_FOLDERS = ("spec", CORE, "proofs")  # all that the proofs read
PACKING = CORE / "packing.c"
PACKING_HARNESS = Path("proofs/cbmc/packing.c")
# TLC compares counts up to this, so it would miss what an operator does at some larger constant.
LARGEST_COUNT = 9
LARGEST_LITERAL = 3

_NOT_CODE = re.compile(r'\(\*.*?\*\)|\\\*[^\n]*|"[^"\n]*"', re.DOTALL)
_DEFINITION = re.compile(r"^[ \t]*(\w+)\s*\(([\w\s,]+)\)\s*==", re.MULTILINE)
_PROTOTYPE = re.compile(r"/\* (.+):(\d+):\w([CF]) \*/ .*?(\w+) \((.*?)\);")


@dataclass(frozen=True)
class Operator:
    name: str
    arguments: tuple[str, ...]  # the Booleans after the word
    place: str

    @property
    def function(self) -> str:
        return f"wr_{snake_case(self.name)}"

    def parameters(self, kind: WordKind) -> str:
        booleans = (f"bool {snake_case(argument)}" for argument in self.arguments)
        return ", ".join([f"wr_{kind.name}_word word", *booleans])


@dataclass(frozen=True)
class Function:
    name: str
    file: Path
    line: int
    defined: bool
    parameters: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


def operators(root: Path, kind: WordKind) -> list[Operator]:
    """Every definition with parameters whose name starts as the kind's does."""
    text = (root / kind.spec).read_text("utf-8")
    code = _NOT_CODE.sub(lambda match: "\n" * match[0].count("\n"), text)

    def place(offset: int) -> str:
        line = code.count("\n", 0, offset) + 1
        return f"{kind.spec}:{line}"

    for number in re.finditer(r"\b\d+\b", code):
        if int(number[0]) > LARGEST_LITERAL:
            raise ToolError(
                f"{place(number.start())}: the tables cannot show what happens at {number[0]}; "
                "give that value a class in tools/proofs/words.py"
            )
    return [
        Operator(match[1], tuple(re.findall(r"\w+", match[2])[1:]), place(match.start(1)))
        for match in _DEFINITION.finditer(code)
        if match[1].startswith(kind.prefix) and match[1] not in kind.helpers
    ]


def functions(root: Path, file: Path) -> list[Function]:
    """What the compiler sees declared or defined under src/ when it reads `file`."""
    with tempfile.TemporaryDirectory() as scratch:
        listing = Path(scratch, "prototypes")
        options = ("-std=c11", "-Isrc", "-fsyntax-only", "-aux-info", listing, "-xc", file)
        run(toolchain.gcc(), *options, cwd=root, failure=f"{file} does not compile")
        found = _PROTOTYPE.findall(listing.read_text("utf-8"))
    return [
        Function(name, Path(path), int(line), form == "F", parameters.replace("_Bool", "bool"))
        for path, line, form, name, parameters in found
        if path.startswith("src/")
    ]


def definitions(root: Path, file: Path) -> dict[str, Function]:
    return {function.name: function for function in functions(root, file) if function.defined}


def gaps(root: Path) -> list[Problem]:
    """Core functions that neither checker would look at, or whose contract WP would just trust."""
    sources, headers = core_files(root, "*.c"), core_files(root, "*.h")
    defined = {name for file in sources for name in definitions(root, file)}
    declared = {f.name: f for file in (*headers, *sources) for f in functions(root, file)}
    problems = [
        Problem(
            function.place, name, "no .c file in src/core/ holds its body, so nothing proves it"
        )
        for name, function in declared.items()
        if name not in defined
    ]
    harness = (root / PACKING_HARNESS).read_text("utf-8")
    return problems + [
        Problem(function.place, name, f"{PACKING_HARNESS} does not call it")
        for name, function in definitions(root, PACKING).items()
        if f"{name}(" not in harness
    ]


def proof_files() -> list[Path]:
    """What the proofs read beside src/core/."""
    return files(*(kind.spec for kind in KINDS), "proofs/*.tla", "proofs/cbmc/*")


def core_files(root: Path, pattern: str) -> list[Path]:
    return sorted(path.relative_to(root) for path in (root / CORE).rglob(pattern))


def implemented_operators(root: Path, kind: WordKind) -> list[Operator]:
    """The kind's operators. It is an error if one has no C function with the same parameters."""
    defined = definitions(root, kind.source)
    found = operators(root, kind)
    for operator in found:
        parameters = operator.parameters(kind)
        function = defined.get(operator.function)
        if function is None or function.parameters != parameters:
            raise ToolError(
                f"{operator.place}: {operator.name} has no C function\n{kind.source} must define "
                f"{operator.function}({parameters}). If it is not a step, "
                f"give it a name that does not start with {kind.prefix}."
            )
    return found
