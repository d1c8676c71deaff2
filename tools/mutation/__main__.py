"""Judges a later sample of the library's mutants: one that no test was written with in view."""

import argparse
import sys

from tools.errors import ToolError
from tools.mutation.suite import check_library
from tools.results import Status


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tools.mutation", description=__doc__)
    parser.add_argument(
        "sample", type=int, choices=range(1, 11), help="verify-deep takes the first"
    )
    try:
        result = check_library(parser.parse_args().sample)
    except ToolError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    if result.status is not Status.PASSED:
        print(result.detail)
    print(result.verdict)
    return int(result.status is not Status.PASSED)


if __name__ == "__main__":
    sys.exit(main())
