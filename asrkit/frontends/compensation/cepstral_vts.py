"""VTS for Gaussians over cepstra and their deltas. With the DCT C, u = C⁺(μn - μx - h) and J = C diag(1 - g′(u)) C⁺,

    μy = μx + h + C g(u)        Δμy = J Δμx        Σy = diag(J Σx Jᵀ + (I - J) Σn (I - J)ᵀ) in each block.

g(u) = log(1 + eᵘ + 2α e^(u/2)), where the phase factor α allows for speech and noise not adding exactly in power.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from asrkit import gmm
from asrkit.dsp.filterbank import CosineTransform
from asrkit.frontends.compensation.environment import (
    Environment,
    EnvironmentStatistics,
    audible,
    channel_precision,
    guess_channel,
    quiet_frames,
    refine,
)
from asrkit.gmm import Mixtures, Occupancy, Statistics
from asrkit.runtime import parallel

_STEADY_FRAMES = 10.0  # A noise variance is held to its last value as if by so many frames.
_BATCH, _GAUSSIANS = 3000, 1024  # The frames, and the Gaussians, that are worked on at once.


@dataclass(frozen=True, eq=False)
class AlignedBatch:
    """A run of utterances, each with its own copy of its aligned states, so that one call serves them all."""

    span: slice  # of the speaker's utterances
    clean: Mixtures
    source: np.ndarray  # (gaussians,): what each is a copy of
    bounds: np.ndarray  # (utterances + 1,): each utterance's Gaussians
    frames: np.ndarray
    occupancy: Occupancy

    @classmethod
    def of(cls, clean: Mixtures, utterances: Sequence[np.ndarray], paths: Sequence[np.ndarray]) -> list[AlignedBatch]:
        """``paths`` are each frame's state, or -1 for none."""
        runs = parallel.chunks([len(frames) + 50 for frames in utterances], _BATCH, _BATCH)
        return [cls._run(clean, utterances, paths, slice(run.start, run.stop)) for run in runs]

    @classmethod
    def _run(
        cls, clean: Mixtures, utterances: Sequence[np.ndarray], paths: Sequence[np.ndarray], span: slice
    ) -> AlignedBatch:
        frame, state, weight = Occupancy.of(np.concatenate(paths[span]))
        offsets = np.arange(span.stop - span.start + 1) * clean.states
        keys = np.repeat(offsets[:-1], list(map(len, paths[span])))[frame] + state
        pairs = np.union1d(keys, offsets[:-1])  # An utterance with no path gets state 0, unused.
        sizes = clean.sizes[pairs % clean.states]
        first = np.append(0, np.cumsum(sizes)).astype(np.int32)
        source = np.arange(first[-1]) + np.repeat(clean.first[pairs % clean.states] - first[:-1], sizes)
        means, variances = (part[source].astype(np.float32) for part in (clean.means, clean.variances))
        copies = Mixtures(first, clean.weights[source], means, variances)
        occupancy = Occupancy(frame, np.searchsorted(pairs, keys).astype(np.int32), weight)
        bounds = first[np.searchsorted(pairs, offsets)]
        return cls(span, copies, source, bounds, np.concatenate(utterances[span]), occupancy)

    def spread(self, environment: Environment) -> Environment:
        """The speaker's ``environment``, with a row for each Gaussian."""
        return environment[np.repeat(np.arange(self.span.start, self.span.stop), np.diff(self.bounds))]


@dataclass(frozen=True)
class CepstralVts:
    """For features of ``orders`` blocks, each of which starts with the cepstra of ``dct``. Other columns are let be."""

    dct: CosineTransform
    orders: int = 1
    phase: float = 0.0

    def cepstra(self, values: np.ndarray) -> np.ndarray:
        """The (rows, orders, cepstra) view of contiguous (rows, columns) ``values``."""
        return values.reshape(len(values), self.orders, values.shape[1] // self.orders)[..., : self.dct.cepstra]

    def linearise(self, clean: Mixtures, environment: Environment) -> tuple[Mixtures, np.ndarray]:
        """The Gaussians in noise, and J = ∂μy/∂μx for each, as (gaussians, cepstra, cepstra).

        ``environment`` is one utterance's, or has a row for each Gaussian.
        """
        means, variances, transposed = self._noisy(clean.means, clean.variances, environment)
        return Mixtures(clean.first, clean.weights, means, variances), transposed.mT

    def compensate(self, clean: Mixtures, environment: Environment) -> Mixtures:
        """As :meth:`linearise`, without the Jacobians, and so in little memory however large the model."""
        means, variances = np.empty((2, *clean.means.shape), np.float32)
        for start in range(0, len(means), _GAUSSIANS):
            rows = slice(start, start + _GAUSSIANS)
            own = environment[rows] if environment.noise_mean.ndim == 2 else environment
            means[rows], variances[rows], _ = self._noisy(clean.means[rows], clean.variances[rows], own)
        return Mixtures(clean.first, clean.weights, means, variances)

    def _noisy(self, means: np.ndarray, variances: np.ndarray, environment: Environment) -> tuple[np.ndarray, ...]:
        """μy, σy² and Jᵀ."""
        size, float32 = self.dct.cepstra, np.float32
        means, variances = means.astype(float32, "C"), variances.astype(float32, "C")
        mean, variance = self.cepstra(means), self.cepstra(variances)
        mean[:, 0] += environment.channel.astype(float32)
        u = (environment.noise_mean.astype(float32) - mean[:, 0]) @ self.dct.inverse.T
        root = np.exp(-0.5 * np.minimum(np.abs(u), 24))  # Of the weaker power over the stronger.
        weaker = root * (root + self.phase)
        total = 1 + weaker + self.phase * root
        weaker /= total
        speech = np.where(u > 0, weaker, 1 - weaker)
        mean[:, 0] += (np.maximum(u, 0) + np.log(total)) @ self.dct.matrix.T
        for order in range(1, self.orders):
            mean[:, order] = (mean[:, order] @ self.dct.inverse.T * speech) @ self.dct.matrix.T
        transposed = (speech @ self._products).reshape(-1, size, size)
        noise = environment.noise_variance.astype(float32).reshape(-1, self.orders, size)
        own = (1 - 2 * np.einsum("gii->gi", transposed))[:, None]  # (I - J)² is J² but for its diagonal.
        variance[:] = np.maximum((variance + noise) @ np.square(transposed) + own * noise, 1e-3 * variance)
        return means, variances, transposed

    def guess(self, prior: Mixtures, utterances: Sequence[np.ndarray], channel: bool = True) -> Environment:
        """A start for EM: each utterance's quietest frames, and the speaker's loudest against a single GMM's."""
        quiet = [quiet_frames(frames, frames[:, 0]) if len(frames) else prior.means for frames in utterances]
        means = np.array([self.cepstra(frames)[:, 0].mean(axis=0) for frames in quiet], float)
        variances = np.array([self.cepstra(frames).var(axis=0).ravel() for frames in quiet], float)
        lengths, gain = list(map(len, utterances)), np.zeros(self.dct.cepstra)
        if channel and any(lengths):
            speech, frames, noise = (
                values[..., : self.dct.cepstra] @ self.dct.inverse.T
                for values in (prior.means, np.concatenate(utterances), np.average(means, axis=0, weights=lengths))
            )
            gain = self.dct.matrix @ guess_channel(prior.weights, speech, frames, noise)
        variances = np.sqrt(variances * variances.mean(axis=0))  # One utterance's few frames say little of these.
        return Environment(means, np.clip(variances, 3 * self._least, self._variances(3, 0.1)), gain)

    def audible(self, prior: Mixtures, channel: np.ndarray, utterances: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For each utterance, the frames that EM should use: see :func:`.environment.audible`."""
        level = self.dct.inverse[:, :1].mean(axis=0)  # Only c0 moves the mean log-mel energy.
        return [audible(prior.means[:, :1] * level, channel[:1] * level, each[:, :1] * level) for each in utterances]

    def estimate(
        self,
        batches: list[AlignedBatch],
        start: Environment,
        iterations: int,
        channel: bool = True,
        settled: float = 0.02,
    ) -> tuple[Environment, list[float]]:
        """EM from ``start``, until a step gains less than ``settled`` a frame; and its log likelihoods."""

        def expect(environment: Environment) -> EnvironmentStatistics:
            return EnvironmentStatistics.join(list(map(partial(self._statistics, environment), batches)))

        inverse = self.dct.inverse.astype(float)
        precision = inverse.T @ channel_precision(self.dct.filters) @ inverse if channel else None
        frames = sum(len(run.frames) for run in batches)
        return refine(start, expect, precision, self._units, iterations, settled * frames)

    def residuals(self, run: AlignedBatch, environment: Environment) -> Residuals:
        """How the frames differ from the Gaussians that they are expected to follow."""
        noisy, jacobians = self.linearise(run.clean, run.spread(environment))
        statistics = gmm.accumulate(noisy, run.frames, run.occupancy)
        used = np.flatnonzero(statistics.counts > 0.02)
        observed, spread = Statistics(
            statistics.moments[used], statistics.centre, statistics.gain, 0
        ).means_and_variances()
        errors = (observed - noisy.means[used]).astype(np.float32)
        precisions = 1 / noisy.variances[used]
        distances = (spread.astype(np.float32) + errors * errors) * precisions
        counts = statistics.counts[used, None].astype(np.float32)
        return Residuals(
            statistics.log_likelihood, used, counts, jacobians[used], counts * precisions, errors, distances
        )

    def _statistics(self, environment: Environment, run: AlignedBatch) -> EnvironmentStatistics:
        likelihood, used, _, jacobians, *parts = self.residuals(run, environment)
        weights, errors, distances = map(self.cepstra, parts)
        size, identity = self.dct.cepstra, np.eye(self.dct.cepstra, dtype=np.float32)
        rows = np.concatenate([identity - jacobians, jacobians, errors[:, 0, :, None]], axis=2)
        squares = np.square(rows[..., :size])
        rows *= np.sqrt(weights[:, 0, :, None])
        shares, explained = weights @ squares, (weights * distances) @ squares
        spans = [slice(*pair) for pair in pairwise(np.searchsorted(used, run.bounds))]
        flat = [rows[span].reshape(-1, 2 * size + 1) for span in spans]
        sums = np.array([part.T @ part for part in flat], float)[:, None]
        noise, channel, gradient = slice(size), slice(size, 2 * size), slice(2 * size, None)
        blocks = (noise, noise), (noise, channel), (channel, channel), (noise, gradient), (channel, gradient)

        # σn² is scaled by the mean of (y - μy)² / σy², each weighted by the noise's share of σy².
        old = environment.noise_variance[run.span]
        numerator, denominator = (
            np.array([part[span].sum(axis=0).ravel() for span in spans]) for part in (explained, shares)
        )
        ratio = np.clip((old * numerator + _STEADY_FRAMES) / (old * denominator + _STEADY_FRAMES), 1 / 3, 3)
        return EnvironmentStatistics(
            likelihood, *(sums[..., i, j] for i, j in blocks), np.maximum(old * ratio, self._least)
        )  # type: ignore[call-arg]

    @cached_property
    def _products(self) -> np.ndarray:
        """Each filter's part of Jᵀ, as (filters, cepstra²)."""
        return np.einsum("fj,if->fji", self.dct.inverse, self.dct.matrix).reshape(self.dct.filters, -1)

    @cached_property
    def _units(self) -> np.ndarray:
        return np.linalg.norm(self.dct.matrix.astype(float), axis=1)

    @cached_property
    def _least(self) -> np.ndarray:
        """The floor of a noise's variances."""
        return self._variances(0.01, 0.02)

    def _variances(self, static: float, factor: float) -> np.ndarray:
        """Those of log-mel energies with variance ``static``, and ``factor`` as much in each order of deltas."""
        return np.outer(static * factor ** np.arange(self.orders), self._units**2).ravel()


class Residuals(NamedTuple):
    """For the Gaussians ``used`` by a run of utterances. The last three are (used, columns)."""

    log_likelihood: float
    used: np.ndarray
    counts: np.ndarray  # Σ γ, as (used, 1)
    jacobians: np.ndarray
    weights: np.ndarray  # Σ γ / σy²
    errors: np.ndarray  # The mean of y - μy
    distances: np.ndarray  # The mean of (y - μy)² / σy²
