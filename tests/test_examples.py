"""The small example programs fail, and say why, when the system refuses them something."""

import pytest

from tools.process import attempt


def in_shell(script, *command):
    return attempt("sh", "-c", script, "sh", *command, seconds=600)


@pytest.mark.parametrize(
    ("redirection", "cause"),
    [(">/dev/full", "No space left on device"), (">&-", "Bad file descriptor")],
)
def test_the_scan_reports_output_that_it_cannot_write(launcher, data, redirection, cause):
    finished = in_shell(f'"$@" {redirection}', *launcher("plain", "examples/scan"), data)
    assert finished.returncode == 1
    assert f"standard output: {cause}" in finished.stderr


def test_the_tree_reports_output_that_it_cannot_write(launcher, disk):
    finished = in_shell('"$@" >/dev/full', *launcher("plain", "btree"), disk / "tree")
    assert finished.returncode == 1
    assert "standard output: No space left on device" in finished.stderr


def test_the_tree_does_not_print_into_its_own_file(launcher, disk):
    finished = in_shell('"$@" >&-', *launcher("plain", "btree"), disk / "tree")
    assert finished.returncode == 1
    assert "standard output: Bad file descriptor" in finished.stderr
    assert not (disk / "tree").exists()


def test_the_tree_names_the_signal_that_ended_a_writer(launcher, disk):
    script = 'ulimit -c 0; ulimit -f 200; "$@"'
    finished = in_shell(script, *launcher("plain", "btree"), disk / "tree")
    assert (finished.returncode, finished.stdout) == (1, "")
    assert "a writer was ended by a signal: File size limit exceeded" in finished.stderr
