"""The soak's checks in `make verify-deep`. `make test` runs the same driver briefly."""

from functools import partial

from tools.checks import Check, row
from tools.paths import BUILD, files
from tools.process import make, run

PAGES = 10_000_000
SETTINGS = (
    ("io_uring", "direct"),
    ("io_uring", "buffered"),
    ("worker", "buffered"),
    ("sync", "buffered"),
)
FOLDER = BUILD / "soak"


def _soak(method: str, caching: str) -> str:
    command = (make(FOLDER, "drivers/soak"), method, caching, FOLDER)
    return run(*command, variables={"SOAK_PAGES": str(PAGES)}, seconds=None).partition("\n")[0]


def checks() -> list[Check]:
    inputs = files("src/**/*", "tests/drivers/soak.c", "tests/drivers/support/*", "mk/build.mk")
    check = partial(row, checker="soak", tags=("soak",), inputs=inputs, cost=60, deep=True)
    return [
        check(
            f"soak-{method}-{caching}",
            f"Every page is right in a small, crowded pool ({method}, {caching})",
            f"16 threads in 4 processes, {PAGES:,} pages",
            partial(_soak, method, caching),
        )
        for method, caching in SETTINGS
    ]
