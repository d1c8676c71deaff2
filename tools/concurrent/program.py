"""Links a harness with the sources under a root, unchanged, and puts its stubs in place.

Only src/ is taken from that root. The harnesses and the specification are this tree's.
"""

import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tools import library, toolchain
from tools.concurrent import tables
from tools.concurrent.harnesses import FOLDER, Harness
from tools.paths import ROOT, files
from tools.process import run
from tools.store import stored

LAYERS = ("core", "aio", "pool", "buffer")
_FLAGS = ("-std=c11", "-D_GNU_SOURCE", "-D__CPROVER__", "-DWR_HAVE_LIBURING")
_SHIM = '-DWR_ATOMIC_SHIM="shim.h"'
_SEEN_BY_LIBRARY = ("shim.h", "window.h", "inlines.h", "model/access.h")
# The first is in model/world.c, and the others in environment/unrun.c.
_ALWAYS_STUBBED = (
    *("wr_fail", "wr_call_roll", "wr_segment_of", "wr_segment_number", "wr_truncate_segments"),
    *(f"wr_note_segment_{event}" for event in ("written", "inherited")),
    *(f"wr_line_{name}" for name in ("is_first", "may_reserve", "insist", "keeps_out", "leave")),
)
# CBMC makes and frees small objects by the million. These save it a sixth of its time.
ALLOCATOR = {
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x4000000"
    ":glibc.malloc.tcache_count=10000"
}
_LIBURING = ROOT / "tests/simulator/seams/liburing.h"


def run_tool(name: str, arguments: Iterable[str | Path], cwd: Path) -> str:
    return run(toolchain.cbmc().with_name(name), *arguments, cwd=cwd, variables=ALLOCATOR)


def library_files(root: Path) -> list[Path]:
    sources = (root / source for source in library.sources(root, LAYERS))
    return [*library.headers(root, ("os", *LAYERS)), *sources]


def model_files() -> list[Path]:
    shared = ("*.h", "model/*", "environment/*", "harness/*.h")
    return [*files(*(FOLDER / each for each in shared), "proofs/cbmc/harness.h"), _LIBURING]


def _compile(root: Path, sources: Sequence[Path], defines: Sequence[str] = ()) -> Path:
    """Makes one unit of the sources, which spares reading the system's headers for each.

    Paths are relative: CBMC puts them into a shell line, and a copy shares what is built.
    """
    in_library = sources[0].is_relative_to(root / "src")
    base = root if in_library else ROOT
    folders = (root / "src", ROOT / FOLDER, _LIBURING.parent)
    includes = [f"-I{os.path.relpath(folder, base)}" for folder in folders]
    names = [os.path.relpath(source, folders[0 if in_library else 1]) for source in sources]
    names = ["window.h", *names, *["inlines.h"] * in_library]
    seen = [ROOT / FOLDER / name for name in _SEEN_BY_LIBRARY] if in_library else model_files()
    headers = [file for file in (*library_files(root), *seen, _LIBURING) if file.suffix == ".h"]
    settings = (names, defines, _FLAGS, _SHIM, toolchain.identity("CBMC"))

    def build(target: Path) -> None:
        unit = target.with_name("unit.c")
        unit.write_text("".join(f'#include "{name}"\n' for name in names), "utf-8")
        arguments = [*includes, *_FLAGS, _SHIM, *defines, os.path.relpath(unit, base)]
        run_tool("goto-cc", [*arguments, "-o", target], base)

    name = "library.goto" if in_library else f"{sources[-1].stem}.goto"
    return stored(name, settings, [*sources, *headers], build)


def link(root: Path, harness: Harness, workdir: Path) -> Path:
    defines = [f"-D{size}={value}" for size, value in harness.sizes.items()]
    defines += [f"-DWITH_{kind.upper()}=1" for kind in harness.words]
    defines.append(f"-DWITH_ONE_ORDER={harness.one_order:d}")
    model = [file for file in model_files() if file.suffix == ".c"]
    parts = [_compile(ROOT, [*model, tables.generated_c(ROOT), ROOT / harness.source], defines)]
    parts.append(_compile(root, [file for file in library_files(root) if file.suffix == ".c"]))

    workdir.mkdir(parents=True, exist_ok=True)
    program = workdir / "program.goto"
    run_tool("goto-cc", [*parts, "-o", program], workdir)
    stubbed = (*_ALWAYS_STUBBED, *harness.stubs)
    stubs = [part for name in stubbed for part in ("--replace-calls", f"{name}:stub_{name}")]
    run_tool("goto-instrument", [*stubs, program, program], workdir)
    run_tool("goto-instrument", ["--drop-unused-functions", program, program], workdir)
    return program


def listing(tool: str, program: Path, what: str) -> list[Any]:
    messages = json.loads(run_tool(tool, [program, f"--show-{what}", "--json-ui"], program.parent))
    return [entry for message in messages for entry in message.get(what, ())]


def reached(root: Path, harness: Harness, workdir: Path) -> set[str]:
    """The functions that a harness can run, static ones too, and none that is stubbed.

    A call through a pointer counts as a call of every function that has its type.
    """
    graph = run_tool(
        "goto-instrument", ["--reachable-call-graph", link(root, harness, workdir)], root
    )
    return set(re.findall(r"-> (\w+)", graph))
