"""What a check found, as one table for people and as JUnit XML for their CI."""

import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import zip_longest
from pathlib import Path
from xml.etree import ElementTree

COLUMNS = {"Claim": 46, "Checker": 10, "Bound": 30, "Result": 32, "Time": 8}
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Status(Enum):
    PASSED = "passed"
    FAILED = "FAILED"
    NOT_RUN = "NOT RUN"


@dataclass(frozen=True)
class Result:
    """`outcome` is a few words for the table; `detail` is printed in full after a failure."""

    name: str
    claim: str
    checker: str
    bound: str
    status: Status
    outcome: str
    seconds: float
    detail: str = ""
    cached: bool = False

    @property
    def verdict(self) -> str:
        if self.outcome.lower().startswith(self.status.value.lower()):
            return self.outcome
        return f"{self.status.value}: {self.outcome}" if self.outcome else self.status.value

    @property
    def time(self) -> str:
        return "cached" if self.cached else f"{self.seconds:.1f} s"


def table(results: Sequence[Result]) -> str:
    rows = [list(COLUMNS), *([r.claim, r.checker, r.bound, r.verdict, r.time] for r in results)]
    wrapped = [
        [
            textwrap.wrap(cell, limit, subsequent_indent=" ", break_long_words=False)
            for cell, limit in zip(row, COLUMNS.values(), strict=True)
        ]
        for row in rows
    ]
    lines = [line for row in wrapped for line in zip_longest(*row, fillvalue="")]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, tuple("-" * width for width in widths))
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def summary(results: Sequence[Result]) -> str:
    counts = Counter(result.status for result in results)
    return ", ".join(f"{counts[status]} {status.value}" for status in Status if counts[status])


def write_junit(results: Sequence[Result], suite: str, path: Path) -> None:
    counts = Counter(result.status for result in results)
    root = ElementTree.Element(
        "testsuite",
        name=suite,
        tests=str(len(results)),
        failures=str(counts[Status.FAILED]),
        skipped=str(counts[Status.NOT_RUN]),
    )
    tags = {Status.FAILED: "failure", Status.NOT_RUN: "skipped"}
    for result in results:
        seconds = f"{0 if result.cached else result.seconds:.3f}"
        case = ElementTree.SubElement(
            root, "testcase", classname=result.checker, name=result.name, time=seconds
        )
        if result.status in tags:
            problem = ElementTree.SubElement(case, tags[result.status], message=result.outcome)
            problem.text = result.detail
        output = ElementTree.SubElement(case, "system-out")
        output.text = f"{result.claim} ({result.bound}): {result.verdict}"
    ElementTree.indent(root)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(NOT_IN_XML.sub("?", ElementTree.tostring(root, "unicode")) + "\n", "utf-8")
