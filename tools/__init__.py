"""Finds, installs and runs the checkers, and reads their output: `python3 -m tools COMMAND`."""
