"""Whether a signal fills its sample rate, or was upsampled or low-passed."""

import numpy as np
import scipy.fft

_SIZE, _FRAMES = 256, 24
_WINDOW = np.kaiser(_SIZE, 10).astype(np.float32)


def upper_band_level(samples: np.ndarray) -> float:
    """The power density at 58-80% of the Nyquist frequency over that at 20-42%, in dB; NaN for silence.

    Speech gives about -25 to 0. Speech that has been at half the rate gives under -35.
    """
    frames = samples[: len(samples) // _SIZE * _SIZE].reshape(-1, _SIZE)
    power = (np.abs(scipy.fft.rfft(frames[:: len(frames) // _FRAMES + 1] * _WINDOW)) ** 2).sum(axis=0)
    lower, upper = np.sort(power[26:54])[16], power[74:102].mean()  # A middle value, which a tone cannot move.

    return float(10 * np.log10(upper / lower + 1e-15)) if lower > 1e-12 else np.nan
