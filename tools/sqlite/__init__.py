"""The checks of the SQLite extension."""
