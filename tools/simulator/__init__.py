"""Builds and runs the deterministic simulator of tests/simulator/."""
