"""Experiments that time the waitref tool."""
