"""Pitch, for tone languages: the path of lags τ that maximises Σ_t φ_t(τ_t) - λ |log τ_t - log τ_{t-1}|.

φ_t(τ) = Σ x(i) x(i + τ) / sqrt(Σ x(i)² Σ x(i + τ)² + ballast) is the normalised cross-correlation around frame t. The
ballast takes quiet frames toward 0, and long lags are held back a little, or every multiple of the period would tie.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage
from asrkit.runtime.jit import kernel

_RATE = 4000  # Hz. Higher harmonics add little but noise.
_WINDOW = 112  # Samples.
_CANDIDATES = 200
_MARGIN = 4  # Lags beyond either end, from which the candidates are interpolated.
_JUMP = 2.0  # λ
_LONG_LAG_COST = 0.07  # for each octave
_VOICED = 0.5  # The correlation from which a frame counts as voiced.
_BLOCK = 1000


@dataclass(frozen=True)
class Pitch(FeatureStage):
    """Add log F0, from ``low`` to ``high`` Hz, as a last column; with ``voicing``, the correlation φ after it.

    F0 is interpolated through unvoiced frames, and taken relative to the speaker's median. The notes gain pitch, in
    Hz, and voiced.
    """

    low: float = 60.0
    high: float = 450.0
    voicing: bool = False

    def check(self) -> None:
        self.require(30 <= self.low < self.high <= 800, "it needs 30 <= low < high <= 800")

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        self.require(layout.orders == 1, "put it before deltas")
        return layout.widened(1 + self.voicing)

    def apply_speaker(self, utterances: list[Features]) -> list[Features]:
        tracks = [self._track(features) for features in utterances]
        pooled = np.concatenate([pitch[correlation > _VOICED] for pitch, correlation in tracks])
        centre = np.median(pooled) if len(pooled) else np.log(self.low * self.high) / 2
        results = []
        for features, (pitch, correlation) in zip(utterances, tracks, strict=True):
            voiced, times = correlation > _VOICED, features.times
            pitch = np.interp(times, times[voiced], pitch[voiced]) if voiced.any() else np.full(len(times), centre)
            values = np.column_stack([features.values, pitch - centre, *[correlation] * self.voicing])
            notes = {**features.notes, "pitch": np.exp(pitch), "voiced": voiced}
            results.append(replace(features, values=values, notes=notes))
        return results

    def _track(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        """Each frame's log F0 and φ."""
        if not len(features.values):
            return np.empty(0), np.empty(0)
        lags, interpolation, candidates = _grid(self.low, self.high)
        samples = features.audio.resampled(_RATE).samples
        starts = np.round(features.times * _RATE).astype(int)
        correlations = _correlations(samples, starts, lags) @ interpolation
        octaves = np.log2(self.high / candidates).astype(np.float32)
        step = _JUMP * np.log(candidates[1] / candidates[0]) * 0.01 / features.layout.shift
        path = _best_path(correlations * (1 - _LONG_LAG_COST * octaves), float(step))
        return np.log(candidates[path]), correlations[np.arange(len(path)), path]


@lru_cache(maxsize=8)
def _grid(low: float, high: float) -> tuple[range, np.ndarray, np.ndarray]:
    """Whole lags; the (lags, candidates) windowed-sinc matrix that interpolates them; the candidates in Hz."""
    candidates = np.geomspace(low, high, _CANDIDATES)
    lags = range(int(_RATE / high) - _MARGIN, int(_RATE / low) + _MARGIN + 2)
    distance = np.subtract.outer(lags, _RATE / candidates)
    weights = np.sinc(distance) * np.sinc(distance / _MARGIN) * (np.abs(distance) < _MARGIN)
    return lags, (weights / weights.sum(axis=0)).astype(np.float32), candidates


def _correlations(samples: np.ndarray, centres: np.ndarray, lags: range) -> np.ndarray:
    """φ at whole lags, as (frames, lags)."""
    span = _WINDOW + lags.stop - 1
    padded = np.pad(samples, ((_WINDOW + lags.stop // 2) // 2, span + max(centres[-1] - len(samples), 0)))
    ballast = (0.01 * _WINDOW * float(samples.var()) if len(samples) else 0) ** 2 + 1e-30
    result = np.empty((len(centres), len(lags)), np.float32)
    for start in range(0, len(centres), _BLOCK):
        frames = sliding_window_view(padded, span)[centres[start : start + _BLOCK]]
        frames -= frames.mean(axis=1, keepdims=True)
        later = sliding_window_view(frames, _WINDOW, axis=1)[:, lags.start :]
        running = np.cumsum(frames * frames, axis=1, dtype=float)
        energies = running[:, lags.start + _WINDOW - 1 :] - running[:, lags.start - 1 : -_WINDOW]
        products = np.einsum("tli,ti->tl", later, frames[:, :_WINDOW])
        result[start : start + _BLOCK] = products / np.sqrt(running[:, _WINDOW - 1, None] * energies + ballast)
    return result


@kernel
def _best_path(scores: np.ndarray, step: float) -> np.ndarray:
    """Viterbi, at a cost of ``step`` for each candidate moved. A linear cost needs only a sweep up and one down."""
    frames, count = scores.shape
    source, total = np.empty((frames, count), np.uint8), np.zeros(count)
    for t in range(frames):
        for i in range(count):
            moves = i > 0 and total[i - 1] - step > total[i]
            total[i], source[t, i] = (total[i - 1] - step, source[t, i - 1]) if moves else (total[i], np.uint8(i))
        for i in range(count - 2, -1, -1):
            if total[i + 1] - step > total[i]:
                total[i], source[t, i] = total[i + 1] - step, source[t, i + 1]
        for i in range(count):
            total[i] += scores[t, i]
    path, best = np.empty(frames, np.int64), 0
    for i in range(count):
        best = i if total[i] > total[best] else best
    for t in range(frames - 1, -1, -1):
        path[t], best = best, int(source[t, best])
    return path
