"""Forced alignment of a corpus, with adaptation to its transcripts."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import scipy.sparse

from asrkit.adaptation.pipeline import Pipeline, speaker_batches
from asrkit.alignment.exact import ExactTranscripts
from asrkit.alignment.timing import Timing, fitting, timing_of
from asrkit.chain import Chain, ChainLike
from asrkit.corpus import Corpus, Utterance
from asrkit.corpus.beside import load_transcribed
from asrkit.errors import AsrkitError, listing
from asrkit.frontends.data import evenly
from asrkit.hmm import Emissions, Pronunciations
from asrkit.hmm.fillers import MIN_FIT, SURE_FIT, ForcedPath, force
from asrkit.language import Lexicon, pronounced
from asrkit.runtime import parallel

_log = logging.getLogger(__name__)

_SAMPLE_FRAMES = 6000
_FEW_FRAMES = 2000  # Adapting to less than this of a speaker could make any words fit.


@dataclass(frozen=True, eq=False)
class FrameLabels:
    """Each frame's tied state and phone on the best path, and p(state | the utterance, its words).

    Silence has the phone "". A frame of speech that the words lack has the state -1, no phone and no posteriors.
    """

    states: np.ndarray  # (frames,)
    phones: list[str | None]
    posteriors: scipy.sparse.csr_array  # (frames, states)


@dataclass(frozen=True, eq=False)
class Aligner:
    """Its adaptation stages are given the transcripts that have ``min_fit``."""

    pipeline: Pipeline
    lexicon: Lexicon
    min_fit: float = MIN_FIT

    def reading(self, corpus: Corpus, normalise: ChainLike | None = None) -> tuple[Aligner, Corpus]:
        """This aligner with phones for the corpus's tokens as they are written, and the corpus without lone marks."""
        lexicon, corpus = pronounced(self.lexicon, load_transcribed(corpus), normalise)
        aligner = replace(self, lexicon=lexicon)
        aligner.report_unknown({word for words in corpus.transcripts().values() for word in words})
        return aligner, corpus

    def timings(self, corpus: Corpus, normalise: ChainLike | None = None) -> dict[str, Timing | None]:
        """Each utterance's times, by id: ``None`` if it is too short for its transcript."""
        aligner, corpus = self.reading(corpus, normalise)
        return aligner.each(corpus, aligner.timing)

    def frame_labels(self, corpus: Corpus) -> dict[str, FrameLabels]:
        """Of each utterance whose transcript fits. The others are reported."""
        lexicon, corpus = pronounced(self.lexicon, corpus)
        found = replace(self, lexicon=lexicon).each(corpus, self._labels)
        kept = fitting({name: each and each[0] for name, each in found.items()}, self.min_fit)
        return {name: each[1] for name, each in found.items() if each and name in kept}

    def each[T](self, corpus: Corpus, read: Callable[[Utterance, Emissions, ForcedPath], T]) -> dict[str, T | None]:
        """``read`` of each utterance that has a path."""
        found = dict(parallel.total(partial(_read_speakers, self, read), speaker_batches(corpus), "aligning"))
        return {utterance.id: found[utterance.id] for utterance in corpus}

    def paths(self, speaker: Corpus) -> list[tuple[Emissions, ForcedPath | None]]:
        """Each utterance's emissions after adaptation, and its path.

        Adaptation first takes a sample, and takes it to be exact. If any transcript then fits badly, it starts again.
        """
        audio, transcripts = [utterance.load() for utterance in speaker], self.transcripts(speaker)
        brief = replace(self.pipeline, adapt=Chain(tuple(stage.for_known_words() for stage in self.pipeline.adapt)))
        for pipeline, quick in (brief, True), (self.pipeline, False):
            emissions = pipeline.emissions(audio, partial(self.states, transcripts, exact=quick, sample=quick))
            paths = self._paths(transcripts, emissions)
            if not self.pipeline.adapt or all(path and path.fit >= SURE_FIT for path in paths):
                break
        return list(zip(emissions, paths, strict=True))

    def transcripts(self, speaker: Corpus) -> ExactTranscripts:
        texts = list(speaker.transcripts().values())
        return ExactTranscripts(texts, Pronunciations(self.lexicon, self.pipeline.model.hmm))

    def states(
        self, transcripts: ExactTranscripts, utterances: Sequence[Emissions], exact: bool = False, sample: bool = False
    ) -> list[np.ndarray]:
        """Each frame's state on the best path, or -1 where its transcript does not fit it or is not in the sample."""
        frames, chosen = sum(map(len, utterances)), list(range(len(utterances)))
        if sample and frames > _SAMPLE_FRAMES:
            chosen = evenly(chosen, len(chosen) * _SAMPLE_FRAMES / frames)
        if exact and frames >= _FEW_FRAMES:
            found = transcripts.states(utterances, chosen)
        else:
            found = {index: path.states for index, path in transcripts.paths(utterances).items()}
        for index in set(chosen) - set(found):
            path = force(utterances[index], transcripts.texts[index], self.lexicon)
            if path and path.fit >= self.min_fit:
                found[index] = path.states
        return [found.get(index, np.full(len(each), -1, np.int32)) for index, each in enumerate(utterances)]

    def _paths(self, transcripts: ExactTranscripts, utterances: Sequence[Emissions]) -> list[ForcedPath | None]:
        sure, rows = transcripts.paths(utterances), enumerate(zip(utterances, transcripts.texts, strict=True))
        return [sure.get(index) or force(emissions, words, self.lexicon) for index, (emissions, words) in rows]

    def timing(self, utterance: Utterance, emissions: Emissions, path: ForcedPath) -> Timing:
        return timing_of(path, utterance, emissions.hmm.phones, self.pipeline.frontend.layout.shift)

    def report_unknown(self, words: set[str]) -> None:
        """Name the words that cannot be pronounced. If those are all, that is an error."""
        variants = Pronunciations(self.lexicon, self.pipeline.model.hmm).variants(sorted(words))
        missing = self.lexicon.missing(words)
        if unknown := [word for word, found in variants.items() if not found or word in missing]:
            message = f"{len(unknown)} words have no pronunciation, or need a phone unseen in training"
            if len(unknown) == len(words):
                raise AsrkitError(f"{message}, and the transcripts have no others: {listing(unknown)}")
            _log.warning(f"{message}. They are aligned as any speech: {listing(unknown)}")

    def _labels(self, utterance: Utterance, emissions: Emissions, path: ForcedPath) -> tuple[Timing, FrameLabels]:
        frame, state, weight = path.posteriors()
        posteriors = scipy.sparse.csr_array((weight, (frame, state)), shape=(len(emissions), emissions.hmm.states))
        names = ["", *emissions.hmm.phones, None]
        labels = FrameLabels(path.states, [names[phone] for phone in path.phones.tolist()], posteriors)
        return self.timing(utterance, emissions, path), labels


def _read_speakers[T](
    aligner: Aligner, read: Callable[[Utterance, Emissions, ForcedPath], T], speakers: list[Corpus]
) -> list[tuple[str, T | None]]:
    rows = (row for speaker in speakers for row in zip(speaker, aligner.paths(speaker), strict=True))
    return [(each.id, read(each, emissions, path) if path else None) for each, (emissions, path) in rows]
