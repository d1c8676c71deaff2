"""The files that the contenders work on, made when first needed, and ways to run a contender."""

import json
import os
import random
import shutil
import subprocess
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from bench.suite import workloads
from bench.suite.measure import RunError, Sample, UnavailableError

BLOCK_SIZE = 8192
PASSES = 3
"""Timed passes in one run of waitref or the peer, after an untimed one."""
HEADROOM = 1.25


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
    except OSError as error:
        raise RunError(f"{words[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise RunError(done.stderr.strip() or f"{words[0]} ended with status {done.returncode}")
    return done.stdout


def sample_of(*command: object) -> Sample:
    """The numbers in the JSON object that the command prints."""
    text = output_of(*command)
    try:
        return {key: n for key, n in json.loads(text).items() if isinstance(n, int | float)}
    except (ValueError, AttributeError) as error:
        raise RunError(f"{command[0]} printed no JSON object, but {text[:80]!r}") from error


def memory_figure(name: str) -> int:
    """In bytes, from /proc/meminfo."""
    lines = Path("/proc/meminfo").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{name}:")) * 1024


def _require(what: str, needed: int, available: int) -> None:
    if needed * HEADROOM > available:
        raise UnavailableError(f"needs {needed * HEADROOM / 2**30:.1f} GiB of free {what}")


def _write_blocks(path: Path, blocks: int) -> None:
    """Every block is really on the disk, and none stays in the page cache."""
    chunk = random.Random(0).randbytes(1024 * BLOCK_SIZE)
    with path.open("wb") as file:
        for done in range(0, blocks, 1024):
            file.write(chunk[: (blocks - done) * BLOCK_SIZE])
            file.flush()
            if done % 16_384 == 0:  # starts write-back, and keeps the cache from swelling
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@dataclass
class Stage:
    build: Path
    scratch: Path
    blocks: int
    peer: list[str] = field(default_factory=list)
    heap: Path | None = None
    """The peer's file, which every contender then reads."""

    def own_file(self, name: str, blocks: int) -> Path:
        path = self.scratch / name
        if not path.exists():
            _require("disk", blocks * BLOCK_SIZE, shutil.disk_usage(self.scratch).free)
            _write_blocks(path, blocks)
        return path

    def data(self, scale: int = 1) -> Path:
        if self.heap and scale == 1:
            return self.heap
        return self.own_file(f"data-{scale}", self.blocks * scale)

    def listing(self, kind: str, scale: int = 1) -> Path:
        path = self.scratch / f"{kind}-{scale}.txt"
        if not path.exists():
            with path.open("w") as file:
                blocks = workloads.generate(kind, self.blocks * scale)
                file.writelines(f"{block}\n" for block in blocks)
                file.flush()
                os.fsync(file.fileno())  # or its write-back would fall in somebody's time
        return path

    @cached_property
    def method(self) -> str:
        """The one that `auto` takes here."""
        report = output_of(self.build / "waitref", "read", self.own_file("one", 1), "--json")
        return str(json.loads(report)["method"])

    def read(self, kind: str, *options: str, scale: int = 1, passes: int = PASSES) -> Sample:
        """waitref with its defaults, and a pool that holds the file."""
        blocks = self.blocks * scale
        _require("memory", blocks * BLOCK_SIZE, memory_figure("MemAvailable"))
        command = [self.build / "waitref", "read", self.data(scale), "--json", *options]
        command += ["--blocks", self.listing(kind, scale), f"--pool-blocks={blocks}"]
        return sample_of(*command, *([f"--repeat={passes}"] if passes else []))

    def copy(self) -> Sample:
        copy = self.scratch / "copy"
        try:
            return sample_of(
                self.build / "waitref", "copy", self.data(), copy, "--direct", "--json"
            )
        finally:
            copy.unlink(missing_ok=True)

    def program(self, name: str, *arguments: object) -> Sample:
        return sample_of(self.build / "bench" / name, *arguments)

    def postgres(self, version: int, kind: str, *options: str) -> Sample:
        if not self.peer:
            raise UnavailableError("no PEER was given")
        listing = self.listing(kind)
        passes = 1 if kind == "hits" else PASSES  # a pass of those takes the peer seconds
        sample = sample_of(*self.peer, "run", version, listing, *options, "--repeat", passes)
        if sample.get("seconds", 0) <= 0:
            raise RunError("the peer reported no seconds")
        return sample

    def fio(self, path: Path, blocks: int, options: str, loops: int = 1) -> Sample:
        """The time that fio takes to move so many blocks with O_DIRECT."""
        if not shutil.which("fio"):
            raise UnavailableError("fio is not installed")
        engine = "io_uring" if self.method == "io_uring" else "libaio"
        name = str(path).replace(":", r"\:")  # fio would see a list of files
        command = ["fio", "--name=bench", "--output-format=json", "--direct=1", "--invalidate=0"]
        command += [f"--ioengine={engine}", f"--filename={name}", f"--loops={loops}"]
        command += ["--gtod_reduce=1", f"--io_size={blocks * BLOCK_SIZE}"]
        command += [word for word in options.split() if engine == "io_uring" or "fixed" not in word]
        try:
            text = output_of(*command)
        except RunError as error:
            raise UnavailableError(f"fio failed: {error}") from error
        job = json.loads(text[text.index("{") :])["jobs"][0]  # notes may come first
        moved = job["read"]["io_bytes"] + job["write"]["io_bytes"]
        return {"seconds": max(job["job_runtime"], 1) / 1000 * blocks * BLOCK_SIZE / moved}
