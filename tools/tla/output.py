"""Reads what TLC prints in -tool mode, where every message comes with a code."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from pathlib import Path

from tools.tla.values import State, Value, parse_state, parse_values


class Outcome(Enum):
    PASSED = "passed"
    INVARIANT = "invariant violated"
    ACTION_PROPERTY = "property violated"
    LIVENESS = "temporal property violated"
    DEADLOCK = "deadlock"
    ASSUMPTION = "assumption false"
    PARSE_ERROR = "parse error"
    ERROR = "error"  # In evaluation, in the configuration, or in TLC itself.


@dataclass(frozen=True)
class Step:
    action: str  # "Init" for the first.
    state: State


@dataclass
class Trace:
    steps: list[Step] = field(default_factory=list)
    loops_to: int | None = None  # An index into `steps`: the last state leads back to that one.
    loop_action: str = ""
    stutters: bool = False  # The last state lasts for ever.


@dataclass
class TlcResult:
    outcome: Outcome = Outcome.ERROR
    violated: str | None = None  # Older TLCs do not name a temporal property.
    message: str = ""  # TLC's own words for a failure.
    location: str | None = None  # "file:line" of an error.
    generated: int = 0
    distinct: int = 0
    queued: int = 0
    depth: int = 0
    trace: Trace = field(default_factory=Trace)
    printed_text: str = ""
    checked_liveness: bool = False
    crashed_in_cycle: bool = False  # TLC found a cycle, and failed while it printed it.
    log: Path = Path()  # All that TLC printed.

    @property
    def passed(self) -> bool:
        return self.outcome is Outcome.PASSED

    @cached_property
    def printed(self) -> list[Value]:
        """What PrintT printed, in order."""
        return parse_values(self.printed_text)

    def summary(self) -> str:
        """The outcome in a line, followed for an error by TLC's own words."""
        if self.violated:
            return f"{self.violated} is violated"
        if self.outcome in (Outcome.PASSED, Outcome.LIVENESS, Outcome.DEADLOCK):
            return self.outcome.value
        place = f" at {self.location}" if self.location else ""
        return f"{self.outcome.value}{place}\n{self.message}"


# The codes are those of tlc2.output.EC.
_LIVENESS_SET_UP, _STARTING, _FINISHED = 2212, 2185, 2186
_STATES = (2216, 2217)
_STUTTERING, _BACK_TO_STATE = 2218, 2122
_TRACE_HEADINGS = (2121, 2264)
_PROGRESS = (2200, 2209)
_TOTALS = (2199, 2210)
_DEPTH = 2194
_NESTED_EXPRESSIONS = 2103
_VIOLATED_INITIALLY = (2107, 2108)
_FAILURES = {
    2104: Outcome.ASSUMPTION,
    2107: Outcome.INVARIANT,
    2108: Outcome.ACTION_PROPERTY,
    2110: Outcome.INVARIANT,
    2112: Outcome.ACTION_PROPERTY,
    2114: Outcome.DEADLOCK,
    2116: Outcome.LIVENESS,
    3002: Outcome.PARSE_ERROR,
}
_ERROR_SEVERITIES = (1, 2)

_MARK = re.compile(r"@!@!@(?:STARTMSG (\d+):(\d+)|ENDMSG \d+) @!@!@\n?")
_VIOLATED = re.compile(r"(?:Invariant|[Pp]roperty) (\S+) (?:is|was) violated")
_ACTION = re.compile(r"<(\w+)")
_POSITION = re.compile(
    r"[Ll]ine (\d+), col(?:umn)? \d+ to line \d+, col(?:umn)? \d+ "
    r"(?:of module|in) (\w+)"
)
_SYNTAX_ERROR = re.compile(r"at line (\d+), column.*?Could not parse module (\w+)", re.DOTALL)
_BOILERPLATE = re.compile(r"TLC threw an unexpected exception.*?was a \S+\s*: ", re.DOTALL)
_PARSING_FILE = re.compile(r"Parsing file (.*?\.tla)")
_SANY_CHATTER = ("Semantic processing of", "Linting of")
_COUNTS = {
    "generated": re.compile(r"([\d,]+) states (?:generated|checked)|states generated: ([\d,]+)"),
    "distinct": re.compile(r" ([\d,]+) distinct states found"),
    "queued": re.compile(r" ([\d,]+) states left on queue"),
    "depth": re.compile(r"Progress\((\d+)\)|graph search is (\d+)"),
}


class OutputReader:
    """Takes TLC's output a line at a time and builds the result."""

    def __init__(self, progress: Callable[[str], None] | None = None) -> None:
        self._result = TlcResult()
        self._progress = progress
        self._open: list[tuple[int, int, list[str]]] = []  # Messages nest.
        self._started = False
        self._finished = False
        self._preamble: list[str] = []
        self._printed: list[str] = []
        self._errors: list[tuple[int, str]] = []
        self._files: dict[str, str] = {}

    def feed(self, line: str) -> None:
        mark = _MARK.search(line)
        if mark is None:
            self._text(line)
            return
        self._text(line[: mark.start()])
        if mark[1]:
            self._open.append((int(mark[1]), int(mark[2]), []))
        elif self._open:
            code, severity, lines = self._open.pop()
            if self._open:
                self._open[-1][2].extend(lines)
            else:
                self._message(code, severity, "".join(lines).strip())

    def finish(self, status: int) -> TlcResult:
        """The result. A pass needs TLC's last message, no error, and exit status 0."""
        result = self._result
        result.printed_text = "".join(self._printed)
        if self._errors:
            self._explain_failure()
        elif self._finished and status == 0:
            result.outcome = Outcome.PASSED
        else:
            last_words = "".join((self._preamble + self._printed)[-20:])
            result.message = f"TLC stopped with status {status}\n{last_words}".strip()
        return result

    def _text(self, text: str) -> None:
        if not text:
            return
        if self._open:
            self._open[-1][2].append(text)
        elif self._started:
            self._printed.append(text)
        elif parsing := _PARSING_FILE.match(text):
            self._files[Path(parsing[1]).stem] = parsing[1]
        elif text.strip() and not text.startswith(_SANY_CHATTER):
            self._preamble.append(text)

    def _message(self, code: int, severity: int, text: str) -> None:
        result = self._result
        if code in (*_STATES, _STUTTERING, _BACK_TO_STATE):
            self._trace_entry(code, text)
        elif severity in _ERROR_SEVERITIES and code not in _TRACE_HEADINGS:
            self._errors.append((code, text))
        elif code in (*_PROGRESS, *_TOTALS, _DEPTH):
            self._counts(text)
            if code in _PROGRESS and self._progress:
                self._progress(_describe_progress(result))
        result.checked_liveness |= code == _LIVENESS_SET_UP
        self._started |= code == _STARTING
        self._finished |= code == _FINISHED

    def _counts(self, text: str) -> None:
        for name, pattern in _COUNTS.items():
            if found := pattern.search(text):
                setattr(self._result, name, int((found[1] or found[2]).replace(",", "")))

    def _trace_entry(self, code: int, text: str) -> None:
        trace = self._result.trace
        heading, _, body = text.partition("\n")
        if code == _STUTTERING:
            trace.stutters = True
        elif code == _BACK_TO_STATE:
            trace.loops_to = int(heading.split(":")[0]) - 1
            trace.loop_action = _action_name(heading)
        else:
            action = _action_name(heading) if trace.steps else "Init"
            trace.steps.append(Step(action, parse_state(body)))

    def _explain_failure(self) -> None:
        result = self._result
        code, text = self._errors[0]
        result.outcome = _FAILURES.get(code, Outcome.ERROR)
        if result.outcome is Outcome.PARSE_ERROR:
            report = "".join(self._preamble) or text
            result.location = self._locate(report)
            result.message = (
                re.split("Residual stack trace|Fatal errors", report)[0].strip() or report
            )
            return
        result.crashed_in_cycle = result.outcome is Outcome.LIVENESS and len(self._errors) > 1
        if code in _FAILURES and (named := _VIOLATED.search(text)):
            result.violated = named[1]
        if code in _VIOLATED_INITIALLY:
            result.trace.steps = [Step("Init", parse_state(text.partition("\n")[2]))]
        said = "\n".join(t for c, t in self._errors if c != _NESTED_EXPRESSIONS)
        result.message = _BOILERPLATE.sub("", said)
        result.location = self._locate(result.message) or self._locate(self._errors[-1][1])

    def _locate(self, text: str) -> str | None:
        """The innermost position that `text` mentions, as file:line."""
        places = _SYNTAX_ERROR.findall(text) or _POSITION.findall(text)
        if not places:
            return None
        line, module = places[-1 if "nested" in text else 0]
        return f"{self._files.get(module, module + '.tla')}:{line}"


def _action_name(heading: str) -> str:
    found = _ACTION.search(heading)
    return found[1] if found else "Next"


def _describe_progress(result: TlcResult) -> str:
    if not result.distinct:
        return f"{result.generated:,} states"
    return f"{result.distinct:,} states, depth {result.depth}, {result.queued:,} queued"
