"""Choosing the LM weight and the word penalty. One decode's lattices are rescored for every pair on a grid."""

import functools
import itertools
from dataclasses import replace

import numpy as np

from asrkit.adaptation.pipeline import speaker_batches
from asrkit.chain import Chain
from asrkit.conditions import Additive, Noise, degrade
from asrkit.corpus import Corpus
from asrkit.frontends.data import sample_speakers
from asrkit.lattice import Lattice
from asrkit.recogniser.decoding import Decoding
from asrkit.recogniser.recogniser import Recogniser
from asrkit.recogniser.settings import Settings
from asrkit.runtime import parallel
from asrkit.scoring import count_errors
from asrkit.search import BeamSearch

DEFAULT_WEIGHTS = 14.0, 0.0
_LM_STEPS = np.arange(-7, 8) * 1.0
_PENALTY_STEPS = np.arange(-8, 9) * 5.0
_LATTICE_BEAM = 100.0
_MINUTES = 12
_ROUNDS = 3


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


def tune(
    recogniser: Recogniser, dev: Corpus, lm_weight: float | None, word_penalty: float | None
) -> tuple[float, float]:
    """The weights with the fewest errors on ``dev``. One that is given stays as it is."""
    dev = dev.with_utterances(itertools.chain.from_iterable(sample_speakers(dev, _MINUTES)))
    speakers = [speaker for batch in speaker_batches(dev) for speaker in batch]
    decoding, options = recogniser.decoding(), recogniser.search_options(_LATTICE_BEAM)
    for _ in range(_ROUNDS):
        weights = options.lm_weight + (_LM_STEPS if lm_weight is None else np.zeros(1))
        penalties = options.word_penalty + (_PENALTY_STEPS if word_penalty is None else np.zeros(1))
        weights = weights[(weights >= 1) | (weights == lm_weight)]
        decoding = replace(decoding, search=BeamSearch(recogniser.network, options))
        errors = parallel.total(functools.partial(_errors, decoding, weights, penalties), speakers, "tuning")
        row, column = _choose(errors, weights, penalties)
        best = float(weights[row]), float(penalties[column])
        # Lattices made far from the best weights may lack its paths.
        if (
            abs(best[0] - options.lm_weight) < _LM_STEPS[-2]
            and abs(best[1] - options.word_penalty) < _PENALTY_STEPS[-2]
        ):
            break
        options = replace(options, lm_weight=best[0], word_penalty=best[1])
    return best


def _errors(decoding: Decoding, weights: np.ndarray, penalties: np.ndarray, speaker: Corpus) -> np.ndarray:
    errors = np.zeros((len(weights), len(penalties)))
    lattices = decoding.search(decoding.emissions([utterance.load() for utterance in speaker]))
    for utterance, lattice in zip(speaker, lattices, strict=True):
        if isinstance(lattice, Lattice):
            count = functools.cache(functools.partial(count_errors, utterance.words or ()))
            errors += [[count(lattice.best((weight, penalty))) for penalty in penalties] for weight in weights]
    return errors


def _choose(errors: np.ndarray, weights: np.ndarray, penalties: np.ndarray) -> tuple[int, int]:
    """The best point once each is averaged with its neighbours, as one error is no evidence. Ties favour defaults."""

    def smoothing(size: int) -> np.ndarray:
        kernel = np.exp(-0.5 * (np.subtract.outer(np.arange(size), np.arange(size)) / 1.5) ** 2)
        return kernel / kernel.sum(axis=1, keepdims=True)

    distance = np.hypot((weights[:, None] - DEFAULT_WEIGHTS[0]) / 7, (penalties - DEFAULT_WEIGHTS[1]) / 40)
    cost = smoothing(len(weights)) @ errors @ smoothing(len(penalties)).T + 0.5 * distance**2
    row, column = np.unravel_index(cost.argmin(), cost.shape)
    return int(row), int(column)
