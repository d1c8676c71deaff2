"""One line at the foot of a terminal that says how far the run has got."""

import shutil
import sys
import time

WIDTH = 20
ERASE = "\r\033[K"


class Progress:
    def __init__(self, runs: int) -> None:
        self._runs = runs
        self._begun = 0
        self._started = time.monotonic()

    def _count(self) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        return f"{self._begun}/{self._runs} runs, {minutes}:{seconds:02}"

    def begin(self, words: str) -> None:
        self._begun = min(self._begun + 1, self._runs)
        if sys.stderr.isatty():
            bar = "#" * (WIDTH * (self._begun - 1) // self._runs)
            line = f"[{bar:{WIDTH}}] {self._count()}  {words}"
            columns = shutil.get_terminal_size().columns
            print(ERASE + line[: columns - 1], end="", file=sys.stderr, flush=True)

    def note(self, text: str) -> None:
        """Stays on the screen. In a log, where there is no bar, it carries the count."""
        lead = ERASE if sys.stderr.isatty() else f"[{self._count()}] "
        print(lead + text, file=sys.stderr, flush=True)
