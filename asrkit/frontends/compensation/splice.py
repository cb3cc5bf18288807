"""SPLICE: x̂ = y + Σ_s p(s | y) r_s, where r_s = Σ_t p(s | y_t) (x_t - y_t) / Σ_t p(s | y_t) over stereo frames.

Each training environment has its own GMM of noisy frames y and its own corrections r. An utterance is given those of
the environment that makes it likeliest. Clean speech is one of them, and has no correction.

Droppo, Deng and Acero, "Evaluation of the SPLICE algorithm on the Aurora2 database", Eurospeech 2001.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from asrkit import gmm
from asrkit.chain import parse
from asrkit.conditions import Condition, degrade
from asrkit.corpus import Corpus
from asrkit.corpus.features.source import stored_features
from asrkit.frontends.data import Extractor, TrainingData, sample_speakers
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage
from asrkit.runtime import parallel

_SYNTHETIC = tuple(f"noise('{source}', snr={snr})" for source in ("white", "pink", "car") for snr in (15, 5))
_BLOCK = 4000  # Frames that are worked on at once.


@dataclass(frozen=True)
class Splice(FeatureStage):
    """Add corrections that are learned from the same training speech, clean and degraded.

    The environments are the ``conditions``, one or a tuple. By default they are those of ``train_on``, or else white,
    pink and car noise at 15 and 5 dB. ``smooth`` averages each correction with its neighbours'.
    """

    conditions: str | tuple[str, ...] = ()
    components: int = 128
    smooth: bool = True

    def check(self) -> None:
        self.require(1 <= self.components <= 4096, "components must be 1 to 4096")

    def located(self, folder: Path) -> Self:
        return replace(self, conditions=tuple(str(parse(each, Condition, folder)) for each in self._conditions))

    def files(self) -> list[Path]:
        return [file for each in self._conditions for stage in parse(each, Condition) for file in stage.files()]

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        return replace(layout, altered_by=(*layout.altered_by, self.name))

    def fit(self, data: TrainingData) -> list[dict[str, Any]]:
        self.require(stored_features(data.corpus[0].load()) is None, "it needs audio to degrade. Give the corpus's")
        under = partial(degrade, data.corpus, role="train", rate=data.layout.rate)
        copies = [under(each) for each in self._conditions]
        self.require(all(copy[0].load().clean for copy in copies), "each of its conditions must keep the clean audio")
        copies = copies or [copy for copy in data.copies if copy[0].load().clean] or list(map(under, _SYNTHETIC))
        sources = [(data.before, data.corpus), *((data.enhancing, copy) for copy in copies)]
        return [self._environment(frontend, data.before, copy) for frontend, copy in sources]

    def apply(self, features: Features) -> np.ndarray:
        from scipy.ndimage import correlate1d

        self.require(self.learned is not None, "it must be fitted first. Use asrkit.train or fit_frontend")
        values = features.values
        if not len(values):
            return values

        def likelihood(environment: dict[str, Any]) -> float:
            return sum(environment["noisy"].posteriors(block)[1].sum(dtype=float) for block in _blocks(values))

        best = max(self.learned, key=likelihood)
        shifts = np.concatenate([best["noisy"].posteriors(block)[0] @ best["corrections"] for block in _blocks(values)])
        return values + (correlate1d(shifts, [0.25, 0.5, 0.25], axis=0) if self.smooth else shifts)

    @property
    def _conditions(self) -> tuple[str, ...]:
        given = (self.conditions,) if isinstance(self.conditions, str) else self.conditions
        return tuple(filter(str.strip, given))

    def _environment(self, degraded: Extractor, ideal: Extractor, copy: Corpus) -> dict[str, Any]:
        speakers = sample_speakers(copy, minutes=max(5, self.components / 25))
        noisy, errors = np.concatenate(list(parallel.each(partial(self._stereo, degraded, ideal), speakers)), axis=1)
        self.require(len(noisy) > 0, "the training audio is too short to give any frames")
        mixture = gmm.fit_mixture(noisy, self.components)
        sums, counts = np.zeros(mixture.means.shape), np.full(len(mixture.means), 1e-6)
        for frames, differences in zip(_blocks(noisy), _blocks(errors), strict=True):
            posteriors = mixture.posteriors(frames)[0]
            sums += posteriors.T @ differences
            counts += posteriors.sum(axis=0)
        return {"noisy": mixture, "corrections": (sums / counts[:, None]).astype(np.float32)}

    def _stereo(self, degraded: Extractor, ideal: Extractor, speaker: Corpus) -> np.ndarray:
        """y and x - y, as (2, frames, columns)."""
        heard = [utterance.load() for utterance in speaker]
        noisy = degraded.apply_speaker(heard)
        clean = ideal.apply_speaker([audio.clean or audio for audio in heard])
        pairs = []
        for y, x in zip(noisy, clean, strict=True):
            count = min(len(y.values), len(x.values))  # Rounding can differ between sample rates.
            pairs.append(np.stack([y.values[:count], x.values[:count] - y.values[:count]]))
        return np.concatenate(pairs, axis=1)


def _blocks(frames: np.ndarray) -> Iterator[np.ndarray]:
    return (frames[start : start + _BLOCK] for start in range(0, len(frames), _BLOCK))
