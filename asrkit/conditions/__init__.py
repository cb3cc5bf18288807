"""Noise, rooms, channels and codecs, as stages that are applied to a corpus's audio."""

from asrkit.conditions.applying import degrade, prepare
from asrkit.conditions.bandpass import Bandpass
from asrkit.conditions.channels import Channel, Lowpass, Microphone, Telephone
from asrkit.conditions.clipping import Clip
from asrkit.conditions.codecs import Alaw, Gsm, Mulaw
from asrkit.conditions.condition import Condition, Draw, Role
from asrkit.conditions.ffmpeg_codecs import Codec
from asrkit.conditions.losses import PacketLoss
from asrkit.conditions.noise import Additive, Noise
from asrkit.conditions.reverb import Reverb
from asrkit.conditions.talker import Talker
from asrkit.conditions.timing import Pad, Resample, Speed

__all__ = [
    "Additive",
    "Alaw",
    "Bandpass",
    "Channel",
    "Clip",
    "Codec",
    "Condition",
    "Draw",
    "Gsm",
    "Lowpass",
    "Microphone",
    "Mulaw",
    "Noise",
    "PacketLoss",
    "Pad",
    "Resample",
    "Reverb",
    "Role",
    "Speed",
    "Talker",
    "Telephone",
    "degrade",
    "prepare",
]
