"""Judges a later sample of mutants: one that no test or contract was written with in view."""

import argparse

from tools.errors import exit_with
from tools.mutation.suite import check_library, check_proved


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tools.mutation", description=__doc__)
    parser.add_argument(
        "sample", type=int, choices=range(1, 11), help="verify-deep takes the first"
    )
    parser.add_argument("--proved", action="store_true", help="of the proved code, for WP alone")
    given = parser.parse_args()
    print(f"passed: {(check_proved if given.proved else check_library)(given.sample)}")
    return 0


if __name__ == "__main__":
    exit_with(main)
