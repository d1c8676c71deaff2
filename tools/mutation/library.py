"""Judges a sample of the mutants of the concurrent layers, stopping at each one's first kill."""

from collections.abc import Iterable
from functools import partial
from itertools import islice
from pathlib import Path

from tools import toolchain
from tools.errors import ToolError
from tools.imports import closure
from tools.layers import LAYERS
from tools.mutation.checkers import Checker
from tools.mutation.mutants import Mutant, of_folders, shuffled, without_comments
from tools.mutation.tree import compiles, replaced
from tools.mutation.verdicts import SURVIVED, Verdicts
from tools.store import contents, key

FOLDERS = (Path("src/aio"), Path("src/pool"), Path("src/buffer"))
COPIED = ("src", "tests/drivers", "mk")
SEED = 1
SAMPLE_SIZE = 100


def sample(root: Path, number: int = 1) -> list[Mutant]:
    """The first hundred that compile, or for a later number the next, with none in common."""
    valid = (m for m in shuffled(of_folders(root, FOLDERS), SEED) if compiles(root, m))
    return list(islice(valid, (number - 1) * SAMPLE_SIZE, number * SAMPLE_SIZE))


class Judge:
    def __init__(self, root: Path, checkers: Iterable[Checker], verdicts: Verdicts) -> None:
        self._root, self._verdicts = root, verdicts
        sources = [file for layer in LAYERS for file in sorted(root.glob(f"src/{layer}/*.[ch]"))]
        code = [without_comments(f.read_text("utf-8")) for f in (root / "src/waitref.h", *sources)]
        tools = contents(closure([Path(__file__)]))
        self._checkers = {
            key(code, c.name, c.settings, contents(c.inputs), tools, toolchain.identity(c.kind)): c
            for c in checkers
        }

    def _reaches(self, name: str, mutant: Mutant) -> bool:
        def find() -> str:
            return " ".join(self._checkers[name].reached(self._root))

        return mutant.function.name in self._verdicts.ask(key(name, "reached"), find).split()

    def _run(self, name: str, mutant: Mutant) -> str:
        """A failure is a kill only if the same checker passes without the mutation."""
        checker = self._checkers[name]
        with replaced(self._root / mutant.file, mutant.text):
            verdict = checker.verdict(self._root)
        if verdict == SURVIVED:
            return SURVIVED
        if failure := self._verdicts.ask(name, partial(checker.verdict, self._root)):
            raise ToolError(f"{checker.name} fails even without a mutation\n{failure}")
        return f"{checker.kind}: {checker.name}: {verdict}"

    def verdict(self, mutant: Mutant) -> str:
        keys = {name: key(name, without_comments(mutant.text)) for name in self._checkers}
        if earlier_kill := next(filter(None, map(self._verdicts.recall, keys.values())), None):
            return earlier_kill
        for name in self._checkers:
            run = partial(self._run, name, mutant)
            if self._reaches(name, mutant) and (kill := self._verdicts.ask(keys[name], run)):
                return kill
        return SURVIVED
