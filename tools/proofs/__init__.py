"""Proves src/core/ with Frama-C WP and CBMC, against tables that TLC prints from the spec."""
