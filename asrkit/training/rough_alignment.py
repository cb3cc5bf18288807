"""Where the words of long recordings are, roughly, with no model to start from.

A flat start spreads a transcript evenly, and over minutes that is many words off. So the first model is a coarse one,
whose durations say little: frames of 40 ms, one state for a phone or three for a word, one Gaussian each, and one
variance. Its vowels start from the loud frames, so that it counts syllables whatever the rate of speech.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from asrkit import gmm
from asrkit.frontends import Layout
from asrkit.gmm import Mixtures
from asrkit.hmm import GaussianEmissions, GmmHmm, Pronunciations, build_graphs
from asrkit.hmm.graph import Graphs
from asrkit.hmm.sweep import Path, sweep
from asrkit.language import Lexicon
from asrkit.runtime import parallel, progress
from asrkit.training.blocks import Block
from asrkit.training.flat_start import first_hmm
from asrkit.training.options import TrainingOptions
from asrkit.training.reestimation import Totals

_SECONDS = 0.04
_QUIET = 0.3  # Frames in this lowest part of the range of loudness seed silence.
_ITERATIONS = 24
_SETTLED = 0.03  # The gain in log likelihood for each frame at which they stop.
_BEAM = 5000.0

Recording = tuple[np.ndarray, Graphs]


class Start(NamedTuple):
    """Where EM begins. ``scale`` weighs the acoustic scores against the even spread."""

    scale: float
    loud_vowels: bool


STARTS = Start(3, True), Start(0.4, True), Start(1, False)
"""EM finds only a local optimum, so these are tried in turn."""


def rough_words(
    blocks: Sequence[Block], lexicon: Lexicon, layout: Layout, whole_words: bool, start: Start
) -> list[np.ndarray]:
    """For blocks of one utterance, each frame's position in the transcript, or -1. One with no path is empty."""
    step = max(1, round(_SECONDS / layout.shift))
    coarse = [
        block.frames[: block.size // step * step].reshape(block.size // step, step, -1).mean(1) for block in blocks
    ]
    options = TrainingOptions("word", states=3) if whole_words else TrainingOptions("triphone", states=1)
    hmm = first_hmm(blocks, lexicon, layout, options)
    pronunciations = Pronunciations(lexicon, replace(hmm, tying=replace(hmm.tying, classes=0 * hmm.tying.classes)))
    recordings = [
        (frames, build_graphs(block.transcripts, pronunciations)) for frames, block in zip(coarse, blocks, strict=True)
    ]
    words = [word for block in blocks for word in block.transcripts[0]]
    model = _first_model(np.concatenate(coarse), words, pronunciations, layout, whole_words, start.loud_vowels)
    floor, before = 0.01 * model.streams[0].variances[0], -np.inf
    for _ in progress.track(range(_ITERATIONS), "training: finding the words", _ITERATIONS):
        statistics = parallel.total(partial(_statistics, model, start.scale), recordings).streams[0]
        model = replace(model, streams=(gmm.maximise(model.streams[0], statistics, floor, smoothing=1e9)[0],))
        before, gain = statistics.log_likelihood, statistics.log_likelihood - before
        if gain <= _SETTLED * statistics.counts.sum():
            break
    found = []
    for block, (_, graph), path in zip(
        blocks, recordings, parallel.each(partial(_path, model, start.scale, False), recordings), strict=True
    ):
        positions = graph.word[path.nodes]
        found.append(
            positions[np.minimum(np.arange(block.size) // step, len(positions) - 1)] if len(positions) else positions
        )
    return found


def vowels(spellings: Sequence[Sequence[int]], phones: int) -> np.ndarray:
    """Whether each phone is a vowel: of the two sets that alternate most, the one that more words have a member of."""
    spoken = np.concatenate(spellings)
    pairs = np.full((phones, phones), 1e-6)
    np.add.at(pairs, (spoken[:-1], spoken[1:]), spoken[:-1] != spoken[1:])
    pairs += pairs.T
    scale = pairs.sum(axis=1) ** -0.5
    side = np.linalg.eigh(scale[:, None] * pairs * scale)[1][:, 0] > 0
    starts = np.cumsum([0, *map(len, spellings[:-1])])
    with_each = [np.logical_or.reduceat(each[spoken], starts).sum() for each in (side, ~side)]
    return side if with_each[0] >= with_each[1] else ~side


def _first_model(
    frames: np.ndarray,
    words: list[str],
    pronunciations: Pronunciations,
    layout: Layout,
    whole_words: bool,
    loud_vowels: bool,
) -> GmmHmm:
    """Each state has the mean of the quiet, the middling or the loud frames. A word is loud in its middle."""
    tying, variants = pronunciations.tying, pronunciations.variants(sorted(set(words)))
    spellings = [variants[word][0] for word in words if variants[word]]
    kinds = np.ones(tying.states, int)
    kinds[
        tying.roots[1:, 1] if whole_words else tying.roots[vowels(spellings, len(tying.roots)) & (tying.lengths > 0), 0]
    ] = 2
    kinds = np.where(tying.silent, 0, kinds if loud_vowels else 1)

    mean, variance = frames.mean(axis=0, dtype=float), frames.var(axis=0, dtype=float)
    means, speech = np.tile(mean, (3, 1)), len(frames)
    if (loudness := layout.loudness(frames)) is not None:
        low, high = np.percentile(loudness, [3, 97])
        loud = loudness >= low + _QUIET * (high - low)
        kind, speech = loud.astype(int) + (loudness > np.median(loudness[loud])) * loud_vowels, loud.sum()
        for each in np.unique(kind):
            means[each] = frames[kind == each].mean(axis=0)
    variances = np.tile(np.maximum(variance, gmm.variance_floor(mean, variance)), (tying.states, 1))
    self_loop = np.clip(1 - tying.lengths[np.concatenate(spellings)].sum() / speech, 0.1, 0.99)
    hmm = replace(pronunciations.hmm, self_loops=np.where(tying.silent, 0.7, self_loop))
    return GmmHmm(hmm, (Mixtures.single(means[kinds], variances),))


def _path(model: GmmHmm, scale: float, soft: bool, recording: Recording) -> Path:
    frames, graph = recording
    return sweep(GaussianEmissions(model, frames, np.array([scale])), graph, _BEAM, soft)


def _statistics(model: GmmHmm, scale: float, recording: Recording) -> Totals:
    return Totals([gmm.accumulate(model.streams[0], recording[0], _path(model, scale, True, recording).occupancy)])
