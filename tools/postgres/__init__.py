"""Runs PostgreSQL 18, stock or patched, on a private socket, and replays TLC's schedules on it."""
