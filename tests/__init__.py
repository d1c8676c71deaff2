"""A package, so that no other that is called `tests` can be imported in its place."""
