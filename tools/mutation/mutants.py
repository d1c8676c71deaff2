"""Finds the mutants of a C file. It relies on the layout that clang-format gives the sources."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tools.wp.program import COMMENT, FUNCTION, STRING, closing

SWAPS = {
    **{"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "=="},
    **{"&&": "||", "||": "&&", "&": "|", "|": "&", "^": "|", "<<": ">>", ">>": "<<"},
    **{"+": "-", "-": "+", "*": "/", "/": "*", "%": "/"},
    **{"+=": "-=", "-=": "+=", "*=": "/=", "|=": "&=", "&=": "|="},
    **{"++": "--", "--": "++", "true": "false", "false": "true"},
}

_NOT_CODE = re.compile(
    rf"{COMMENT}|{STRING}|^#(?:\\\n|[^\n])*|\b(?:WR_TRACE\w*|WR_TAKE|WR_GIVE|static_assert)\(.*?\);$",
    re.S | re.M,
)
# A binary operator has a space on each side, which tells it from a pointer's * or an address's &.
_OPERATOR = re.compile(r"(?<=\s)[-+*/%<>=!&|^]{1,2}(?=\s)|\+\+|--|\btrue\b|\bfalse\b")
_UNARY = re.compile(r"[!~](?=[\w(])|(?<![-\w)\]])-(?=[\w(])")
_NUMBER = re.compile(r"\b(0x[0-9A-Fa-f]+|\d+)[UL]*\b")
_STATEMENT = re.compile(r"(?<=[;{}])\s*\n\s*([^\s;{}][^;{}]*;)$", re.M)
# A declaration, a result, the head of a loop, or the mention of an unused parameter.
_KEPT = re.compile(r"\w+ [\w*]|(?:return|for|while|case) |\(void\)\w+;")
_BEFORE_CONDITION = re.compile(r"(?:[,;?:]|(?<![=!<>])=|\breturn)\s$")

Edit = tuple[int, int, str]  # the text from one offset to another, and what replaces it


@dataclass(frozen=True)
class Function:
    name: str
    start: int
    body: int
    end: int


@dataclass(frozen=True)
class Mutant:
    """`name` has no line number, so that it outlasts changes to the rest of the file."""

    name: str
    file: Path
    line: int
    function: Function
    text: str  # of the whole file, changed
    definition: str  # of the function, changed

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.name}"


def without_comments(text: str) -> str:
    kept = re.sub(rf"({STRING})|{COMMENT}", lambda match: match[1] or " ", text, flags=re.S)
    return "\n".join(filter(None, map(str.strip, kept.splitlines())))


def _code(text: str) -> str:
    """The text with all that must not be mutated blanked out, in place."""
    return _NOT_CODE.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), text)


def functions(text: str) -> list[Function]:
    defined = (match for match in FUNCTION.finditer(_code(text)) if match[2] != ";")
    return [Function(m[1], m.start(), m.start(2) + 1, m.end()) for m in defined]


def _start_of_condition(code: str, question_mark: int) -> int:
    start, depth = question_mark, 0
    while depth or not _BEFORE_CONDITION.search(code, max(start - 8, 0), start):
        depth += (code[start - 1] in ")]") - (code[start - 1] in "([{")
        if depth < 0:
            break
        start -= 1
    return question_mark - len(code[start:question_mark].lstrip())


def _forced_conditions(code: str) -> Iterator[Edit]:
    for match in re.finditer(r"\b(if|while) \(", code):
        for value in ("0", "1") if match[1] == "if" else ("0",):
            yield match.end(), closing(code, match.end()), value
    for match in re.finditer(r"\s+\?", code):
        for value in ("0", "1"):
            yield _start_of_condition(code, match.start()), match.start(), value


def _edits(code: str) -> Iterator[Edit]:
    yield from ((*m.span(), SWAPS[m[0]]) for m in _OPERATOR.finditer(code) if m[0] in SWAPS)
    yield from ((*m.span(), "") for m in _UNARY.finditer(code))
    for match in _NUMBER.finditer(code):
        value, spell = int(match[1], 0), hex if match[1].startswith("0x") else str
        yield from ((*match.span(1), spell(n)) for n in (value + 1, value - 1) if n >= 0)
    yield from _forced_conditions(code)
    for match in _STATEMENT.finditer(code):
        in_head_of_loop = code.count("(", 0, match.start()) > code.count(")", 0, match.start())
        if not in_head_of_loop and not _KEPT.match(match[1]):
            yield *match.span(1), ";"


def _marked(text: str, start: int, end: int, new: str) -> str:
    """The lines of an edit, as one, with the change shown as {{old => new}}."""
    before, after = text[:start].rpartition("\n")[2], text[end:].partition("\n")[0]
    return " ".join(f"{before}{{{{{text[start:end]} => {new}}}}}{after}".split())


def of_text(file: Path, text: str) -> Iterator[Mutant]:
    code, seen = _code(text), Counter[str]()
    for function in functions(text):
        for first, last, new in sorted(_edits(code[function.body : function.end])):
            start, end = function.body + first, function.body + last
            name = f"{function.name}: {_marked(text, start, end, new)}"
            seen[name] += 1
            name += f" #{seen[name]}" if seen[name] > 1 else ""
            new_text = new + "\n" * text.count("\n", start, end)
            changed = text[:start] + new_text + text[end:]
            definition = text[function.start : start] + new_text + text[end : function.end]
            yield Mutant(name, file, text.count("\n", 0, start) + 1, function, changed, definition)


def of_folders(root: Path, folders: Iterable[Path]) -> list[Mutant]:
    files = sorted(file for folder in folders for file in (root / folder).glob("*.[ch]"))
    return [m for file in files for m in of_text(file.relative_to(root), file.read_text("utf-8"))]


def shuffled(mutants: Iterable[Mutant], seed: int) -> list[Mutant]:
    """In a uniformly random order, in which a change to one function moves no other's mutants."""
    return sorted(mutants, key=lambda m: hashlib.sha256(f"{seed} {m.name}".encode()).digest())
