"""A conversation with Z3. A quantified formula goes to it as a mere name: see grounding.py."""

import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from types import TracebackType
from typing import Self

from tools import toolchain
from tools.any_size.terms import BOOL, QUANTIFIERS, Term, canonical, code
from tools.errors import ToolError

_END = "end of answer"
_VALUE = re.compile(r"\([tf]\d+\s+([^)]+)\)")
_TRUTHS = {"true": 1, "false": 0}
_SETUP = (
    "(set-option :global-declarations true)",
    "(set-option :produce-unsat-cores true)",
    "(set-option :smt.arith.solver 2)",
    "(set-option :smt.relevancy 0)",
    "(set-option :model.user_functions false)",
    "(set-option :model.compact false)",
    "(define-sort Str () Int)",
)


class Solver:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [toolchain.z3(), "-in"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self._unsent = [*_SETUP]
        self._seeds = count(1)
        self._names: dict[Term, str] = {}
        self._symbols: dict[object, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self._process.kill()
        self._process.communicate()

    def ask(self, command: str) -> str:
        lines, self._unsent = [*self._unsent, command, f'(echo "{_END}")\n'], []
        print("\n".join(lines), end="", file=self._process.stdin, flush=True)
        answer: list[str] = []
        for line in self._process.stdout or ():
            if line.strip() == _END:
                return "".join(answer).strip()
            answer.append(line)
        raise ToolError(f"Z3 ended unexpectedly\n{''.join(answer)}")

    def name(self, term: Term) -> str:
        """Defines it for Z3, the first time."""
        if term not in self._names:
            self._names[term] = self._define(term)
        return self._names[term]

    def _define(self, term: Term) -> str:
        if term.free:
            raise ToolError("a claim has a variable that nothing binds")
        if term.op == "literal":
            number = str(code(term)) if code(term) >= 0 else f"(- {-code(term)})"
            return str(term.label).lower() if term.sort == BOOL else number
        if term.op in QUANTIFIERS:
            return self._symbol(canonical(term), (), BOOL)
        head = term.op
        if term.op == "symbol":
            head = self._symbol(term.label, tuple(arg.sort for arg in term.args), term.sort)
        if not term.args:
            return head
        args = " ".join(map(self.name, term.args))
        name = f"t{len(self._names)}"
        self._unsent.append(f"(define-fun {name} () {term.sort} ({head} {args}))")
        return name

    def _symbol(self, label: object, domain: tuple[str, ...], sort: str) -> str:
        if (key := (label, domain, sort)) not in self._symbols:
            self._symbols[key] = f"f{len(self._symbols)}"
            self._unsent.append(f"(declare-fun {self._symbols[key]} ({' '.join(domain)}) {sort})")
        return self._symbols[key]

    @contextmanager
    def scope(self) -> Iterator[None]:
        """What is assumed inside is forgotten afterwards."""
        self._unsent.append("(push)")
        yield
        self._unsent.append("(pop)")

    def reseed(self) -> None:
        """From now on Z3 makes other arbitrary choices, the same ones in each run."""
        self._unsent.append(f"(set-option :smt.random_seed {next(self._seeds)})")

    def assume(self, claims: Iterable[Term]) -> None:
        if names := " ".join(map(self.name, claims)):
            self._unsent.append(f"(assert (and {names}))")

    def check(self, flags: Sequence[Term], work: int) -> str:
        """sat, unsat or unknown, if these constants are true. `work` is in Z3's own units, so a
        busy machine gives the same answer."""
        names = " ".join(map(self.name, flags))
        limited = f"(set-option :rlimit {work})(check-sat-assuming ({names}))(set-option :rlimit 0)"
        answer = self.ask(limited)
        if answer not in ("sat", "unsat", "unknown"):
            raise ToolError(f"Z3 gave no answer\n{answer[:2000]}")
        return answer

    def used(self, flags: Sequence[Term]) -> list[Term]:
        """Those that the last "unsat" rests on."""
        core = set(self.ask("(get-unsat-core)").strip("()").split())
        return [flag for flag in flags if self.name(flag) in core]

    def values(self, unknowns: Iterable[Term]) -> dict[Term, int]:
        """In the last "sat"."""
        asked = [*unknowns]
        names = " ".join(map(self.name, asked))
        answer = self.ask(f"(get-value ({names}))") if asked else ""
        found = (word.replace("(- ", "-") for word in _VALUE.findall(answer))
        return {
            t: _TRUTHS[w] if w in _TRUTHS else int(w) for t, w in zip(asked, found, strict=True)
        }
