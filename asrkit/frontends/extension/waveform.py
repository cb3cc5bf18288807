"""From telephone audio Y and a wideband envelope Ŝ to wideband audio.

1. The Wiener filter H = Ŝ / S_Y removes noise from the telephone band: |X|² = H |Y|².
2. Linear prediction fits 1 / |A|² to Ŝ, and gives the excitation E = A X.
3. E is modulated upward for the high band, and rectified to bring back the low band's pitch harmonics.
4. The new excitation drives 1 / A, and each new band gets the power that Ŝ has there and X lacks.

The filters are applied to the spectra of 20 ms frames, which are overlapped and added. Nothing is fed back, so no
filter can run away, and one frame's filter fades into the next.
"""

from itertools import pairwise, starmap

import numpy as np
import scipy.fft

from asrkit.dsp.lpc import levinson
from asrkit.dsp.stft import Stft
from asrkit.frontends.extension.envelope import BANDS, FREQUENCIES, WIDE, WIDE_RATE, Analysis

ORDER = 32
_HOP, _SIZE = 160, 512
_STFT = Stft(WIDE_RATE, 0.02, 0.01, size=_SIZE, lead=3 * _HOP // 2, padding="constant")  # Its frame 1 is Framing's 0.
_WINDOW_SPECTRUM = scipy.fft.rfft(_STFT.taper / _STFT.taper.sum(), _SIZE)
_LEAST_GAIN = 1e-3  # Of H.

# Bins. A modulation by a multiple of 16 bins turns whole cycles in a hop, so it has no jump in phase between frames.
_BOTTOM, _LOW, _HIGH = np.searchsorted(FREQUENCIES, [*BANDS["low"], BANDS["high"][0]]).tolist()
_SHIFT = 80  # 2500 Hz
_SOURCES = _HIGH - _SHIFT + np.arange(len(FREQUENCIES) - _HIGH) % _SHIFT
_NEW_BANDS = [
    slice(_BOTTOM, _LOW),
    *map(slice, *zip(*pairwise([_HIGH, 136, 168, 208, len(FREQUENCIES)]), strict=True), strict=True),
]


def synthesise(samples: np.ndarray, envelope: np.ndarray, noisy: tuple[Analysis, np.ndarray] | None) -> np.ndarray:
    """Extend 16 kHz ``samples`` of telephone audio to ``envelope``, their (frames, 19) wideband cepstra.

    ``noisy`` is an analysis and its result for the audio, which give S_Y. Without it there is no Wiener filter.
    """
    if not len(envelope):
        return samples

    def extended(block: slice, spectra: np.ndarray) -> tuple[slice, np.ndarray]:
        rows = np.arange(block.start, block.stop) - 1
        density = WIDE.density(envelope.take(rows, axis=0, mode="clip"))
        spectra[:, _HIGH:] = 0
        if noisy:
            observed = noisy[0].density(noisy[1].take(rows, axis=0, mode="clip"))
            spectra *= np.sqrt(np.clip(density / observed, _LEAST_GAIN, 1))
        _add_bands(spectra, density * (WIDE_RATE / 2 * _HOP))
        return block, spectra

    return _STFT.inverse(starmap(extended, _STFT.spectra(samples)), len(samples))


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
