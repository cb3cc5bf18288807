"""Stages that normalise or filter features, with no model of the noise."""
