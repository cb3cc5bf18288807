"""A GMM of clean cepstra, and what it makes of an utterance: p(s | y) and ν_s = E[x | y, s] for each frame.

That is all that an enhancer returns. Denoising is Σ p(s | y) ν_s, and bandwidth extension maps each ν_s first.
In noise, one frame cannot tell a pause from a masked sound. So p(s) may give way to p(s | the other frames), under a
Markov chain of the components. A clean frame may be placed by its trend too: the frames after it less those before.
Cepstra here are those of the orthonormal DCT, with no lifter.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from asrkit.dsp.filterbank import CosineTransform
from asrkit.frontends.compensation.cepstral_vts import AlignedBatch, CepstralVts
from asrkit.frontends.compensation.environment import Environment, quiet_frames
from asrkit.frontends.compensation.iterated_vts import Gaussians, infer
from asrkit.gmm import Mixtures, fit_mixture
from asrkit.runtime.archive import expect, storable
from asrkit.runtime.jit import kernel

MOST_COMPONENTS = 1024
_STRETCH = 1500  # Frames that share a noise estimate.
_CASES = 1024  # Frames × components that are solved at once.
_OVERESTIMATE = 1.4  # Of the noise's power: noise that is left does more harm than speech that is lost.
_KNEE = 4.0  # A pause with this many times the power of a clean one is half noise.
_TRENDS = 6  # The cepstra whose trend is modelled.
_UNSEEN = 5.0  # Frames' worth of p(s) in each row of transitions.


class Inference(NamedTuple):
    """How posteriors are found. The paper's have a ``temperature`` of 1 and no ``transitions``."""

    shortlist: int  # Components kept for each frame.
    temperature: float  # Log likelihoods are divided by it.
    steps: int = 0  # Of the Zero Variance Model. 1 is VTS, and with 0 the cepstra are taken to be clean.
    transitions: bool = False


class Posterior(NamedTuple):
    """For each frame of a stretch, its likeliest components."""

    components: np.ndarray  # (frames, shortlist)
    weights: np.ndarray  # (frames, shortlist): p(s | y)
    means: np.ndarray  # (frames, shortlist, cepstra): ν_s, less the level
    level: float  # The gain that was taken off the utterance, as a natural log of power.

    def mean(self) -> np.ndarray:
        """Σ p(s | y) ν_s, less the level."""
        return (self.weights[:, None] @ self.means)[:, 0]


@storable("cepstral_prior", "joint dct context transitions background lowest_level")
@dataclass(frozen=True, eq=False)
class CepstralPrior:
    """So that gain plays no part, the mixture is of utterances that were scaled to a mean speech power of 1."""

    joint: Mixtures  # of the cepstra and then any trends
    dct: CosineTransform
    context: int  # The frames on each side that give a trend.
    transitions: np.ndarray  # (components, components): p(column | row in the frame before)
    background: np.ndarray  # (filters,): the power of the training audio's pauses, which is not counted as noise
    lowest_level: float | None  # Anything quieter is not speech. With None, no utterance is scaled.

    def __post_init__(self) -> None:
        size = self.dct.cepstra + min(_TRENDS, self.dct.cepstra) * (self.context > 0)
        expect(self.joint.dimensions == size and self.background.shape == (self.dct.filters,), "prior")
        expect(self.transitions.shape == self.joint.weights.shape * 2, "transitions")

    @classmethod
    def fit(
        cls, utterances: Sequence[np.ndarray], dct: CosineTransform, components: int, level: bool, context: int
    ) -> Self:
        """From clean (frames, cepstra) ``utterances``, none of them empty."""
        levels = [level * float(np.log(_power(dct, each).mean())) for each in utterances]
        scaled = [each - own * dct.matrix.sum(axis=1) for each, own in zip(utterances, levels, strict=True)]
        pauses = [_power(dct, quiet_frames(each, each[:, 0]).mean(axis=0)) for each in scaled]
        frames = np.concatenate([_with_trends(each, context) for each in scaled])
        mixture = fit_mixture(frames, components, iterations=3)
        blocks = np.array_split(frames, len(frames) // _STRETCH + 1)
        path = np.concatenate([mixture.posteriors(block)[0].argmax(axis=1) for block in blocks])
        counts = np.tile(_UNSEEN * mixture.weights, (len(mixture.weights), 1))
        np.add.at(counts, (path[:-1], path[1:]), 1)
        transitions = (counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)
        lowest = float(np.percentile(levels, 5) - np.log(300)) if level else None
        return cls(mixture, dct, context, transitions, np.percentile(pauses, 75, axis=0).astype(np.float32), lowest)

    @cached_property
    def mixture(self) -> Mixtures:
        """Of the cepstra alone."""
        joint, size = self.joint, self.dct.cepstra
        return Mixtures(joint.first, joint.weights, joint.means[:, :size].copy(), joint.variances[:, :size].copy())

    def posteriors(self, cepstra: np.ndarray, inference: Inference) -> Iterator[Posterior]:
        """One utterance's, a stretch of about 15 s at a time. Each stretch has its own noise."""
        if not len(cepstra):
            return
        stretches = np.array_split(cepstra, max(1, round(len(cepstra) / _STRETCH)))
        level = self._level(stretches, noisy=inference.steps > 0)
        for stretch in stretches:
            yield Posterior(*self._infer(stretch - level * self.dct.matrix.sum(axis=1), inference), level)

    def score(self, cepstra: np.ndarray) -> float:
        """The mean log likelihood of some of an utterance's frames, taken to be clean."""
        level = self._level([cepstra], noisy=False)
        return float(self.mixture.posteriors(cepstra - level * self.dct.matrix.sum(axis=1))[1].mean())

    def _level(self, stretches: list[np.ndarray], noisy: bool) -> float:
        if self.lowest_level is None:
            return 0.0
        power = sum(self._speech_power(stretch, noisy) for stretch in stretches) / len(stretches)
        return max(float(np.log(power + 1e-30)), self.lowest_level)

    def _speech_power(self, frames: np.ndarray, noisy: bool) -> float:
        power = _power(self.dct, frames).mean()
        noise = _power(self.dct, quiet_frames(frames, frames[:, 0])).mean() if noisy else 0
        return max(power - noise, 0.05 * power)

    def _infer(self, frames: np.ndarray, inference: Inference) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """In noise, VTS with diagonal covariances draws up the shortlist, as each entry then takes a solve."""
        noise = self._noise(frames) if inference.steps else None
        if noise:
            posteriors, _ = CepstralVts(self.dct).linearise(self.mixture, noise)[0].posteriors(frames)
        else:
            posteriors, _ = self.joint.posteriors(_with_trends(frames, self.context))
        prior, sharpness = self.mixture.weights.astype(np.float32), 1 / inference.temperature
        likelihoods = (posteriors / prior) ** sharpness
        prior = self._in_context(likelihoods) if inference.transitions else np.broadcast_to(prior, likelihoods.shape)
        count, joint = min(inference.shortlist, prior.shape[1]), likelihoods * prior
        components, weights = np.empty((len(frames), count), np.int32), np.empty((len(frames), count), np.float32)
        _pick_largest(joint, components, weights)
        means = np.repeat(frames[:, None], count, axis=1)
        if noise:
            scores = sharpness * self._denoise(means, components, noise, inference.steps)
            scores = np.maximum(scores - scores.max(axis=1, keepdims=True), -30)
            weights = np.exp(scores) * np.take_along_axis(prior, components, axis=1)
        return components, weights / weights.sum(axis=1, keepdims=True), means

    def _noise(self, frames: np.ndarray) -> Environment:
        """By EM; then faded out in each filter where the pauses of clean speech hold about as much."""

        vts = CepstralVts(self.dct)
        batches = AlignedBatch.of(self.mixture, [frames], [np.zeros(len(frames), int)])
        found = vts.estimate(batches, vts.guess(self.mixture, [frames], channel=False), 3, channel=False)[0][0]
        energies = found.noise_mean @ self.dct.matrix
        energies += np.log(_OVERESTIMATE) - np.logaddexp(0, 2 * (np.log(_KNEE * self.background) - energies))
        return Environment(self.dct.matrix @ energies, found.noise_variance, found.channel)

    def _in_context(self, likelihoods: np.ndarray) -> np.ndarray:
        """In proportion to p(s | all the frames but its own), by the forward and backward recursions."""
        before, after = np.empty_like(likelihoods), np.ones_like(likelihoods)
        before[0] = self.mixture.weights
        _predict(likelihoods, self.transitions, before)
        _predict(likelihoods[::-1].copy(), self._reversed, after)
        return before * after[::-1]

    def _denoise(self, frames: np.ndarray, components: np.ndarray, noise: Environment, steps: int) -> np.ndarray:
        """Turn each y of ``frames`` (frames, shortlist, cepstra) into ν_s, and return log p(y | s)."""
        rows, chosen = frames.reshape(components.size, -1), components.ravel()
        shared = Gaussians(*(part[:, None].astype(np.float32) for part in (noise.noise_mean, noise.noise_variance)))
        scores = np.empty(len(chosen), np.float32)
        for start in range(0, len(chosen), _CASES):
            cases = slice(start, start + _CASES)
            speech = Gaussians(*(part.take(chosen[cases], axis=1) for part in self._speech))
            clean, scores[cases] = infer(self.dct, rows[cases].T.copy(), speech, shared, steps)
            rows[cases] = clean.T
        return scores.reshape(components.shape)

    @cached_property
    def _reversed(self) -> np.ndarray:
        return self.transitions.T.copy()

    @cached_property
    def _speech(self) -> Gaussians:
        return Gaussians(*(part.T.astype(np.float32, "C") for part in (self.mixture.means, self.mixture.variances)))


def neighbours(frames: np.ndarray, context: int) -> tuple[np.ndarray, ...]:
    """The mean of the ``context`` frames before each, and of those after, with the ends repeated; or nothing for 0."""
    if not context:
        return ()
    count = len(frames)
    padded = frames.take(np.arange(-context, count + context), axis=0, mode="clip")
    means = np.sum([padded[lag : lag + count + context + 1] for lag in range(context)], axis=0) / context
    return means[:count], means[context + 1 :]


def _with_trends(frames: np.ndarray, context: int) -> np.ndarray:
    if not context:
        return frames
    before, after = neighbours(frames[:, :_TRENDS], context)
    return np.hstack([frames, after - before])


def _power(dct: CosineTransform, cepstra: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(cepstra @ dct.matrix, 70))


@kernel
def _pick_largest(values: np.ndarray, columns: np.ndarray, largest: np.ndarray) -> None:
    """Fill each row of ``largest`` with the greatest of that row of ``values``, and ``columns`` with their places."""
    count = columns.shape[1]
    for t in range(len(values)):
        for k in range(count):
            columns[t, k], largest[t, k] = k, -1
        # Frames resemble the last, so the least of its choices is a bar that most values fail, and enough pass.
        bar = np.float32(np.inf if t else 0)
        for k in range(count if t else 0):
            bar = min(bar, values[t, columns[t - 1, k]])
        for column in range(values.shape[1]):
            value = values[t, column]
            if value >= bar and value > largest[t, count - 1]:
                k = count - 1
                while k > 0 and largest[t, k - 1] < value:
                    columns[t, k], largest[t, k] = columns[t, k - 1], largest[t, k - 1]
                    k -= 1
                columns[t, k], largest[t, k] = column, value


@kernel
def _predict(likelihoods: np.ndarray, transitions: np.ndarray, out: np.ndarray) -> None:
    """Given ``out[0]``, fill ``out[t + 1]`` = normalised (``out[t]`` · ``likelihoods[t]``) @ ``transitions``."""
    size = out.shape[1]
    for t in range(len(out) - 1):
        total = np.float32(0)
        for i in range(size):
            total += out[t, i] * likelihoods[t, i]
            out[t + 1, i] = 0
        for i in range(size):
            share = out[t, i] * likelihoods[t, i] / total
            if share > 1e-5:
                for j in range(size):
                    out[t + 1, j] += share * transitions[i, j]
