"""Training for model-domain VTS, whose model must be one of clean speech through an average channel.

The ladder climbs on the copies without added noise, with each speaker's mean moved to the overall one. Noisy copies
then refine it by noise-adaptive training (Kalinli, Seltzer and Acero, 2009): every utterance is heard in its own
environment, and the clean Gaussians move so that the compensated ones fit. With e = y - μy, in each block

    Δμx = Σx Σ γ JᵀΣy⁻¹ e / Σ γ        σx²ⱼ ← σx²ⱼ Σ γ Σᵢ wᵢⱼ eᵢ² / σy²ᵢ / Σ γ Σᵢ wᵢⱼ,  wᵢⱼ = Jᵢⱼ² σx²ⱼ / σy²ᵢ.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from asrkit.adaptation.fmllr import Fmllr
from asrkit.adaptation.stage import Adaptation, Target, View
from asrkit.adaptation.vts import Compensated, ModelVts
from asrkit.chain import Chain
from asrkit.frontends import Layout
from asrkit.frontends.compensation.environment import without_channel
from asrkit.gmm import Mixtures
from asrkit.hmm import AcousticModel, Graphs, Pronunciations
from asrkit.language import Lexicon
from asrkit.runtime import parallel, progress
from asrkit.runtime.arrays import group_sums
from asrkit.training.blocks import Block, FrameStore, with_graphs
from asrkit.training.ladder import Acoustics
from asrkit.training.reestimation import global_gaussians

_ITERATIONS = 3
_STEADY_FRAMES = 10.0  # A Gaussian is held to what it was as if by so many frames.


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


def train_in_noise(
    acoustics: Acoustics,
    parts: Sequence[list[Block]],
    lexicon: Lexicon,
    layout: Layout,
    adapt: Chain[Adaptation],
    store: FrameStore,
) -> Acoustics:
    """``acoustics``, refined on clean and noisy blocks alike. ``adapt`` hears them as it will the test audio."""
    blocks = with_graphs([block for part in parts for block in part], Pronunciations(lexicon, acoustics.model.tying))
    vts = next(stage for stage in adapt if isinstance(stage, ModelVts))
    work = partial(_hear, acoustics, layout, replace(vts, passes=1), store)
    by_model = map(list, zip(*parallel.each(work, blocks, "training: estimating noise"), strict=True))
    history, trained = list(acoustics.history), {}
    for which, heard in zip(("model", "adaptive"), by_model, strict=False):
        model, name = getattr(acoustics, which), "noise-adaptive" if which == "model" else "noise- and speaker-adaptive"
        for iteration in progress.track(range(1, _ITERATIONS + 1), f"training: {name}", _ITERATIONS):
            totals = parallel.total(partial(_gather, model, iteration > 1), heard)
            heard, entry = totals.heard, {"stage": name, "iteration": iteration, "gaussians": model.gaussians}
            history.append({**entry, "log_likelihood": totals.log_likelihood / max(float(totals.sums[:, 0].sum()), 1)})
            model = replace(model, streams=(_update(model.streams[0], totals.sums),))
        trained[which] = model
    return replace(acoustics, history=history, **trained)


@dataclass(frozen=True, eq=False)
class _Heard:
    """A block's frames as one model takes them, with each speaker's environment and paths."""

    block: Block
    targets: list[Compensated]


@dataclass
class _Totals:
    sums: np.ndarray  # (gaussians, 1 + 3 · columns): Σ γ, then by column the pull on μx, Σ γ Σ w, and Σ γ Σ w e² / σy²
    log_likelihood: float
    heard: list[_Heard]

    def __iadd__(self, other: "_Totals") -> "_Totals":
        return _Totals(self.sums + other.sums, self.log_likelihood + other.log_likelihood, self.heard + other.heard)


def _speakers(block: Block) -> list[tuple[int, list[np.ndarray]]]:
    """Each speaker's first utterance, and the frames of all of theirs."""
    utterances = np.split(block.frames, block.starts[1:-1])
    return [(start, utterances[start:stop]) for start, stop in pairwise(block.speakers.tolist())]


def _hear(acoustics: Acoustics, layout: Layout, vts: ModelVts, store: FrameStore, block: Block) -> list[_Heard]:
    """For the model, and for the speaker-adaptive one if there is one. One alignment serves both."""
    assert block.graphs
    plain: list[Compensated] = []
    mapped: list[Compensated] = []
    frames = []
    for start, utterances in _speakers(block):
        context = acoustics, layout, partial(_forced, block.graphs, start)
        views = vts.adapt([View(each, lambda: acoustics.model) for each in utterances], *context)
        plain.append(_kept(views[0].target))
        if acoustics.adaptive:
            views = Fmllr(passes=1).adapt(views, *context)
            mapped.append(_kept(views[0].target))
            frames += [view.frames for view in views]
    if not acoustics.adaptive:
        return [_Heard(block, plain)]
    return [_Heard(block, plain), _Heard(replace(block, stored=store.put(np.concatenate(frames))), mapped)]


def _kept(target: Target | None) -> Compensated:
    """Without its copies of the Gaussians, which are many times the size of the frames."""
    assert isinstance(target, Compensated)
    return replace(target, visits=[])


def _forced(graphs: Graphs, start: int, views: list[View]) -> list[np.ndarray]:
    return [view.best_states(graphs.subset([index])) for index, view in enumerate(views, start)]


def _gather(model: AcousticModel, moved: bool, heard: _Heard) -> _Totals:
    """The Gaussians' statistics. If the ``model`` has ``moved``, each environment first takes a step after it."""
    gaussians, rows, likelihood, targets = [], [], 0.0, []
    for (_, utterances), target in zip(_speakers(heard.block), heard.targets, strict=True):
        assert target.paths
        target = target.refitted(model, utterances, target.paths, int(moved))
        for run in target.visits:
            found = target.vts.residuals(run, target.environment)
            parts = [found.weights * found.errors, found.weights.copy(), found.weights * found.distances]
            squares = np.square(found.jacobians)
            for part, matrices in zip(parts, (found.jacobians, squares, squares), strict=True):
                cepstra = target.vts.cepstra(part)
                cepstra[:] = cepstra @ matrices
            gaussians.append(run.source[found.used])
            rows.append(np.hstack([found.counts, *parts]))
            likelihood += found.log_likelihood
        targets.append(_kept(target))
    sums = group_sums(np.concatenate(gaussians), model.gaussians, np.concatenate(rows)).astype(float)
    return _Totals(sums, likelihood, [_Heard(heard.block, targets)])


def _update(clean: Mixtures, sums: np.ndarray) -> Mixtures:
    """EM would divide the pull by Σ γ, and Newton's method by the part of it that is not masked. This lies between."""
    counts = sums[:, :1]
    pulls, shares, explained = (clean.variances * part for part in np.split(sums[:, 1:], 3, axis=1))
    step = pulls / ((counts + shares) / 2 + _STEADY_FRAMES)
    ratio = np.clip((explained + _STEADY_FRAMES) / (shares + _STEADY_FRAMES), 0.5, 2)
    weights = counts[:, 0] + _STEADY_FRAMES * clean.weights
    variances = np.maximum(clean.variances * ratio, clean.variances.min(axis=0))
    return Mixtures(clean.first, weights / clean.by_state(weights)[clean.owners], clean.means + step, variances)
