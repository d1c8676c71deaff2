"""The benchmark's lists, arithmetic and reports. Its times are shown, never asserted."""

import json
import shlex
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.suite import __main__ as suite
from bench.suite import chart, huge_pages, report, workloads
from bench.suite.measure import Entry, Row, RunError, Target, UnavailableError, count_runs, measure
from tools.process import attempt

PEER = """
import json, sys
heap, calls, *arguments = sys.argv[1:]
print(*arguments[:2], *arguments[3:], file=open(calls, "a"))
seconds = {"18": 4000, "19": 2000}.get(arguments[1], 0) if arguments[1:] else None
print(heap if seconds is None else json.dumps({"seconds": seconds / (1 + ("256" in arguments))}))
"""


@settings(max_examples=10)
@given(st.sampled_from(list(workloads.KINDS)), st.integers(256, 2000))
def test_a_list_is_seeded_and_stays_in_the_file(kind, blocks):
    listed = workloads.generate(kind, blocks)
    assert listed == workloads.generate(kind, blocks)
    assert 0 <= min(listed) < max(listed) < blocks


def test_the_lists_have_their_shapes():
    repeat = workloads.generate("repeat", 65_536)
    assert (len(repeat), len(set(repeat)), repeat[:6]) == (40_000, 10_003, [1, 2, 3, 4, 2, 3])
    assert len(set(workloads.generate("random", 65_536))) == 20_000
    assert workloads.generate("interleaved", 8) == [0, 2, 4, 6, 1, 3, 5, 7]
    assert workloads.generate("descending", 3) == [2, 1, 0]
    assert Counter(workloads.generate("skewed", 4096)).most_common(1)[0][1] > 300


def scripted(order, contender, times, setting="", **options):
    times = iter(times)

    def run():
        order.append(contender + setting)
        return {"seconds": next(times)}

    return Entry(contender, run, setting, **options)


def test_contenders_take_turns_and_count_at_their_best_median():
    order = []
    entries = [
        scripted(order, "ours", [1, 90, 2]),
        scripted(order, "rival", [9], "A", rivalry="settings"),
        scripted(order, "rival", [5, 7, 6], "B", rivalry="settings"),
        scripted(order, "slow", [50, 49, 51]),
    ]

    def ratio(medians):
        return medians["rival"]["seconds"] / medians["ours"]["seconds"]

    bounds = [{"at_least": 3}, {"at_least": 3.1}, {"at_most": 3}, {"at_most": 2.9}, {}]
    row = Row("main/row", entries, [Target("ratio", ratio, **bound) for bound in bounds])
    outcome = measure(row, 3, lambda entry: None)
    assert order == [
        *("ours", "rivalA", "rivalB", "slow"),
        *("slow", "rivalB", "ours"),
        *("ours", "rivalB", "slow"),
    ]
    assert count_runs(row, 3) == len(order)
    assert report.times(outcome) == {"ours": 2, "rival": 6, "slow": 50}
    assert outcome.best_settings["rival"] == "B"
    assert [verdict.result for verdict in outcome.verdicts] == ["met", "MISSED"] * 2 + [""]
    assert "| row | ratio | 3 | at least 3.1 | MISSED |" in report.markdown([outcome], "")
    assert report.tally([outcome]) == "Targets: 2 met, 2 missed, 0 not run"
    shapes = list(ElementTree.fromstring(chart.draw([outcome])).iterfind("{*}rect"))[1:]
    widths = [float(shape.get("width")) for shape in shapes]
    assert widths == pytest.approx([chart.BAR * seconds / 50 for seconds in (2, 6, 50)], abs=0.1)


@pytest.mark.parametrize(
    ("error", "heading"), [(UnavailableError, "not_run"), (RunError, "failed")]
)
def test_a_target_without_its_contender_is_not_met(error, heading):
    def refuse():
        raise error("why")

    target = Target("time", lambda medians: medians["rival"]["seconds"], at_least=0)
    outcome = measure(Row("main/row", [Entry("rival", refuse)], [target]), 2, lambda entry: None)
    assert outcome.verdicts[0].result == "NOT RUN"
    assert getattr(outcome, heading) == {"rival": "why"}


@pytest.mark.parametrize(
    ("with_peer", "reserved", "expected"),
    [(False, 0, "1 True"), (True, 1 << 30, "1 True"), (True, 1 << 20, "0 False")],
)
def test_every_contender_may_have_huge_pages_or_none_may(with_peer, reserved, expected):
    script = f"""
import os, subprocess
from bench.suite import huge_pages
os.environ.pop("GLIBC_TUNABLES", None)
huge_pages._reserved_bytes = lambda: {reserved}
huge_pages.share_out(with_peer={with_peer})
status = subprocess.check_output(["grep", "THP_enabled", "/proc/self/status"], text=True)
print(status.split()[1], "GLIBC_TUNABLES" in os.environ)
"""
    assert attempt(sys.executable, "-c", script).stdout.strip() == expected


@pytest.fixture
def bench(launcher, disk, monkeypatch):
    monkeypatch.setattr(huge_pages, "share_out", lambda **_: "")  # it would outlast the test
    sources = Path(suite.__file__).parents[1].glob("programs/*.c")
    programs = tuple(f"bench/{source.stem}" for source in sources)
    build = Path(launcher("plain", "waitref", others=programs)[0]).parent

    def run(*arguments, status=0):
        options = [f"--build={build}", f"--directory={disk}", "--blocks=256", "--rounds=1"]
        assert suite.main([*options, *arguments]) == status
        assert not list(disk.glob("scratch-*"))
        results = disk / "results.json"
        rows = json.loads(results.read_text())["rows"] if results.exists() else []
        return {row["name"]: row for row in rows}

    return run


def test_every_row_runs_on_a_small_file(bench, disk, capsys, monkeypatch):
    monkeypatch.setenv("PATH", str(disk))
    rows = bench()
    assert rows["main/random"]["not_run"]["fio"] == "fio is not installed"
    assert {verdict["result"] for verdict in rows["main/random"]["verdicts"]} == {"NOT RUN"}
    index = rows["main/index"]["medians"]
    assert index["waitref"]["blocks"] == index["pread"]["blocks"] == index["mmap"]["blocks"] == 150
    assert index["pread"]["sum"] == index["mmap"]["sum"] > 0
    assert rows["main/hits"]["medians"]["waitref"]["blocks_read"] == 0
    assert rows["scale/sequential"]["medians"]["ten times"]["blocks_read"] == 2560
    checkpoint = rows["write/checkpoint"]["medians"]["waitref"]
    assert checkpoint["writes"] == checkpoint["blocks_written"] == 195
    assert rows["write/load-4"]["medians"]["lazy"]["blocks_written"] == 64
    descent = rows["descent/50000-leaves-on-2"]["medians"]["waitref"]
    assert descent["peek_ratio"] == pytest.approx(descent["peek"] / descent["memory"], rel=0.01)
    tree = rows["tree/btree-skewed-on-16"]["medians"]["waitref"]
    assert tree["pages"] >= 10 * 128
    assert 0 < tree["hit_rate"] < 1
    for counted in ("pool/shared-scan", "pool/early-stop", "pool/memory", "write/copy"):
        assert rows[counted]["verdicts"][0]["result"] == "met", counted
    assert (disk / "tables.md").read_text() in capsys.readouterr().out
    assert ElementTree.parse(disk / "chart.svg").find("{*}title") is not None


def test_the_rows_of_waits_measure_what_they_say(bench):
    rows = bench("--only=btree-insert,paced,contended")
    inserts = rows["latency/btree-insert"]["medians"]
    busy, alone = inserts["8 readers"], inserts["no reader"]
    assert (alone["calls"], busy["evictions"], alone["lookups"]) == (781, 0, 0)
    assert busy["lookups"] >= 8
    assert alone["splits"] > 0
    reads = rows["latency/paced-checkpoint"]["medians"]
    written = {mode: sample["blocks_written"] for mode, sample in reads.items()}
    assert written == {"paced": 195, "unpaced": 195, "idle": 0}
    assert all(sample["blocks_read"] == sample["calls"] for sample in reads.values())
    for sample in (*inserts.values(), *reads.values()):
        assert sample["median_us"] <= sample["p999_us"] <= sample["worst_us"]
    for threads in (2, 16):
        mixes = rows[f"lock/contended-{threads}"]["medians"].values()
        assert [mix["locks"] >= threads for mix in mixes] == [True] * 4


def test_the_peer_gives_the_file_and_counts_at_its_best(bench, disk):
    (disk / "the heap").write_bytes(bytes(300 * 8192))
    peer = shlex.join([sys.executable, "-Sc", PEER, str(disk / "the heap"), str(disk / "calls")])
    rows = bench("--peer", peer, "--only=main/index,worker/index")
    medians = rows["main/index"]["medians"]
    assert medians["waitref"]["blocks"] == 180
    assert [medians[f"PostgreSQL {n}"]["seconds"] for n in (18, 19)] == [2000, 1000]
    assert rows["main/index"]["verdicts"][0]["figure"] == 1000 / medians["waitref"]["seconds"]
    assert (disk / "calls").read_text().splitlines()[-2:] == [
        "run 19 --method worker --depth 64 --repeat 3",
        "run 19 --method worker --depth 256 --combine 128 --repeat 3",
    ]


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--only=frob", "no row has 'frob' in its name; the rows are main/repeat,"),
        ("--peer=./absent", "./absent: No such file"),
        ("--peer=false", "false ended with status 1"),
        ("--peer=true", "not a file of 256 blocks"),
    ],
)
def test_a_failure_is_a_message(bench, capsys, option, cause):
    assert bench(option, status=1) == {}
    assert cause in capsys.readouterr().err
