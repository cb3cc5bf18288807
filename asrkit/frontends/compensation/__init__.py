"""Noise and channel compensation. :mod:`asrkit.frontends` exports the stages."""
