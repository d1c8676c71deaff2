"""A row is some contenders, run in turn for several rounds, and the targets that they settle."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

OURS = "waitref"

Sample = dict[str, float]
"""What one run reports: `seconds`, and any counts."""

Medians = dict[str, Sample]
"""By contender, at its best setting."""


class UnavailableError(Exception):
    """This machine cannot run the contender, which is no fault of waitref's."""


class RunError(Exception):
    """A program failed."""


@dataclass(frozen=True, eq=False)
class Entry:
    """A contender at one setting."""

    contender: str
    run: Callable[[], Sample]
    setting: str = ""
    rivalry: str = ""
    """Of entries that share this, all run once, and after that only the fastest so far."""


@dataclass(frozen=True)
class Target:
    claim: str
    figure: Callable[[Medians], float]
    """Raises KeyError if a contender that it needs did not run."""
    at_least: float | None = None
    at_most: float | None = None
    """With neither bound, the figure is only reported."""


@dataclass(frozen=True)
class Row:
    name: str
    entries: list[Entry]
    targets: list[Target]


@dataclass(frozen=True)
class Verdict:
    claim: str
    figure: float | None
    bound: str
    result: str


@dataclass
class Outcome:
    """Goes into the JSON as it is."""

    name: str
    medians: Medians = field(default_factory=dict)
    best_settings: dict[str, str] = field(default_factory=dict)
    samples: dict[str, dict[str, list[Sample]]] = field(default_factory=dict)
    not_run: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    verdicts: list[Verdict] = field(default_factory=list)


def count(contender: str, key: str) -> Callable[[Medians], float]:
    return lambda medians: medians[contender][key]


def judge(target: Target, medians: Medians) -> Verdict:
    bound = ""
    if target.at_least is not None:
        bound = f"at least {target.at_least:g}"
    elif target.at_most is not None:
        bound = f"at most {target.at_most:g}"
    try:
        figure = target.figure(medians)
    except KeyError:
        return Verdict(target.claim, None, bound, "NOT RUN")
    too_low = target.at_least is not None and figure < target.at_least
    too_high = target.at_most is not None and figure > target.at_most
    result = "MISSED" if too_low or too_high else "met"
    return Verdict(target.claim, figure, bound, result if bound else "")


def _medians(samples: list[Sample]) -> Sample:
    return {key: statistics.median(sample[key] for sample in samples) for key in samples[0]}


def _seconds(samples: list[Sample]) -> float:
    return _medians(samples).get("seconds", 0)


def _schedule(row: Row, rounds: int, samples: dict[Entry, list[Sample]]) -> Iterator[Entry]:
    """`samples` grows between the entries that this yields."""
    for number in range(rounds):
        by_speed = sorted(samples, key=lambda entry: _seconds(samples[entry]), reverse=True)
        fastest = {entry.rivalry: entry for entry in by_speed if entry.rivalry}
        # Every other round runs backwards, so that nobody always follows the same contender.
        for entry in row.entries[:: -1 if number % 2 else 1]:
            if fastest.get(entry.rivalry, entry) is entry:
                yield entry


def count_runs(row: Row, rounds: int) -> int:
    samples: dict[Entry, list[Sample]] = {}
    for entry in _schedule(row, rounds, samples):
        samples.setdefault(entry, []).append({})
    return sum(map(len, samples.values()))


def measure(row: Row, rounds: int, announce: Callable[[Entry], None]) -> Outcome:
    outcome = Outcome(row.name)
    samples: dict[Entry, list[Sample]] = {}
    for entry in _schedule(row, rounds, samples):
        announce(entry)
        if entry.contender in outcome.not_run or entry.contender in outcome.failed:
            continue
        try:
            sample = entry.run()
        except UnavailableError as error:
            outcome.not_run[entry.contender] = str(error)
        except RunError as error:
            outcome.failed[entry.contender] = str(error)
        else:
            samples.setdefault(entry, []).append(sample)

    for entry in row.entries:
        name = entry.contender
        if entry not in samples or name in outcome.not_run or name in outcome.failed:
            continue
        outcome.samples.setdefault(name, {})[entry.setting] = samples[entry]
        best = outcome.medians.get(name)
        if best is None or _seconds(samples[entry]) < best["seconds"]:
            outcome.medians[name] = _medians(samples[entry])
            outcome.best_settings[name] = entry.setting
    outcome.verdicts = [judge(target, outcome.medians) for target in row.targets]
    return outcome
