"""Proves invariants of the specification for any size, with Z3. docs/any-size.md has the method."""
