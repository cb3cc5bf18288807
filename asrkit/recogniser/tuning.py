"""Choosing the LM weight and the word penalty, and calibrating confidences, on held-out speech.

A search's lattices are rescored for every pair of weights on a grid. They hold only the paths that the search's own
weights favour, so the best pair is just a suggestion: it is tried in a search of its own, and kept if that is better.
"""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from asrkit.adaptation.pipeline import speaker_batches
from asrkit.chain import Chain
from asrkit.conditions import Additive, Noise, degrade
from asrkit.corpus import Corpus
from asrkit.frontends.data import evenly, sample_speakers
from asrkit.hmm import Emissions
from asrkit.lattice import Lattice, Search
from asrkit.lattice.calibration import Calibration
from asrkit.recogniser.decoding import Decoding
from asrkit.recogniser.recogniser import Recogniser
from asrkit.recogniser.recognition import Reader
from asrkit.recogniser.settings import Settings
from asrkit.runtime import parallel
from asrkit.scoring import Normalisation, count_errors
from asrkit.scoring.alignment import edit_strings

DEFAULT_WEIGHTS = 14.0, 0.0
_LM_STEPS = np.arange(-7, 8) * 1.0
_PENALTY_STEPS = np.arange(-8, 9) * 5.0
_MINUTES = 12
_SEARCHES = 4
_LEAST_GAIN = 0.02  # The share of the errors that a suggestion must promise to save, to be worth a search.

Weights = tuple[float, float]
Speech = list[tuple[tuple[str, ...], Emissions]]


def tuning_system(
    recogniser: Recogniser, dev: Corpus, talkers: Corpus, settings: Settings, seed: int, rate: int
) -> tuple[Recogniser, Corpus]:
    """The recogniser as it will decode, and ``dev`` under ``tune_on``, whose noise is set at ``rate``."""
    dev = degrade(dev, settings.tune_on, seed, "train", rate=rate, among=talkers)
    if recogniser.test_frontend and any(stage.replaces_audio for stage in recogniser.test_frontend.streams[0]):
        recogniser = replace(recogniser, test_frontend=None)  # Its features are those of the test set alone.
    if recogniser.oracle and not any(isinstance(stage, Additive) for stage in settings.tune_on):
        if settings.oracle:  # Nobody knows the noise in clean dev speech.
            recogniser = replace(recogniser, weights=Chain())
        if recogniser.oracle:
            dev = degrade(dev, Noise(snr=200), seed, "train", rate=rate)
    return recogniser, dev


def tune(recogniser: Recogniser, dev: Corpus, lm_weight: float | None, word_penalty: float | None) -> dict[str, Any]:
    """The recogniser's fields that suit ``dev`` best. A weight that is given stays as it is."""
    adapting = functools.partial(_adapted, recogniser.decoding())
    speech = list(parallel.each(adapting, speaker_batches(_sample(dev)), "preparing to tune"))
    trials: dict[Weights, _Trial] = {}
    point, reader = (recogniser.lm_weight, recogniser.word_penalty), recogniser.reader
    while point not in trials and len(trials) < _SEARCHES:
        weights = point[0] + (_LM_STEPS if lm_weight is None else np.zeros(1))
        penalties = point[1] + (_PENALTY_STEPS if word_penalty is None else np.zeros(1))
        weights = weights[(weights >= 1) | (weights == point[0])]
        options = recogniser.search_options(reader.beam(point[0]), weights=point)
        trying = functools.partial(_trial, recogniser.beam_search(options), reader, weights, penalties)
        trials[point] = trial = parallel.total(trying, speech, "tuning")
        best = min(reversed(trials), key=lambda each: trials[each].errors)
        if point == best:
            point = _suggestion(trial.grid, weights, penalties, point)
        elif abs(point[0] - best[0]) > 2 or abs(point[1] - best[1]) > 10:
            point = (best[0] + (point[0] - best[0]) // 2, best[1] + (point[1] - best[1]) // 10 * 5)
    calibration = Calibration.fit(np.array(trials[best].evidence), np.array(trials[best].right))
    return {"lm_weight": best[0], "word_penalty": best[1], "calibration": calibration}


@dataclass
class _Trial:
    """One search's errors, those of its lattices on the grid, and each word's evidence and whether it was right."""

    errors: int
    grid: np.ndarray
    evidence: list[float]
    right: list[bool]

    def __iadd__(self, other: Self) -> Self:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)
        return self


def _sample(dev: Corpus) -> Corpus:
    """About ``_MINUTES`` of it, or one utterance if they are longer. Its emissions stay in memory."""
    dev = dev.with_utterances(itertools.chain.from_iterable(sample_speakers(dev, _MINUTES)))
    return dev.with_utterances(evenly(list(dev), len(dev) * 60 * _MINUTES / max(dev.durations().sum(), 1)))


def _adapted(decoding: Decoding, speakers: list[Corpus]) -> Speech:
    pairs = (zip(speaker, decoding.emissions(decoding.audio(speaker)[0]), strict=True) for speaker in speakers)
    return [(utterance.words or (), emissions) for own in pairs for utterance, emissions in own]


def _trial(search: Search, reader: Reader, weights: np.ndarray, penalties: np.ndarray, speech: Speech) -> _Trial:
    trial = _Trial(0, np.zeros((len(weights), len(penalties))), [], [])
    for (reference, _), found in zip(speech, search([emissions for _, emissions in speech]), strict=True):
        if not found:
            trial.errors += len(reference)
            continue
        words, evidence = reader.words(lattice := found.lattice())
        heard = [each.word for each in words]
        trial.errors += count_errors(reference, heard)
        trial.grid += _grid_errors(lattice, reference, weights, penalties)
        trial.evidence += evidence.tolist()
        trial.right += _right(reference, heard)
    return trial


def _right(reference: Sequence[str], heard: Sequence[str]) -> list[bool]:
    tokens = Normalisation().tokens
    said, written = (["".join(tokens(word)) or word for word in side] for side in (reference, heard))
    return [edit == "C" for edit in edit_strings([said], [written])[0] if edit != "D"]


def _grid_errors(lattice: Lattice, reference: Sequence[str], weights: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    words, errors = lattice.arcs["word"], {}
    grid = np.empty((len(weights), len(penalties)))
    for place, pair in enumerate(itertools.product(weights.tolist(), penalties.tolist())):
        path = lattice.best_arcs(pair)
        if (key := path.tobytes()) not in errors:
            errors[key] = count_errors(reference, lattice.spell(words[path].tolist()))
        grid.flat[place] = errors[key]
    return grid


def _suggestion(errors: np.ndarray, weights: np.ndarray, penalties: np.ndarray, now: Weights) -> Weights:
    """The best point once each is averaged with its neighbours, as one error is no evidence. Ties favour defaults."""

    def smoothing(size: int) -> np.ndarray:
        kernel = np.exp(-0.5 * (np.subtract.outer(np.arange(size), np.arange(size)) / 1.5) ** 2)
        return kernel / kernel.sum(axis=1, keepdims=True)

    distance = np.hypot((weights[:, None] - DEFAULT_WEIGHTS[0]) / 7, (penalties - DEFAULT_WEIGHTS[1]) / 40)
    cost = smoothing(len(weights)) @ errors @ smoothing(len(penalties)).T + 0.5 * distance**2
    row, column = np.unravel_index(cost.argmin(), cost.shape)
    present = cost[weights == now[0], penalties == now[1]].item()
    gains = present - cost[row, column] > _LEAST_GAIN * present
    return (float(weights[row]), float(penalties[column])) if gains else now
