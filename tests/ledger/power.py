"""Cuts the power in simulation, from the journal that tests/ledger/journal.c keeps.

A write is safe once a durable write has ended, or a sync that began after it ended. At a cut each
other write is dropped, kept or torn, whatever the order in which they were made.
"""

import os
import random
import signal
import struct
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import Path

from tests.ledger.engine import TIME_LIMIT, Ledger, require, serials

ENTRY = struct.Struct("<7Q")
FILES = ("log", "pages")
SECTOR = 512
ACCOUNTS = 12_000
LAST_EVENTS = 10
PRINTED_BYTES = 1000  # about 300 transfers


class Op(IntEnum):
    WRITE = 1
    DURABLE_WRITE = 2
    SYNC = 3


@dataclass(frozen=True)
class Event:
    io: int
    ended: bool
    op: Op
    file: str
    offset: int
    data: bytes
    acknowledged: int  # the highest serial number printed before it


@dataclass
class Disk:
    safe: dict[str, bytearray]
    unsafe: dict[int, Event] = field(default_factory=dict)  # oldest first
    syncing: dict[int, list[int]] = field(default_factory=dict)

    def copy(self) -> "Disk":
        return Disk({name: data.copy() for name, data in self.safe.items()}, dict(self.unsafe))

    def land(self, write: Event, start: int, data: bytes) -> None:
        contents, offset = self.safe[write.file], write.offset + start
        contents.extend(bytes(max(0, offset - len(contents))))
        contents[offset : offset + len(data)] = data

    def follow(self, event: Event) -> None:
        if not event.ended and event.op is Op.SYNC:
            writes = self.unsafe.values()
            self.syncing[event.io] = [w.io for w in writes if w.ended and w.file == event.file]
        elif not event.ended:
            self.unsafe[event.io] = event
        elif event.op is Op.WRITE:
            self.unsafe[event.io] = replace(self.unsafe[event.io], ended=True)
        else:
            for io in self.syncing.pop(event.io, [event.io]):
                write = self.unsafe.pop(io)
                self.land(write, 0, write.data)

    def after_kill(self) -> "Disk":
        """The kernel has every write, and none is any safer than it was."""
        disk = self.copy()
        disk.unsafe = {io: replace(write, ended=True) for io, write in self.unsafe.items()}
        return disk

    def store_cache(self, folder: Path) -> None:
        disk = self.copy()
        for write in self.unsafe.values():
            disk.land(write, 0, write.data)
        disk.store(folder)

    def store_after_cut(self, folder: Path, dice: random.Random, noisy: Sequence[str]) -> None:
        """In the `noisy` files a torn write may also leave sectors of noise."""
        disk = self.copy()
        for write in self.unsafe.values():
            kept = dice.choice((0, 0.5, 1))
            for start in range(0, len(write.data), SECTOR):
                if dice.random() < kept:
                    ruined = kept < 1 and write.file in noisy and dice.random() < 0.2
                    sector = (
                        dice.randbytes(SECTOR) if ruined else write.data[start : start + SECTOR]
                    )
                    disk.land(write, start, sector)
        disk.store(folder)

    def store(self, folder: Path) -> None:
        for name, contents in self.safe.items():
            (folder / name).write_bytes(contents)


def _events(journal: bytes, folder: Path, printed: bytes) -> Iterator[Event]:
    names = {(folder / name).stat().st_ino: name for name in FILES}
    at = 0
    while at + ENTRY.size <= len(journal):
        io, ended, op, inode, offset, length, shown = ENTRY.unpack_from(journal, at)
        start = at + ENTRY.size
        at = start + (0 if ended or op == Op.SYNC else length)
        if at <= len(journal):
            highest = max(serials(printed[:shown]), default=0)
            yield Event(io, bool(ended), Op(op), names[inode], offset, journal[start:at], highest)


def _journal(
    ledger: Ledger, verb: str, options: Sequence[object], environment: Mapping[str, str]
) -> list[Event]:
    """Runs the journalled engine until it ends, or has printed enough."""
    journal, output = ledger.folder / "journal", ledger.folder / "printed"
    journal.write_bytes(b"")
    settings = {**environment, "JOURNAL": str(journal)}
    deadline = time.monotonic() + TIME_LIMIT
    with (
        output.open("wb") as stdout,
        ledger.start(verb, "--buffered", *options, stdout=stdout, environment=settings) as engine,
    ):
        while engine.poll() is None and output.stat().st_size < PRINTED_BYTES:
            if time.monotonic() > deadline:
                break
            time.sleep(0.005)
        entries = journal.read_bytes()  # before a kill can leave half an entry in the middle
        if engine.poll() is None:
            os.killpg(engine.pid, signal.SIGKILL)
        _, message = engine.communicate()
    require(not message and engine.returncode in (0, -signal.SIGKILL), f"{verb}: {message!r}")
    require(time.monotonic() <= deadline, f"{verb} hangs")
    return list(_events(entries, ledger.folder, output.read_bytes() if verb == "run" else b""))


@dataclass(frozen=True)
class PowerTest:
    ledger: Ledger
    journalled: Sequence[str]  # the program
    method: str  # worker or sync: the journal cannot see a ring's IO
    workers: str
    images: bool = False
    honest_hook: bool = True

    def _cut(self, disk: Disk, acknowledged: int, dice: random.Random) -> None:
        disk.store_after_cut(self.ledger.folder, dice, FILES if self.images else ["log"])
        self.ledger.recover(acknowledged, "--buffered", "--pool-blocks", 64)

    def _cut_in_recovery(self, disk: Disk, acknowledged: int, dice: random.Random) -> None:
        """The engine is killed, and the power fails while the next one recovers."""
        disk = disk.after_kill()
        disk.store_cache(self.ledger.folder)
        ledger = replace(self.ledger, program=self.journalled)
        events = _journal(ledger, "check", ["--method", self.method, "--pool-blocks", 4], {})
        # The end matters most: the last records' pages are written, and then the control block.
        earliest = dice.choice((0, max(0, len(events) - LAST_EVENTS)))
        for event in events[: dice.randint(earliest, len(events))]:
            disk.follow(event)
        self._cut(disk, acknowledged, dice)

    def run(self, cuts: int, seed: int) -> int:
        """Cuts one run at so many moments, and returns how many writes were unsafe at them."""
        dice, folder = random.Random(seed), self.ledger.folder
        options: list[object] = ["--method", self.method, f"--{self.workers}", 4]
        options += ["--pool-blocks", 6, "--log-blocks", 96]
        options += ["--full-page-images"] * self.images
        self.ledger.output("init", "--accounts", ACCOUNTS)
        self.ledger.output("run", *options, "--seconds", 0)  # which makes the log its full size
        disk = Disk({name: bytearray((folder / name).read_bytes()) for name in FILES})
        environment = {} if self.honest_hook else {"LYING_LOG_HOOK": "1"}
        events = _journal(
            replace(self.ledger, program=self.journalled), "run", options, environment
        )
        moments, unsafe = set(dice.sample(range(len(events)), cuts)), 0
        for moment, event in enumerate(events):
            if moment in moments:
                cut = self._cut_in_recovery if dice.random() < 0.25 else self._cut
                cut(disk, event.acknowledged, dice)
                unsafe += len(disk.unsafe)
            disk.follow(event)
        return unsafe
