"""Work on speech whose words are known: their times, and adapting a model to it."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.adaptation.stage import Adaptation, View
from asrkit.adaptation.supervised import UPDATES
from asrkit.alignment.timing import Span, Timing
from asrkit.chain import Chain
from asrkit.corpus import Corpus, Utterance
from asrkit.corpus.audio.recording import Segment
from asrkit.corpus.features.source import FeatureSource
from asrkit.errors import AsrkitError, listing, unknown
from asrkit.gmm import Occupancy
from asrkit.hmm import AcousticModel, Pronunciations
from asrkit.hmm.emissions import GaussianEmissions
from asrkit.hmm.fillers import MIN_FIT, ForcedPath, force
from asrkit.recogniser.passes import Listener, speaker_batches
from asrkit.runtime import parallel
from asrkit.training import Acoustics
from asrkit.training.reestimation import Totals, statistics

_log = logging.getLogger(__name__)

_UNTRANSCRIBED_SECONDS = 0.3  # Less speech than this is not listed.


@dataclass(frozen=True, eq=False)
class Aligner:
    """A recogniser without its language. Its adaptation stages are given the transcripts that have ``min_fit``."""

    listener: Listener
    adapt: Chain[Adaptation]
    pronunciations: Pronunciations
    min_fit: float = MIN_FIT

    def timings(self, corpus: Corpus) -> dict[str, Timing | None]:
        """Each utterance's times, by id: ``None`` if it is too short for its transcript."""
        spoken = {word for words in corpus.transcripts().values() for word in words}
        variants = self.pronunciations.variants(sorted(spoken))
        missing = self.pronunciations.lexicon.missing(spoken)
        if unspoken := [word for word, found in variants.items() if not found or word in missing]:
            message = f"{len(unspoken)} words have no pronunciation, or need a phone unseen in training"
            if len(unspoken) == len(spoken):
                raise AsrkitError(f"{message}, and the transcripts have no others: {listing(unspoken)}")
            _log.warning(f"{message}. They are aligned as any speech: {listing(unspoken)}")
        found = dict(parallel.total(partial(_timings, self), speaker_batches(corpus), "aligning"))
        return {utterance.id: found[utterance.id] for utterance in corpus}

    def adapted(self, corpus: Corpus, method: str) -> Acoustics:
        """The acoustic models after each update of ``method``, such as "mllr | map".

        Transcripts are judged after a first MLLR, as a right one may fit badly before it.
        """
        names = [name.strip().lower() for name in method.split("|")]
        if wrong := [name for name in names if name not in UPDATES]:
            raise unknown("adaptation method", wrong[0], UPDATES)
        corpus.transcripts()
        aligner = replace(self, min_fit=0)
        first = aligner.updated(corpus, "mllr")
        kept = fitting(first.timings(corpus), self.min_fit)
        if len(kept) == len(corpus) and names[0] == "mllr":
            aligner, names = first, names[1:]
        for name in names:
            aligner = aligner.updated(corpus.with_utterances(each for each in corpus if each.id in kept), name)
        return aligner.listener.acoustics

    def updated(self, corpus: Corpus, name: str) -> "Aligner":
        """This aligner after one update of its acoustic models."""
        acoustics, changes = self.listener.acoustics, {}
        for which in ("model", "adaptive") if acoustics.adaptive else ("model",):
            model = getattr(acoustics, which)
            work = partial(_statistics, self if which == "adaptive" else replace(self, adapt=Chain()), model)
            totals = parallel.total(work, speaker_batches(corpus), f"adapting: {name}")
            pairs = zip(model.streams, totals.streams, strict=True)
            changes[which] = replace(model, streams=tuple(UPDATES[name](*p, model.tying.silent) for p in pairs))
        return replace(self, listener=replace(self.listener, acoustics=replace(acoustics, **changes)))

    def views(self, speaker: Corpus) -> list[View]:
        """Each utterance's view, after adaptation."""
        return self.listener.adapted(self.listener.views(speaker)[0], self.adapt, partial(self.states, speaker))

    def states(self, speaker: Corpus, views: list[View]) -> list[np.ndarray]:
        """Each frame's state on the best path, or -1 where its transcript does not fit it."""
        return [
            path.states if path and path.fit >= self.min_fit else np.full(len(view.frames), -1, np.int32)
            for view, path in zip(views, map(self.path, speaker, views), strict=True)
        ]

    def path(self, utterance: Utterance, view: View) -> ForcedPath | None:
        model = view.model()
        emissions = GaussianEmissions(model.packed, view.frames, model.stream_weights(view.weights))
        return force(emissions, utterance.words or (), self.pronunciations, model.transitions)

    def timing(self, utterance: Utterance, view: View) -> Timing | None:
        """The utterance's times, if it has a path."""
        if not (path := self.path(utterance, view)):
            return None
        seconds, shift = utterance.shape()[1], self.listener.frontend.layout.shift
        if isinstance(utterance.source, FeatureSource):
            seconds = round(len(path.words) * shift, 6)

        def span(label: str, start: int, stop: int) -> Span:
            return Span(label, round(start * shift, 6), min(round(stop * shift, 6), seconds))

        said, phones = utterance.words or (), self.pronunciations.lexicon.phones
        untranscribed = []
        for start, stop in _runs(path.nodes, path.phones < 0):
            speech = start + np.flatnonzero(path.untranscribed[start:stop])
            if len(speech) * shift >= _UNTRANSCRIBED_SECONDS:
                untranscribed.append(span("", int(speech[0]), int(speech[-1]) + 1))
        return Timing(
            [span(said[path.words[run[0]]], *run) for run in _runs(path.words, path.words >= 0)],
            [span(phones[path.phones[run[0]] - 1], *run) for run in _runs(path.nodes, path.phones > 0)],
            seconds,
            round(path.fit, 4),
            untranscribed,
            **_place(utterance),
        )


def fitting(timings: Mapping[str, Timing | None], min_fit: float) -> dict[str, Timing]:
    """Those that have ``min_fit``. The others are reported, and so is speech that a transcript lacks."""
    kept = {name: timing for name, timing in timings.items() if timing and timing.fit >= min_fit}
    if misfits := [name for name in timings if name not in kept]:
        reasons = (f"{name} ({f'fit {each.fit:.2f}' if (each := timings[name]) else 'too short'})" for name in misfits)
        message = (
            f"{len(misfits)} of {len(timings)} utterances are left out. These transcripts do not fit their audio: "
            f"{listing(reasons)}. Correct them, or use a model that suits the audio"
        )
        if not kept:
            raise AsrkitError(message)
        _log.warning(message)
    gaps = [f"{name} ({start:.1f} to {end:.1f} s)" for name in kept for _, start, end in kept[name].untranscribed]
    if gaps:
        _log.warning(f"{len(gaps)} stretches of speech are not in their transcripts: {listing(gaps)}")
    return kept


def _runs(keys: np.ndarray, wanted: np.ndarray) -> Iterator[tuple[int, int]]:
    cuts = [0, *(np.flatnonzero(np.diff(keys)) + 1).tolist(), len(keys)]
    return (run for run in pairwise(cuts) if wanted[run[0]])


def _place(utterance: Utterance) -> dict[str, Any]:
    """Where the utterance is in its recording. One that a condition has padded or sped up is no longer in any."""
    source = utterance.source
    if not isinstance(source, Segment) or abs(utterance.shape()[1] - source.seconds) > 0.001:
        return {}
    part = source.seconds < replace(source, start=0, end=None).seconds
    name = source.recording_id or ("_".join(Path(source.recording.path).stem.split()) if part else "")
    return {"recording": name, "channel": source.channel_name or "1", "offset": source.start}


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
