"""Decoding one speaker's utterances: features, any adaptation passes, and the final search."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from asrkit.adaptation.stage import Adaptation, FirstPass, View
from asrkit.chain import Chain
from asrkit.corpus import Corpus
from asrkit.errors import AsrkitError
from asrkit.frontends import Features, Frontend
from asrkit.frontends.data import speaker_groups
from asrkit.frontends.streams.weighting import Weighting, stream_weights
from asrkit.hmm import Pronunciations, build_graphs
from asrkit.recogniser.bandwidth import lacks_band
from asrkit.runtime import parallel
from asrkit.search import Decoder, Lattice, Network, SearchOptions
from asrkit.training import Acoustics


@dataclass(frozen=True, eq=False)
class Listener:
    """Turns audio into what the acoustic model scores."""

    frontend: Frontend
    acoustics: Acoustics
    upper_band: float
    weights: Chain[Weighting] = field(default_factory=Chain)

    def views(self, speaker: Corpus) -> tuple[list[View], list[str]]:
        """Each utterance's view before adaptation, and the ids of those that lack the model's bandwidth."""
        features, narrow = self.features(speaker)
        return list(map(self.view, features)), narrow

    def features(self, speaker: Corpus) -> tuple[list[Features], list[str]]:
        """As :meth:`views`, but the front end's own output."""
        audio, narrow = [utterance.load() for utterance in speaker], []
        if not self.frontend.any_rate:
            rates = [each.rate for each in audio]
            audio = [each.resampled(self.frontend.source.rate) for each in audio]
            narrow = [
                each.id for each, rate in zip(audio, rates, strict=True) if lacks_band(each, rate, self.upper_band)
            ]
        return self.frontend.apply_speaker(audio), narrow

    def adapted(self, views: list[View], adapt: Chain[Adaptation], first_pass: FirstPass) -> list[View]:
        """One speaker's ``views`` after each stage of ``adapt``."""
        for stage in adapt:
            views = stage.adapt(views, self.acoustics, self.frontend.layout, first_pass)
        return views

    def view(self, features: Features) -> View:
        """One utterance's features, projected and weighted."""
        frames, model, projection = features.values, self.acoustics.model, self.acoustics.projection
        if frames.shape[1] != self.acoustics.columns:
            raise AsrkitError(
                f"{features.audio.id}: the front end gave {frames.shape[1]} columns, but the model was trained on "
                f"{self.acoustics.columns}. A test front end must end as the model's does, deltas included"
            )
        frames = projection.apply(frames, np.array([0, len(frames)])) if projection else frames
        return View(frames, lambda: model, stream_weights(self.weights, features))


@dataclass(frozen=True, eq=False)
class Passes:
    """All that decoding needs."""

    listener: Listener
    adapt: Chain[Adaptation]
    pronunciations: Pronunciations
    network: Network
    options: SearchOptions
    _idle: list[Decoder] = field(default_factory=list)

    def decode(self, speaker: Corpus) -> tuple[list[Lattice | None], list[str]]:
        """Each utterance's lattice, or ``None`` if it has no path; and the ids of those that lack bandwidth."""
        views, narrow = self.listener.views(speaker)
        return self._search(self.listener.adapted(views, self.adapt, self._first_pass), self.options), narrow

    def _first_pass(self, views: list[View]) -> list[np.ndarray]:
        quick = replace(
            self.options, beam=0.75 * self.options.beam, max_active=self.options.max_active / 4, lattice_beam=0
        )
        transcripts = [lattice.best() if lattice else None for lattice in self._search(views, quick)]
        return best_states(views, transcripts, self.pronunciations)

    def _search(self, views: list[View], options: SearchOptions) -> list[Lattice | None]:
        runs = parallel.chunks([len(view.frames) for view in views], 2000, 10_000)
        found = parallel.each(partial(self._search_run, options), [views[run.start : run.stop] for run in runs])
        return [lattice for part in found for lattice in part]

    def _search_run(self, options: SearchOptions, views: list[View]) -> list[Lattice | None]:
        try:
            decoder = self._idle.pop()
        except IndexError:
            decoder = Decoder(self.network)
        lattices = [decoder.search(view.model(), view.frames, options, view.weights) for view in views]
        self._idle.append(decoder)
        return lattices


def speaker_batches(corpus: Corpus) -> list[list[Corpus]]:
    """The corpus as runs of speakers, each enough work to hand to a thread."""
    groups, durations = speaker_groups(corpus), corpus.durations()
    runs = parallel.chunks([durations[group].sum() for group in groups], 15, 300)
    return [[corpus.subset(groups[index]) for index in run] for run in runs]


def best_states(
    views: list[View], transcripts: list[tuple[str, ...] | None], pronunciations: Pronunciations
) -> list[np.ndarray]:
    """Each frame's state on the best path through its transcript; -1 where there is no transcript or no path."""
    graphs = (None if words is None else build_graphs([words], pronunciations) for words in transcripts)
    return list(map(View.best_states, views, graphs))
