"""The example engine, as its users meet it: commands, damage, locks and stored formats."""

import fcntl
import json
import os
import shutil
import signal
import struct
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.ledger import main
from tests.ledger.engine import ACCOUNTS_PER_PAGE, BLOCK, Ledger, serials
from tools.paths import ROOT
from tools.process import attempt

FIXTURE = ROOT / "tests/ledger/version-1"
RECORDS_START = 3 * BLOCK
RECORD_SIZE = 104
PAGES = 20


@pytest.fixture
def fresh(launcher, disk):
    return Ledger(launcher("plain", "ledger"), disk / "a ledger")


@pytest.fixture
def ledger(fresh):
    fresh.output("init", "--accounts", PAGES * ACCOUNTS_PER_PAGE - 7)
    return fresh


def crash(ledger, transfers, *options):
    """Leaves at least so many transfers in the log alone, and returns the last one printed."""
    with ledger.start("run", "--no-checkpoint", *options) as run:
        printed = b"".join(run.stdout.readline() for _ in range(transfers))
        run.kill()
        return max(serials(printed + run.stdout.read()))


def complaint(ledger, verb, *options, status=1):
    done = ledger.attempt(verb, *options)
    assert (done.returncode, done.stdout) == (status, b""), done.stderr
    return done.stderr.decode()


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def copy_of(ledger, name):
    shutil.rmtree(ledger.folder.with_name(name), ignore_errors=True)
    return Ledger(ledger.program, shutil.copytree(ledger.folder, ledger.folder.with_name(name)))


def checksum(seed, stored):
    state = 0
    for word in (seed, *struct.unpack(f"<{len(stored) // 8 - 1}Q", stored[8:])):
        state = ((state ^ word) + 1) * 0x9E3779B97F4A7C15 % 2**64
        state ^= state >> 29
    return struct.pack("<Q", state)


@pytest.mark.parametrize("workers", ["--threads", "--processes"])
def test_serials_rise_without_gaps_across_runs(ledger, method, workers):
    printed = []
    for extra in ([], ["--no-checkpoint"], ["--buffered", "--full-page-images"]):
        options = [workers, 3, "--method", method, "--pool-blocks", 4, "--log-blocks", 24]
        printed += sorted(serials(ledger.output("run", *options, "--seconds", 0.05, *extra)))
    assert printed == list(range(1, len(printed) + 1))
    report = ledger.recover(len(printed))
    assert (report["last_serial"], report["replayed"]) == (len(printed), 0)
    assert report["total"] == 1000 * (PAGES * ACCOUNTS_PER_PAGE - 7)


@pytest.mark.parametrize("variant", ["asan", "tsan"])
def test_the_sanitizers_find_nothing(launcher, disk, variant):
    ledger = Ledger(launcher(variant, "ledger"), disk / "ledger")
    options = ["--threads", 4, "--pool-blocks", 6, "--full-page-images"]
    ledger.output("init", "--accounts", 5000, "--pool-blocks", 4)
    ledger.output("run", *options, "--log-blocks", 32, "--seconds", 0.3)
    assert ledger.recover(crash(ledger, 50, *options), "--pool-blocks", 8)["replayed"] >= 50


def test_two_accounts_share_one_page(fresh):
    fresh.output("init", "--accounts", 2)
    assert fresh.recover(crash(fresh, 30, "--threads", 4, "--full-page-images"))["total"] == 2000


def test_prefetching_leaves_identical_pages(fresh, method):
    fresh.output("init", "--accounts", 300 * ACCOUNTS_PER_PAGE)
    last = crash(fresh, 400, "--threads", 16)
    plain = copy_of(fresh, "plain")
    report = fresh.recover(last, "--method", method, "--pool-blocks", 128)
    assert plain.recover(last, "--method", method, "--no-prefetch")["prefetched"] == 0
    assert (fresh.folder / "pages").read_bytes() == (plain.folder / "pages").read_bytes()
    counts = [report[key] for key in ("prefetched", "skipped_present", "skipped_repeat")]
    assert min(counts) > 0
    assert sum(counts) == 2 * report["replayed"]


def test_a_torn_tail_loses_only_what_it_tears(ledger):
    last = crash(ledger, 10)  # one thread, so record n starts block n - 1
    start = RECORDS_START + (last - 1) * BLOCK

    @settings(max_examples=12)
    @given(st.integers(0, RECORD_SIZE - 16), st.binary(max_size=2 * BLOCK))
    def tear(kept, noise):
        torn = copy_of(ledger, "torn")
        os.truncate(torn.folder / "log", start + kept)
        overwrite(torn.folder / "log", start + kept, noise)
        assert torn.recover(last - 1)["last_serial"] == last - 1
        assert crash(torn, 1) >= last

    tear()


def test_records_beyond_a_gap_never_come_back(ledger):
    last = crash(ledger, 10)
    os.truncate(ledger.folder / "log", RECORDS_START + last * BLOCK)
    stale = (ledger.folder / "log").read_bytes()[-BLOCK:]
    os.truncate(ledger.folder / "log", RECORDS_START)
    assert ledger.check()["last_serial"] == 0
    crash(ledger, last)
    os.truncate(ledger.folder / "log", RECORDS_START + last * BLOCK)
    overwrite(ledger.folder / "log", RECORDS_START + (last - 1) * BLOCK, stale)
    assert ledger.recover(last - 1)["last_serial"] == last - 1


def test_damage_before_the_tail_is_not_taken_for_it(ledger):
    crash(ledger, 10)
    log = ledger.folder / "log"
    whole = log.read_bytes()
    overwrite(log, RECORDS_START + 4 * BLOCK + 30, b"damage")
    for verb in ("check", "run"):
        assert "the log is damaged at byte" in complaint(ledger, verb)
    log.write_bytes(whole)
    ledger.recover(10)


@pytest.mark.parametrize("crashed", [False, True])
def test_damaged_pages_are_reported_by_number(ledger, crashed):
    if crashed:
        crash(ledger, 200, "--threads", 8)
    pages = ledger.folder / "pages"
    overwrite(pages, 3 * BLOCK + 512, b"\xff" * 3000)
    overwrite(pages, 11 * BLOCK, bytes(BLOCK))
    overwrite(pages, 12 * BLOCK, pages.read_bytes()[13 * BLOCK : 14 * BLOCK])
    expected = [f"ledger: page {n} is damaged, and the log cannot repair it" for n in (3, 11, 12)]
    if crashed:  # pages 12 and 13 differ only in what redo stores
        expected = expected[:2]
    for _ in range(2):
        assert complaint(ledger, "check", "--json").splitlines()[: len(expected)] == expected
    stopped = ledger.attempt("run")
    assert stopped.returncode == 1
    assert b"is damaged" in stopped.stderr


def test_a_missing_page_is_reported_by_number(ledger):
    os.truncate(ledger.folder / "pages", (PAGES - 1) * BLOCK)
    assert f"page {PAGES - 1} is missing" in complaint(ledger, "check")


def test_images_repair_any_page(ledger):
    last = crash(ledger, 300, "--threads", 8, "--full-page-images")
    (ledger.folder / "pages").write_bytes(b"\xff" * (PAGES // 2 * BLOCK))
    report = ledger.recover(last)
    assert (report["skipped_image"], report["prefetched"]) == (PAGES // 2, 0)
    assert report["skipped_new"] >= PAGES // 2


def test_one_copy_of_the_control_block_is_enough(ledger):
    last = crash(ledger, 5)
    for copy in (1, 2):
        overwrite(ledger.folder / "log", copy * BLOCK + 8, b"damage")
        ledger.recover(last)
    for copy in (1, 2):
        overwrite(ledger.folder / "log", copy * BLOCK + 8, b"damage")
    assert "both copies" in complaint(ledger, "check")


def test_unknown_formats_are_refused(ledger):
    page = bytearray((ledger.folder / "pages").read_bytes()[:BLOCK])
    page[12] = 2
    overwrite(ledger.folder / "pages", 0, checksum(0, page) + page[8:])
    assert "page 0 has an unknown format version" in complaint(ledger, "check")
    for offset, cause in ((8, "format version 2"), (0, "magic number")):
        overwrite(ledger.folder / "log", offset, b"\2")
        before = (ledger.folder / "log").read_bytes()
        assert cause in complaint(ledger, "check")
        assert cause in complaint(ledger, "run")
        assert (ledger.folder / "log").read_bytes() == before


def test_a_crashed_ledger_of_version_1_still_opens(fresh):
    shutil.copytree(FIXTURE, fresh.folder)
    report = fresh.recover(0)
    expected = json.loads((FIXTURE / "expected.json").read_text())
    assert {key: report[key] for key in expected} == expected


@pytest.mark.parametrize("workers", ["--threads", "--processes"])
def test_a_second_engine_is_refused(ledger, workers):
    with ledger.start("run", workers, 2) as first:
        try:
            last = int(first.stdout.readline())
            os.killpg(first.pid, signal.SIGSTOP)  # to spare the machine
            verb = "run" if workers == "--threads" else "check"
            assert "another engine is using this ledger" in complaint(ledger, verb)
            assert "File exists" in complaint(ledger, "init", "--accounts", 2)
        finally:
            first.kill()
    ledger.recover(last)


@pytest.mark.parametrize("name", ["log", "pages"])
def test_recovery_waits_for_a_dead_engines_files(ledger, name):
    """The lock stands for a dead engine's child, which holds it."""
    last = crash(ledger, 5)
    before = (ledger.folder / "pages").read_bytes()
    with (ledger.folder / name).open("rb") as lingering:
        fcntl.flock(lingering, fcntl.LOCK_EX)
        check = ledger.start("check", "--json")
        with pytest.raises(subprocess.TimeoutExpired):
            check.wait(0.3)
        assert (ledger.folder / "pages").read_bytes() == before
    assert json.loads(check.communicate(timeout=60)[0])["last_serial"] >= last


def test_closed_standard_streams_do_no_harm(ledger):
    command = ["sh", "-c", '"$@" <&- >&- 2>&-', "sh", *ledger.command("run")]
    assert subprocess.run(command, timeout=60, check=False).returncode == 1
    ledger.recover(0)


@pytest.mark.parametrize("words", [["run"], ["check", "--json"], ["check", "--help"]])
def test_output_that_cannot_be_written_is_a_failure(ledger, words):
    done = attempt("sh", "-c", '"$@" >/dev/full', "sh", *ledger.command(*words), seconds=60)
    assert done.returncode == 1
    assert "printing: No space left on device" in done.stderr


def test_a_short_write_that_extends_the_log_is_noticed(ledger):
    command = ledger.command("run", "--log-blocks", 64)
    done = attempt("sh", "-c", 'trap "" XFSZ; ulimit -f 200; "$@"', "sh", *command, seconds=60)
    assert (done.returncode, done.stdout) == (1, "")
    assert "extending the log: File too large" in done.stderr
    ledger.recover(0)


def test_the_signal_that_killed_a_committer_is_named(ledger):
    with ledger.start("run", "--processes", 1) as run:
        try:
            last = int(run.stdout.readline())
            (child,) = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
            os.kill(int(child), signal.SIGTERM)
            _, message = run.communicate(timeout=60)
        finally:
            run.kill()
    assert run.returncode == 1
    assert b"a process has died (Terminated)" in message
    ledger.recover(last)


def test_a_refusal_of_direct_io_points_to_the_option(fresh):
    fresh.folder.mkdir()
    (fresh.folder / "log").symlink_to("/dev/null")  # which refuses O_DIRECT
    assert "use --buffered" in complaint(fresh, "check")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["init"], "needs --accounts"),
        (["init", "--accounts", "1"], "from 2 to 1000000000"),
        (["init", "--accounts", "-5"], "not '-5'"),
        (["init", "--accounts", "9" * 30], "from 2 to"),
        (["init", "--accounts"], "requires an argument"),
        (["init", "--accounts", "5", "second"], "one folder"),
        (["run", "--threads", "2x"], "not '2x'"),
        (["run", "--threads", "2", "--processes", "2"], "not both"),
        (["run", "--threads", "8", "--pool-blocks", "8"], "--pool-blocks 9"),
        (["run", "--threads", "8", "--log-blocks", "63"], "--log-blocks 64"),
        (["run", "--seconds", "nan"], "not 'nan'"),
        (["run", "--method", "host"], "not 'host'"),
        (["check", "--threads", "2"], "unrecognized option"),
        (["mend"], "init, run or check"),
    ],
)
def test_wrong_usage_is_explained(fresh, words, cause):
    assert cause in complaint(fresh, *words, status=2)
    assert not fresh.folder.exists()


def test_a_folder_without_a_ledger_is_explained(fresh):
    assert "opening the folder: No such file" in complaint(fresh, "check")
    fresh.folder.mkdir()
    assert "opening log: No such file" in complaint(fresh, "run")


def test_the_example_sees_only_the_public_header():
    lines = (
        line for path in ROOT.glob("examples/ledger/*") for line in path.read_text().split("\n")
    )
    included = {line.split('"')[1] for line in lines if line.startswith('#include "')}
    assert included == {"ledger.h", "waitref.h"}


def test_the_benchmark_runs(launcher, disk, capsys):
    options = ["--ledger", *launcher("plain", "ledger"), "--directory", str(disk), "--rounds", "1"]
    assert main([*options, "--seconds", "0.1", "--accounts", "50000", "--transfers", "100"]) == 0
    rows = [
        line.split("|")[1].strip() for line in capsys.readouterr().out.split("\n") if "x |" in line
    ]
    assert rows[:4] == ["1", "4", "16", "Replay"]
