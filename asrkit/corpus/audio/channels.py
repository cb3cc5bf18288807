"""One signal from several channels, when nobody has said which to take.

Channels that agree in phase are averaged. Those that hold one talker but would cancel or comb-filter each other give
the first. Those that hold different talkers give nothing: the user must choose.
"""

import itertools

import numpy as np

MIX = -1
"""In place of a channel's number: the mean of the channels."""

_EXCERPTS = 40
_WINDOW = 0.064
_FEWEST_FRAMES = 6
_SILENT = 1e-4  # Power, relative to the loudest channel's.
_STEADY = 4  # A channel whose loud frames have under this many times the power of its quiet ones holds no talker.
_DOMINANT = 9
_SEPARATE = 1 / 3
_IN_PHASE = 0.9


def mono(samples: np.ndarray, channel: int) -> np.ndarray:
    """One channel of (samples, channels), or their mean."""
    if channel != MIX:
        return samples[:, channel]
    return sum(samples.T[1:], samples[:, 0]) / np.float32(samples.shape[1])


def excerpts(length: int, rate: int) -> list[tuple[int, int]]:
    """The stretches by which a recording is judged: all of it, or single seconds spread over a long one."""
    if length <= _EXCERPTS * rate:
        return [(0, length)]
    return [(start, start + rate) for start in np.linspace(0, length - rate, _EXCERPTS).astype(int).tolist()]


def choose_channel(samples: np.ndarray, rate: int, mix: bool = False) -> int | None:
    """The channel of (samples, channels) to read, or ``MIX``, or ``None`` if they hold different talkers.

    If the user has asked to ``mix`` them, they are mixed unless that would cancel them.
    """
    if samples.shape[1] == 1:
        return 0
    signals = np.array(samples.T, np.float32, order="C")
    slopes = np.diff(signals)  # This weakens low frequencies, which agree even between distant microphones.
    products = slopes @ slopes.T
    powers = products.diagonal()
    live = np.flatnonzero(powers > _SILENT * powers.max())
    if len(live) < 2:
        return MIX
    correlation = products[np.ix_(live, live)] / np.outer(*[np.sqrt(powers[live])] * 2)
    if correlation.min() > 0.98:
        return MIX
    if correlation.max(initial=-1, where=~np.eye(len(live), dtype=bool)) < -0.9:
        return int(live[powers[live].argmax()] if powers[live[0]] < powers.max() / 10 else live[0])
    size = 1 << round(np.log2(_WINDOW * rate))
    if mix or len(samples) < size * (_FEWEST_FRAMES + 3) // 4:
        return MIX
    spectra = _spectra(signals[live], size, rate)
    talking = [index for index, spectrum in enumerate(spectra) if not _is_steady(spectrum)]
    if any(_separation(spectra[talking[0]], spectra[other]) > _SEPARATE for other in talking[1:]):
        return None
    if not talking:
        return MIX if correlation.min() > -0.3 else int(live[0])
    pairs = itertools.combinations(spectra, 2)
    return MIX if all(_phase_agreement(*pair) > _IN_PHASE for pair in pairs) else int(live[talking[0]])


def _spectra(signals: np.ndarray, size: int, rate: int) -> np.ndarray:
    """(channels, frames, bins) from 100 to 4000 Hz."""
    hop = size // (4 if signals.shape[1] < 2 * rate else 1)
    frames = np.lib.stride_tricks.sliding_window_view(signals, size, axis=1)[:, ::hop]
    return np.fft.rfft(frames * np.hanning(size).astype(np.float32))[..., 100 * size // rate : 4000 * size // rate]


def _is_steady(spectrum: np.ndarray) -> bool:
    powers = np.square(np.abs(spectrum)).sum(axis=1)
    return bool(powers.max() <= _STEADY * np.quantile(powers, 0.1))


def _separation(first: np.ndarray, second: np.ndarray) -> float:
    """The lesser of two channels' shares of their power that lie where, at equal gain, the other is far weaker.

    Two talkers seldom fill the same time and frequency, while a room only now and then hides one from a microphone.
    """
    one, other = (np.square(np.abs(each) / np.linalg.norm(each)) for each in (first, second))
    return float(min(one.sum(where=one > _DOMINANT * other), other.sum(where=other > _DOMINANT * one)))


def _phase_agreement(first: np.ndarray, second: np.ndarray) -> float:
    """The mean cosine of the phase between two channels, over the bins in which they are coherent."""
    norms = np.linalg.norm(first, axis=0) * np.linalg.norm(second, axis=0)
    coherence = (first * second.conj()).sum(axis=0) / (norms + 1e-30)
    weights = np.abs(coherence) ** 3
    return float(coherence.real @ weights / (np.abs(coherence) @ weights + 1e-30))
