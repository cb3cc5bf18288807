"""Impulse responses in audio files."""

import numpy as np
import soxr

from asrkit.corpus import Audio, Utterance
from asrkit.errors import AsrkitError

LONGEST_RESPONSE = 30.0

_ONSET, _RISE = 0.3, 0.0005  # Of the highest peak; seconds.


def read_response(path: str, condition: str) -> Audio:
    """The first channel of a file. ``condition`` is for messages."""
    response = Utterance.from_file("response", path, channel=0)
    if response.source.seconds > LONGEST_RESPONSE:
        raise AsrkitError(f"{condition}: {path} is over {LONGEST_RESPONSE:g} s long")
    if not (impulse := response.load()).samples.any():
        raise AsrkitError(f"{condition}: {path} is silent. Give another")
    return impulse


def response_taps(impulse: Audio, rate: int) -> np.ndarray:
    """The response, scaled to unit energy and then brought to ``rate``."""
    taps = impulse.samples / np.linalg.norm(impulse.samples)
    if rate == impulse.rate:
        return taps
    # Room at the ends for the resampler's ringing; the factor keeps the gain at each frequency.
    return soxr.resample(np.pad(taps, impulse.rate // 50), impulse.rate, rate) * impulse.rate / rate


def direct_path(taps: np.ndarray, rate: int) -> int:
    """The index of the first strong peak. Far from the talker, a reflection can be higher."""
    sizes = np.abs(taps)
    onset = int(np.argmax(sizes >= _ONSET * sizes.max()))
    return onset + int(sizes[onset : onset + round(_RISE * rate) + 1].argmax())
