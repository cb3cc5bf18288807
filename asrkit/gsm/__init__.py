"""The GSM 06.10 full-rate codec's transmitted parameters."""

from asrkit.gsm.codec import decode, encode
from asrkit.gsm.frames import FRAME_SAMPLES, RATE, pack, unpack, unpack_wav49
from asrkit.gsm.stream import GsmFrames

__all__ = ["FRAME_SAMPLES", "RATE", "GsmFrames", "decode", "encode", "pack", "unpack", "unpack_wav49"]
