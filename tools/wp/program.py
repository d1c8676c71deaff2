"""The library as a prover needs it: its functions, their contracts, and who calls whom.

It relies on the layout that clang-format gives the sources.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tools import library
from tools.errors import ToolError

STRING = r'"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\''
COMMENT = r"/\*.*?\*/|//[^\n]*"
_NOT_CODE = re.compile(rf"{COMMENT}|{STRING}|^#(?:\\\n|[^\n])*", re.S | re.M)
_PROSE = re.compile(rf"({STRING}|/\*@.*?\*/)|{COMMENT}|^ +WR_TRACE\w*\(.*?\);", re.S | re.M)
FUNCTION = re.compile(
    r"^(?!typedef|static_assert)(?=\w)[^;{}()=]*?(\w+)\([^;{}]*\)(;|\n\{.*?^\})", re.S | re.M
)
_ANNOTATION = re.compile(r"^/\*@.*?\*/\n", re.S | re.M)
_LOOP_ANNOTATION = re.compile(r"/\*@\s*loop .*?\*/", re.S)
_SHIM = Path("src/os/atomic.h")


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def closing(text: str, start: int) -> int:
    """Where the parenthesis that is open at `start` closes."""
    depth = 1
    for index in range(start, len(text)):
        depth += (text[index] == "(") - (text[index] == ")")
        if not depth:
            return index
    raise ToolError(f"no parenthesis closes at {text[start : start + 60]}")


def without_prose(text: str) -> str:
    """Comments and trace points are blanked in place. Annotations stay."""
    return _PROSE.sub(lambda match: match[1] or _blank(match[0]), text)


def only_code(text: str) -> str:
    return _NOT_CODE.sub(lambda match: _blank(match[0]), without_prose(text))


@dataclass(frozen=True)
class Excerpt:
    file: Path
    line: int
    text: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def placed(self) -> str:
        return f'#line {self.line} "{self.file}"\n{self.text}\n'

    def has(self, file: Path, line: int) -> bool:
        return file == self.file and 0 <= line - self.line <= self.text.count("\n")


@dataclass
class Function:
    name: str
    prototype: str
    contract: Excerpt | None = None
    definition: Excerpt | None = None

    @property
    def lines(self) -> int:
        """Of its body, without blank lines, comments, annotations and what only checkers run."""
        body = self.definition.text.partition("\n{\n")[2] if self.definition else ""
        code = re.sub(r"/\*@.*?\*/|\bWR_(?:TAKE|GIVE)\(.*?\);", "", body, flags=re.S)
        return sum(bool(line.strip()) for line in code.splitlines()[:-1])


@dataclass
class Program:
    functions: dict[str, Function] = field(default_factory=dict)
    outlines: dict[Path, str] = field(default_factory=dict)  # no bodies, and no annotations
    predicates: list[Excerpt] = field(default_factory=list)  # every annotation but the contracts

    def add(self, file: Path, source: str) -> None:
        text = without_prose(source)

        def excerpt(start: int, end: int) -> Excerpt:
            return Excerpt(file, text.count("\n", 0, start) + 1, text[start:end])

        annotations = {match.end(): match.span() for match in _ANNOTATION.finditer(text)}
        outline = _ANNOTATION.sub(lambda match: _blank(match[0]), text)
        for match in FUNCTION.finditer(only_code(text)):
            prototype = f"{text[match.start() : match.start(2)]};"
            function = self.functions.setdefault(match[1], Function(match[1], prototype))
            if match.start() in annotations:
                function.contract = excerpt(*annotations.pop(match.start()))
            if match[2] != ";":
                function.definition = function.definition or excerpt(*match.span())
                start, end = match.span(2)
                outline = f"{outline[:start]};{_blank(outline[start + 1 : end])}{outline[end:]}"
        self.predicates += [excerpt(*span) for span in annotations.values()]
        self.outlines[file] = re.sub(r"\s*\n", "\n", outline)

    def _named_in(self, code: str) -> set[str]:
        code = re.sub(STRING, "", code)
        code = re.sub(r"\b(wr_[a-z]+)\d\d_as\((\w+)", r"\1_\2", code)
        code = re.sub(r"\bWR_(GIVE|TAKE)\((\w+)", lambda m: f"wr_{m[1].lower()}_{m[2]}", code)
        code = _LOOP_ANNOTATION.sub("", code)
        return {*re.findall(r"(?<![.\w])(?<!->)\w+", code)} & self.functions.keys()

    @cached_property
    def _mentions(self) -> Mapping[str, set[str]]:
        return {
            name: self._named_in(function.definition.text.partition("\n{\n")[2])
            for name, function in self.functions.items()
            if function.definition
        }

    def called_by(self, code: str) -> set[str]:
        """The functions that some lines call, themselves or through helpers."""
        named = self._named_in(code)
        helpers = {n for n in named if n in self._mentions and not self.functions[n].contract}
        return named | self.reach(helpers)[1]

    def place_of(self, file: Path, line: int) -> tuple[str, int] | None:
        """A function and a line of its definition, from 0; or -1, for a line of its contract."""
        for name, function in self.functions.items():
            if function.definition and function.definition.has(file, line):
                return name, line - function.definition.line
            if function.contract and function.contract.has(file, line):
                return name, -1
        return None

    def reach(self, names: Iterable[str]) -> tuple[set[str], set[str]]:
        """The helpers that those functions inline, and the functions whose contracts they use.

        A helper has a body and no contract. It is proved in the context of each caller.
        """
        helpers: set[str] = set()
        callees: set[str] = set()
        pending = list(names)
        while pending:
            for name in self._mentions[pending.pop()]:
                function = self.functions[name]
                if function.contract or not function.definition:
                    callees.add(name)
                elif name not in helpers:
                    helpers.add(name)
                    pending.append(name)
        return helpers, callees


def read(root: Path, others: Mapping[Path, str]) -> Program:
    """`others` are more files, with contracts that the library's own sources do not hold."""
    program = Program()
    for path in library.files(root):
        file, text = path.relative_to(root), path.read_text("utf-8")
        if file == _SHIM:
            program.outlines[file] = text
        else:
            program.add(file, text)
    for file, text in others.items():
        program.add(file, text)
    return program
