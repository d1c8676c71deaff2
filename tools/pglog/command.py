"""`make check-pglog`."""

from pathlib import Path

from tools.pglog.parse import Fault, Log, printable, read_log
from tools.pglog.validate import first_fault


def extent(log: Log) -> str:
    steps = log.transitions
    counts = (
        (len(steps), "transition", "transitions"),
        (len({step.handle for step in steps}), "handle", "handles"),
        (len({step.pid for step in steps}), "process", "processes"),
    )
    return ", ".join(f"{n:,} {one if n == 1 else many}" for n, one, many in counts)


def describe(fault: Fault) -> str:
    return f"line {fault.line}: {printable(fault.source, 500)}\n  {fault.reason}"


def main(log: Path, prefix: str | None) -> int:
    """0 if the log conforms, 1 if not. Raises ToolError if it cannot be judged."""
    parsed = read_log(log, prefix)
    fault = first_fault(parsed)
    if fault:
        print(f"FAILED at {describe(fault)}")
    else:
        print(f"passed: the log follows the handle life cycle ({extent(parsed)}).")
    for note in parsed.notes:
        print(note)
    return 1 if fault else 0
