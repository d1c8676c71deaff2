"""`waitref copy` gives the same bytes, or says why not and spares what was there."""

import json
import os
import random
import re
import resource
import stat
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st


def limited(kind, most):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (most, most))}


def copy(tool, *arguments, **options):
    finished = tool.run("copy", *arguments, "--json", **options)
    assert (finished.returncode, finished.stderr) == (0, b"")
    return json.loads(finished.stdout)


def same(one, other):
    """pytest's diff of megabytes would take minutes."""
    return one.read_bytes() == other.read_bytes()


@pytest.fixture
def old(disk):
    path = disk / "old"
    path.write_text("precious")
    return path


def check_copy(tool, disk, io_options, draws):
    sizes = [8192, 4096, 65536, *([] if "--direct" in io_options else [512])]
    block_size = draws.draw(st.sampled_from(sizes))
    blocks = draws.draw(st.integers(0, 3) | st.integers(4, 30 if block_size > 8192 else 200))
    size = max(0, blocks * block_size - draws.draw(st.just(0) | st.integers(1, block_size - 1)))
    options = {
        "--block-size": block_size,
        "--pool-blocks": draws.draw(st.integers(1, 8) | st.integers(9, 600)),
        "--depth": draws.draw(st.sampled_from([128, 1, 2, 5])),
        "--combine": draws.draw(st.sampled_from([32, 1, 2, 7, 128])),
        draws.draw(st.sampled_from(["--threads", "--processes"])): draws.draw(st.integers(1, 5)),
    }
    source, target = disk / "from", disk / "to"
    source.write_bytes(random.Random(size).randbytes(size))
    target.unlink(missing_ok=True)
    if old_size := draws.draw(st.none() | st.integers(1, 2 * size + 9)):
        target.write_bytes(b"\xff" * old_size)

    totals = copy(tool, source, target, *io_options, *(f"{k}={v}" for k, v in options.items()))

    assert same(source, target)
    assert totals["method"] == io_options[1]
    assert totals["blocks"] == totals["blocks_written"] == blocks
    assert totals["writes"] * options["--combine"] >= blocks


@settings(max_examples=30)
@given(st.data())
def test_the_copy_is_identical(waitref, disk, io_options, draws):
    check_copy(waitref, disk, io_options, draws)


@settings(max_examples=6)
@given(st.data())
def test_copying_under_asan(waitref_asan, disk, io_options, draws):
    check_copy(waitref_asan, disk, io_options, draws)


@settings(max_examples=6)
@given(st.data())
def test_copying_under_tsan(waitref_tsan, disk, io_options, draws):
    check_copy(waitref_tsan, disk, io_options, draws)


@pytest.mark.parametrize("team", ["--threads=8", "--processes=8"])
@pytest.mark.parametrize("pool", [1, 2, 9])
def test_eight_backends_share_a_tiny_pool(waitref, data, old, method, team, pool):
    copy(waitref, data, old, "--method", method, team, f"--pool-blocks={pool}")
    assert same(data, old)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_file_larger_than_the_pool_goes_out_in_large_writes(waitref, disk, old, method, threads):
    (disk / "large").write_bytes(random.Random(0).randbytes(6000 * 512))
    options = ["--block-size=512", "--pool-blocks=1024", f"--threads={threads}"]
    totals = copy(waitref, disk / "large", old, "--method", method, *options)
    assert same(disk / "large", old)
    assert totals["blocks_written"] == 6000 >= 8 * totals["writes"]


def test_the_summaries(waitref, data, old):
    totals = copy(waitref, data, old, "--method=sync", "--combine=1")
    assert totals.pop("seconds") > 0
    counts = dict.fromkeys(["blocks", "blocks_read", "ios", "blocks_written", "writes"], 101)
    assert totals == {"method": "sync", "hits": 0, "joins": 0, **counts}
    text = waitref.run("copy", data, old, "--method=sync", "--combine=1").stdout.decode()
    assert text.splitlines()[1] == "0 hit, 0 joined, 101 read in 101 IOs, 101 written in 101 IOs"


def test_the_summary_stays_out_of_the_copy(waitref, data, old):
    with old.open("wb") as stdout:
        finished = waitref.run("copy", data, "/dev/stdout", stdout=stdout)
    assert finished.stderr.startswith(b"101 blocks in ")
    assert same(data, old)


def test_a_file_is_not_copied_onto_itself(waitref_asan, data, disk):
    before = data.read_bytes()
    (disk / "symbolic").symlink_to(data)
    (disk / "hard").hardlink_to(data)
    (disk / "folder").symlink_to(disk)
    data.chmod(0o444)
    for name in (data, disk / "symbolic", disk / "hard", disk / "folder/data"):
        assert "same file" in waitref_asan.complaint("copy", data, name)
        assert "same file" in waitref_asan.complaint("copy", name, data, "--direct")
    assert data.read_bytes() == before


def test_a_new_copy_is_as_private_as_its_source(waitref, data, disk, old):
    data.chmod(0o600)
    old.chmod(0o640)
    copy(waitref, data, disk / "new")
    copy(waitref, data, old)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (disk / "new", old)] == [0o600, 0o640]


@pytest.mark.parametrize("target", ["old", "absent"])
def test_a_link_is_written_through(waitref, data, disk, old, target):
    (disk / "link").symlink_to(target)
    copy(waitref, data, "link", cwd=disk)
    assert (disk / "link").is_symlink()
    assert same(data, disk / target)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("absent/to", "No such file"), (".", "Is a directory"), ("fifo", "No such device")],
)
def test_a_destination_that_cannot_be_written(waitref_asan, data, disk, name, cause):
    os.mkfifo(disk / "fifo")
    message = waitref_asan.complaint("copy", data, disk / name)
    assert f"cannot write to {disk / name}: {cause}" in message


def test_a_pipe_is_refused(waitref, data):
    assert "can seek" in waitref.complaint("copy", data, "/dev/stdout")


@pytest.mark.parametrize(
    ("source", "options", "limit", "cause"),
    [
        ("absent", [], None, "No such file"),
        (".", [], None, "Is a directory"),
        ("data", [f"--pool-blocks={2**30}"], (resource.RLIMIT_AS, 2**30), "--pool-blocks"),
        ("data", ["--threads=400", "--depth=1"], (resource.RLIMIT_AS, 2**28), "cannot start"),
        ("data", ["--threads=99", "--method=io_uring"], (resource.RLIMIT_NOFILE, 32), "io_uring"),
        ("data", [], (resource.RLIMIT_FSIZE, 100 * 8192 + 999), "File too large"),
    ],
)
def test_a_failed_set_up_costs_nothing(waitref, data, disk, old, source, options, limit, cause):
    (disk / "dangling").symlink_to("new")
    for target in (old, disk / "new", disk / "dangling"):
        limits = limited(*limit) if limit else {}
        assert cause in waitref.complaint("copy", disk / source, target, *options, **limits)
    assert old.read_text() == "precious"
    assert not (disk / "new").exists()


def test_a_size_limit_that_the_copy_just_meets(waitref, data, old, io_options):
    limit = limited(resource.RLIMIT_FSIZE, data.stat().st_size)
    totals = copy(waitref, data, old, *io_options, "--threads=2", **limit)
    assert same(data, old)
    assert (totals["blocks"], totals["blocks_written"]) == (101, 100)


@pytest.mark.parametrize("options", ["--threads=1", "--pool-blocks=4", "--processes=3"])
def test_a_device_that_is_full(waitref_asan, data, method, options):
    message = waitref_asan.complaint("copy", data, "/dev/full", "--method", method, options)
    assert re.fullmatch(r"waitref: cannot write to block \d+ of /dev/full: No space.*", message)


def test_a_device_with_nothing_to_sync(waitref, data, method):
    assert copy(waitref, data, "/dev/null", "--method", method)["blocks"] == 101


def test_a_full_disk_spares_the_old_contents(waitref, data, disk):
    small = disk / "small"
    small.mkdir()
    # The small disk is private to the shell, and goes with it.
    mounted = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = 'mount -t tmpfs -o size=256k none "$0"'
    if subprocess.run([*mounted, mount, small], timeout=60, check=False).returncode:
        pytest.skip("a small file system cannot be mounted here")
    script = f'{mount}; echo precious >"$0/to"; touch -d @7 "$0/to"; "$@" "$0/to"; echo $?; '
    script += 'cat "$0/to"; stat -c %Y "$0/to"'
    command = [*mounted, script, small, *waitref.command, "copy", data]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert finished.stdout == "1\nprecious\n7\n"
    assert finished.stderr == f"waitref: cannot write to {small}/to: No space left on device\n"
