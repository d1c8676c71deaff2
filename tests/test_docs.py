"""The manual: its links lead somewhere, its commands exist, and its results are of this model."""

import re
import shlex
from functools import cache

import pytest

from tools import __main__ as commands
from tools.checks import of_suite, select
from tools.model import bounds_table, catalog
from tools.paths import ROOT, files
from tools.process import run

PAGES = files("*.md", "docs/*.md", "proofs/*/README.md")
FENCED = re.compile(r"^ *```.*?^ *```", re.M | re.S)
READERS_OWN_CHECKS = ("word", "name", "NAME", "write-failed", "my-idea")  # walk-throughs add these
POSTGRES_TARGETS = {"installcheck"}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    titles = (re.sub(r"\[(.*?)\]\(.*?\)", r"\1", heading).lower() for heading in headings)
    return {re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@each_page
def test_every_link_leads_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [p.name for p in files("docs/*.md") if f"[{p.name}](docs/{p.name})" not in readme] == []


def test_every_page_that_the_sources_name_is_there():
    sources = files("Makefile", "mk/*", "spec/*.tla", "model/**/*.t*", "src/**/*.[ch]")
    sources += files("tools/**/*.py", "examples/**/*.[ch]", "proofs/**/*.toml")
    named = {name for file in sources for name in re.findall(r"docs/[\w-]+\.md", file.read_text())}
    assert named
    assert sorted(name for name in named if not (ROOT / name).exists()) == []


def make_commands(page):
    """The arguments of each `make` in the page's code, whether in a block or in a sentence."""
    blocks = "\n".join(FENCED.findall(page.read_text()))
    shown = re.findall(r"^ *make ([^\n&|]*)", blocks, re.M)
    shown += re.findall(r"`make\s([^`]*)`", prose(page))
    return [shlex.split(command, comments=True) for command in shown]


@cache
def targets():
    return set(re.findall(r"^([a-z][\w-]*):", run("make", "--print-data-base", "help"), re.M))


@cache
def checks(target):
    deep = target == "verify-deep"
    suites = commands.SUITES.get(target, commands.ALL_SUITES + commands.DEEP_ONLY * deep)
    either_depth = target in commands.WHOLE_ON_REQUEST
    return [c for suite in suites for c in suite_of(suite) if c.deep == deep or either_depth]


suite_of = cache(of_suite)


@each_page
def test_every_make_command_names_a_target_and_selects_a_check(page):
    for arguments in make_commands(page):
        asked = {word for word in arguments if re.fullmatch(r"[a-z][\w-]*", word)}
        assert asked <= targets() | POSTGRES_TARGETS, arguments
        only = "".join(word.removeprefix("ONLY=") for word in arguments if word.startswith("ONLY="))
        for target in asked & {"verify", "verify-deep", *commands.SUITES}:
            if only not in READERS_OWN_CHECKS:
                assert select(checks(target), only), arguments


def test_the_table_of_results_is_of_the_models_as_they_are():
    listed = catalog.load()
    table = bounds_table.table(listed, bounds_table.committed(bounds_table.subjects_of(listed)))
    shown = bounds_table.PAGE.read_text().splitlines()
    assert [row for row in table.splitlines() if row not in shown] == [], "run `make diagrams`"
