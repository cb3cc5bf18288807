"""Noise estimation and MMSE enhancement under a GMM of clean log-mel speech.

With the line of :mod:`.mismatch`, clean component s becomes a Gaussian with μy = μx + h + G and
σy² = (1 - A)² σx² + A² σn² + R. Its estimate of the clean frame is y - h - G, or to first order
μx + (1 - A) σx² (y - μy) / σy².
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from asrkit import gmm
from asrkit.frontends.compensation.environment import (
    Environment,
    EnvironmentStatistics,
    audible,
    channel_precision,
    guess_channel,
    quiet_frames,
    refine,
)
from asrkit.frontends.compensation.mismatch import Approximation, Line, taylor
from asrkit.gmm import Mixtures, Occupancy
from asrkit.runtime import parallel

_VARIANCES = 0.01, 4.0  # The range of a noise's, in a log-mel channel.
_SETTLED = 0.02  # The gain in log likelihood per frame at which EM stops.
_BLUNTEST, _SHARPEST = 0.2, 1.3  # The range of the scale on log likelihoods.
_BLOCK = 1000  # Frames that are enhanced at once.
_BATCH = 30_000  # Utterances × components × filters that are worked on at once.


@dataclass(frozen=True, eq=False)
class Enhancer:
    """For one utterance: p(s | y), and each component's clean estimate ν_s = ``gains[s]`` · y + ``offsets[s]``."""

    noisy: Mixtures
    gains: np.ndarray  # (components, filters)
    offsets: np.ndarray

    @classmethod
    def of(
        cls, prior: Mixtures, environment: Environment, approximation: Approximation = taylor, order: int = 1
    ) -> Enhancer:
        """``environment`` is one utterance's. ``order`` is that of the estimate: 0 or 1."""
        means, variances, line = _noisy(prior, environment, approximation)
        gains = (1 - line.slope) * prior.variances / variances if order else np.ones_like(means)
        noisy = Mixtures(prior.first, prior.weights, means, variances)
        return cls(noisy, gains.astype(np.float32), (prior.means - gains * means).astype(np.float32))

    def posteriors(self, frames: np.ndarray) -> np.ndarray:
        """p(s | y), as (frames, components)."""
        return self.noisy.posteriors(frames)[0]

    def estimates(self, frames: np.ndarray) -> np.ndarray:
        """ν_s, as (frames, components, filters)."""
        return frames[:, None] * self.gains + self.offsets

    def __call__(self, frames: np.ndarray, smooth: bool = False) -> np.ndarray:
        """Σ p(s | y) ν_s, as (frames, filters). ``smooth`` takes the posteriors from :meth:`smooth_posteriors`."""
        clean = np.empty(frames.shape, np.float32)
        for start in range(0, len(frames), _BLOCK):
            first = max(0, min(start - 2, len(frames) - _BLOCK))  # Smoothing reaches two frames either way.
            block = frames[first : start + _BLOCK + 2]
            posteriors = self.smooth_posteriors(block) if smooth else self.posteriors(block)
            estimates = posteriors @ self.gains * block + posteriors @ self.offsets
            clean[start : start + _BLOCK] = estimates[start - first :][:_BLOCK]
        return clean

    def smooth_posteriors(self, frames: np.ndarray) -> np.ndarray:
        """p(s | y), allowing for what the GMM leaves out: neither filters nor frames are independent.

        Each frame's log likelihoods, and then its posteriors, are averaged with its neighbours'. In between they are
        scaled by the share of the filters whose residuals are in effect independent, which is low in babble.
        """
        noisy, (count, filters) = self.noisy, frames.shape
        residuals = frames - self.posteriors(frames) @ noisy.means
        residuals -= residuals.mean(axis=0)
        residuals /= np.linalg.norm(residuals, axis=0) + 1e-6
        dependence = np.square(residuals.T @ residuals).sum() / filters - (filters - 1) / count
        scale = max(_SHARPEST / max(float(dependence), 1) ** 2, _BLUNTEST)
        z, prior = (frames - noisy.packed.centre) * noisy.packed.gain, np.log(noisy.weights).astype(np.float32)
        scores = scale * _blurred(np.hstack([np.ones((count, 1), np.float32), z, z * z])) @ noisy.packed.rows.T
        scores += (1 - scale) * prior
        scores = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -40))
        return _blurred(scores / scores.sum(axis=1, keepdims=True))


def _blurred(values: np.ndarray) -> np.ndarray:
    """Over time, by ¼ ½ ¼."""
    pairs = np.concatenate([2 * values[:1], values[1:] + values[:-1], 2 * values[-1:]])
    return (pairs[1:] + pairs[:-1]) / 4


def estimate_environment(
    prior: Mixtures,
    utterances: Sequence[np.ndarray],
    approximation: Approximation = taylor,
    *,
    channel: bool = True,
    iterations: int = 8,
    settled: float = _SETTLED,
) -> tuple[Environment, list[float]]:
    """The environment of one speaker's (frames, filters) ``utterances``, and EM's log likelihoods per frame.

    Without ``channel``, h stays 0. EM stops once a step gains less than ``settled`` a frame.
    """
    filters, lengths = prior.dimensions, np.array([len(frames) for frames in utterances])
    quiet = [quiet_frames(frames, frames.mean(axis=1)) if len(frames) else prior.means for frames in utterances]
    means = np.array([frames.mean(axis=0) for frames in quiet], float)
    variances = np.clip([frames.var(axis=0) for frames in quiet], 0.1, 1.0)
    if not lengths.sum():
        return Environment(means, variances, np.zeros(filters)), []
    gain = np.zeros(filters)
    if channel:
        noise = np.average(means, axis=0, weights=lengths)
        gain = guess_channel(prior.weights, prior.means, np.concatenate(utterances), noise)
    utterances = [frames[audible(prior.means, gain, frames)] for frames in utterances]
    total = max(sum(map(len, utterances)), 1)
    runs = parallel.chunks(np.full(len(utterances), prior.means.size), _BATCH, _BATCH)
    batches = [_Batch.of(utterances, slice(run.start, run.stop)) for run in runs]

    def expect(environment: Environment) -> EnvironmentStatistics:
        return EnvironmentStatistics.join(list(map(partial(_statistics, prior, approximation, environment), batches)))

    precision = channel_precision(filters) if channel else None
    start = Environment(means, variances, gain)
    environment, scores = refine(start, expect, precision, np.ones(filters), iterations, settled * total)
    return environment, [score / total for score in scores]


@dataclass(frozen=True, eq=False)
class _Batch:
    """A run of utterances. Each is a state of one :class:`Mixtures`, so that one call gathers all their statistics."""

    span: slice
    frames: np.ndarray
    occupancy: Occupancy

    @classmethod
    def of(cls, utterances: Sequence[np.ndarray], span: slice) -> _Batch:
        owners = np.repeat(np.arange(span.stop - span.start), [len(frames) for frames in utterances[span]])
        return cls(span, np.concatenate(utterances[span]), Occupancy.of(owners))


def _noisy(
    prior: Mixtures, environment: Environment, approximation: Approximation
) -> tuple[np.ndarray, np.ndarray, Line]:
    """μy, σy² and the line, each as ([utterances,] components, filters)."""
    speech, spread = (prior.means + environment.channel).astype(np.float32), prior.variances.astype(np.float32)
    noise = environment.noise_variance[..., None, :].astype(np.float32)
    line = approximation(environment.noise_mean[..., None, :].astype(np.float32) - speech, spread + noise)
    return speech + line.shift, (1 - line.slope) ** 2 * spread + line.slope**2 * noise + line.leftover, line


def _statistics(
    prior: Mixtures, approximation: Approximation, environment: Environment, batch: _Batch
) -> EnvironmentStatistics:
    environment = environment[batch.span]
    means, variances, line = _noisy(prior, environment, approximation)
    count, components, filters = means.shape
    first, weights = np.arange(count + 1, dtype=np.int32) * np.int32(components), np.tile(prior.weights, count)
    noisy = Mixtures(first, weights, means.reshape(-1, filters), variances.reshape(-1, filters))
    statistics = gmm.accumulate(noisy, batch.frames, batch.occupancy)
    counts = statistics.counts.astype(np.float32).reshape(count, components, 1)
    observed, spread = (part.astype(np.float32).reshape(means.shape) for part in statistics.means_and_variances())

    def total(*factors: np.ndarray) -> np.ndarray:
        return np.einsum("ukd,ukd->ud", *factors).astype(float)

    error, noise, speech = observed - means, line.slope, 1 - line.slope
    by_noise, by_speech = counts / variances * noise, counts / variances * speech
    parts = [(by_noise, noise), (by_noise, speech), (by_speech, speech), (by_noise, error), (by_speech, error)]
    # The noise posterior's second moment about μn is σn² + σn⁴ A² ((y - μy)² / σy² - 1) / σy².
    old = environment.noise_variance
    excess = total(by_noise * noise, (spread + error * error) / variances - 1)
    frames = np.maximum(counts.sum(axis=1), 1)
    variance = np.clip(old + old**2 * excess / frames, *_VARIANCES)
    return EnvironmentStatistics(
        statistics.log_likelihood, *(total(*part)[..., None, None] for part in parts), variance
    )  # type: ignore[call-arg]
