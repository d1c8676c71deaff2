"""Checks the memory orders with Relacy. proofs/memory/README.md says how."""
