"""Checks the models in model/checks.toml, and makes the answers readable."""
