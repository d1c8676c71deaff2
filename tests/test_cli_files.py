"""Closed streams, files whose size says nothing or changes, devices, and durable names."""

import fcntl
import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.conftest import Tool
from tools.process import attempt, run

VIRTUAL = ["/proc/version", "/proc/filesystems", "/sys/devices/system/cpu/online"]


def shell(tool, disk, script, *wrapper):
    """Runs the script in `disk`, with the tool as $0."""
    return attempt(*wrapper, "sh", "-c", script, *tool.command, cwd=disk, seconds=60)


def holds(path, contents):
    """pytest's diff of megabytes would take minutes."""
    return path.read_bytes() == contents


@pytest.fixture
def old(disk):
    (disk / "old").write_text("precious")
    return disk / "old"


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&-", ">&- 2>&-", "<&- >&- 2>&-"])
@pytest.mark.parametrize("command", ["copy data old", "read data --out old"])
def test_closed_streams_do_not_reach_the_data(waitref, data, disk, old, command, closed):
    assert shell(waitref, disk, f'"$0" {command} --processes=2 {closed}').returncode == 0
    assert holds(old, data.read_bytes())


def test_a_complaint_with_nowhere_to_go(waitref, data, disk, old):
    assert shell(waitref, disk, 'ulimit -f 1; "$0" copy data old <&- 2>&-').returncode == 1
    assert old.read_text() == "precious"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("copy /dev/stdin old <&-", "/dev/stdin: that standard stream is closed"),
        ("copy data /dev/stdout >&-", "/dev/stdout: that standard stream is closed"),
        ("read data --out /dev/stdout >&-", "/dev/stdout: that standard stream is closed"),
        ("read data --blocks - --out old <&-", "standard input: Bad file descriptor"),
        ("read data --out - >&-", "standard output: Bad file descriptor"),
        ("read data --json >&-", "standard output: Bad file descriptor"),
    ],
)
def test_a_closed_stream_that_is_needed(waitref, data, disk, old, command, cause):
    finished = shell(waitref, disk, f'"$0" {command}')
    assert (finished.returncode, old.read_text()) == (1, "precious")
    assert finished.stderr.endswith(f"{cause}\n")


@pytest.mark.parametrize(
    "command",
    ["copy data /dev/stdout >old 2>&1", "read data --out - >old 2>&1", "copy data old >>data"],
)
def test_the_summary_goes_into_neither_file(waitref, data, disk, old, command):
    contents = data.read_bytes()
    assert shell(waitref, disk, f'"$0" {command}').returncode == 0
    assert holds(old, contents)
    assert holds(data, contents)


@pytest.mark.parametrize("name", VIRTUAL)
def test_a_source_that_misstates_its_size(waitref_asan, old, name):
    if not Path(name).exists():
        pytest.skip(f"there is no {name} here")
    contents = Path(name).read_bytes()
    assert waitref_asan.pages(name, "--block-size=512", "--threads=2")[0] == contents
    assert waitref_asan.run("copy", name, old).returncode == 0
    assert old.read_bytes() == contents


@pytest.mark.parametrize("size", [0, 1, 1 << 20, (2 << 20) + 5])
def test_a_pipe_is_copied_to_its_end(waitref_asan, old, caching, size):
    contents = os.urandom(size)
    direct = ["--direct"] * (caching == "direct")
    finished = waitref_asan.run("copy", "/dev/stdin", old, "--json", *direct, input=contents)
    totals = json.loads(finished.stdout)
    assert totals["blocks"] == totals["blocks_read"] == totals["blocks_written"] == -(-size // 8192)
    assert holds(old, contents)


def test_a_fifo_is_waited_for(waitref, data, disk):
    script = 'mkfifo fifo; "$0" copy fifo to & until [ -e to ]; do :; done; cat data >fifo; wait $!'
    assert shell(waitref, disk, script).returncode == 0
    assert holds(disk / "to", data.read_bytes())


def test_character_devices_as_sources(waitref, disk, old):
    finished = shell(waitref, disk, 'ulimit -f 100; "$0" copy /dev/zero new')
    assert finished.stderr == "waitref: cannot write to new: File too large\n"
    assert not (disk / "new").exists()
    assert waitref.run("copy", "/dev/null", old).returncode == 0
    assert old.read_bytes() == b""


def test_a_source_that_fails_at_once_costs_nothing(waitref, old):
    assert "Input/output error" in waitref.complaint("copy", "/proc/self/mem", old)
    assert old.read_text() == "precious"


@pytest.mark.parametrize("command", ["copy score", "read score --out"])
def test_a_kernel_setting_gets_the_bytes_alone(waitref, disk, command):
    (disk / "score").write_text("900")
    score = "/proc/$$/oom_score_adj"
    assert shell(waitref, disk, f'"$0" {command} {score} >&2 && cat {score}').stdout == "900\n"


def copy_while_resizing(tool, source, target, contents, options):
    """A lease on the target holds the tool up, once it has measured the source."""
    with target.open("rb") as leased:
        fcntl.fcntl(leased, fcntl.F_SETSIG, signal.SIGURG)
        try:
            fcntl.fcntl(leased, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError as error:
            pytest.skip(f"no lease can be had here: {error.strerror}")
        command = [*tool.command, "copy", source, target, *options]
        copy = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        while fcntl.fcntl(leased, fcntl.F_GETLEASE) != fcntl.F_UNLCK and copy.poll() is None:
            time.sleep(0.001)
        source.write_bytes(contents)
    return copy.communicate(timeout=60)[1].decode(), copy.returncode


def test_a_source_that_grows_is_followed(waitref, data, old, io_options):
    contents = data.read_bytes() * 3
    assert copy_while_resizing(waitref, data, old, contents, io_options) == ("", 0)
    assert holds(old, contents)


@pytest.mark.parametrize("lost", [1, 50_000])
def test_a_source_that_shrinks_fails_the_copy(waitref, data, old, io_options, lost):
    message, status = copy_while_resizing(waitref, data, old, data.read_bytes()[:-lost], io_options)
    assert re.fullmatch(r"waitref: cannot read block \d+ of .*data: .*end.*\n", message)
    assert (status, old.stat().st_size) == (1, 0)


@pytest.fixture
def nearby(waitref, disk):
    """A copy of the tool in `disk`. Without its privileges, root cannot enter a private home."""
    shutil.copy(waitref.command[0], disk / "waitref")
    return Tool("./waitref")


@pytest.fixture
def calls(nearby, disk):
    """Gives the system calls that a command makes on files, with their descriptors' paths."""
    if not shutil.which("strace") or shell(nearby, disk, "strace true").returncode:
        pytest.skip("strace is missing, or may not trace here")

    def trace(command, *wrapper):
        chosen = "trace=fsync,fdatasync,syncfs,/^pwrite,fallocate,/truncate"
        script = f'strace -qq -f -y -s0 -o calls -e "{chosen}" "$0" {command} --method=sync'
        assert shell(nearby, disk, script, *wrapper).returncode == 0
        lines = (disk / "calls").read_text().replace(f"{disk.resolve()}/", "")
        return re.findall(r"^\d+ +(\w+)\(\d+<(.*?)>(.*)", lines, re.M)

    return trace


@pytest.mark.parametrize("command", ["copy data", "read data --out"])
@pytest.mark.parametrize("name", ["folder/to", "link"])
def test_the_file_and_then_its_folder_are_synced(calls, data, disk, command, name):
    (disk / "folder").mkdir()
    (disk / "link").symlink_to("folder/to")
    last = [call[:2] for call in calls(f"{command} {name}")[-2:]]
    assert last == [("fsync", "folder/to"), ("fsync", "folder")]


def test_the_full_size_is_reached_only_after_a_sync(calls, data):
    made = calls("copy data to --direct")
    first_sync = [name for name, _, _ in made].index("fdatasync")
    for name, _, arguments in made[:first_sync]:
        if name == "fallocate" and "KEEP_SIZE" not in arguments:
            assert arguments.startswith(f", 0, 0, {100 * 8192})")
    later = [call for call in made[first_sync:] if "sync" not in call[0]]
    assert later == [("pwrite64", "to", f', ""..., 1000, {100 * 8192}) = 1000')]


@pytest.fixture
def unprivileged():
    """A prefix under which permissions bind."""
    return ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []


def test_a_folder_that_cannot_be_read_is_synced_with_the_rest(calls, data, disk, unprivileged):
    (disk / "drop").mkdir(0o300)
    assert calls("copy data drop/to", *unprivileged)[-1][:2] == ("syncfs", "drop/to")


def test_a_file_in_a_fixed_folder_is_overwritten_in_place(nearby, data, disk, unprivileged):
    setup = "mkdir fixed; echo old >fixed/to; ln fixed/to hard; chmod 555 fixed"
    script = f'{setup}; "$0" copy data fixed/to && "$0" copy data fixed/new'
    finished = shell(nearby, disk, script, *unprivileged)
    assert finished.stderr == "waitref: cannot write to fixed/new: Permission denied\n"
    assert holds(disk / "hard", data.read_bytes())


def test_the_folders_above_may_be_closed(nearby, data, disk, unprivileged):
    work = disk / "home/work"
    work.mkdir(parents=True)
    shutil.copy(data, work)
    shutil.copy(disk / "waitref", work)
    (work / "link").symlink_to("to")
    script = 'chmod 0 .. && ! ls .. && "$0" copy data to && "$0" copy data link'
    finished = shell(nearby, work, script, *unprivileged)
    work.parent.chmod(0o700)
    assert finished.returncode == 0, finished.stderr
    assert holds(work / "to", data.read_bytes())


@pytest.fixture
def loop(disk):
    """A loop device over the file `image`, which has 1 MiB of 0xFF."""
    (disk / "image").write_bytes(b"\xff" * (1 << 20))
    made = attempt("sh", "-c", 'losetup --find --show "$0"', disk / "image")
    if made.returncode:
        pytest.skip("a loop device needs root and losetup")
    yield made.stdout.strip()
    run("losetup", "--detach", made.stdout.strip())


def test_a_block_device_both_ways(waitref, data, disk, loop, caching):
    options = "--direct" * (caching == "direct")
    script = f'"$0" copy data {loop} {options} && "$0" copy {loop} back {options}'
    assert shell(waitref, disk, script).returncode == 0
    assert holds(disk / "back", data.read_bytes().ljust(1 << 20, b"\xff"))


def test_a_loop_device_is_its_file(waitref, disk, loop):
    for one, other in ((loop, disk / "image"), (disk / "image", loop)):
        assert "same file" in waitref.complaint("copy", one, other)
        assert "same file" in waitref.complaint("read", one, "--out", other)
    assert holds(disk / "image", b"\xff" * (1 << 20))


def test_the_disk_under_the_source_is_spared(waitref, disk, loop):
    mount = f"mkfs.ext4 -q {loop} && mkdir fs && mount {loop} fs && echo kept >fs/file || exit 77"
    tries = f'for to in {loop} image; do "$0" copy fs/file $to; "$0" read fs/file --out $to; done'
    finished = shell(waitref, disk, f"{mount}; {tries}", "unshare", "--mount")
    if finished.returncode == 77 or "unshare" in finished.stderr:
        pytest.skip("a small file system cannot be mounted here")
    assert len(re.findall("which holds .* file system", finished.stderr)) == 4
