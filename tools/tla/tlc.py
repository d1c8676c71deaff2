"""Runs TLC on a module and returns what it found."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tools import paths, toolchain
from tools.process import attempt
from tools.store import stored
from tools.tla.output import Outcome, OutputReader, Step, TlcResult, Trace
from tools.toolchain.install import once

__all__ = ["Outcome", "Simulation", "Step", "TlcResult", "Trace", "module_folders", "run_tlc"]

# One collector thread, since the runner gives each check one core; a deep stack, for recursive
# operators and long generated expressions.
_JVM_FLAGS = ("-XX:+UseSerialGC", "-Xss64m", "-Xms256m", "-XX:-UsePerfData")
# The optimising compiler pays for itself only after several seconds.
_QUICK_FLAGS = ("-XX:TieredStopAtLevel=1",)
_PROGRESS_SECONDS = 10
_WARM_UP = """---- MODULE Warm ----
EXTENDS Integers, Sequences, FiniteSets, TLC
VARIABLE x
Init == x \\in [a: BOOLEAN, b: {<<1>>}]
Next == \\E a \\in BOOLEAN : x' = [x EXCEPT !.a = a]
===="""


@dataclass(frozen=True)
class Simulation:
    traces: int
    depth: int
    seed: int = 1


def module_folders() -> list[Path]:
    """spec/, model/, and their subfolders that hold modules."""
    roots = (paths.ROOT / "spec", paths.ROOT / "model")
    return sorted({module.parent for root in roots for module in root.rglob("*.tla")})


@once
def _class_archive() -> Path:
    """The classes that a run loads, ready to map, which saves each a third of a second.

    Java does without an archive that it cannot make, or that does not fit it.
    """
    jar = toolchain.tlc_classpath()

    def train(target: Path) -> None:
        (target.parent / "Warm.tla").write_text(_WARM_UP, encoding="utf-8")
        (target.parent / "Warm.cfg").write_text("INIT Init NEXT Next", encoding="utf-8")
        java = (
            "java",
            *_JVM_FLAGS,
            f"-XX:ArchiveClassesAtExit={target.name}",
            "-Djava.io.tmpdir=.",
        )
        attempt(*java, "-cp", jar, "tlc2.TLC", "-tool", "Warm", cwd=target.parent)
        target.touch()

    java = Path(shutil.which("java") or "java").resolve()
    stamps = [(file, file.stat().st_mtime_ns) for file in (java, jar)]
    return stored("tlc.jsa", (stamps, _JVM_FLAGS), [], train)


def run_tlc(
    module: Path,
    config: str,
    workdir: Path,
    *,
    library: Sequence[Path] = (),
    workers: int = 1,
    deadlock: bool = False,
    coverage: bool = False,
    simulation: Simulation | None = None,
    quick: bool = False,
    progress: Callable[[str], None] | None = None,
) -> TlcResult:
    """Checks `module` under the configuration text `config`.

    Other modules are sought beside it, then in `library`, spec/ and model/. TLC looks for
    deadlock only if `deadlock` is set. `quick` suits a run of a few seconds. `workdir` is left
    with NAME.cfg, TLC's output in NAME.log, and NAME.sh, which repeats the run by hand.
    """
    module, workdir = module.resolve(), workdir.resolve()
    workdir.mkdir(parents=True, exist_ok=True)
    config_file = workdir / f"{module.stem}.cfg"
    config_file.write_text(config, encoding="utf-8")

    folders = dict.fromkeys([module.parent, *(f.resolve() for f in library), *module_folders()])
    java = ["java", *_JVM_FLAGS, *(_QUICK_FLAGS if quick else ())]
    java += [f"-DTLA-Library={os.pathsep.join(map(str, folders))}"]
    java += ["-cp", str(toolchain.tlc_classpath())]
    options = ["-config", config_file.name, "-workers", str(workers), "-fp", "0"]
    options += [] if deadlock else ["-deadlock"]  # The flag turns the check off.
    options += ["-coverage", "600"] if coverage else []
    if simulation:
        options += ["-simulate", f"num={simulation.traces}"]
        options += ["-depth", str(simulation.depth), "-seed", str(simulation.seed)]
    options.append(module.stem)  # Given a path, an older TLC seeks the configuration beside it.
    by_hand = shlex.join([*java, "tlc2.TLC", *options])
    config_file.with_suffix(".sh").write_text(
        f"cd {shlex.quote(str(workdir))} && {by_hand}\n", encoding="utf-8"
    )

    # TLC unpacks its standard modules into the temporary folder, where parallel runs collide.
    scratch = tempfile.mkdtemp(prefix="tlc-", dir=workdir)
    java += [f"-Djava.io.tmpdir={scratch}", "-Duser.language=en", "-Duser.country=US"]
    java += [f"-Dtlc2.TLC.progressInterval={_PROGRESS_SECONDS}"]
    java += [f"-XX:SharedArchiveFile={_class_archive()}", "-Xlog:cds*=off"]
    command = [*java, "tlc2.TLC", "-tool", "-metadir", scratch, "-checkpoint", "0", *options]
    try:
        return _read_run(command, config_file.with_suffix(".log"), OutputReader(progress))
    finally:
        shutil.rmtree(scratch)


def _read_run(command: list[str], log_file: Path, reader: OutputReader) -> TlcResult:
    with (
        log_file.open("w", buffering=1, encoding="utf-8") as log,
        subprocess.Popen(
            command,
            cwd=log_file.parent,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as tlc,
    ):
        try:
            for line in tlc.stdout or ():
                log.write(line)
                reader.feed(line)
            return replace(reader.finish(tlc.wait()), log=log_file)
        finally:
            tlc.kill()
