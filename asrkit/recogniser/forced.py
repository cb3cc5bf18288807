"""Work on speech whose words are known: their times, and adapting a model to it."""

import logging
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from asrkit import parallel
from asrkit.chain import Chain
from asrkit.corpus import Corpus, Utterance
from asrkit.corpus.feature_source import FeatureSource
from asrkit.errors import AsrkitError, listing, unknown
from asrkit.gmm import Occupancy
from asrkit.hmm import AcousticModel, Pronunciations, build_graphs
from asrkit.hmm.tying import PHONE
from asrkit.recogniser.passes import Listener, best_states, speaker_batches
from asrkit.recogniser.timing import Span, Timing
from asrkit.training import Acoustics, Adaptation, View
from asrkit.training.reestimation import Totals, statistics
from asrkit.training.supervised import UPDATES

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Aligner:
    """A recogniser without its language. Its adaptation stages are given the true words."""

    listener: Listener
    adapt: Chain[Adaptation]
    pronunciations: Pronunciations

    def timings(self, corpus: Corpus) -> dict[str, Timing]:
        """The times in each utterance that can be aligned, by id. The others are reported."""
        spoken = (word for words in corpus.transcripts().values() for word in words)
        if missing := self.pronunciations.lexicon.missing(spoken):
            _log.warning(f"{len(missing)} words of the transcripts are not in the model's lexicon: {listing(missing)}")

        found = dict(parallel.total(partial(_timings, self), speaker_batches(corpus), "aligning"))
        self._report(corpus, [utterance for utterance in corpus if found[utterance.id] is None])
        return {utterance.id: timing for utterance in corpus if (timing := found[utterance.id])}

    def adapted(self, corpus: Corpus, method: str) -> Acoustics:
        """The acoustic models after each update of ``method``, such as "mllr | map"."""
        names = [name.strip().lower() for name in method.split("|")]
        if wrong := [name for name in names if name not in UPDATES]:
            raise unknown("adaptation method", wrong[0], UPDATES)
        aligner, timed = self, self.timings(corpus)
        corpus = corpus.with_utterances(each for each in corpus if each.id in timed)
        for name in names:
            acoustics, changes = aligner.listener.acoustics, {}
            for which in ("model", "adaptive") if acoustics.adaptive else ("model",):
                model = getattr(acoustics, which)
                work = partial(_statistics, aligner if which == "adaptive" else replace(aligner, adapt=Chain()), model)
                totals = parallel.total(work, speaker_batches(corpus), f"adapting: {name}")
                pairs = zip(model.streams, totals.streams, strict=True)
                changes[which] = replace(model, streams=tuple(UPDATES[name](*p, model.tying.silent) for p in pairs))
            aligner = replace(aligner, listener=replace(aligner.listener, acoustics=replace(acoustics, **changes)))
        return aligner.listener.acoustics

    def views(self, speaker: Corpus) -> list[View]:
        """Each utterance's view, after adaptation."""
        return self.listener.adapted(self.listener.views(speaker)[0], self.adapt, partial(self.states, speaker))

    def states(self, speaker: Corpus, views: list[View]) -> list[np.ndarray]:
        """Each frame's state on the best path through its transcript."""
        return best_states(views, [utterance.words for utterance in speaker], self.pronunciations)

    def timing(self, utterance: Utterance, view: View) -> Timing | None:
        """The utterance's times, if it has a path."""
        words, graph = utterance.words or (), build_graphs([utterance.words or ()], self.pronunciations)
        alignment = view.align(graph)
        if not len(alignment.slots):
            return None
        nodes = alignment.path(len(view.frames)) // self.pronunciations.tying.roots.shape[1]
        seconds, shift = utterance.shape()[1], self.listener.frontend.layout.shift
        if isinstance(utterance.source, FeatureSource):
            seconds = round(len(nodes) * shift, 6)

        def spans(keys: np.ndarray, labels: np.ndarray, names: tuple[str, ...] | list[str]) -> list[Span]:
            cuts = [0, *(np.flatnonzero(np.diff(keys)) + 1).tolist(), len(keys)]
            return [
                Span(names[labels[start]], round(start * shift, 6), min(round(stop * shift, 6), seconds))
                for start, stop in pairwise(cuts)
                if labels[start] >= 0
            ]

        phones = spans(nodes, graph.contexts[nodes, PHONE] - 1, self.pronunciations.lexicon.phones)
        return Timing(spans(graph.word[nodes], graph.word[nodes], words), phones, seconds)

    def _report(self, corpus: Corpus, failed: list[Utterance]) -> None:
        if not failed:
            return
        variants = self.pronunciations.variants(sorted({word for each in failed for word in each.words or ()}))
        message = f"{len(failed)} of {len(corpus)} utterances cannot be aligned"
        if misfits := [each.id for each in failed if all(variants[word] for word in each.words or ())]:
            message += f". These transcripts do not fit their audio: {listing(misfits)}"
        if unspoken := [word for word, found in variants.items() if not found]:
            message += f". These words have no pronunciation, or need a phone unseen in training: {listing(unspoken)}"
        if len(failed) == len(corpus):
            raise AsrkitError(message)
        _log.warning(message)


def _timings(aligner: Aligner, speakers: list[Corpus]) -> list[tuple[str, Timing | None]]:
    pairs = (pair for speaker in speakers for pair in zip(speaker, aligner.views(speaker), strict=True))
    return [(utterance.id, aligner.timing(utterance, view)) for utterance, view in pairs]


def _statistics(aligner: Aligner, model: AcousticModel, speakers: list[Corpus]) -> Totals:
    frames, states = [], []
    for speaker in speakers:
        views = aligner.views(speaker)
        frames += [view.frames for view in views]
        states += aligner.states(speaker, views)
    return Totals(statistics(model, np.concatenate(frames), Occupancy.of(np.concatenate(states))))
