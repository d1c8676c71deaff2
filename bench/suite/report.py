"""Outcomes as lines for the terminal, and as Markdown tables."""

from collections import Counter
from itertools import groupby

from bench.suite.measure import Outcome, Verdict

HEADINGS = {
    "main": "Reads with O_DIRECT",
    "pattern": "Other patterns, with O_DIRECT",
    "buffered": "Reads through a warm page cache",
    "worker": "Reads under the worker method",
    "pool": "The pool",
    "descent": "Lookups in a warm tree",
    "tree": "The B+tree at ten times the pool's size",
    "scale": "A pool, file and list ten times larger",
    "write": "Writes with O_DIRECT",
    "latency": "Waits under load",
    "lock": "One page's content lock",
}


def duration(seconds: float) -> str:
    unit, size = next(
        ((unit, size) for unit, size in (("s", 1), ("ms", 1e-3), ("us", 1e-6)) if seconds >= size),
        ("ns", 1e-9),
    )
    value = seconds / size
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"


def times(outcome: Outcome) -> dict[str, float]:
    return {name: m["seconds"] for name, m in outcome.medians.items() if "seconds" in m}


def _figure(verdict: Verdict) -> str:
    if verdict.figure is None:
        return "-"
    whole = verdict.figure >= 100 or verdict.figure == int(verdict.figure)
    return f"{verdict.figure:,.{0 if whole else 2}f}"


def row_lines(outcome: Outcome) -> str:
    took = ", ".join(f"{name} {duration(seconds)}" for name, seconds in times(outcome).items())
    lines = [f"{outcome.name}: {took}"]
    for verdict in outcome.verdicts:
        bound = f" ({verdict.bound})" if verdict.bound else ""
        lines.append(f"  {verdict.result:8}{verdict.claim}: {_figure(verdict)}{bound}")
    lines += [f"  FAILED  {name}: {why}" for name, why in outcome.failed.items()]
    return "\n".join(lines)


def _table(heading: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in [heading, *rows]]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]])


def _group_tables(outcomes: list[Outcome]) -> list[str]:
    contenders = list(dict.fromkeys(name for outcome in outcomes for name in times(outcome)))
    timed, judged = [], []
    for outcome in outcomes:
        label, took = outcome.name.split("/")[1], times(outcome)
        if took:
            timed.append([label, *(duration(took[c]) if c in took else "" for c in contenders)])
        judged += [[label, v.claim, _figure(v), v.bound, v.result] for v in outcome.verdicts]
    tables = [_table(["", *contenders], timed)] if timed else []
    return [*tables, _table(["", "Measure", "Figure", "Target", "Result"], judged)]


def markdown(outcomes: list[Outcome], method: str) -> str:
    parts = [method]
    for group, members in groupby(outcomes, lambda outcome: outcome.name.split("/")[0]):
        parts += [f"### {HEADINGS[group]}", *_group_tables(list(members))]
    absent = {f"- {name}: {why}" for o in outcomes for name, why in o.not_run.items()}
    if absent:
        parts += ["Not run:", "\n".join(sorted(absent))]
    return "\n\n".join(parts) + "\n"


def tally(outcomes: list[Outcome]) -> str:
    results = Counter(v.result for outcome in outcomes for v in outcome.verdicts if v.bound)
    return (
        f"Targets: {results['met']} met, {results['MISSED']} missed, {results['NOT RUN']} not run"
    )
