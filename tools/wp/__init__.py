"""Proves the concurrent code with Frama-C WP. proofs/wp/README.md has the method."""
