"""Runs TLC on a module and returns what it found."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tools import paths, toolchain
from tools.errors import ToolError, Unavailable
from tools.tla import resident
from tools.tla.output import Outcome, OutputReader, Step, TlcResult, Trace

__all__ = ["Outcome", "Simulation", "Step", "TlcResult", "Trace", "module_folders", "run_tlc"]

# One collector thread, since the runner gives each check one core; a deep stack, for recursive
# operators and long generated expressions.
_JVM_FLAGS = ("-XX:+UseSerialGC", "-Xss64m", "-Xms256m", "-XX:-UsePerfData")
_OUTPUT_FLAGS = ("-Duser.language=en", "-Duser.country=US", "-Dtlc2.TLC.progressInterval=10")
_ATTEMPTS = 3


@dataclass(frozen=True)
class Simulation:
    traces: int
    depth: int
    seed: int = 1


def module_folders() -> list[Path]:
    """spec/, model/, and their subfolders that hold modules."""
    roots = (paths.ROOT / "spec", paths.ROOT / "model")
    return sorted({module.parent for root in roots for module in root.rglob("*.tla")})


def _stays_resident() -> bool:
    """Only of the pinned TLC is it known that the launcher puts all of its state back."""
    if os.environ.get("TLC_JAR"):
        return False
    try:
        resident.classes()
    except Unavailable:
        return False
    return True


def run_tlc(
    module: Path,
    config: str,
    workdir: Path,
    *,
    library: Sequence[Path] = (),
    deadlock: bool = False,
    simulation: Simulation | None = None,
    progress: Callable[[str], None] | None = None,
) -> TlcResult:
    """Checks `module` under the configuration text `config`.

    Other modules are sought beside it, then in `library`, spec/ and model/. TLC looks for
    deadlock only if `deadlock` is set. `workdir` is left with NAME.cfg, TLC's output in NAME.log,
    and NAME.sh, which repeats the run by hand.
    """
    module, workdir = module.resolve(), workdir.resolve()
    workdir.mkdir(parents=True, exist_ok=True)
    config_file = workdir / f"{module.stem}.cfg"
    config_file.write_text(config, encoding="utf-8")

    folders = dict.fromkeys([module.parent, *(f.resolve() for f in library), *module_folders()])
    search = os.pathsep.join(map(str, folders))
    # With more workers, the pinned TLC can miss the violation of a temporal property.
    options = ["-config", config_file.name, "-workers", "1", "-fp", "0"]
    options += [] if deadlock else ["-deadlock"]  # The flag turns the check off.
    if simulation:
        options += ["-simulate", f"num={simulation.traces}"]
        options += ["-depth", str(simulation.depth), "-seed", str(simulation.seed)]
    options.append(module.stem)  # Given a path, an older TLC seeks the configuration beside it.
    by_hand = shlex.join(["java", *_JVM_FLAGS, *_launcher(search), *options])
    config_file.with_suffix(".sh").write_text(
        f"cd {shlex.quote(str(workdir))} && {by_hand}\n", encoding="utf-8"
    )

    # The pinned TLC traces a cycle on two threads that share a file's position without a lock. Now
    # and then one of them reads junk, and fails in one of many ways. The search is not affected.
    for _ in range(_ATTEMPTS):
        result = _run_once(search, options, config_file.with_suffix(".log"), progress)
        if not result.crashed_in_cycle:
            return result
    raise ToolError(f"TLC crashed while it printed a counterexample; see {result.log}")


def _launcher(search: str) -> list[str]:
    return [f"-DTLA-Library={search}", "-cp", str(toolchain.tlc_classpath()), "tlc2.TLC"]


def _run_once(
    search: str, options: Sequence[str], log_file: Path, progress: Callable[[str], None] | None
) -> TlcResult:
    """TLC works in the log's folder."""
    reader, workdir = OutputReader(progress), log_file.parent
    with (
        # TLC unpacks its standard modules into the temporary folder, where parallel runs collide.
        tempfile.TemporaryDirectory(prefix="tlc-", dir=workdir) as scratch,
        log_file.open("w", buffering=1, encoding="utf-8") as log,
    ):

        def take_line(line: str) -> None:
            log.write(line)
            reader.feed(line)

        java = ["java", *_JVM_FLAGS, *_OUTPUT_FLAGS]
        options = ["-tool", "-metadir", scratch, "-checkpoint", "0", *options]
        if _stays_resident():
            status = resident.run(java, [str(workdir), search, *options], take_line)
        else:
            command = [*java, f"-Djava.io.tmpdir={scratch}", *_launcher(search), *options]
            status = _run_alone(command, workdir, take_line)
    return replace(reader.finish(status), log=log_file)


def _run_alone(command: list[str], workdir: Path, take_line: Callable[[str], None]) -> int:
    with subprocess.Popen(
        command,
        cwd=workdir,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as tlc:
        try:
            for line in tlc.stdout or ():
                take_line(line)
            return tlc.wait()
        finally:
            tlc.kill()
