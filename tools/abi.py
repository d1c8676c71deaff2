"""Lists what a program built against waitref.h depends on. `make abi` rewrites the list."""

import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tools.paths import ROOT
from tools.process import run

HEADER = ROOT / "src/waitref.h"
LISTED = ROOT / "src/waitref.abi"
PREFACE = """\
# The exported symbols, struct layouts (offset and size, on a 64-bit machine) and constants.
# The tests compare the build with this list, and `make abi` rewrites it. Once a version has been
# released, lines may be added, and a struct whose first field is `size` may grow at its end.
"""


def _tidy(declaration: str) -> str:
    return " ".join(declaration.split())


def _field_name(declaration: str) -> str:
    """In `int (*locate)(...)` and `char text[8]` alike, it is the last word before any ) or [."""
    return str(re.findall(r"\w+", re.split(r"[)[]", declaration)[0])[-1])


def _print_statements(code: str) -> Iterator[str]:
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", code, re.DOTALL):
        yield f'printf("\\nstruct {name}: %zu\\n", sizeof({name}));'
        for declaration in map(_tidy, body.split(";")[:-1]):
            field = _field_name(declaration)
            place = f"offsetof({name}, {field}), sizeof((({name} *)0)->{field})"
            yield f'printf("  %4zu %4zu  {declaration}\\n", {place});'
    for name, body in re.findall(r"typedef enum (\w+) \{(.*?)\}", code, re.DOTALL):
        yield f'printf("\\nenum {name}: %zu\\n", sizeof({name}));'
        for member in re.findall(r"\bWR_\w+", body):
            yield f'printf("  {member} = %d\\n", (int){member});'
    yield 'puts("");'
    for name in re.findall(
        r"^#define (WR_(?!API|VERSION|READS_PEEKED_PAGE)\w+) ", code, re.MULTILINE
    ):
        yield f'printf("{name} = %llu\\n", (unsigned long long){name});'


def _measure(header: Path, code: str) -> str:
    statements = "\n".join(_print_statements(code))
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "measure.c"), Path(folder, "measure")
        source.write_text(f"#include <stdio.h>\nint main(void) {{\n{statements}\n}}\n")
        run("cc", "-include", header, source, "-o", program)
        return run(program)


def describe(library: Path, header: Path = HEADER) -> str:
    """A symbol that is exported but not declared is listed as such."""
    code = re.sub(r"/\*.*?\*/", "", header.read_text("utf-8"), flags=re.DOTALL)
    prototypes = re.findall(r"^WR_API ([^;(]*?(\w+)\([^;]*);", code, re.MULTILINE)
    declared = {name: _tidy(prototype) for prototype, name in prototypes}
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library)
    symbols = [declared.get(name, f"undeclared: {name}") for name in sorted(exported.split())]
    aliases = map(_tidy, re.findall(r"^(typedef [^{;]*);", code, re.MULTILINE))
    return "\n".join([PREFACE, *symbols, "", *aliases, _measure(header, code)])


if __name__ == "__main__":
    LISTED.write_text(describe(Path(sys.argv[1])), "utf-8")
