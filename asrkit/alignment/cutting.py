"""Cutting long training recordings into utterances, from which alone the ladder's flat start can learn.

A seed model learns from the short utterances and, if those are too few, from a rough alignment of some long ones. It
segments a sample of the long ones, and a better model learns from what agrees. The last such model segments them all.
"""

import logging
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from asrkit.adaptation.pipeline import Pipeline
from asrkit.alignment.pauses import phrases
from asrkit.alignment.segmentation import Segmentation, Stretch, misfit_message
from asrkit.alignment.segmenting import Windowed, agreeing
from asrkit.chain import Chain, parse
from asrkit.corpus import Corpus, Utterance
from asrkit.corpus.excerpts import LONG_SECONDS, excerpt, frame_seconds, ready_to_cut
from asrkit.corpus.features.source import FeatureSource
from asrkit.errors import AsrkitError, listing
from asrkit.frontends import FeatureStage, Frontend, fit_frontend
from asrkit.frontends.data import evenly
from asrkit.language import Lexicon
from asrkit.runtime import parallel
from asrkit.runtime.cache import Cache
from asrkit.training import TrainingOptions
from asrkit.training.blocks import Block, FrameStore, extract_blocks
from asrkit.training.ladder import Ladder
from asrkit.training.reestimation import MOST_FAILURES
from asrkit.training.rough_alignment import STARTS, Start, rough_words

_log = logging.getLogger(__name__)

_FRONTEND, _RATE = "mfcc | cms | deltas", 16000
_SEED_SECONDS = 1200.0  # The speech for the first models.
_ROUNDS = (1800.0, False), (3600.0, True)  # The speech for each later model, and whether it has LDA+MLLT.
_ROUGH_SECONDS = 600.0  # Of a longer recording, only the two ends are aligned roughly.
_GOOD_SHARE = 0.5  # If so many of the words are kept, no other start is tried.


def cut_long(
    corpus: Corpus, lexicon: Lexicon, options: TrainingOptions, chain: Chain[FeatureStage], cache: Cache
) -> Corpus:
    """``corpus`` with each long utterance as the short ones in which its speech and its transcript agree.

    Audio is heard as MFCCs, so that every front end gets the same utterances. Stored features go through ``chain``.
    """
    is_long = (corpus.durations() > LONG_SECONDS) & np.array([bool(each.words) for each in corpus])
    short, long = (corpus.subset(np.flatnonzero(chosen)) for chosen in (~is_long, is_long))
    if not long:
        return corpus
    if not any(isinstance(each.source, FeatureSource) for each in corpus):
        if any(stage.replaces_audio for stage in chain):
            if short.durations().sum() > long.durations().sum():
                return corpus  # The flat start has enough short ones.
            raise AsrkitError(
                f"{listing(each.id for each in long)}: a recording of over {LONG_SECONDS:g} s is cut for training, and "
                "its pieces would have no features. Give the features as the corpus, or cut it with: asrkit segment"
            )
        chain = parse(_FRONTEND, FeatureStage, built_in=True)
    long, plan = Corpus(map(ready_to_cut, long)), Frontend.declared(chain, min(int(corpus.rates().min()), _RATE))
    options = TrainingOptions("word", options.states) if options.units == "word" else TrainingOptions("monophone")
    make = partial(_stretches, short, long, lexicon, options, plan)
    found = Segmentation(long, [Stretch(*each) for each in cache.fetch("cuts", (corpus, lexicon, options, plan), make)])
    lost = sum(each.end for each in found.left_out if each.verdict == "misfit")
    if lost > MOST_FAILURES * corpus.durations().sum():
        raise AsrkitError(misfit_message(found.misfits()))
    found.warn()
    _log.warning(f"{len(long)} long training recordings were cut where their speech and text agree: {found}")
    return corpus.with_utterances([*short, *found.corpus])


@dataclass(frozen=True, eq=False)
class _Seeding:
    short: list[Utterance]  # These are in every model's data.
    lexicon: Lexicon
    options: TrainingOptions
    frontend: Frontend

    def trained(self, pieces: Sequence[Utterance], **changes: Any) -> Pipeline:
        options = replace(self.options, iterations=12, **changes)
        blocks = self._blocks([*self.short, *pieces])
        ladder = Ladder([blocks], self.lexicon, self.frontend.layouts, options, FrameStore())
        return Pipeline(self.frontend, Chain(), ladder.climb(Cache(None), None).model, Chain())

    def _blocks(self, utterances: list[Utterance]) -> list[Block]:
        return extract_blocks([(self.frontend, Corpus(utterances))], FrameStore(), Cache(None))

    def from_scratch(self, long: list[Utterance]) -> Pipeline:
        """A model of what agrees in ``long``, from the first start that does well, or else from the best."""
        recordings, trials = list(parallel.each(Windowed.of, long)), []
        for start in STARTS:
            trials.append(self._trial(recordings, list(self._rough_pieces(long, start))))
            if trials[-1][0] >= _GOOD_SHARE:
                break
        _, recordings, pieces = max(trials, key=lambda trial: trial[0])
        if not pieces and not self.short:
            raise AsrkitError(misfit_message([each.id for each in long]))
        model = self.trained(pieces)
        agreed = agreeing(model, self.lexicon, recordings).corpus if recordings else []
        return self.trained(agreed) if agreed else model

    def _trial(
        self, recordings: list[Windowed], rough: list[list[tuple[float, Utterance]]]
    ) -> tuple[float, list[Windowed], list[Utterance]]:
        """The share of the words that is kept, and the recordings that fit their text with their rough pieces.

        A model would hear even a wrong text in the audio that it learned it from. So this one learns from every second
        window, and is tried on the others.
        """
        learned = [
            piece
            for recording, own in zip(recordings, rough, strict=True)
            for middle, piece in own
            if bisect_right([window.start for window in recording.windows], middle) % 2
        ]
        if not learned:
            return 0.0, [], []
        others = [each._replace(windows=each.windows[1::2] or each.windows) for each in recordings]
        found = agreeing(self.trained(learned), self.lexicon, others)
        fitting = [index for index, each in enumerate(recordings) if each.utterance.id not in found.misfits()]
        pieces = [piece for index in fitting for _, piece in rough[index]]
        return 2 * found.share, [recordings[index] for index in fitting], pieces

    def _rough_pieces(self, long: list[Utterance], start: Start) -> Iterator[list[tuple[float, Utterance]]]:
        """For each recording, its pieces and their middles."""
        blocks = [self._blocks([each])[0] for each in long]
        found = rough_words(blocks, self.lexicon, self.frontend.layout, self.options.units == "word", start)
        for utterance, positions in zip(long, found, strict=True):
            yield list(_pieces(utterance, positions, frame_seconds(utterance, self.frontend.layout.shift)))


def _pieces(utterance: Utterance, positions: np.ndarray, shift: float) -> Iterator[tuple[float, Utterance]]:
    """``positions`` has each frame's place in the transcript, or -1."""
    if not len(frames := np.flatnonzero(positions >= 0)):
        return
    words = utterance.words or ()
    first = np.searchsorted(positions[frames], np.arange(len(words) + 1))
    starts, ends = shift * frames[first[:-1]], shift * (frames[first[1:] - 1] + 1)
    cuts = np.r_[0, (ends[:-1] + starts[1:]) / 2, shift * len(positions)]
    for run in phrases(starts, ends, pause=0.3, longest=8):
        start, end = float(max(cuts[run.start], starts[run[0]] - 1)), float(min(cuts[run.stop], ends[run[-1]] + 1))
        yield (start + end) / 2, replace(excerpt(utterance, start, end), words=words[run.start : run.stop])


def _stretches(
    short: Corpus, long: Corpus, lexicon: Lexicon, options: TrainingOptions, plan: Frontend
) -> list[Stretch]:
    recordings = list(parallel.each(Windowed.of, long, "training: finding pauses"))
    heard = Corpus([*short, *(window.utterance for each in recordings for window in each.windows)])
    seed_short, seed_long = _seed_data(short, long, lexicon)
    seeding = _Seeding(seed_short, lexicon, options, fit_frontend(plan, heard, [heard], Cache(None)))
    model = seeding.from_scratch(seed_long) if seed_long else seeding.trained([])
    for seconds, lda in _ROUNDS if options.units != "word" else ():
        share = seconds / long.durations().sum()
        sample = [each._replace(windows=evenly(each.windows, share * len(each.windows))) for each in recordings]
        if pieces := agreeing(model, lexicon, sample).corpus:
            model = seeding.trained(pieces, units="triphone", lda=lda)
    return agreeing(model, lexicon, recordings).stretches


def _seed_data(short: Corpus, long: Corpus, lexicon: Lexicon) -> tuple[list[Utterance], list[Utterance]]:
    """The shortest utterances and then long ones, until there is enough speech and each phone is in it."""
    chosen: tuple[list[Utterance], list[Utterance]] = [], []
    seen, seconds = set[str](), 0.0
    vocabulary = {word for corpus in (short, long) for each in corpus for word in each.words or ()}
    phones_of = {word: {phone for each in lexicon.pronunciations(word) for phone in each} for word in vocabulary}
    for corpus, own in zip((short, long), chosen, strict=True):
        for index in np.argsort(corpus.durations(), kind="stable").tolist():
            for each in _ends(corpus[index]):
                phones = set[str]().union(*map(phones_of.__getitem__, each.words or ()))
                if seconds < _SEED_SECONDS or not phones <= seen:
                    own.append(each)
                    seen, seconds = seen | phones, seconds + each.shape()[1]
    return chosen


def _ends(utterance: Utterance) -> list[Utterance]:
    """A recording; or, if it is very long, its two ends, each with its share of the words."""
    words, seconds, part = utterance.words or (), utterance.shape()[1], _ROUGH_SECONDS / 2
    if seconds <= _ROUGH_SECONDS or not (count := int(len(words) * part / seconds)):
        return [utterance]
    first, last = excerpt(utterance, 0, part), excerpt(utterance, seconds - part, seconds)
    return [replace(first, words=words[:count]), replace(last, words=words[-count:])]
