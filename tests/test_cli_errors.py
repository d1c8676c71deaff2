"""Usage, failures and exit statuses, and that --out never costs the user a file."""

import json
import os
import re
import resource
import subprocess
from pathlib import Path

import pytest

from tools.paths import ROOT


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", "no command"),
        ("frob", "unknown command 'frob'"),
        ("read", "needs a FILE"),
        ("read a b", "one FILE"),
        ("read a --frob", "unknown option '--frob'"),
        ("read a -xyz", "unknown option '-xyz'"),
        ("read a --depth", "--depth needs a value"),
        ("read a --json=yes", "--json takes no value"),
        ("read a --out=", "--out takes a path"),
        ("read a --on-busy spin", "join or wait, not 'spin'"),
        ("read a --method aio", "auto, io_uring, worker or sync, not 'aio'"),
        ("read a --method host", "auto, io_uring, worker or sync, not 'host'"),
        ("read a --processes 2 --threads 2", "not both"),
        ("copy a b --threads 1 --processes 1", "not both"),
        ("copy", "needs FROM and TO"),
        ("copy a", "needs FROM and TO"),
        ("copy a b c", "'c' follows 'b'"),
        ("copy a b --blocks c", "--blocks is an option of read"),
        ("--out c copy a b", "--out is an option of read"),
        ("read a --block-size 256", "power of two from 512 to 65536"),
        ("read a --block-size 131072", "power of two from 512 to 65536"),
        ("read a --block-size 1000", "power of two"),
        ("read a --block-size 4294975488", "power of two"),
    ],
)
def test_wrong_usage(waitref, arguments, expected):
    assert expected in waitref.complaint(*arguments.split(), status=2)


@pytest.mark.parametrize(
    ("option", "most"),
    [
        ("--pool-blocks", 2**30),
        ("--depth", 1024),
        ("--combine", 128),
        ("--threads", 1000),
        ("--processes", 1000),
        ("--repeat", 10**6),
    ],
)
def test_a_count_out_of_range(waitref, option, most):
    for value in (0, -1, most + 1, 2**32 + 1, 2**64 + 1, "", "1k", "1.5", " 1"):
        message = waitref.complaint("read", "a", option, value, status=2)
        assert message.endswith(f"{option} takes a whole number from 1 to {most}, not '{value}'")


@pytest.mark.parametrize("arguments", ["--help", "-h", "help", "read --help", "read a --help"])
def test_help_and_the_manual_name_the_same_options(waitref, arguments):
    finished = waitref.run(*arguments.split())
    assert (finished.returncode, finished.stderr) == (0, b"")
    helped = re.findall(r"^  (--[a-z-]+)", finished.stdout.decode(), re.M)
    assert helped == re.findall(r"^\| `(--[a-z-]+)", (ROOT / "docs/cli.md").read_text(), re.M)


def test_the_version_is_the_headers(waitref):
    version = re.search(r'WR_VERSION "(.*)"', (ROOT / "src/waitref.h").read_text())[1]
    assert waitref.run("--version").stdout.decode() == f"waitref {version}\n"


def test_options_go_anywhere_and_two_dashes_end_them(waitref, data, disk):
    data.rename(disk / "--odd name")
    finished = waitref.run("--json", "read", "--threads=2", "--", "--odd name", cwd=disk)
    assert json.loads(finished.stdout)["blocks"] == 202


@pytest.mark.parametrize("options", [[], ["--direct"]])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent", "No such file"),
        (".", "Is a directory"),
        ("fifo", "not a regular file"),
        ("/dev/zero", "not a regular file"),
    ],
)
def test_a_file_that_cannot_be_read(waitref_asan, disk, name, cause, options):
    os.mkfifo(disk / "fifo")
    message = waitref_asan.complaint("read", disk / name, *options)
    assert str(disk / name) in message
    assert cause in message


def test_a_file_system_that_refuses_o_direct(waitref):
    assert "refuses O_DIRECT" in waitref.complaint("read", "/proc/version", "--direct")


@pytest.mark.parametrize(("size", "block"), [(10 * 8192, 10), (100 * 8192 + 999, 100)])
def test_a_file_that_shrinks_under_the_reader(waitref_asan, data, disk, io_options, size, block):
    os.mkfifo(disk / "list")
    command = [*waitref_asan.command, "read", data, "--blocks", disk / "list", "--threads=4"]
    with subprocess.Popen([*command, *io_options], stderr=subprocess.PIPE, text=True) as reader:
        try:
            # The tool has measured the file by the time that it opens the list.
            shrink = f'exec >"$1"; truncate --size={size} "$0"; seq 0 100'
            subprocess.run(["sh", "-c", shrink, data, disk / "list"], check=True, timeout=60)
            _, message = reader.communicate(timeout=60)
        finally:
            reader.kill()
    assert reader.returncode == 1
    assert re.fullmatch(
        f"waitref: cannot read block {block} of {re.escape(str(data))}: .*end.*\n", message
    )


def test_a_pool_too_large_for_memory_spares_the_output(waitref, data, disk):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    (disk / "out").write_text("precious")
    arguments = ["read", data, f"--pool-blocks={2**30}", "--out", disk / "out"]
    assert "--pool-blocks" in waitref.complaint(*arguments, preexec_fn=limit)
    assert (disk / "out").read_text() == "precious"


def test_a_thread_that_cannot_start_spares_the_output(waitref, data, disk):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2**28, 2**28))

    (disk / "out").write_text("precious")
    options = ["--threads=1000", "--method=sync", "--depth=1", "--out", disk / "out"]
    assert "cannot start thread" in waitref.complaint("read", data, *options, preexec_fn=limit)
    assert (disk / "out").read_text() == "precious"


def test_out_replaces_a_longer_file(waitref, data, disk):
    (disk / "out").write_bytes(bytes(2_000_000))
    assert waitref.totals(data, "--out", disk / "out")["blocks"] == 101
    assert (disk / "out").read_bytes() == data.read_bytes()


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_the_summary_stays_out_of_the_data(waitref, data, name):
    finished = waitref.run("read", data, "--out", name)
    assert finished.stdout == data.read_bytes()
    assert finished.stderr.startswith(b"101 blocks in ")


@pytest.mark.parametrize("victim", ["data", "list"])
def test_out_spares_the_inputs_under_any_name(waitref, data, disk, victim):
    (disk / "list").write_text("1 2")
    path = disk / victim
    before = path.read_bytes()
    (disk / "symbolic").symlink_to(path)
    (disk / "hard").hardlink_to(path)
    for out in (path, disk / "symbolic", disk / "hard", "-"):
        for listed in (disk / "list", "-"):
            with (disk / "list").open() as stdin, path.open("ab") as stdout:
                arguments = ["read", data, "--blocks", listed, "--out", out]
                assert "same file" in waitref.complaint(*arguments, stdin=stdin, stdout=stdout)
    assert path.read_bytes() == before


def test_a_bad_list_spares_the_output(waitref, data, disk):
    (disk / "out").write_text("precious")
    waitref.complaint("read", data, "--blocks=-", "--out", disk / "out", input=b"1 101")
    assert (disk / "out").read_text() == "precious"


@pytest.mark.parametrize(
    ("out", "blocks", "cause"),
    [
        ("absent/out", b"0", "No such file"),
        (".", b"0", "Is a directory"),
        ("/dev/full", b"0 1 2 3", "No space left"),
        ("/dev/full", b"100", "No space left"),  # too little to fail before the close
        ("limited", b"0 1 2 3", "File too large"),
    ],
)
def test_a_write_error(waitref, data, disk, out, blocks, cause):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    arguments = ["read", data, "--blocks=-", "--threads=3", "--out", disk / out]
    message = waitref.complaint(*arguments, input=blocks, preexec_fn=limit)
    assert f"cannot write to {disk / out}: {cause}" in message


@pytest.mark.parametrize("options", [[], ["--out=-"]])
def test_a_full_standard_output(waitref, data, options):
    with Path("/dev/full").open("wb") as full:
        message = waitref.complaint("read", data, *options, stdout=full)
    assert "standard output: No space left" in message
