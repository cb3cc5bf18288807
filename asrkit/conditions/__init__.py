"""Noise, channels and codecs, as stages that are applied to a corpus's audio."""

from asrkit.conditions.bandpass import Bandpass
from asrkit.conditions.channels import Channel, Lowpass, Telephone
from asrkit.conditions.codecs import Alaw, Gsm, Mulaw
from asrkit.conditions.condition import Condition, Draw, Role, degrade, prepare
from asrkit.conditions.noise import Noise
from asrkit.conditions.timing import Pad, Resample, Speed

__all__ = [
    "Alaw",
    "Bandpass",
    "Channel",
    "Condition",
    "Draw",
    "Gsm",
    "Lowpass",
    "Mulaw",
    "Noise",
    "Pad",
    "Resample",
    "Role",
    "Speed",
    "Telephone",
    "degrade",
    "prepare",
]
