"""Crashes the example engine, and judges what it recovers."""
