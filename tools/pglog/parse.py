"""Reads the handle transitions out of a log. It judges none of them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tools.errors import ToolError
from tools.pglog.inference import PidField, pid_fields
from tools.pglog.messages import Line, Message, read_messages
from tools.pglog.prefix import PrefixFormat

STATES = (
    *("IDLE", "HANDED_OUT", "DEFINED", "STAGED", "SUBMITTED"),
    *("COMPLETED_IO", "COMPLETED_SHARED", "COMPLETED_LOCAL"),
)
MOST_TRANSITIONS = 1_000_000

_STATE = "|".join(STATES)
_TRANSITION = re.compile(
    rf"io (\d{{1,10}}) *\|op \w+ *\|target \w+ *\|state ({_STATE}) *: updating state to ({_STATE})"
    r"(?: at character \d+)?",
    re.ASCII,
)
_LIKE_A_TRANSITION = re.compile(r"io \d+ *\|op .*: updating")
_CUT_TRANSITION = re.compile(r"updating(?: state to (\w+).*|[ a-z]*)$")
# The first is the only one that the server never translates; the others survive a coarser filter.
_NEW_SHARED_MEMORY = (
    "invoking IpcMemoryCreate(",
    "starting PostgreSQL ",
    "all server processes terminated; reinitializing",
)
_BYSTANDER = re.compile(r"forked new |io \d+ .*: worker \d+ processing IO")
_SETTINGS = (
    "Record the log with PostgreSQL 18 and, in postgresql.conf, log_min_messages = "
    "debug5, log_line_prefix = '%m [%p] ' and lc_messages = 'C'; then read a table that is not in "
    "shared_buffers, as after a restart. The file must be plain text: not compressed, not UTF-16."
)
_ASK = "Pass the server's log_line_prefix, which must have %p or %c, as in LOG_PREFIX='%m [%p] '."


@dataclass(frozen=True, slots=True)
class Transition:
    line: int
    source: str
    handle: int
    pid: int
    old: str
    new: str


@dataclass(frozen=True, slots=True)
class Restart:
    """The server set up its shared memory, at a start or after a crash."""

    line: int


@dataclass(frozen=True)
class Fault:
    line: int
    source: str
    reason: str


@dataclass
class Log:
    """The entries up to `damage`, which is the first transition that cannot be read."""

    entries: list[Transition | Restart] = field(default_factory=list)
    damage: Fault | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def transitions(self) -> list[Transition]:
        return [entry for entry in self.entries if isinstance(entry, Transition)]


def printable(text: str, longest: int = 300) -> str:
    """Text from a log, made safe to show on a terminal."""
    shown = "".join(c if c.isprintable() else "?" for c in text[:longest])
    return shown + ("..." if len(text) > longest else "")


def read_log(path: Path, prefix: str | None = None) -> Log:
    try:
        # Only LF ends a line: a statement may hold a bare CR, and bytes in any encoding.
        with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as lines:
            return parse_log(lines, prefix)
    except OSError as error:
        raise ToolError(f"cannot read the log {path}: {error.strerror}") from error


def parse_log(lines: Iterable[str], prefix: str | None = None) -> Log:
    """Raises ToolError if there is no transition, or no telling which process made one."""
    given = PrefixFormat(prefix) if prefix else None
    log = Log()
    found, bystanders = _scan(lines, given, log)
    steps = [(message, step) for message, step in found if step]
    if not steps and not log.damage:
        raise ToolError(f"the log has no IO handle transitions, so it shows nothing. {_SETTINGS}")

    # An excerpt may begin inside its first line, which therefore says nothing about the prefix.
    whole = [(message, step) for message, step in steps if message.line > 1] or steps
    reader = (given or _infer(whole, bystanders, log)) if steps and not steps[0][0].pid else None
    for message, step in found:
        if not step:
            log.entries.append(Restart(message.line))
        elif pid := (reader.pid(message.prefix) if reader else message.pid):
            transition = Transition(
                message.line, message.source, int(step[1]), pid, *step.group(2, 3)
            )
            log.entries.append(transition)
        elif message is not whole[0][0] and message.line == 1:
            log.notes.append("The first line is cut short, and was left out.")
        else:
            raise ToolError(
                f"line {message.line}: LOG_PREFIX {prefix!r} does not pick out one pid from "
                f"{printable(message.prefix)!r}. {_ASK}"
            )
    _drop_cut_pid(log)
    return log


def _scan(
    lines: Iterable[str], prefix: PrefixFormat | None, log: Log
) -> tuple[list[tuple[Message, re.Match[str] | None]], set[str]]:
    """The transitions, each with its parts, and the restarts; and the prefixes of bystanders."""
    unfinished = 0

    def numbered() -> Iterator[Line]:
        nonlocal unfinished
        for number, line in enumerate(lines, 1):
            unfinished = 0 if line.endswith("\n") else number
            yield number, line

    found: list[tuple[Message, re.Match[str] | None]] = []
    bystanders: set[str] = set()
    transitions = 0
    for message in read_messages(numbered(), prefix):
        debug = message.label == "DEBUG"
        if debug and (step := _TRANSITION.fullmatch(message.text)):
            found.append((message, step))
            if (transitions := transitions + 1) > MOST_TRANSITIONS:
                raise ToolError(
                    f"the log has more than {MOST_TRANSITIONS:,} transitions. Check it in parts, "
                    f"such as those of `split -l {message.line - 1}`."
                )
        elif message.label in ("DEBUG", "LOG") and message.text.startswith(_NEW_SHARED_MEMORY):
            found.append((message, None))
        elif debug and _BYSTANDER.match(message.text):
            bystanders.add(message.prefix)
        elif reason := _damage(message):
            cut_last = message.line == unfinished and (not debug or _stops_short(message.text))
            if cut_last or (message.line == 1 and not debug):
                end = "last" if cut_last else "first"
                log.notes.append(f"The {end} line is cut short, and was left out.")
            else:
                log.damage = Fault(message.line, message.source, reason)
                break
    return found, bystanders


def _stops_short(text: str) -> bool:
    end = _CUT_TRANSITION.search(text)
    return end is not None and any(state.startswith(end[1] or "") for state in STATES)


def _damage(message: Message) -> str | None:
    """Why a line that was meant as a transition is none. Skipping it could hide a violation."""
    if message.label == "DEBUG" and _LIKE_A_TRANSITION.match(message.text):
        return f"This transition is garbled, or names a state other than {', '.join(STATES)}."
    if message.label is None and _LIKE_A_TRANSITION.search(message.text[:2000]):
        return (
            "This transition is not in a DEBUG message that can be read. "
            "If the server translates its log, set lc_messages = 'C'."
        )
    return None


def _infer(steps: list[tuple[Message, re.Match[str]]], bystanders: set[str], log: Log) -> PidField:
    fields = pid_fields([(int(step[1]), message.prefix) for message, step in steps], bystanders)
    example = steps[0][0].prefix
    if not fields:
        raise ToolError(f"cannot find a pid in prefixes like {printable(example)!r}. {_ASK}")
    choices = " or ".join(f"'{printable(choice.marked(example))}'" for choice in fields)
    if len(fields) > 1:
        raise ToolError(f"the pid is ambiguous: it could be {choices}. {_ASK}")
    log.notes.append(f"The pid was taken from {choices}; if that is wrong, pass LOG_PREFIX.")
    return fields[0]


def _drop_cut_pid(log: Log) -> None:
    """Where a prefix begins with the pid, a cut through it leaves a line that looks whole."""
    transitions = log.transitions
    if not transitions or (first := transitions[0]).line > 1:
        return
    digits, others = str(first.pid), {str(other.pid) for other in transitions[1:]}
    cut = first.source.lstrip("0").startswith(digits) and digits not in others
    if cut and any(other.endswith(digits) for other in others):
        log.entries.remove(first)
        log.notes.append("The first line is cut short, and was left out.")
