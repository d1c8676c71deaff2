"""The mutation tool: what it changes, what it remembers, and when its checks fail."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.errors import ToolError
from tools.mutation import core, drivers, library, mutants, suite, tree
from tools.mutation.checkers import Checker
from tools.mutation.verdicts import SURVIVED, Verdicts
from tools.paths import ROOT
from tools.proofs import sources

EVERY_MUTANT = mutants.of_folders(ROOT, [sources.CORE, *library.FOLDERS])


def changes(body):
    text = f"#define LIMIT (1 + 2)\n\nstatic int f(int *p,\n             int n)\n{{\n{body}\n}}\n"
    return [re.search(r"\{\{(.*?)\}\}", m.name)[1] for m in mutants.of_text(Path("f.c"), text)]


def of_function(name):
    return [mutant for mutant in EVERY_MUTANT if mutant.function.name == name]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("    return *p < n;", ["< => <="]),
        ("    return n * n & n;", ["* => /", "& => |"]),
        ("    return !n || -n;", ["! => ", "|| => &&", "- => "]),
        ("    return 0x10U;", ["0x10 => 0x11", "0x10 => 0xf"]),
        ("    int *q = &n;", []),
        ("    n++;", ["n++; => ;", "++ => --"]),
        ("    f(p,\n      n);", ["f(p, n); => ;"]),
        ("    if (f(p, n)) {\n        return n;\n    }", ["f(p, n) => 0", "f(p, n) => 1"]),
        ("    while (n) {\n        break;\n    }", ["n => 0", "break; => ;"]),
        ("    return f(p, p[n] ? n : n);", ["p[n] => 0", "p[n] => 1"]),
        ("    for (int i = n;\n         f(p, i);\n         f(p, n)) {\n    }", []),
    ],
)
def test_each_kind_of_change(body, expected):
    assert changes(body) == expected


@pytest.mark.parametrize(
    "body",
    [
        "    /* n + 1 */",
        "    // if (n < 1)",
        "    /*@\n      loop invariant 1 <= n;\n    */",
        '    static_assert(1 + 1 == 2,\n                  "so; it is");',
        "    WR_TRACE_IF(n == 1, Pin, NULL,\n                n + 1, 0);",
        '    const char *text = "1 + 1 /* \\" ? 2";',
        "    (void)n;",
    ],
)
def test_only_code_is_changed(body):
    assert changes(f"{body}\n    return n + n;") == ["+ => -"]


def test_it_finds_the_functions_that_the_compiler_does():
    with tree.copy_of("src") as root:
        for file in {mutant.file for mutant in EVERY_MUTANT}:
            found = {function.name for function in mutants.functions((root / file).read_text())}
            defined = sources.definitions(root, file).values()
            assert {function.name for function in defined if function.file == file} <= found


@given(st.sampled_from(EVERY_MUTANT))
def test_a_mutant_differs_from_its_line_on_and_within_its_function(mutant):
    original = (ROOT / mutant.file).read_text()
    before, after = original[: mutant.function.start], original[mutant.function.end :]
    assert mutant.text == before + mutant.definition + after
    pairs = zip(original.splitlines(), mutant.text.splitlines(), strict=True)
    assert [old == new for old, new in pairs].index(False) + 1 == mutant.line


def test_names_are_unique():
    assert len({mutant.name for mutant in EVERY_MUTANT}) == len(EVERY_MUTANT)


@given(st.integers(), st.sampled_from(sorted({mutant.file for mutant in EVERY_MUTANT})))
def test_losing_a_file_leaves_the_order_of_the_rest(seed, file):
    some = EVERY_MUTANT[::20]
    rest = mutants.shuffled((mutant for mutant in some if mutant.file != file), seed)
    assert rest == [mutant for mutant in mutants.shuffled(some, seed) if mutant.file != file]


def test_a_mutant_that_is_not_c_is_told_from_one_that_is():
    text = "char *f(char *p, int n)\n{\n    return n + p + n;\n}\n"
    assert [tree.compiles(ROOT, m) for m in mutants.of_text(Path("f.c"), text)] == [False, True]


def test_the_list_of_equivalents_must_be_exact():
    killed, listed, unlisted, unexplained = EVERY_MUTANT[:4]
    found = {killed: "WP: x", listed: SURVIVED, unlisted: SURVIVED, unexplained: SURVIVED}
    reasons = {killed.name: "a", listed.name: "b", unexplained.name: " ", "gone": "c"}
    expected = [f"{unlisted}: survives", f"{unexplained}: survives", "is killed", "no such mutant"]
    for fault, words in zip(core.faults(found, reasons), expected, strict=True):
        assert words in fault


def test_each_listed_equivalent_exists():
    assert set(core.equivalents()) <= {mutant.name for mutant in EVERY_MUTANT}


def test_ninety_kills_pass_and_no_fewer(capsys):
    def killing(kills):
        return {
            m: "drivers: x" if i < kills else SURVIVED for i, m in enumerate(EVERY_MUTANT[:100])
        }

    assert suite.library_outcome(killing(90)) == "90 of 100 killed (drivers 90)"
    assert f"survived: {EVERY_MUTANT[99]}" in capsys.readouterr().out
    with pytest.raises(ToolError, match=r"^89 of 100 killed \(drivers 89\)\nsurvived: "):
        suite.library_outcome(killing(89))


class TestJudge:
    mutant = of_function("wr_leaf_unlock")[0]

    @pytest.fixture(autouse=True)
    def _copy(self, tmp_path):
        self.runs, self.folder = [], tmp_path
        with tree.copy_of("src") as self.root:
            yield

    def checker(self, name, *, kills=True, broken=False, reaches=True, inputs=()):
        def verdict(root):
            mutated = (root / self.mutant.file).read_text() == self.mutant.text
            self.runs += [name] * mutated
            return "fails" if broken or (kills and mutated) else SURVIVED

        reached = [self.mutant.function.name] * reaches
        return Checker("fake", name, inputs, None, verdict, lambda _: reached)

    def judge(self, *checkers):
        return library.Judge(self.root, checkers, Verdicts(self.folder)).verdict(self.mutant)

    def test_only_what_reaches_it_runs_until_a_kill_and_only_once(self):
        checkers = [self.checker("far", reaches=False), self.checker("blind", kills=False)]
        checkers += [self.checker("sharp"), self.checker("later")]
        assert self.judge(*checkers) == self.judge(*checkers) == "fake: sharp: fails"
        assert self.runs == ["blind", "sharp"]

    def test_a_changed_test_or_library_is_run_again_and_a_new_comment_is_not(self):
        test, source = self.folder / "test.c", self.root / "src/aio/wait.c"
        test.touch()
        for file, added, runs in (
            (test, "", 1),
            (test, "more", 2),
            (source, "/* why */\n", 2),
            (source, "int more;\n", 3),
        ):
            file.write_text(file.read_text() + added)
            assert self.judge(self.checker("blind", kills=False, inputs=[test])) == SURVIVED
            assert len(self.runs) == runs

    def test_a_checker_that_always_fails_kills_nothing(self):
        for _ in range(2):
            with pytest.raises(ToolError, match="fails even without a mutation"):
                self.judge(self.checker("broken", broken=True))


def test_the_provers_tell_wrong_mutants_from_equivalent_ones(tmp_path):
    expected = {
        ("wr_consecutive_pages", "{{length++; => ;}}"): "WP: loop_variant",
        ("wr_consecutive_pages", "{{> => >=}}"): SURVIVED,
        ("wr_joined_ref", "{{== => !=}}"): "WP: ensures_",
        ("wr_pack_ref", "{{+ => -}}"): "CBMC: ",
    }
    chosen = [next(m for m in of_function(name) if change in m.name) for name, change in expected]
    with tree.copy_of("src/core", "proofs/cbmc") as root:
        found = core.judge(root, chosen, Verdicts(tmp_path))
    for verdict, start in zip(found.values(), expected.values(), strict=True):
        assert verdict.startswith(start) if start else verdict == SURVIVED


def test_a_driver_faces_mutants_only_under_methods_for_which_it_has_cases():
    assert drivers.settings_of("reads") == list(drivers.SETTINGS)
    assert drivers.settings_of("real_disks") == []
