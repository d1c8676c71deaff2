"""Splits a log into messages, in any of PostgreSQL's three file formats."""

import csv
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from tools.pglog.prefix import PrefixFormat

_LABEL = re.compile(
    r"(DEBUG|LOG|INFO|NOTICE|WARNING|ERROR|FATAL|PANIC"
    r"|DETAIL|HINT|QUERY|CONTEXT|LOCATION|STATEMENT|BACKTRACE): +"
    r"(?:[0-9A-Z]{5}: )?"  # log_error_verbosity = verbose adds the SQLSTATE
)
# No real prefix is longer. Looking further would only find text that a statement quotes.
_LONGEST_PREFIX = 1000

_JSON_START = '{"timestamp":"'
_QUOTED = r'(?:"(?:[^"]|"")*")?'
_CSV_START = re.compile(rf"\d{{4}}-[^,]+,{_QUOTED},{_QUOTED},\d+,{_QUOTED},\w+\.\w+,\d+,{_QUOTED},")
_CSV_PID, _CSV_SEVERITY, _CSV_MESSAGE = 3, 11, 13

Line = tuple[int, str]


@dataclass(frozen=True, slots=True)
class Message:
    """One entry of the log. `label` is None for a line that is no part of a readable entry."""

    line: int
    source: str  # the line as it stands in the file
    label: str | None
    text: str
    prefix: str = ""
    pid: int | None = None  # csvlog and jsonlog state it; otherwise it is somewhere in `prefix`


def read_messages(lines: Iterator[Line], prefix: PrefixFormat | None) -> Iterator[Message]:
    """The first line that begins an entry decides the format, as an excerpt may start anywhere."""
    for number, line in lines:
        rest = chain([(number, line)], lines)
        if line.startswith(_JSON_START):
            yield from (_json_message(*numbered) for numbered in rest)
        elif _CSV_START.match(line):
            yield from _csv_messages(rest)
        elif (message := _plain_message(number, line, prefix)).label and line[0] != "\t":
            # The server indents the further lines of a message with a tab.
            yield from (_plain_message(n, text, prefix) for n, text in rest if text[0] != "\t")
        elif line[0] != "\t":
            yield message


def _plain_message(number: int, line: str, prefix: PrefixFormat | None) -> Message:
    line = line.rstrip()
    label = _LABEL.search(line, 0, _LONGEST_PREFIX)
    if not label:
        return Message(number, line, None, line)
    if prefix and _LABEL.search(line, label.end(), _LONGEST_PREFIX):
        # An application's name may look like a label; the true one follows the whole prefix.
        labels = _LABEL.finditer(line, 0, _LONGEST_PREFIX)
        label = next((found for found in labels if prefix.fits(line[: found.start()])), label)
    return Message(number, line, label[1], line[label.end() :], line[: label.start()])


def _json_message(number: int, line: str) -> Message:
    line = line.rstrip()
    try:
        entry = json.loads(line)
        label, text = str(entry["error_severity"]), str(entry["message"])
        return Message(number, line, label, text, pid=int(entry["pid"]))
    except (ValueError, KeyError, TypeError):
        return Message(number, line, None, line)


def _csv_messages(lines: Iterator[Line]) -> Iterator[Message]:
    csv.field_size_limit(sys.maxsize)  # a statement is one field
    for number, line in lines:
        # The reader takes further lines only while a quoted field is open.
        record = chain([line], (text for _, text in lines))
        try:
            fields = next(csv.reader(record)) if _CSV_START.match(line) else []
        except csv.Error:
            fields = []
        source = line.rstrip()
        if len(fields) > _CSV_MESSAGE + 1:
            pid = int(fields[_CSV_PID])
            yield Message(number, source, fields[_CSV_SEVERITY], fields[_CSV_MESSAGE], pid=pid)
        else:
            yield Message(number, source, None, source)
