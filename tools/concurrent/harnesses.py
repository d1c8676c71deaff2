"""Reads proofs/concurrent/harnesses.toml: each harness, what it covers, and the cut loops."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tools.paths import BUILD, ROOT

FOLDER = Path("proofs/concurrent")
WORK = BUILD / "concurrent"
CATALOG = FOLDER / "harnesses.toml"
_SIZES = {
    "BUFFERS": "buffers",
    "DEPTH": "handles a backend",
    "COMBINE": "blocks an IO",
    "WORKERS": "workers",
}


@dataclass(frozen=True, kw_only=True)
class Harness:
    name: str
    claim: str
    file: str
    actions: Sequence[str]  # of Protocol
    functions: Sequence[str]  # that it calls itself; mutants.functions_reached has all that run
    words: Sequence[str] = ()
    stubs: Sequence[str] = ()
    sizes: Mapping[str, int] = field(default_factory=dict)
    rounds: Mapping[str, int] = field(default_factory=dict)  # by cut, where not the cut's own
    loops: Mapping[str, int] = field(default_factory=dict)  # by function; these are not cut
    one_order: bool = False  # of the buffers of a run, instead of all
    deep_sizes: Mapping[str, int] = field(default_factory=dict)
    also_local: bool = False
    beside_wp: bool = False  # WP proves its functions, so `make verify-deep` has it
    cost: float = 5
    deep: bool = False

    @property
    def source(self) -> Path:
        return FOLDER / "harness" / self.file

    @property
    def bound(self) -> str:
        sizes = [f"{value} {_SIZES[size]}" for size, value in self.sizes.items()]
        return ", ".join(
            sizes
            + ["frames in one order"] * self.one_order
            + ["a local pool"] * ("local" in self.words)
        )


@dataclass(frozen=True, kw_only=True)
class Cut:
    """The loops of `files` whose line matches `line` are begun at most `rounds` times."""

    name: str
    files: Sequence[str]
    line: str
    rounds: int
    why: str


def harnesses() -> list[Harness]:
    """`deep_sizes` and `also_local` each make a harness come again, as a deep one."""
    entries = tomllib.loads((ROOT / CATALOG).read_text("utf-8"))["harness"]
    usual = [Harness(name=name, **entry) for name, entry in entries.items()]
    larger = [
        replace(
            each,
            name=f"{each.name}-larger",
            sizes={**each.sizes, **each.deep_sizes},
            one_order=False,
            cost=10 * each.cost,
            deep=True,
        )
        for each in usual
        if each.deep_sizes
    ]
    local = [
        replace(each, name=f"{each.name}-local", words=[*each.words, "local"], deep=True)
        for each in usual
        if each.also_local
    ]
    return usual + larger + local


def cuts() -> list[Cut]:
    entries = tomllib.loads((ROOT / CATALOG).read_text("utf-8"))["cut"]
    return [Cut(name=name, **entry) for name, entry in entries.items()]
