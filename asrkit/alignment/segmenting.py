"""Cutting recordings into short utterances, where their speech and their transcripts agree."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from asrkit.adaptation.pipeline import Pipeline, speaker_batches
from asrkit.alignment.forced import Aligner
from asrkit.alignment.hearing import FILLER, Heard, Listener
from asrkit.alignment.matching import common_runs, sure_runs
from asrkit.alignment.pauses import phrases
from asrkit.alignment.segmentation import Segmentation, Stretch, Verdict, misfit_message
from asrkit.alignment.timing import UNTRANSCRIBED_SECONDS
from asrkit.corpus import Corpus, Utterance
from asrkit.corpus.excerpts import Window, frame_seconds, ready_to_cut, windows
from asrkit.errors import AsrkitError
from asrkit.language import Lexicon
from asrkit.runtime import parallel

_WORD_FIT = 0.4  # A word with less is not trusted.
_MARGIN_SECONDS = 0.5  # The most silence at each end of an utterance.
_SILENCE_SECONDS = 5.0  # Less is not listed.
_CHANCE = 0.25  # If no more than this share of both the speech and the text match, that is taken for chance.
_GAPS: dict[tuple[bool, bool], Verdict] = {  # By whether a gap has sound, and whether it has text.
    (True, True): "differs",
    (True, False): "untranscribed",
    (False, True): "unspoken",
    (False, False): "silence",
}


class Windowed(NamedTuple):
    """An utterance of any length that is ready to cut, and the windows of it that are to be heard."""

    utterance: Utterance
    windows: list[Window]

    @staticmethod
    def of(utterance: Utterance) -> Windowed:
        utterance = ready_to_cut(utterance)
        return Windowed(utterance, windows(utterance))


class Piece(NamedTuple):
    """Seconds ``start`` to ``end`` of a recording, with the positions of their words as heard and in the text."""

    start: float
    end: float
    heard: range
    text: range


def segment(aligner: Aligner, corpus: Corpus) -> Segmentation:
    """Report what is left out. If that is everything, it is an error."""
    aligner, corpus = aligner.reading(corpus)
    found = agreeing(aligner.pipeline, aligner.lexicon, list(parallel.each(Windowed.of, corpus, "finding pauses")))
    if not found.corpus:
        raise AsrkitError(f"{misfit_message(found.misfits())}. If so, use a model that suits the audio")
    found.warn()
    return found


def agreeing(pipeline: Pipeline, lexicon: Lexicon, recordings: Sequence[Windowed]) -> Segmentation:
    """The stretches of the recordings' windows that are heard as their transcripts have them."""
    whole = Corpus(each.utterance for each in recordings)
    listener = Listener.of(pipeline, lexicon, Counter(word for each in whole for word in each.words or ()))
    texts = [listener.spelt(each.words or ()) for each in whole]
    parts = [
        replace(part, words=text) for each, text in zip(recordings, texts, strict=True) for part, _ in each.windows
    ]
    heard = dict(parallel.total(listener.hear, speaker_batches(Corpus(parts)), "segmenting"))
    stretches: list[Stretch] = []
    for (utterance, own), text in zip(recordings, texts, strict=True):
        shift = frame_seconds(utterance, pipeline.frontend.layout.shift)
        words = [(start, word) for part, start in own for word in heard[part.id] if not _is_click(word, shift)]
        pieces = list(_pieces(words, text, len({*listener.rivals, *text}), shift))
        matched = sum(len(piece.text) for piece in pieces)
        exact = own[0].utterance is utterance and len(words) == len(text) == matched
        if exact or matched <= _CHANCE * min(len(words), len(text)):
            verdict: Verdict = "kept" if exact else "misfit"
            stretches.append(Stretch(utterance.id, 0.0, utterance.shape()[1], verdict, utterance.words or ()))
        else:
            stretches += _stretches(utterance, pieces, len(words))
    return Segmentation(whole, stretches)


def _is_click(word: Heard, shift: float) -> bool:
    return word.word == FILLER and (word.stop - word.start) * shift < UNTRANSCRIBED_SECONDS


def _pieces(words: list[tuple[float, Heard]], text: Sequence[str], vocabulary: int, shift: float) -> Iterator[Piece]:
    """Each of ``words`` comes with the start of its window."""
    times = np.array([[offset + shift * frame for frame in word[1:5]] for offset, word in words]).reshape(-1, 4)
    starts, ends, earliest, latest = times.T
    opens = np.maximum((earliest + starts) / 2, starts - _MARGIN_SECONDS).round(2)
    closes = np.minimum((ends + latest) / 2, ends + _MARGIN_SECONDS).round(2)
    trusted = [word.word if word.word != FILLER and word.fit >= _WORD_FIT else None for _, word in words]
    for at, place, length in sure_runs(common_runs(trusted, text, vocabulary), len(words), len(text)):
        for run in phrases(starts[at : at + length], ends[at : at + length], 2 * _MARGIN_SECONDS):
            heard = range(at + run.start, at + run.stop)
            yield Piece(
                opens[heard[0]].item(), closes[heard[-1]].item(), heard, range(place + run.start, place + run.stop)
            )


def _stretches(utterance: Utterance, pieces: list[Piece], heard: int) -> Iterator[Stretch]:
    """The pieces and the gaps between them. Text that no piece has goes in the gap after the piece that it follows."""
    seconds, count = utterance.shape()[1], len(utterance.words or ())
    missing = np.arange(count + 1) < count
    for piece in pieces:
        missing[piece.text.start : piece.text.stop] = False
    ends = Piece(0.0, 0.0, range(0), range(0)), Piece(seconds, seconds, range(heard, heard), range(0))
    for before, after in pairwise([ends[0], *pieces, ends[1]]):
        if before.text:
            yield Stretch(utterance.id, before.start, before.end, "kept", _at(utterance, before.text))
        text = range(before.text.stop, before.text.stop + int(missing[before.text.stop :].argmin()))
        missing[text.start : text.stop] = False
        verdict = _GAPS[after.heard.start > before.heard.stop, bool(text)]
        if verdict != "silence" or after.start - before.end >= _SILENCE_SECONDS:
            yield Stretch(utterance.id, before.end, after.start, verdict, _at(utterance, text))


def _at(utterance: Utterance, positions: range) -> tuple[str, ...]:
    return (utterance.words or ())[positions.start : positions.stop]
