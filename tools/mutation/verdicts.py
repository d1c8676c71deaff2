"""Remembers what a checker said of a mutant, under the digest of all that the answer depends on."""

from collections.abc import Callable
from pathlib import Path

from tools.paths import BUILD

WORK = BUILD / "mutation"
SURVIVED = ""  # any other verdict says what killed the mutant


class Verdicts:
    def __init__(self, folder: Path = WORK / "verdicts") -> None:
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def recall(self, name: str) -> str | None:
        path = self._folder / name
        return path.read_text("utf-8") if path.exists() else None

    def record(self, name: str, verdict: str) -> None:
        # Renamed into place: an interrupted write would read as a survivor.
        partial = self._folder / f"{name}.partial"
        partial.write_text(verdict, "utf-8")
        partial.replace(self._folder / name)

    def ask(self, name: str, find: Callable[[], str]) -> str:
        if (verdict := self.recall(name)) is None:
            verdict = find()
            self.record(name, verdict)
        return verdict
