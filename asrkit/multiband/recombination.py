"""Word-level likelihood recombination: S(x, w) = Σ_b α_b log p(x_b | w, band b's own HMMs).

Each band is trained alone and finds its own best path through each word, so the bands need not keep in step.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from itertools import groupby
from typing import Any

import numpy as np
from scipy.special import softmax

from asrkit.adaptation.stage import View
from asrkit.alignment.timing import Timing
from asrkit.corpus import Corpus, CorpusLike
from asrkit.errors import AsrkitError
from asrkit.frontends import Frontend
from asrkit.frontends.streams.weighting import stream_weights
from asrkit.hmm import Graphs, align, build_graphs
from asrkit.hmm.fillers import MIN_FIT
from asrkit.language import WordAutomaton
from asrkit.recogniser.passes import best_states
from asrkit.recogniser.recogniser import Recogniser
from asrkit.runtime.archive import expect, storable
from asrkit.search import Hypothesis
from asrkit.training import Acoustics

MOST_SENTENCES = 2000
_NO_PRUNING = 1e30

Sentences = dict[tuple[str, ...], float]


@dataclass(frozen=True, eq=False)
class Ranking:
    """Every sentence's score for one utterance. It answers as a :class:`~asrkit.search.Lattice` does."""

    sentences: list[tuple[str, ...]]
    scores: np.ndarray
    lm_weight: float

    def best(self) -> tuple[str, ...]:
        return self.sentences[self.scores.argmax()]

    def nbest(self, count: int) -> list[Hypothesis]:
        order = np.argsort(-self.scores, kind="stable")[: min(count, np.isfinite(self.scores).sum())]
        return [Hypothesis(self.sentences[index], float(self.scores[index])) for index in order]

    def confidences(self) -> list[float]:
        """For each of the best words, the posterior of the sentences that have it in the same place."""
        posteriors = softmax(self.scores / max(self.lm_weight, 1))
        return [
            min(float(posteriors @ [words[place : place + 1] == (word,) for words in self.sentences]), 1.0)
            for place, word in enumerate(self.best())
        ]


@storable
@dataclass(frozen=True, eq=False, repr=False)
class WordRecombiner(Recogniser):
    """A recogniser for each stream of the front end. ``acoustics`` are the first's, and ``others`` the rest's."""

    others: tuple[Acoustics, ...] = ()

    def __post_init__(self) -> None:
        expect(len(self.bands) == len(self.frontend.streams) > 1, "streams and their models")

    @cached_property
    def bands(self) -> list[Recogniser]:
        """Each stream's recogniser, which also works alone."""
        shared = {field.name: getattr(self, field.name) for field in fields(Recogniser)}
        own: list[dict[str, Any]] = [
            {
                "frontend": one_stream(self.frontend, index),
                "test_frontend": self.test_frontend and one_stream(self.test_frontend, index),
                "acoustics": acoustics,
            }
            for index, acoustics in enumerate((self.acoustics, *self.others))
        ]
        return [Recogniser(**shared | each) for each in own]

    def align(self, corpus: CorpusLike, *, min_fit: float = MIN_FIT, jobs: int | None = None) -> dict[str, Timing]:
        """Each stream has its own times. These are the first's: the full band, or else the lowest."""
        return self.bands[0].align(corpus, min_fit=min_fit, jobs=jobs)

    def adapted(self, corpus: CorpusLike, method: str = "mllr | map", *, jobs: int | None = None) -> Recogniser:
        first, *others = (band.adapted(corpus, method, jobs=jobs).acoustics for band in self.bands)
        return replace(self, acoustics=first, others=tuple(others))

    @property
    def history(self) -> list[dict[str, Any]]:
        return [
            {**entry, "stage": f"stream {number}: {entry['stage']}"}
            for number, band in enumerate(self.bands, 1)
            for entry in band.history
        ]

    def summary(self) -> dict[str, float]:
        parts = [band.summary() for band in self.bands]
        return parts[0] | {size: sum(part[size] for part in parts) for size in ("states", "gaussians")}

    def passes(self, lattice_beam: float = 0.0) -> Any:
        allowed = list_sentences(self.language)
        priors = [self.lm_weight * weight + self.word_penalty * len(words) for words, weight in allowed.items()]
        graphs = [[build_graphs([words], band.pronunciations) for words in allowed] for band in self.bands]
        return BandPasses(self, list(allowed), np.array(priors), graphs)


@dataclass(frozen=True, eq=False)
class BandPasses:
    """Stands in for :class:`Passes`: every sentence is scored in every band, with no search."""

    recogniser: WordRecombiner
    sentences: list[tuple[str, ...]]
    priors: np.ndarray  # (sentences,)
    graphs: list[list[Graphs]]  # by band, then sentence

    def decode(self, speaker: Corpus) -> tuple[list[Ranking | None], list[str]]:
        """Each utterance's ranking, or ``None`` if no sentence fits; and the ids of those that lack bandwidth."""
        recogniser, bands = self.recogniser, self.recogniser.bands
        features, narrow = recogniser.listener.features(speaker)
        weights = np.array([stream_weights(recogniser.weights, each) for each in features]).T
        views = [[band.listener.view(each.streams[index]) for each in features] for index, band in enumerate(bands)]
        scores = np.array(list(map(_scores, views, self.graphs)))
        for stage in recogniser.adapt:
            for index, band in enumerate(bands):
                first_pass = partial(self._first_pass, scores, weights, index)
                views[index] = stage.adapt(views[index], band.acoustics, band.listener.frontend.layout, first_pass)
                scores[index] = _scores(views[index], self.graphs[index])
        return self._rank(scores, weights), narrow

    def _first_pass(self, scores: np.ndarray, weights: np.ndarray, index: int, views: list[View]) -> list[np.ndarray]:
        """One band's states for the words that all the bands choose together."""
        scores[index] = _scores(views, self.graphs[index])
        transcripts = [ranking.best() if ranking else None for ranking in self._rank(scores, weights)]
        return best_states(views, transcripts, self.recogniser.bands[index].pronunciations)

    def _rank(self, scores: np.ndarray, weights: np.ndarray) -> list[Ranking | None]:
        """``scores`` are (bands, utterances, sentences). A band has no say if it has no weight or no word fits it."""
        heard = (weights > 0) & np.isfinite(scores).any(axis=2)
        totals = np.einsum("bu,bus->us", weights, np.where(heard[..., None], scores, 0)) + self.priors
        return [
            Ranking(self.sentences, row, self.recogniser.lm_weight) if some and np.isfinite(row).any() else None
            for row, some in zip(totals, heard.any(axis=0), strict=True)
        ]


def one_stream(frontend: Frontend, index: int) -> Frontend:
    """The front end that gives just one of the streams."""
    return Frontend(frontend.source, (frontend.streams[index],))


def list_sentences(language: WordAutomaton) -> Sentences:
    """Every sentence of a small, finite language, with its log probability."""
    found: Sentences = {}
    begun: list[tuple[tuple[str, ...], float, int]] = [((), 0.0, language.start)]
    for _ in range(0 if (language.backoff >= 0).any() else MOST_SENTENCES):
        if not begun:
            return found
        ended = ((words, weight + float(language.final_weight[state])) for words, weight, state in begun)
        found |= {words: weight for words, weight in ended if weight > -np.inf}
        arcs = [range(*language.first_arc[state : state + 2]) for _, _, state in begun]
        if len(found) + sum(map(len, arcs)) > MOST_SENTENCES:
            break
        begun = [
            (
                (*words, language.words[language.arc_word[arc]]),
                weight + language.arc_weight[arc],
                language.arc_next[arc],
            )
            for (words, weight, _), own in zip(begun, arcs, strict=True)
            for arc in own
        ]
    raise AsrkitError(
        f'recombine = "word" scores every sentence in every band, so it needs isolated words or a grammar of at most '
        f'{MOST_SENTENCES} sentences. For connected speech, use recombine = "frame"'
    )


def _scores(views: list[View], graphs: list[Graphs]) -> np.ndarray:
    """The log likelihood of each view's best path through each graph, as (views, graphs)."""
    parts = []
    for model, run in groupby(views, lambda view: view.model()):
        values = [view.frames for view in run]
        frames, starts = np.concatenate(values), np.cumsum([0, *map(len, values)])
        repeated = (graph.subset([0] * len(values)) for graph in graphs)
        parts.append([align(model, frames, starts, graph, beam=_NO_PRUNING).log_likelihoods for graph in repeated])
    return np.hstack(parts).T
