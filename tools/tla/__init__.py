"""TLA+ values, and running TLC."""
