"""Word-level likelihood recombination: S(x, w) = Σ_b α_b log p(x_b | w, band b's own HMMs).

Each band is trained alone and finds its own best path through each word, so the bands need not keep in step.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from asrkit.frontends import Features
from asrkit.hmm import Emissions, GaussianEmissions, Graphs, Hmm, Pronunciations, align, build_graphs
from asrkit.language import Lexicon, WordAutomaton
from asrkit.multiband.ranking import Listing, Ranking
from asrkit.multiband.sentences import list_sentences
from asrkit.runtime.archive import expect, storable
from asrkit.training.acoustic_model import AcousticModel, Adapt, FirstPass, GaussianModel, Weights

_NO_PRUNING = 1e30


@dataclass(frozen=True, eq=False)
class BandEmissions(Emissions):
    """One utterance in every band. For alignment, it is the band ``shown``."""

    bands: tuple[GaussianEmissions, ...]
    weights: np.ndarray
    shown: int = 0

    @property
    def hmm(self) -> Hmm:  # type: ignore[override]
        return self.bands[self.shown].hmm

    def __len__(self) -> int:
        return len(self.bands[self.shown])

    def loaded(self) -> GaussianEmissions:
        return self.bands[self.shown].loaded()


@storable("band_models", "bands")
@dataclass(frozen=True, eq=False)
class BandModels(AcousticModel):
    """A model for each stream of the front end. Its ``hmm``, and so its times, are the first's."""

    bands: tuple[GaussianModel, ...]

    def __post_init__(self) -> None:
        expect(len(self.bands) > 1, "streams and their models")
        history = [
            {**entry, "stage": f"stream {number}: {entry['stage']}"}
            for number, band in enumerate(self.bands, 1)
            for entry in band.history
        ]
        left_out = sorted({name for band in self.bands for name in band.left_out})
        vars(self).update(hmm=self.bands[0].hmm, history=history, left_out=left_out)

    def sizes(self) -> dict[str, int]:
        return {name: sum(band.sizes()[name] for band in self.bands) for name in self.bands[0].sizes()}

    def parts(self) -> Sequence[GaussianModel]:
        return self.bands

    def with_parts(self, parts: Sequence[Any]) -> BandModels:
        return BandModels(tuple(parts))

    def emissions(
        self, speaker: Sequence[Features], weights: Weights, adapt: Sequence[Adapt], first_pass: FirstPass
    ) -> list[BandEmissions]:
        """Each band is adapted in turn, to the words that all the bands choose together."""
        by_band = [[band.unadapted(each.streams[index]) for each in speaker] for index, band in enumerate(self.bands)]

        def joined(index: int, own: Any) -> list[BandEmissions]:
            rows = zip(*by_band[:index], own, *by_band[index + 1 :], strict=True)
            return [BandEmissions(row, np.asarray(each), index) for row, each in zip(rows, weights, strict=True)]

        def band_pass(index: int, own: Sequence[Emissions]) -> list[np.ndarray]:
            return first_pass(joined(index, own))

        for stage in adapt:
            for index, band in enumerate(self.bands):
                by_band[index] = stage(
                    by_band[index], band, speaker[0].streams[index].layout, partial(band_pass, index)
                )
        return joined(0, by_band[0])

    def search(
        self, lexicon: Lexicon, language: WordAutomaton, lm_weight: float, word_penalty: float
    ) -> SentenceSearch:
        allowed = list_sentences(language)
        graphs = [
            [build_graphs([words], Pronunciations(lexicon, band.hmm)) for words in allowed] for band in self.bands
        ]
        return SentenceSearch(Listing(list(allowed), np.array([*allowed.values()]), lm_weight, word_penalty), graphs)


@dataclass(frozen=True, eq=False)
class SentenceSearch:
    """Scores every sentence in every band, with no pruning."""

    listing: Listing
    graphs: list[list[Graphs]]  # by band, then sentence

    def __call__(self, utterances: Sequence[Any], first_pass: bool = False) -> list[Ranking | None]:
        """A band has no say if it has no weight or no sentence fits it."""
        scores = np.array(
            list(map(_scores, zip(*(each.bands for each in utterances), strict=True), self.graphs, strict=True))
        )
        weights = np.array([each.weights for each in utterances]).T
        counted = (weights > 0) & np.isfinite(scores).any(axis=2)
        totals = np.einsum("bu,bus->us", weights, np.where(counted[..., None], scores, 0))
        return [
            Ranking(self.listing, row, each.bands[band], self.graphs[band])
            if heard.any() and np.isfinite(row).any()
            else None
            for each, row, heard, band in zip(utterances, totals, counted.T, counted.argmax(axis=0), strict=True)
        ]


def _scores(utterances: Sequence[GaussianEmissions], graphs: list[Graphs]) -> np.ndarray:
    """The log likelihood of each utterance's best path through each graph, as (utterances, graphs).

    They are kept with the first utterance, since a band stays as it is while the others are adapted.
    """
    if (known := vars(utterances[0]).get("sentence_scores")) is not None:
        return known
    parts = []
    for model, run in groupby((each.loaded() for each in utterances), lambda each: each.model):
        values = [each.frames for each in run]
        frames, starts = np.concatenate(values), np.cumsum([0, *map(len, values)])
        repeated = (graph.subset([0] * len(values)) for graph in graphs)
        parts.append([align(model, frames, starts, graph, beam=_NO_PRUNING).log_likelihoods for graph in repeated])
    return vars(utterances[0]).setdefault("sentence_scores", np.hstack(parts).T)
