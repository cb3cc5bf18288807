"""Encoding and decoding, by libsndfile."""

import io
from typing import Any

import numpy as np
import soundfile

from asrkit.dsp.pcm import as_pcm16
from asrkit.gsm.frames import FRAME_SAMPLES, LARGEST, RATE, pack, unpack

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


def wav49(parameters: np.ndarray, length: int) -> bytes:
    """A WAV file of ``length`` samples that holds these very frames: two to a block, each field's lowest bit first."""
    stream = io.BytesIO()
    soundfile.write(stream, np.zeros(length, np.int16), RATE, "GSM610", format="WAV")
    fields = np.zeros((-(-length // (2 * FRAME_SAMPLES)) * 2, len(LARGEST)), np.uint8)
    fields[: len(parameters)] = parameters[: len(fields)]
    used = (1 << np.arange(8)) <= LARGEST[:, None]
    blocks = np.packbits(np.unpackbits(fields, axis=1, bitorder="little")[:, used.ravel()], bitorder="little")
    stream.seek(stream.getvalue().index(b"data") + 8)
    stream.write(blocks.tobytes())
    return stream.getvalue()
