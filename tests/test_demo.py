"""The demo's counts. Its times are shown, never asserted."""

import re
from pathlib import Path

from bench import demo


def test_each_block_is_read_once_and_merging_makes_the_ios_few(waitref, disk):
    runs = demo.measure(Path(*waitref.command), disk, rounds=1)
    for (run,) in runs.values():
        assert (run.blocks, run.blocks_read) == (40_000, 10_003)
        assert run.hits + run.joins == 29_997
    assert runs["join and merge"][0].ios <= 2_000
    assert runs["join"][0].ios > 2_000
    assert runs["wait"][0].ios > 2_000
    assert list(disk.iterdir()) == []


def test_the_report_gives_medians_and_ratios():
    def runs(ios, *times):
        return [demo.Run(seconds, "io_uring", 40_000, 0, 29_997, 10_003, ios) for seconds in times]

    text = demo.report({"wait": runs(10_000, 0.6, 9.0, 0.5), "join": runs(400, 0.2, 0.01, 0.1)})
    assert re.search(r"^wait +600\.0 ms +1\.0x +10,000 +10,003$", text, re.M)
    assert re.search(r"^join +100\.0 ms +6\.0x +400 +10,003$", text, re.M)


def test_a_failure_is_a_message(disk, capsys):
    assert demo.main(["--directory", str(disk / "absent")]) == 1
    assert "No such file" in capsys.readouterr().err
