"""Failures that a user can act on. Each is printed as its message alone, with exit status 1."""


class ToolError(Exception):
    """Bad input, or a checker that gave no usable answer."""


class Unavailable(ToolError):  # noqa: N818
    """A checker cannot be had here. What it would have checked is reported as NOT RUN."""
