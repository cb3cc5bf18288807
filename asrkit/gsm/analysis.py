"""The encoder's short-term analysis with nothing quantised: what the ratios and the excitation stand for.

The signal loses its offset and is pre-emphasised. Each block of 160 samples, with no window, gives eight ratios. The
lattice filter of those leaves the residual: d ← d + k u and u ← u + k d at each stage, with u delayed by one sample.
"""

import numpy as np

from asrkit.dsp import lpc
from asrkit.gsm import ratios
from asrkit.gsm.frames import FRAME_SAMPLES

_OFFSET_POLE = 32735 / 32768
# How much of the last frame's ratios each sample still uses.
_LAST_SHARE = np.repeat(np.array([0.75, 0.5, 0.25, 0], np.float32), [13, 14, 13, 120])


def analyse(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ratios (frames, 8) of 8 kHz ``samples``, and their residual, sample for sample."""
    if not len(samples):
        return np.empty((0, ratios.ORDER), np.float32), samples
    from scipy.signal import lfilter  # It takes half a second to import, and little else needs it.

    padded = np.pad(samples, (0, -len(samples) % FRAME_SAMPLES))
    emphasised = lfilter(np.convolve([1, -1], [1, -ratios.PREEMPHASIS]), [1, -_OFFSET_POLE], padded)
    frames = emphasised.reshape(-1, FRAME_SAMPLES)
    own = ratios.from_reflection(lpc.levinson(lpc.autocorrelation(frames, ratios.ORDER))[1]).astype(np.float32)
    forward = backward = emphasised.astype(np.float32)
    for ratio, change in zip(own.T, np.diff(own, axis=0, prepend=np.float32(0)).T, strict=True):
        k = ratios.to_reflection(ratio[:, None] - change[:, None] * _LAST_SHARE).ravel()
        delayed = np.concatenate([np.zeros(1, np.float32), backward[:-1]])
        forward, backward = forward + k * delayed, delayed + k * forward
    return own, forward[: len(samples)]
