"""Finds every order in src/ that is not relaxed, so that a new one cannot escape the checks."""

import re
from dataclasses import dataclass
from pathlib import Path

from tools.errors import ToolError
from tools.layers import LAYERS

SHIM = Path("src/os/atomic.h")
WEAKER = {
    "WR_ACQUIRE": ("relaxed",),
    "WR_RELEASE": ("relaxed",),
    "WR_ACQ_REL": ("acquire", "release"),
}
REASONS = {
    "WR_ACQUIRE": ("Acquire",),
    "WR_RELEASE": ("Release",),
    "WR_ACQ_REL": ("Acquire", "Release"),
}
REASON_REACH = 3  # lines, from the end of the comment
COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
ORDER = re.compile(rf"\b(?:{'|'.join(WEAKER)})\b")
OTHER_ORDERING = re.compile(
    r"\b(?:__atomic_|__ATOMIC_|__sync_|_Atomic|stdatomic|atomic_|__asm|asm\b)"
)


@dataclass(frozen=True)
class Order:
    file: Path
    line: int
    name: str
    code: str  # its line
    comment: str  # the one just above it

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def unexplained(self) -> list[str]:
        return [
            word
            for word in REASONS[self.name]
            if not re.search(rf"{word}\b[^:.]*: +\w", self.comment)
        ]


def _orders_in(file: Path, text: str) -> list[Order]:
    comments = {text.count("\n", 0, match.end()) + 1: match[0] for match in COMMENT.finditer(text)}
    code = COMMENT.sub(lambda match: "\n" * match[0].count("\n"), text)
    found = []
    for line, words in enumerate(code.split("\n"), 1):
        if file.parts[1] in LAYERS and OTHER_ORDERING.search(words):
            raise ToolError(f"{file}:{line} orders memory without {SHIM}, unseen by Relacy")
        names = ORDER.findall(words)
        if len(names) > 1:
            raise ToolError(
                f"{file}:{line} has two orders: to be weakened alone, each needs a line"
            )
        near = [comments[end] for end in range(line - REASON_REACH, line + 1) if end in comments]
        found += [Order(file, line, name, words, near[-1] if near else "") for name in names]
    return found


def orders(root: Path) -> list[Order]:
    files = sorted({path.relative_to(root) for path in (root / "src").rglob("*.[ch]")} - {SHIM})
    return [order for file in files for order in _orders_in(file, (root / file).read_text("utf-8"))]
