"""What the standard's parts share: its frames, its filters on whole bins, and its speech detector."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.fft

from asrkit.dsp.filterbank import to_hertz, to_mel
from asrkit.dsp.stft import Stft
from asrkit.runtime.jit import kernel

RATE, SHIFT, LENGTH, FFT_SIZE = 8000, 80, 200, 256
FLOOR = float(np.exp(-10))
"""The least that a filter's power or a noise estimate can be."""

_HANGOVER, _LEAST_RUN = 15, 5  # A run of so many loud frames keeps the detector on for the hangover.


class Route(NamedTuple):
    """The frames that running estimates visit, in ``order``, and for each frame the step whose estimate it takes."""

    order: np.ndarray
    steps: np.ndarray


def raised_cosine(length: int, pedestal: float = 0.5) -> np.ndarray:
    """Hann's window, or with a ``pedestal`` of 0.54 Hamming's, sampled half a step in."""
    return (pedestal - (1 - pedestal) * np.cos(2 * np.pi * (np.arange(length) + 0.5) / length)).astype(np.float32)


_HANN = raised_cosine(LENGTH)


def by_frames(work: Callable[[np.ndarray], np.ndarray], samples: np.ndarray, before: int) -> np.ndarray:
    """The rows that ``work`` makes of frames, one for each whole shift.

    Frame t starts at t · SHIFT - ``before``, and has some samples past LENGTH. It may be written to.
    """
    stft = Stft(RATE, 3 * SHIFT / RATE, SHIFT / RATE, "rectangular", lead=before, padding="constant")
    return np.concatenate([work(frames) for _, frames in stft.blocks(samples)])[: len(samples) // SHIFT]


def power(frames: np.ndarray) -> np.ndarray:
    """|X|² of windowed frames, as (frames, 129)."""
    spectra = scipy.fft.rfft(frames, FFT_SIZE)
    return spectra.real**2 + spectra.imag**2


def coarse_power(samples: np.ndarray, before: int) -> np.ndarray:
    """The power of Hann-windowed frames with each pair of bins averaged, as (frames, 65)."""

    def work(frames: np.ndarray) -> np.ndarray:
        fine = power(frames[:, :LENGTH] * _HANN)
        fine[:, :-1:2] = (fine[:, :-1:2] + fine[:, 1::2]) / 2
        return fine[:, ::2]

    return by_frames(work, samples, before)


def mel_bins(low: float, count: int, bins: int) -> np.ndarray:
    """The bins nearest to ``count`` frequencies, evenly spaced in mel from ``low`` Hz to the last of ``bins``."""
    return np.round(to_hertz(np.linspace(to_mel(low), to_mel(RATE / 2), count)) / (RATE / 2) * (bins - 1))


def triangles(peaks: np.ndarray) -> np.ndarray:
    """Filters that are 1 at their own peak and 0 at their neighbours', as (bins, filters)."""
    return np.column_stack([np.interp(np.arange(peaks[-1] + 1), peaks, row) for row in np.eye(len(peaks))])


def floored_log(values: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(values, FLOOR))


@kernel
def detect_speech(
    levels: np.ndarray, threshold: float, gate: float, fall: float, rise: float, least: float, wait: int
) -> np.ndarray:
    """Whether each frame after the first ``wait`` is ``threshold`` above the background level, or in a hangover.

    The background is the mean of the first nine frames. It then follows those that are less than ``gate`` above it, by
    the steps ``fall`` and ``rise``, and stays above ``least``.
    """
    speech, background, run, hangover = np.zeros(len(levels), np.bool_), 0.0, 0, 0
    for t in range(len(levels)):
        excess = levels[t] - background
        if t < 9 or excess < gate:
            background = max(background + excess * (1 / (t + 1) if t < 9 else fall if excess < 0 else rise), least)
        if t >= wait and levels[t] - background > threshold:
            speech[t], run = True, run + 1
        else:
            hangover = _HANGOVER if run >= _LEAST_RUN else hangover
            speech[t], run, hangover = hangover > 0, 0, max(hangover - 1, 0)
    return speech
