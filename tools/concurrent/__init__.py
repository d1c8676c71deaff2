"""Rely/guarantee harnesses for the concurrent C: see proofs/concurrent/README.md."""
