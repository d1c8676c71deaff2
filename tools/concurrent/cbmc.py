"""Runs a harness. Every check must hold, every probe be reached, and every loop end or be cut."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from tools import toolchain
from tools.concurrent import program
from tools.concurrent.harnesses import Harness, cuts
from tools.errors import ToolError
from tools.process import attempt
from tools.proofs.verdict import PROBE, Problem, Verdict

# Enough for any loop over the model's buffers, handles or tags. One that needs more fails.
_MODEL_ROUNDS = 32
_RESULT = re.compile(
    r"^\[(\S+)\] (?:file \S+ )?(?:line \d+ )?(.*): (SUCCESS|FAILURE|UNKNOWN)$", re.M
)
# Not the core: it touches nothing shared, and the model calls it too.
_STEP = re.compile(r"^State \d+ file (src/(?!core/)\S+) function \S+ line (\d+)", re.M)
_VIOLATED = re.compile(r"^Violated property:\n  file (\S+) function \S+ line (\d+).*\n  (.*)", re.M)


class Prepared:
    """A harness that is linked, and has a bound for each of its loops."""

    def __init__(self, root: Path, harness: Harness, workdir: Path) -> None:
        self._root, self._harness, self._workdir = root, harness, workdir
        self._binary = program.link(root, harness, workdir)
        self._cut: set[str] = set()
        bounds = ",".join(self._bounds())
        self._options = ["--unwind", str(_MODEL_ROUNDS), "--object-bits", "12", "--slice-formula"]
        self._options += ["--unwindset", bounds] if bounds else []

    def _bounds(self) -> Iterator[str]:
        known_cuts = cuts()
        # cbmc can list them too, but takes three times as long.
        for loop in program.listing("goto-instrument", self._binary, "loops"):
            name, place = loop["name"], loop["sourceLocation"]
            if not place["file"].startswith("src/"):
                continue
            line = (
                (self._root / place["file"]).read_text("utf-8").splitlines()[int(place["line"]) - 1]
            )
            bound = self._harness.loops.get(
                place["function"], max(self._harness.sizes.values()) + 1
            )
            for cut in known_cuts:
                if place["file"] in cut.files and re.search(cut.line, line):
                    bound = self._harness.rounds.get(cut.name, cut.rounds)
                    self._cut.add(f"{place['function']}.unwind.{name.rpartition('.')[2]}")
            yield f"{name}:{bound}"

    def _run(self, log: str, options: Sequence[str]) -> str:
        command = [str(toolchain.cbmc()), str(self._binary), *self._options, *options]
        (self._workdir / f"{log}.sh").write_text(shlex.join(command) + "\n", "utf-8")
        done = attempt(*command, variables=program.ALLOCATOR)
        (self._workdir / f"{log}.log").write_text(done.stdout + done.stderr, "utf-8")
        if not re.search(r"^VERIFICATION (SUCCESSFUL|FAILED)", done.stdout, re.M):
            raise ToolError(f"CBMC stopped with status {done.returncode}\n{done.stderr[-2000:]}")
        return done.stdout

    def _counterexample(self, properties: Sequence[str]) -> Problem | None:
        """The checks are in the model, so this names the last line of the library that ran."""
        chosen = [part for name in properties for part in ("--property", name)]
        output = self._run("trace", [*chosen, "--stop-on-fail", "--no-unwinding-assertions"])
        if not (violated := _VIOLATED.search(output)):
            return None
        check = f"{Path(violated[1])}:{violated[2]}"
        steps = _STEP.findall(output)
        place = ":".join(steps[-1]) if steps and not check.startswith("src/") else check
        return Problem(place, violated[3], f"fails at {check}; see {self._workdir / 'trace.log'}")

    def refute(self, description: str) -> Problem | None:
        """A counterexample to the checks that have this description, and to them alone."""
        listed = program.listing("cbmc", self._binary, "properties")
        if not (names := [each["name"] for each in listed if each["description"] == description]):
            raise ToolError(f"{self._harness.name} has no check called `{description}`")
        return self._counterexample(names)

    def prove(self) -> Verdict:
        results = [
            each for each in _RESULT.findall(self._run("cbmc", [])) if each[0] not in self._cut
        ]
        probes = {name: (text, status) for name, text, status in results if text.startswith(PROBE)}
        if not probes:
            raise ToolError(f"{self._harness.source} has no probe")
        problems = [
            Problem(name, text, status.lower())
            for name, text, status in results
            if name not in probes and status == "FAILURE"
        ]
        # CBMC cannot be asked about one unwinding assertion, and its name says enough.
        traceable = [each.place for each in problems if ".unwind." not in each.place]
        if traceable and (traced := self._counterexample(traceable[:1])):
            problems = [traced, *(each for each in problems if each.place != traceable[0])]
        problems += [
            Problem(str(self._harness.source), text, "no run gets there")
            for text, status in probes.values()
            if status != "FAILURE"
        ]
        return Verdict(f"{len(results) - len(probes)} properties, {len(probes)} probes", problems)


def prove(root: Path, harness: Harness, workdir: Path) -> Verdict:
    return Prepared(root, harness, workdir).prove()
