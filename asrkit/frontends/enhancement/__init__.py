"""Stages that turn audio into cleaner audio."""
