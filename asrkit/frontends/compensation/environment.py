"""A speaker's environment, and its estimation by EM: one Gaussian noise for each utterance, and one channel for all.

With J = [∂μy/∂μn, ∂μy/∂h], a step solves (Σ γ JᵀΣy⁻¹J) [Δμn, Δh] = Σ γ JᵀΣy⁻¹ (y - μy) for all the utterances at once.
The channel has a Gaussian prior around 0, without which it would absorb the words of a speaker who says few. Linearised
EM can overshoot, so a step that lowers log p(y, h) is halved. Log-mel GMMs and cepstral HMMs both use this.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import scipy.linalg

_QUIET = 0.04, 0.24  # The quantiles of loudness between which frames give the first guess at the noise.
_SHAPE_PRECISION, _LEVEL_PRECISION = 30.0, 0.3  # Of the channel's prior. A frame of speech is worth about 1.
_SPEAKER_FRAMES = 100.0
_GUESS_WORTH = 0.0125  # What each frame counts for against the prior, in the first guess at the channel.
_HALVINGS = 3


@dataclass(frozen=True, eq=False)
class Environment:
    """In the features' own units. Indexing picks utterances."""

    noise_mean: np.ndarray  # (utterances, dimensions), or (dimensions,) for one
    noise_variance: np.ndarray  # likewise, with those of any deltas after the statics'
    channel: np.ndarray  # (dimensions,)

    def __getitem__(self, index: int | slice | np.ndarray) -> Environment:
        return Environment(self.noise_mean[index], self.noise_variance[index], self.channel)

    def halfway(self, other: Environment) -> Environment:
        return Environment(
            (self.noise_mean + other.noise_mean) / 2,
            np.sqrt(self.noise_variance * other.noise_variance),
            (self.channel + other.channel) / 2,
        )


class EnvironmentStatistics(NamedTuple):
    """An E-step's result for each utterance. Dimensions come as independent blocks: (utterances, blocks, size, ...)."""

    log_likelihood: float
    noise_noise: np.ndarray  # (..., size, size): the parts of Σ γ JᵀΣy⁻¹J
    noise_channel: np.ndarray
    channel_channel: np.ndarray
    noise_gradient: np.ndarray  # (..., size, 1): the parts of Σ γ JᵀΣy⁻¹ (y - μy)
    channel_gradient: np.ndarray
    noise_variance: np.ndarray  # re-estimated

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The statistics of several runs of utterances."""
        likelihoods, *arrays = zip(*parts, strict=True)
        return cls(sum(likelihoods), *map(np.concatenate, arrays))


def channel_precision(filters: int) -> np.ndarray:
    """The prior on a log-mel channel, as (filters, filters). It holds the shape firmly, and the level hardly at all."""
    level = np.full((filters, filters), 1 / filters)
    return _SHAPE_PRECISION * (np.eye(filters) - level) + _LEVEL_PRECISION * level


def without_channel(frames: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """One speaker's clean ``frames`` with their mean moved to the overall ``mean``, or toward it if they are few."""
    return frames - ((frames - mean).sum(axis=0) / (len(frames) + _SPEAKER_FRAMES)).astype(np.float32)


def quiet_frames(frames: np.ndarray, loudness: np.ndarray) -> np.ndarray:
    """The frames likeliest to be noise alone, wherever they are. The very quietest may be drop-outs."""
    low, high = (int(share * len(frames)) for share in _QUIET)
    return frames[np.argsort(loudness, kind="stable")[low : high + 1]]


def audible(means: np.ndarray, channel: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Whether each log-mel frame is about as loud as the quietest of a clean GMM's ``means``, or louder.

    Noise cannot explain one that is not, such as digital silence, so it would drag the channel down.
    """
    return frames.mean(axis=1) > means.mean(axis=1).min() + channel.mean() - 1


def _loud_mean(values: np.ndarray, weights: np.ndarray, noise: float = 0.0) -> np.ndarray:
    """The mean of log-mel ``values`` within 10 dB of the peak, which holds however much silence there is."""
    power = np.exp(values, dtype=float).sum(axis=1) - noise
    order = np.argsort(-power, kind="stable")
    peak = power[order[np.searchsorted(np.cumsum(weights[order]), 0.02 * weights.sum())]]
    top = power >= min(peak / 10, peak)
    return np.average(values[top], axis=0, weights=weights[top])


def guess_channel(weights: np.ndarray, means: np.ndarray, frames: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Compare the loudest log-mel ``frames`` with a clean GMM's loudest ``means``, where they stand above ``noise``."""
    level = _loud_mean(frames, np.ones(len(frames)), np.exp(noise).sum())
    speech = np.maximum(1 - np.exp(np.minimum(noise - level, 0)), 0.02)  # Its share of the power.
    offset = level + np.log(speech) - _loud_mean(means, weights)
    trust = _GUESS_WORTH * len(frames) * speech**8
    mean = np.average(offset, weights=trust)
    return mean + np.linalg.solve(channel_precision(len(level)) + np.diag(trust), trust * (offset - mean))


def refine(
    start: Environment,
    expect: Callable[[Environment], EnvironmentStatistics],
    precision: np.ndarray | None,
    units: np.ndarray,
    iterations: int,
    tolerance: float,
) -> tuple[Environment, list[float]]:
    """The estimate, and log p(y, h) at the start and after each step. It stops at a gain under ``tolerance``.

    ``precision`` is the channel's prior; ``None`` holds the channel still. ``units`` are each dimension's size of a
    change of 1 in log-mel energy, by which steps are damped.
    """

    def evaluate(environment: Environment) -> tuple[EnvironmentStatistics, float]:
        statistics, channel = expect(environment), environment.channel
        return statistics, statistics.log_likelihood - (0 if precision is None else channel @ precision @ channel / 2)

    current = start
    statistics, score = evaluate(current)
    scores = [float(score)]
    for _ in range(iterations):
        trial = _step(current, statistics, precision, units)
        for _ in range(_HALVINGS):
            statistics, score = evaluate(trial)
            if score >= scores[-1] - tolerance:
                break
            trial = current.halfway(trial)
        if not score >= scores[-1]:
            break
        current = trial
        scores.append(float(score))
        if score - scores[-2] < tolerance:
            break
    return current, scores


def _step(
    current: Environment, statistics: EnvironmentStatistics, precision: np.ndarray | None, units: np.ndarray
) -> Environment:
    """Each utterance's noise is eliminated first, which leaves one small system for the channel."""
    blocks, size = statistics.noise_noise.shape[1:3]
    damping = np.eye(size) / units.reshape(blocks, size, 1) ** 2
    solved = np.linalg.solve(
        statistics.noise_noise + damping, np.concatenate([statistics.noise_channel, statistics.noise_gradient], axis=-1)
    )
    change = np.zeros(blocks * size)
    if precision is not None:
        taken = (statistics.noise_channel.mT @ solved).sum(axis=0)
        curvature = scipy.linalg.block_diag(*(statistics.channel_channel.sum(axis=0) - taken[..., :-1]))
        gradient = (statistics.channel_gradient.sum(axis=0) - taken[..., -1:]).ravel()
        change = np.linalg.solve(curvature + precision, gradient - precision @ current.channel)
    noise = (solved[..., -1:] - solved[..., :-1] @ change.reshape(blocks, size, 1)).reshape(current.noise_mean.shape)
    noise /= np.maximum(np.sqrt(np.mean((noise / units) ** 2, axis=1, keepdims=True)) / 2, 1)
    return Environment(current.noise_mean + noise, statistics.noise_variance, current.channel + change)
