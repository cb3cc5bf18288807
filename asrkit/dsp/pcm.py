"""16-bit samples, and the µ-law and A-law companding of ITU-T G.711."""

import functools
import io

import numpy as np
import soundfile


def as_pcm16(samples: np.ndarray) -> np.ndarray:
    """Samples with full scale 1, rounded to 16 bits and clipped."""
    return np.clip(np.rint(samples * np.float32(32768)), -32768, 32767).astype(np.int16)


def companded(samples: np.ndarray, law: str) -> np.ndarray:
    """Samples after coding to 8 bits and back, by the ``law`` "ULAW" or "ALAW"."""
    return _round_trip(law).take(as_pcm16(samples).view(np.uint16))


@functools.cache
def _round_trip(law: str) -> np.ndarray:
    """What libsndfile's codec makes of each 16-bit sample."""
    stream = io.BytesIO()
    soundfile.write(stream, np.arange(1 << 16, dtype=np.uint16).view(np.int16), 8000, law, format="WAV")
    stream.seek(0)
    return soundfile.read(stream, dtype="float32")[0]
