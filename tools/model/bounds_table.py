"""The table of bounds and state counts in docs/model-results.md, from what each check last found."""

import re
from collections.abc import Sequence

from tools import paths
from tools.errors import ToolError
from tools.model import records
from tools.model.catalog import ApalacheCheck, Catalog, ModelCheck

PAGE = paths.ROOT / "docs" / "model-results.md"
BEGIN, END = "<!-- begin bounds -->", "<!-- end bounds -->"

_MARKED = re.compile(f"({BEGIN}).*?({END})", re.DOTALL)
_HEADINGS = ("Check", "Claim", "Checker", "Bound", "Result", "Seconds")


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _as_text(words: str) -> str:
    return re.sub(r"[\\|<*`\[]", r"\\\g<0>", " ".join(words.split()))


def _row(check: ModelCheck | ApalacheCheck) -> str:
    record = records.last(check)
    result, seconds = "NOT RUN", ""
    if record:
        result = record.outcome if record.passed else f"FAILED: {record.outcome}"
        seconds = f"{record.seconds:.0f}"
    name = f"`{check.name}`" + (" (deep)" if check.deep else "")
    checker = "TLC" if isinstance(check, ModelCheck) else "Apalache"
    return _line([name, *map(_as_text, (check.claim, checker, check.bound, result, seconds))])


def update(catalog: Catalog) -> list[str]:
    """Rewrites the table. Returns the checks that have not been run since they last changed."""
    page = PAGE.read_text(encoding="utf-8") if PAGE.exists() else ""
    if not _MARKED.search(page):
        raise ToolError(f"{PAGE} needs the lines {BEGIN} and {END}, for the table to go between")
    checks: list[ModelCheck | ApalacheCheck] = [*catalog.tlc, *catalog.apalache]
    checks.sort(key=lambda check: check.deep)
    table = "\n".join([_line(_HEADINGS), _line(["---"] * len(_HEADINGS)), *map(_row, checks)])
    page = _MARKED.sub(lambda marks: f"{marks[1]}\n\n{table}\n\n{marks[2]}", page)
    PAGE.write_text(page, encoding="utf-8")
    return [check.name for check in checks if records.is_behind(check)]
