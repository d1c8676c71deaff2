"""Judges a later sample of the library's mutants: one that no test was written with in view."""

import argparse

from tools.errors import exit_with
from tools.mutation.suite import check_library


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tools.mutation", description=__doc__)
    parser.add_argument(
        "sample", type=int, choices=range(1, 11), help="verify-deep takes the first"
    )
    print(f"passed: {check_library(parser.parse_args().sample)}")
    return 0


if __name__ == "__main__":
    exit_with(main)
