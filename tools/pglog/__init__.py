"""Validates a stock PostgreSQL's debug5 log against the life cycle of an IO handle."""
