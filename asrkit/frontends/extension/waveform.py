"""From telephone audio Y and a wideband envelope Ŝ to wideband audio.

1. The Wiener filter H = Ŝ / S_Y removes noise from the telephone band: |X|² = H |Y|².
2. Linear prediction fits 1 / |A|² to Ŝ, and gives the excitation E = A X.
3. E is modulated upward for the high band, and rectified to bring back the low band's pitch harmonics.
4. The new excitation drives 1 / A, and each new band gets the power that Ŝ has there and X lacks.

The filters are applied to the spectra of 20 ms frames, which are overlapped and added. Nothing is fed back, so no
filter can run away, and one frame's filter fades into the next.
"""

from itertools import pairwise

import numpy as np
import scipy.fft

from asrkit.dsp.lpc import levinson
from asrkit.frontends.extension.envelope import BANDS, FREQUENCIES, WIDE, WIDE_RATE, Analysis

ORDER = 32
_HOP, _SIZE, _BLOCK = 160, 512, 256
_WINDOW = np.sin(np.pi * (np.arange(2 * _HOP, dtype=np.float32) + 0.5) / (2 * _HOP))  # Its square adds to 1.
_WINDOW_SPECTRUM = scipy.fft.rfft(_WINDOW / _WINDOW.sum(), _SIZE)
_LEAST_GAIN = 1e-3  # Of H.

# Bins. A modulation by a multiple of 16 bins turns whole cycles in a hop, so it has no jump in phase between frames.
_BOTTOM, _LOW, _HIGH = np.searchsorted(FREQUENCIES, [*BANDS["low"], BANDS["high"][0]]).tolist()
_SHIFT = 80  # 2500 Hz
_SOURCES = _HIGH - _SHIFT + np.arange(len(FREQUENCIES) - _HIGH) % _SHIFT
_NEW_BANDS = [slice(_BOTTOM, _LOW), *map(slice, *zip(*pairwise([_HIGH, 136, 168, 208, len(FREQUENCIES)]), strict=True))]


def synthesise(samples: np.ndarray, envelope: np.ndarray, noisy: tuple[Analysis, np.ndarray] | None) -> np.ndarray:
    """Extend 16 kHz ``samples`` of telephone audio to ``envelope``, their (frames, 19) wideband cepstra.

    ``noisy`` is an analysis and its result for the audio, which give S_Y. Without it there is no Wiener filter.
    """
    if not len(envelope):
        return samples
    # Frame 0 here is centred half a hop before the audio, so that every sample has two frames.
    lead = 3 * _HOP // 2
    count = (lead + len(samples)) // _HOP + 1
    padded = np.pad(samples, (lead, (count + 1) * _HOP - lead - len(samples)))
    frames = np.lib.stride_tricks.sliding_window_view(padded, 2 * _HOP)[::_HOP]
    result = np.zeros((count + 1, _HOP), np.float32)
    for start in range(0, count, _BLOCK):
        stop = min(start + _BLOCK, count)
        rows = np.arange(start, stop) - 1
        density = WIDE.density(envelope.take(rows, axis=0, mode="clip"))
        spectra = scipy.fft.rfft(frames[start:stop] * _WINDOW, _SIZE)
        spectra[:, _HIGH:] = 0
        if noisy:
            heard = noisy[0].density(noisy[1].take(rows, axis=0, mode="clip"))
            spectra *= np.sqrt(np.clip(density / heard, _LEAST_GAIN, 1))
        _add_bands(spectra, density * (WIDE_RATE / 2 * _HOP))
        extended = scipy.fft.irfft(spectra)[:, : 2 * _HOP] * _WINDOW
        result[start:stop] += extended[:, :_HOP]
        result[start + 1 : stop + 1] += extended[:, _HOP:]
    return result.ravel()[lead : lead + len(samples)]


def predictors(power: np.ndarray) -> np.ndarray:
    """A(z) for each (frames, bins) power spectrum, as (frames, ORDER + 1). Its zeros are inside the unit circle."""
    correlation = scipy.fft.irfft(power.astype(float))[:, : ORDER + 1]
    correlation[:, 0] *= 1 + 1e-8
    return levinson(correlation)[0]


def _add_bands(spectra: np.ndarray, power: np.ndarray) -> None:
    """``power`` is the wanted |Z|² in each bin."""
    whitening = scipy.fft.rfft(predictors(power).astype(np.float32), _SIZE)
    excitation = spectra * whitening
    excitation[:, :_LOW] = 0
    new = scipy.fft.rfft(np.abs(scipy.fft.irfft(excitation)))
    new -= new[:, :1] * _WINDOW_SPECTRUM  # Rectifying also gives a constant, under the window.
    new[:, _HIGH:] = excitation[:, _SOURCES]
    new /= whitening + np.float32(1e-9)
    for band in _NEW_BANDS:
        missing = np.maximum(power[:, band].sum(axis=1) - _energy(spectra[:, band]), 0)
        # With no excitation there is nothing to scale, so silence stays silent.
        gain = np.sqrt(missing / (_energy(new[:, band]) + 1e-6 * missing + 1e-30))
        spectra[:, band] += gain[:, None] * new[:, band]


def _energy(spectra: np.ndarray) -> np.ndarray:
    return np.vecdot(spectra, spectra).real
