"""Training for model-domain VTS, whose model must be one of clean speech through an average channel.

The ladder climbs on the copies without added noise, with each speaker's mean moved to the overall one. Noisy copies
then refine it by noise-adaptive training (Kalinli, Seltzer and Acero, 2009): every utterance has its own
environment, and the clean Gaussians move so that the compensated ones fit. With e = y - μy, in each block

    Δμx = Σx Σ γ JᵀΣy⁻¹ e / Σ γ        σx²ⱼ ← σx²ⱼ Σ γ Σᵢ wᵢⱼ eᵢ² / σy²ᵢ / Σ γ Σᵢ wᵢⱼ,  wᵢⱼ = Jᵢⱼ² σx²ⱼ / σy²ᵢ.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, cast

import numpy as np

from asrkit.adaptation.compensated import CompensatedModel, compensate
from asrkit.adaptation.fmllr import Fmllr
from asrkit.adaptation.stage import AdaptedEmissions
from asrkit.conditions import Additive
from asrkit.frontends import Layout
from asrkit.frontends.compensation.environment import without_channel
from asrkit.gmm import Mixtures
from asrkit.hmm import Emissions, GaussianEmissions, GmmHmm, Graphs, Pronunciations, best_states
from asrkit.runtime import parallel, progress
from asrkit.runtime.arrays import group_sums
from asrkit.training import GaussianModel, TrainingSet
from asrkit.training.blocks import Block, FrameStore, with_graphs
from asrkit.training.reestimation import global_gaussians

_ITERATIONS = 3
_STEADY_FRAMES = 10.0  # A Gaussian is held to what it was as if by so many frames.


def train_for_vts(data: TrainingSet, phase: float, channel: bool) -> list[GaussianModel]:
    """As :meth:`TrainingSet.gaussians`."""
    noisy = np.array([any(isinstance(step, Additive) for step in chain) for chain in data.conditions])
    later, layout = noisy & ~noisy.all(), data.frontend.layout
    clean = data.only(~later)

    def make() -> list[GaussianModel]:
        with data.store() as store:
            parts = levelled(clean.blocks(store), layout, store)
            *first, last = clean.climb(parts, store, (clean.key(), "levelled"))
            if noisy.any():
                parts += data.only(later).blocks(store) if later.any() else []
                blocks = with_graphs(
                    [block for part in parts for block in part], Pronunciations(data.lexicon, last.hmm)
                )
                estimate = partial(_environments, last, layout, phase, channel, store)
                last = _refined(last, parallel.each(estimate, blocks, "training: estimating noise"))
            return [*first, last]

    return data.cache.fetch("acoustics", (data.key(), "vts", (phase, channel) * int(noisy.any())), make)


def levelled(parts: Sequence[list[Block]], layout: Layout, store: FrameStore) -> list[list[Block]]:
    """The blocks as if all speakers had one channel. A constant added to cepstra is a channel, so VTS still holds."""
    assert layout.dct
    mean = global_gaussians(parts[0])[0].means[0, : layout.dct.cepstra]
    return [list(parallel.each(partial(_level, mean, store), part)) for part in parts]


def _level(mean: np.ndarray, store: FrameStore, block: Block) -> Block:
    frames = block.frames.copy()
    for span in block.speaker_frames():
        frames[span, : len(mean)] = without_channel(frames[span, : len(mean)], mean)
    return replace(block, stored=store.put(frames))


def _refined(model: GaussianModel, blocks: Iterable[list[_Estimates]]) -> GaussianModel:
    history, trained = list(model.history), {}
    for (which, gmm), estimates in zip(model.gmms().items(), map(list, zip(*blocks, strict=True)), strict=True):
        name = "noise-adaptive" if which == "gmm" else "noise- and speaker-adaptive"
        for iteration in progress.track(range(1, _ITERATIONS + 1), f"training: {name}", _ITERATIONS):
            totals = parallel.total(partial(_gather, gmm, iteration > 1), estimates)
            estimates, entry = totals.estimates, {"stage": name, "iteration": iteration, "gaussians": gmm.gaussians}
            history.append({**entry, "log_likelihood": totals.log_likelihood / max(float(totals.sums[:, 0].sum()), 1)})
            gmm = gmm.with_streams([_update(gmm.streams[0], totals.sums)])
        trained[which] = gmm
    return replace(model, history=history, **trained)  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class _Estimates:
    """A block's frames as one model takes them, with each speaker's environment and paths."""

    block: Block
    speakers: list[CompensatedModel]


@dataclass
class _Totals:
    sums: (
        np.ndarray
    )  # (gaussians, 1 + 3 · columns): Σ γ, then by column the gradient for μx, Σ γ Σ w, and Σ γ Σ w e² / σy²
    log_likelihood: float
    estimates: list[_Estimates]

    def __iadd__(self, other: _Totals) -> _Totals:
        return _Totals(
            self.sums + other.sums, self.log_likelihood + other.log_likelihood, self.estimates + other.estimates
        )


def _speakers(block: Block) -> list[tuple[int, list[np.ndarray]]]:
    """Each speaker's first utterance, and the frames of all of theirs."""
    utterances = np.split(block.frames, block.starts[1:-1])
    return [(start, utterances[start:stop]) for start, stop in pairwise(block.speakers.tolist())]


def _environments(
    model: GaussianModel, layout: Layout, phase: float, channel: bool, store: FrameStore, block: Block
) -> list[_Estimates]:
    """For the model, and for the speaker-adaptive one if there is one. One alignment serves both."""
    assert block.graphs
    plain, mapped, frames = [], [], []
    for start, utterances in _speakers(block):
        emissions, forced = (
            [GaussianEmissions(model.gmm, each) for each in utterances],
            partial(_forced, block.graphs, start),
        )
        speaker = compensate(emissions, layout, phase, channel, 1, forced)
        plain.append(_kept(speaker))
        if model.speaker_adaptive:
            emissions = Fmllr(passes=1).adapt(speaker.emissions(emissions, utterances), model, layout, forced)
            mapped.append(_kept(cast(AdaptedEmissions, emissions[0]).speaker))
            frames += [each.frames for each in emissions]
    if not model.speaker_adaptive:
        return [_Estimates(block, plain)]
    return [_Estimates(block, plain), _Estimates(replace(block, stored=store.put(np.concatenate(frames))), mapped)]


def _kept(speaker: Any) -> CompensatedModel:
    """Without its copies of the Gaussians, which are many times the size of the frames."""
    return replace(speaker, batches=[])


def _forced(graphs: Graphs, start: int, utterances: Sequence[Emissions]) -> list[np.ndarray]:
    return [best_states(emissions, graphs.subset([index])) for index, emissions in enumerate(utterances, start)]


def _gather(model: GmmHmm, moved: bool, estimates: _Estimates) -> _Totals:
    """The Gaussians' statistics. If the ``model`` has ``moved``, each environment first takes a step after it."""
    gaussians, rows, likelihood, speakers = [], [], 0.0, []
    for (_, utterances), speaker in zip(_speakers(estimates.block), estimates.speakers, strict=True):
        assert speaker.paths
        speaker = speaker.refitted(model, utterances, speaker.paths, int(moved))
        for run in speaker.batches:
            found = speaker.vts.residuals(run, speaker.environment)
            parts = [found.weights * found.errors, found.weights.copy(), found.weights * found.distances]
            squares = np.square(found.jacobians)
            for part, matrices in zip(parts, (found.jacobians, squares, squares), strict=True):
                cepstra = speaker.vts.cepstra(part)
                cepstra[:] = cepstra @ matrices
            gaussians.append(run.source[found.used])
            rows.append(np.hstack([found.counts, *parts]))
            likelihood += found.log_likelihood
        speakers.append(_kept(speaker))
    sums = group_sums(np.concatenate(gaussians), model.gaussians, np.concatenate(rows)).astype(float)
    return _Totals(sums, likelihood, [_Estimates(estimates.block, speakers)])


def _update(clean: Mixtures, sums: np.ndarray) -> Mixtures:
    """EM would divide the gradient by Σ γ, and Newton's method by its unmasked part. This lies between."""
    counts = sums[:, :1]
    gradient, shares, explained = (clean.variances * part for part in np.split(sums[:, 1:], 3, axis=1))
    step = gradient / ((counts + shares) / 2 + _STEADY_FRAMES)
    ratio = np.clip((explained + _STEADY_FRAMES) / (shares + _STEADY_FRAMES), 0.5, 2)
    weights = counts[:, 0] + _STEADY_FRAMES * clean.weights
    variances = np.maximum(clean.variances * ratio, clean.variances.min(axis=0))
    return Mixtures(clean.first, weights / clean.by_state(weights)[clean.owners], clean.means + step, variances)
