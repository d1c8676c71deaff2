"""The table of bounds and state counts in the docs, from what each check last found.

Some checks take an hour, so model/results.json carries each result from one checkout to the next,
with a digest of what was checked. A result for any other model is never shown.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import TypedDict

from tools import paths
from tools.errors import ToolError
from tools.model import records
from tools.model.catalog import ApalacheCheck, Catalog, ModelCheck

PAGE = paths.ROOT / "docs" / "model-results.md"
RESULTS = paths.ROOT / "model" / "results.json"
BEGIN, END = "<!-- begin bounds -->", "<!-- end bounds -->"

_MARKED = re.compile(f"({BEGIN}).*?({END})", re.DOTALL)
_HEADINGS = ("Check", "Claim", "Checker", "Bound", "Result", "Seconds")


class Finding(TypedDict):
    subject: str
    result: str
    seconds: int


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _as_text(words: str) -> str:
    return re.sub(r"[\\|<*`\[]", r"\\\g<0>", " ".join(words.split()))


def _row(check: ModelCheck | ApalacheCheck, found: Finding | None) -> str:
    result, seconds = (found["result"], str(found["seconds"])) if found else ("NOT RUN", "")
    name = f"`{check.name}`" + (" (deep)" if check.deep else "")
    checker = "TLC" if isinstance(check, ModelCheck) else "Apalache"
    return _line([name, *map(_as_text, (check.claim, checker, check.bound, result, seconds))])


def _checks(catalog: Catalog) -> list[ModelCheck | ApalacheCheck]:
    checks: list[ModelCheck | ApalacheCheck] = [*catalog.tlc, *catalog.apalache]
    return sorted(checks, key=lambda check: check.deep)


def committed(subjects: Mapping[str, str]) -> dict[str, Finding]:
    """The findings in model/results.json that are about the models as they are now."""
    kept = json.loads(RESULTS.read_text(encoding="utf-8")) if RESULTS.exists() else {}
    return {name: found for name, found in kept.items() if found["subject"] == subjects.get(name)}


def subjects_of(catalog: Catalog) -> dict[str, str]:
    return {check.name: records.subject(check) for check in _checks(catalog)}


def _found_here(catalog: Catalog, subjects: Mapping[str, str]) -> dict[str, Finding]:
    found = {}
    for check in _checks(catalog):
        if (record := records.last(check)) and record.subject == subjects[check.name]:
            result = record.outcome if record.passed else f"FAILED: {record.outcome}"
            seconds = round(record.seconds)
            found[check.name] = Finding(subject=record.subject, result=result, seconds=seconds)
    return found


def table(catalog: Catalog, findings: Mapping[str, Finding]) -> str:
    rows = [_row(check, findings.get(check.name)) for check in _checks(catalog)]
    return "\n".join([_line(_HEADINGS), _line(["---"] * len(_HEADINGS)), *rows])


def update(catalog: Catalog) -> list[str]:
    """Rewrites the results and the table. Returns the checks that have no current result."""
    page = PAGE.read_text(encoding="utf-8") if PAGE.exists() else ""
    if not _MARKED.search(page):
        raise ToolError(f"{PAGE} needs the lines {BEGIN} and {END}, for the table to go between")
    subjects = subjects_of(catalog)
    findings = committed(subjects) | _found_here(catalog, subjects)
    lines = (f"{json.dumps(name)}: {json.dumps(findings[name])}" for name in sorted(findings))
    RESULTS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    rows = table(catalog, findings)
    page = _MARKED.sub(lambda marks: f"{marks[1]}\n\n{rows}\n\n{marks[2]}", page)
    PAGE.write_text(page, encoding="utf-8")
    return [check.name for check in _checks(catalog) if check.name not in findings]
