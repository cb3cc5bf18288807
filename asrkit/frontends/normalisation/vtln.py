"""Vocal tract length normalisation (Lee and Rose, 1998): S'(f) = S(w(f)), where w(f) = α f up to a knee.

From the knee, w runs straight to the top of the band. The spectrum between two filters is read from its cosine series,
so a warp is a linear map of the energies or of their cepstra (Umesh, Zolnay and Ney, 2005).

A speaker's α is the likeliest under one GMM of warped training speech (Wegmann and others, 1996), so no transcript is
needed. The GMM sees the louder half of the frames, as cepstra of mean 0 and variance 1: otherwise the warp that shrinks
them most would win. A prior keeps α near 1 for a speaker who says only a word.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from asrkit import gmm
from asrkit.dsp.filterbank import CosineTransform, FilterBank
from asrkit.frontends.data import TrainingData
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage

_KNEE = 0.85  # Of the band's top.
_WARPS = 21
_ROUNDS = 3
_MOST_FRAMES = 1000  # Of a speaker's, evenly drawn. The warp has settled by then.
_LEAST_FRAMES = 10
_FRAME_WEIGHT = 0.1  # Against the prior, as neighbouring frames say much the same.
_SPREAD = 0.06  # The prior's deviation of log α.


@dataclass(frozen=True)
class Vtln(FeatureStage):
    """Warp each speaker's frequencies by a factor within 1 ± ``limit``, noted as "warp": over 1 for a high voice.

    It is chosen by a GMM of ``components`` Gaussians, in training and test alike.
    """

    takes = ("logmel", "cepstral")

    limit: float = 0.2
    components: int = 32

    def check(self) -> None:
        self.require(0 < self.limit <= 0.4, "limit must be over 0, and at most 0.4")
        self.require(2 <= self.components <= 1024, "components must be 2 to 1024")

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        self.require(layout.orders == 1, "put it before deltas")
        self.require(layout.band is None, "a warp moves speech between sub-bands, so it cannot be used in one")
        known = layout.bank is not None and (layout.domain == "logmel" or layout.dct is not None)
        self.require(known, "it needs to know the filters. Put it after logmel, mfcc, plp, pncc or gfcc")
        self.require(len(self._maps(layout)[0][0]) >= 4, "it needs at least 4 filters or cepstra")
        return layout

    def fit(self, data: TrainingData) -> dict[str, np.ndarray]:
        """The GMM and the training speakers' warps are estimated in turn."""
        speakers = [self._candidates(np.concatenate(each), data.layout) for each in data.speakers(minutes=15)]
        speakers = [each for each in speakers if each.size]
        self.require(bool(speakers), "the training audio is too short: no speaker has 20 frames")
        chosen = [_WARPS // 2] * len(speakers)
        for _ in range(_ROUNDS):
            frames = np.concatenate([each[index] for each, index in zip(speakers, chosen, strict=True)])
            mixture = gmm.fit_mixture(frames, self.components, iterations=2)
            chosen = [self._likeliest(each, mixture) for each in speakers]
        return {name: getattr(mixture, name) for name in ("first", "weights", "means", "variances")}

    def apply_speaker(self, utterances: list[Features]) -> list[Features]:
        self.require(self.learned is not None, "it must be fitted first. Use asrkit.train or fit_frontend")
        if not utterances:
            return []
        layout = utterances[0].layout
        candidates = self._candidates(np.concatenate([each.values for each in utterances]), layout)
        index = self._likeliest(candidates, gmm.Mixtures(**self.learned)) if candidates.size else _WARPS // 2
        matrix, notes = self._maps(layout)[0][index], {"warp": float(self._warps[index])}
        results = []
        for each in utterances:
            values = np.hstack([each.values[:, : len(matrix)] @ matrix.T, each.values[:, len(matrix) :]])
            results.append(replace(each, values=values, notes=each.notes | notes))
        return results

    @property
    def _warps(self) -> np.ndarray:
        return 1 + self.limit * np.linspace(-1, 1, _WARPS)

    def _maps(self, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
        return _maps(layout.bank, layout.dct if layout.domain == "cepstral" else None, tuple(self._warps))

    def _candidates(self, frames: np.ndarray, layout: Layout) -> np.ndarray:
        """What the GMM would see under each warp, as (warps, frames, cepstra). Too few frames give none."""
        loudness, scored = layout.loudness(frames), self._maps(layout)[1]
        assert loudness is not None
        loud = np.sort(np.argsort(loudness, kind="stable")[len(frames) // 2 :])
        if len(loud) < _LEAST_FRAMES:
            return np.empty(0)
        frames = frames[loud[:: -(-len(loud) // _MOST_FRAMES)], : scored.shape[2]]
        cepstra = (frames - frames.mean(axis=0, dtype=float).astype(np.float32)) @ scored.mT
        return cepstra / np.sqrt(np.square(cepstra).mean(axis=1, keepdims=True) + 1e-12)

    def _likeliest(self, candidates: np.ndarray, mixture: gmm.Mixtures) -> int:
        fits = np.array([mixture.posteriors(frames)[1].sum(dtype=float) for frames in candidates])
        return int(np.argmax(_FRAME_WEIGHT * fits - 0.5 * (np.log(self._warps) / _SPREAD) ** 2))


@lru_cache(maxsize=16)
def _maps(bank: FilterBank, dct: CosineTransform | None, warps: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
    """For each warp, the matrix that gives the warped features, and the one that gives their first cepstra."""
    filters, centres, top = bank.filters, bank.centres, bank.centres[-1]
    series, matrices = CosineTransform(filters, filters).matrix, []
    for warp in warps:
        knee = _KNEE * top / max(warp, 1)
        places = np.interp(np.interp(centres, [0, knee, top], [0, warp * knee, top]), centres, np.arange(filters))
        terms = np.cos(np.pi * np.outer(places + 0.5, np.arange(filters)) / filters)
        matrices.append(terms * np.sqrt((1 + (np.arange(filters) > 0)) / filters) @ series)
    maps = np.array(matrices, np.float32)
    if dct:
        maps = dct.matrix @ maps @ dct.inverse
    return maps, maps[:, :13] if dct else series[:13] @ maps
