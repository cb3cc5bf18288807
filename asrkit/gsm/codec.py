"""Encoding and decoding, by libsndfile."""

import io
from typing import Any

import numpy as np
import soundfile

from asrkit.dsp.pcm import as_pcm16
from asrkit.gsm.frames import FRAME_SAMPLES, RATE, pack, unpack

_RAW: dict[str, Any] = {"samplerate": RATE, "channels": 1, "format": "RAW", "subtype": "GSM610"}


def encode(samples: np.ndarray) -> np.ndarray:
    """Parameters (frames, 76) of 8 kHz ``samples``, which are clipped at full scale and padded to whole frames."""
    stream = io.BytesIO()
    with soundfile.SoundFile(stream, "w", **_RAW) as file:
        file.write(as_pcm16(samples))
    return unpack(stream.getvalue())


def decode(parameters: np.ndarray) -> np.ndarray:
    """The 8 kHz samples, 160 a frame, of ``parameters`` (frames, 76)."""
    with soundfile.SoundFile(io.BytesIO(pack(parameters)), **_RAW) as file:
        return file.read(len(parameters) * FRAME_SAMPLES, "float32")
