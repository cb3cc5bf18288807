"""Splitting audio into streams, and how far to trust each."""
