"""Has TLC judge a log's transitions, and puts its verdict into words."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from tools.errors import ToolError
from tools.paths import BUILD
from tools.pglog.parse import STATES, Fault, Log, Restart, Transition
from tools.tla.tlc import run_tlc

BATCH = 500
_CONFIG = """\
INIT Init
NEXT Next
CONSTANTS
    Handles <- LoggedHandles
    Processes <- LoggedProcesses
    Entries <- LoggedEntries
    Batches <- LoggedBatches
"""


def first_fault(log: Log) -> Fault | None:
    """The first line that breaks a rule or cannot be read; None if the whole log conforms."""
    if not log.transitions:
        return log.damage
    BUILD.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="pglog-", dir=BUILD) as scratch:
        module = Path(scratch) / "Logged.tla"
        module.write_text("\n".join(module_lines(log)), encoding="ascii")
        result = run_tlc(module, _CONFIG, module.parent)
    if not result.passed or len(result.printed) != 1:
        raise ToolError(f"TLC gave no verdict on the log: {result.summary()}")
    consumed, rule = result.printed[0]["consumed"], result.printed[0]["broken"]
    if rule != "none":
        step = log.entries[consumed]
        assert isinstance(step, Transition)
        reason = _explain(rule, step, _since_restart(log.entries[:consumed]))
        return Fault(step.line, step.source, f"{reason} (Rule {rule}.)")
    if consumed != len(log.entries):
        raise ToolError(f"TLC consumed only {consumed} of the log's {len(log.entries)} entries")
    return log.damage


def module_lines(log: Log) -> Iterator[str]:
    """Handles and processes are numbered from 1, so nothing of the log's own text is in it."""
    handles: dict[int, int] = {}
    processes: dict[int, int] = {}
    names = {state: f'"{state}"' for state in STATES}

    def encode(entry: Transition | Restart) -> str:
        if isinstance(entry, Restart):
            return "<<>>"
        handle = handles.setdefault(entry.handle, len(handles) + 1)
        process = processes.setdefault(entry.pid, len(processes) + 1)
        return f"<<{handle},{process},{names[entry.old]},{names[entry.new]}>>"

    # A log repeats itself, and parsing is most of TLC's work: each distinct entry is written once.
    distinct: dict[str, int] = {}
    indices = [str(distinct.setdefault(encode(e), len(distinct) + 1)) for e in log.entries]
    batches = (indices[start : start + BATCH] for start in range(0, len(indices), BATCH))
    yield "---- MODULE Logged ----"
    yield "EXTENDS PgLogTrace"
    yield f"EntryTable == {_sequence(distinct)}"
    yield f"BatchTable == {_sequence(map(_sequence, batches))}"
    # TLC evaluates a constant's substitute at every use, but a definition that it names only once.
    yield "LoggedEntries == EntryTable"
    yield "LoggedBatches == BatchTable"
    yield f"LoggedHandles == 1..{len(handles)}"
    yield f"LoggedProcesses == 1..{len(processes)}"
    yield "===="


def _sequence(items: Iterable[str]) -> str:
    return f"<<{','.join(items)}>>"


def _since_restart(entries: list[Transition | Restart]) -> list[Transition]:
    """The transitions since the server last started, the latest first."""
    recent = []
    for entry in reversed(entries):
        if isinstance(entry, Restart):
            break
        recent.append(entry)
    return recent


def _explain(rule: str, step: Transition, recent: list[Transition]) -> str:
    own = [earlier for earlier in recent if earlier.handle == step.handle]
    move = f"Process {step.pid} moves handle {step.handle} from {step.old} to {step.new}"
    match rule:
        case "StateFollows":
            left = f"line {own[0].line} left it {own[0].new}" if own else "a restart left it IDLE"
            return (
                f"{move}, but {left}. A step is missing, repeated or out of order; steps also go "
                "missing when log_min_messages is debug5 for only some processes."
            )
        case "LegalTransition":
            allowed = STATES[(STATES.index(step.old) + 1) % len(STATES)]
            allowed += " or IDLE" if step.old == "HANDED_OUT" else ""
            return f"{move}, but a handle that is {step.old} may only become {allowed}."
        case "OwnerActs":
            owner = next(e for e in own if e.new not in ("COMPLETED_IO", "COMPLETED_SHARED"))
            return (
                f"{move}, but only the handle's owner may, and line {owner.line} shows that to be "
                f"process {owner.pid}."
            )
        case "OneCompleter":
            return (
                f"{move}, but process {own[0].pid} began this completion at line {own[0].line}, "
                "and only it may finish."
            )
        case "OneHandedOut":
            other = next(e for e in recent if e.pid == step.pid and "HANDED_OUT" in (e.old, e.new))
            return (
                f"{move}, so it has had two handles handed out at once: the other is handle "
                f"{other.handle}, at line {other.line}. A process may have only one."
            )
    return f"{move}."
