"""Which lines of the library the simulator's seeds reach, by gcov."""

import json
import tempfile
from collections import defaultdict
from pathlib import Path

from tools import library
from tools.errors import ToolError
from tools.paths import ROOT
from tools.process import run
from tools.simulator import build
from tools.simulator.run import run_seeds


def line_coverage(seeds: int) -> dict[str, dict[int, bool]]:
    """For each file under src/, whether each of its executable lines ran."""
    sources = [*library.sources(ROOT), *build.simulator_sources(), build.MAIN]
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "simulator"
        objects = [Path(folder) / f"{index}.o" for index in range(len(sources))]
        for source, target in zip(sources, objects, strict=True):
            counted = [] if source.is_absolute() else ["-O0", "--coverage"]
            build.compiler(ROOT, [*build.FLAGS, *counted, "-c", source, "-o", target])
        build.compiler(ROOT, ["--coverage", *objects, "-o", program])
        if (outcome := run_seeds(program, seeds)).kind:
            raise ToolError(outcome.report)
        units = run("gcov", "--json-format", "--stdout", *Path(folder).glob("*.gcno"))

    reached: dict[str, dict[int, bool]] = defaultdict(lambda: defaultdict(bool))
    for unit in units.splitlines():
        for file in json.loads(unit)["files"]:
            for line in file["lines"]:
                reached[file["file"]][line["line_number"]] |= line["count"] > 0
    return {name: dict(sorted(lines.items())) for name, lines in sorted(reached.items())}


def coverage_table(reached: dict[str, dict[int, bool]]) -> str:
    rows = []
    for name, lines in reached.items():
        missed = " ".join(str(number) for number, ran in lines.items() if not ran)
        rows.append(f"{name:28}{sum(lines.values()):5} of {len(lines):<5}{missed}".rstrip())
    every_line = [ran for lines in reached.values() for ran in lines.values()]
    share = sum(every_line) / len(every_line)
    total = f"{'all':28}{sum(every_line):5} of {len(every_line):<5}{share:.1%}"
    return "\n".join([f"{'file':28}{'lines run':>11}   lines missed", *rows, total])
