"""Signals, and reading them from files."""
