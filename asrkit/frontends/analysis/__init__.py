"""Stages that turn audio into features."""
