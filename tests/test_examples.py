"""How the small examples, and the programs in the manual, deal with errors."""

import re
from pathlib import Path

import pytest

from tools.paths import ROOT
from tools.process import attempt, run


def in_shell(script, *command):
    return attempt("sh", "-c", script, "sh", *command, seconds=600)


@pytest.fixture
def program_of(launcher, disk):
    """Builds the C of a page of the manual, with any other sources."""

    def build(page, *others):
        text = (ROOT / "docs" / page).read_text()
        (disk / "page.c").write_text("\n".join(re.findall(r"^```c\n(.*?)^```", text, re.M | re.S)))
        (library,) = launcher("plain", "libwaitref.so")
        flags = ("-Wall", "-Wextra", "-Wshadow", "-Werror", f"-I{ROOT / 'src'}")
        found_at = f"-Wl,-rpath,{Path(library).parent}"
        run("cc", *flags, "page.c", *others, library, found_at, "-o", "page", cwd=disk)
        return disk / "page"

    return build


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


def test_the_guides_program_reports_output_that_it_cannot_write(program_of, disk):
    finished = in_shell('"$@" >/dev/full', program_of("embedding.md"), disk / "table")
    assert finished.returncode == 1
    assert "standard output: No space left on device" in finished.stderr


def test_the_logs_manual_commits_recovers_and_holds_nothing_after_an_error(program_of, disk):
    run(program_of("log.md", ROOT / "tests/ledger/log_manual.c"), cwd=disk)
