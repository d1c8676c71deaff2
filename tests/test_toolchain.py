"""Running, remembering and reporting checks, and finding the checkers. Nothing is downloaded."""

import hashlib
import io
import json
import os
import shutil
import sys
import tarfile
from xml.etree import ElementTree

import pytest

import tools.__main__ as commands
from tools.cache import Cache
from tools.checks import Check, run_checks, select
from tools.errors import ToolError, Unavailable
from tools.process import run
from tools.results import Result, Status, write_junit
from tools.toolchain import c_checkers, debian, install, tla_checkers


def check(name, status=Status.PASSED, inputs=(), tags=(), checker="TLC", detail=""):
    return Check(name, tags, inputs, lambda: Result(name, name, checker, "", status, "", 0, detail))


def raising(name, error):
    def run():
        raise error

    return Check(name, (), (), run)


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(
    ("only", "chosen"),
    [
        ("", ["bug-B1", "bug-B10", "wp-header"]),
        ("b1", ["bug-B1"]),
        ("head", ["wp-header"]),
        ("proofs, B10", ["bug-B10", "wp-header"]),
    ],
)
def test_only_selects_by_name_or_tag(only, chosen):
    checks = [check("bug-B1"), check("bug-B10"), check("wp-header", tags=["proofs"])]
    assert [each.name for each in select(checks, only)] == chosen


def test_a_word_that_matches_nothing_lists_the_names():
    with pytest.raises(ToolError, match=r"(?s)ONLY=\.\* matches no check.*bug-B1"):
        select([check("bug-B1")], "B1 .*")


def test_a_pass_is_remembered_until_an_input_or_the_checker_changes(tmp_path, monkeypatch):
    source, jar = tmp_path / "source", tmp_path / "tlc.jar"
    source.write_text("one")

    def cached(inputs=(source,)):
        return run_checks([check("a", inputs=inputs)], Cache(tmp_path / "cache"))[0].cached

    assert [cached(), cached()] == [False, True]
    source.write_text("two")
    assert [cached(), cached()] == [False, True]
    jar.write_text("another TLC")
    monkeypatch.setenv("TLC_JAR", str(jar))
    assert [cached(), cached()] == [False, True]
    jar.write_text("yet another TLC")
    assert [cached(), cached()] == [False, True]
    assert not cached(inputs=(source, jar))


@pytest.mark.parametrize("status", [Status.FAILED, Status.NOT_RUN])
def test_nothing_but_a_pass_is_remembered(tmp_path, status):
    for _ in range(2):
        (result,) = run_checks([check("a", status)], Cache(tmp_path))
        assert (result.status, result.cached) == (status, False)


def test_an_error_in_one_check_leaves_the_others_their_results(tmp_path, capsys):
    checks = [raising("a", Unavailable("no such tool")), raising("b", KeyError("oops")), check("c")]
    statuses = [result.status for result in run_checks(checks, Cache(tmp_path))]
    assert statuses == [Status.NOT_RUN, Status.FAILED, Status.PASSED]
    assert "KeyError: 'oops'" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "model", "apalache", "only", "status"),
    [
        ("verify", Status.PASSED, Status.NOT_RUN, "", 0),
        ("verify", Status.PASSED, Status.FAILED, "", 1),
        ("verify", Status.NOT_RUN, Status.PASSED, "", 1),
        ("verify", Status.PASSED, Status.NOT_RUN, "inductive", 1),
        ("apalache", Status.PASSED, Status.NOT_RUN, "", 1),
    ],
)
def test_only_verify_may_go_without_apalache(
    tmp_path, monkeypatch, command, model, apalache, only, status
):
    suites = {
        "tools.model.suite": [check("safety", model)],
        commands.APALACHE: [check("inductive", apalache)],
    }
    monkeypatch.setattr(commands, "of_suite", lambda name: suites.get(name, []))
    monkeypatch.setattr(commands, "BUILD", tmp_path)
    monkeypatch.setenv("ONLY", only)
    assert commands.COMMANDS[command]() == status


def test_junit_is_well_formed_whatever_a_checker_printed(tmp_path):
    results = [check("a", Status.FAILED, detail="<<1>> & \x1b[0m é").run(), check("b").run()]
    write_junit(results, "verify", tmp_path / "out.xml")
    suite = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert suite.find("testcase/failure").text == "<<1>> & ?[0m é"


def test_make_hands_values_over_as_typed(tmp_path):
    values = {"LOG": "my $logs/$(x) 'a\"; b#.log", "LOG_PREFIX": "%m [%p] $ `u` \\ "}
    printer = f"exec {sys.executable} -c 'import json, os; print(json.dumps(dict(os.environ)))'"
    script(tmp_path / "python3", f'[ "$1" = -m ] || exit 0\n{printer}')
    typed = (f"{name}={value}" for name, value in values.items())
    seen = run(
        "make", "check-pglog", *typed, variables={"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    )
    assert values.items() <= json.loads(seen).items()


def test_without_apt_the_missing_packages_are_named(tmp_path, monkeypatch):
    (tmp_path / "sh").symlink_to(shutil.which("sh"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Unavailable, match=r"missing: maven \(Debian's names\); there is no"):
        install.require({"sh": "dash", "mvn": "maven"})


@pytest.mark.parametrize(
    ("checker", "missing"),
    [("frama_c", "Frama-C 25 on PATH, with why3, z3 and cvc4"), ("cbmc", "CBMC 6 on PATH")],
)
def test_without_apt_a_checker_of_another_version_is_not_used(
    tmp_path, monkeypatch, checker, missing
):
    for program in ("gcc", "cbmc", *c_checkers.FRAMA_C_PROGRAMS):
        script(tmp_path / program, "echo 5.1")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(install, "TOOLS_DIR", tmp_path / "tools")
    with pytest.raises(Unavailable, match=f"missing: {missing}; there is no apt-get"):
        getattr(c_checkers, checker).__wrapped__()


@pytest.mark.parametrize(
    ("chosen", "own", "used"),
    [
        ("file:/chosen", "file:/own", "file:/chosen"),
        ("", "file:/own", "file:/own"),
        ("", "", "file:/recorded"),  # as on Ubuntu, none of whose sources is Debian's
    ],
)
def test_which_mirror_debians_packages_come_from(tmp_path, monkeypatch, chosen, own, used):
    script(tmp_path / "apt-get", f'[ "$1" != indextargets ] || echo {own}')
    (tmp_path / "record").write_text("Suite: stable\nBaseURI: file:/recorded\nBaseURI: file:/no\n")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DEBIAN_MIRROR", chosen)
    monkeypatch.setattr(debian, "ARCHIVE_RECORD", tmp_path / "record")
    monkeypatch.setattr(debian, "KEYRING", tmp_path / "record")
    debian.unpack(tmp_path, "bookworm", ["z3"])
    assert (tmp_path / "sources").read_text().split()[-3:] == [used, "bookworm", "main"]


def test_a_failed_installation_is_tried_once():
    attempts = []

    @install.once
    def find():
        attempts.append(1)
        raise Unavailable("refused")

    for _ in range(3):
        with pytest.raises(Unavailable, match="refused"):
            find()
    assert len(attempts) == 1


@pytest.fixture
def release(tmp_path, monkeypatch):
    """A local file in place of Apalache's release, on a machine with Java 21."""
    archive = tmp_path / "apalache.tgz"
    with tarfile.open(archive, "w:gz") as tar:
        launcher = tarfile.TarInfo("apalache/bin/apalache-mc")
        launcher.mode = 0o755
        tar.addfile(launcher, io.BytesIO())
    script(tmp_path / "java", "echo 'openjdk version \"21.0.2\" 2024-01-16' >&2")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.delenv("APALACHE", raising=False)
    monkeypatch.setattr(install, "TOOLS_DIR", tmp_path / "tools")
    monkeypatch.setattr(tla_checkers, "APALACHE_URL", archive.as_uri())
    sha256 = hashlib.sha256(archive.read_bytes()).hexdigest()
    monkeypatch.setattr(tla_checkers, "APALACHE_SHA256", sha256)
    return archive


find_apalache = tla_checkers.apalache.__wrapped__


def test_apalache_is_downloaded_once(release):
    launcher = find_apalache()
    assert os.access(launcher, os.X_OK)
    release.unlink()
    assert find_apalache() == launcher


def test_a_download_with_the_wrong_hash_leaves_nothing_behind(release):
    release.write_bytes(b"something else")
    with pytest.raises(Unavailable, match="SHA-256"):
        find_apalache()
    assert not list(install.TOOLS_DIR.glob("[!.]*"))


def test_a_failed_download_says_what_to_do(release):
    release.unlink()
    with pytest.raises(Unavailable, match=r"cannot download Apalache .*APALACHE=path"):
        find_apalache()


def test_an_old_java_is_named(release):
    script(release.parent / "java", "echo 'openjdk version \"17.0.15\"' >&2")
    with pytest.raises(Unavailable, match="needs Java 21, and `java` is 17"):
        find_apalache()


@pytest.mark.parametrize(
    ("value", "reason"),
    [("off", "APALACHE=off"), ("nowhere", "not a file"), ("apalache.tgz", "not executable")],
)
def test_a_chosen_apalache_is_never_replaced_by_a_download(release, monkeypatch, value, reason):
    monkeypatch.chdir(release.parent)
    monkeypatch.setenv("APALACHE", value)
    with pytest.raises(Unavailable, match=reason):
        find_apalache()
