"""Failures that a user can act on. Each is printed as its message alone, with exit status 1."""

import sys
from collections.abc import Callable
from typing import NoReturn


class ToolError(Exception):
    """Bad input, or a checker that gave no usable answer."""


class Unavailable(ToolError):  # noqa: N818
    """A checker cannot be had here. What it would have checked is reported as NOT RUN."""


def exit_with(main: Callable[[], int]) -> NoReturn:
    try:
        sys.exit(main())
    except ToolError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
