"""The library in the deterministic simulator. `make conformance` has the seeded bugs."""

import re

import pytest

from tools import seeded
from tools.errors import ToolError
from tools.paths import ROOT
from tools.process import attempt
from tools.simulator.build import SIMULATOR, build
from tools.simulator.coverage import line_coverage
from tools.simulator.run import run_seeds

DIRECTED = [SIMULATOR / "drivers/directed.c"]
B1 = seeded.bugs()["B1-publish"].edits
NOT_SIMULATED = {"src/log/replay.c", "src/core/replay_filter.c"}
# It needs a stream at its limit behind somebody's older IO.
NOT_REACHED = {"oldest++;"}


@pytest.fixture(scope="module")
def simulator():
    return build()


def output(*command, status=0):
    done = attempt(*command, seconds=120)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def build_with(edits, **options):
    with seeded.planted(edits) as root:
        return build(root, **options)


def digest(report):
    return int(re.search(r"digest (\w+)", report)[1], 16)


@pytest.mark.parametrize("options", [[], ["--small"]])
def test_ten_thousand_seeds_pass(simulator, options):
    assert output(simulator, "--seeds=10000", *options).startswith("10000 seeds passed")


def test_a_seed_replays_step_for_step(simulator):
    first, again, other = (output(simulator, f"--seed={n}", "--steps") for n in (7, 7, 8))
    assert first == again != other
    assert "wr_backend_detach" in first


def test_a_seed_does_not_depend_on_those_before_it(simulator):
    together = digest(output(simulator, "--seeds=200"))
    alone = [digest(output(simulator, f"--seed={seed}")) for seed in range(1, 201)]
    assert len(set(alone)) == len(alone)
    assert together == sum(alone) % 2**64


def test_a_hang_is_reported_with_its_schedule_and_replays():
    program = build_with(B1)
    found = run_seeds(program, 10_000)
    assert found.kind == "hang"
    assert re.search(
        r"backend \d is asleep in wr_\w+: futex wait buffer \d+: pins \d .*PUBLISHED WAITERS",
        found.report,
    )
    assert re.search(r"\n +\d+  backend \d  \w+ .* \(src/\S+:\d+\): ", found.report)
    assert run_seeds(program, 1, first=found.seed) == found


def test_a_loop_without_shared_accesses_is_a_livelock():
    program = build_with([["src/aio/supply.c", "aio->busy[kept++] = aio->busy[i];", "for (;;) {}"]])
    assert "livelock: a loop makes no shared access" in run_seeds(program, 100).report


def test_an_observer_directs_a_run_and_hears_its_events():
    assert output(build(main=DIRECTED)).splitlines() == [
        "1 sleeps on the buffer",
        "1 wakes for nothing",
        "1 sleeps on the buffer",
        "0 wakes mask 2",
        "0 submits 1 of 1",
        "0 returns 0",
        "the device reads 100 bytes for handle 0",
        "a backend reads 512 bytes for handle 1",
        "1 returns 0",
        "passed",
    ]


def test_the_same_directions_hang_without_the_wake_up_at_publication():
    assert output(build_with(B1, main=DIRECTED)).splitlines()[-3:] == [
        "0 returns 0",
        "the device reads 100 bytes for handle 0",
        "hang",
    ]


def test_the_seeds_reach_the_io_layer_and_nearly_all_the_rest():
    reached = {
        name: lines for name, lines in line_coverage(10_000).items() if name not in NOT_SIMULATED
    }
    missed = [(name, n) for name, lines in reached.items() for n, ran in lines.items() if not ran]
    assert "src/aio/method_io_uring.c" in reached
    texts = {
        (ROOT / name).read_text().splitlines()[number - 1].strip()
        for name, number in missed
        if name.startswith("src/aio/") and name != "src/aio/method_ringless.c"
    }
    assert texts <= NOT_REACHED
    # It ignores a second wr_finish_io.
    assert sum(name == "src/aio/method_ringless.c" for name, _ in missed) == 1
    assert len(missed) <= 0.05 * sum(map(len, reached.values()))


def test_a_compile_error_names_its_line():
    with pytest.raises(ToolError, match=r"src/aio/supply.c:\d+"):
        build_with([["src/aio/supply.c", "return count;", "return unknown;"]])


def test_every_kind_of_failure_has_a_seeded_bug(simulator):
    kinds = re.search(r"Kinds: (.*)", output(simulator, "--seek=?", status=2))[1].split()
    caught = {kind for bug in seeded.bugs().values() for kind in bug.simulator}
    assert caught == set(kinds) - {"misdirected"}


@pytest.mark.parametrize("seed", ["-1", "1e3", "$(HOME)", "18446744073709551616"])
def test_a_bad_seed_is_refused_as_typed(seed):
    message = output("make", "-C", ROOT, "simulate", f"SEED={seed}", status=2)
    assert f'"{seed}" is not a whole number' in message
