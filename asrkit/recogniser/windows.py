"""Decoding long recordings a window at a time, so that memory does not grow with their length."""

import heapq
from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np

from asrkit.alignment import Span, Timing
from asrkit.alignment.timing import place_of
from asrkit.corpus import Corpus, Utterance
from asrkit.corpus.excerpts import ready_to_cut, windows
from asrkit.corpus.features.source import FeatureSource
from asrkit.frontends import Frontend
from asrkit.language import WordAutomaton
from asrkit.lattice import Hypothesis
from asrkit.lattice.lattice import in_sequence
from asrkit.recogniser.recognition import Recognition
from asrkit.runtime import parallel

WHOLE_SECONDS = 120.0
"""A recording up to this long is decoded whole."""


def by_windows[T](
    corpus: Corpus,
    frontend: Frontend,
    language: WordAutomaton,
    decode: Callable[[Corpus], dict[str, T]],
    join: Callable[[Utterance, list[tuple[float, T]]], T],
) -> dict[str, T]:
    """``decode`` of the corpus, where a long utterance's result is the ``join`` of its windows' starts and results.

    A grammar describes the whole utterance, and stored features belong to it, so with either nothing is cut.
    """
    long = [corpus[int(index)] for index in np.flatnonzero(corpus.durations() > WHOLE_SECONDS)]
    long = [each for each in long if not isinstance(each.source, FeatureSource)]
    if not long or not _allows_any_order(language) or any(stage.replaces_audio for stage in frontend.streams[0]):
        return decode(corpus)
    cut = parallel.each(windows, list(map(ready_to_cut, long)), "finding pauses")
    parts = {each.id: own for each, own in zip(long, cut, strict=True)}
    short = (each for each in corpus if each.id not in parts)
    found = decode(corpus.with_utterances([*short, *(part for own in parts.values() for part, _ in own)]))
    found |= {each.id: join(each, [(start, found[part.id]) for part, start in parts[each.id]]) for each in long}
    return {each.id: found[each.id] for each in corpus}


def joined_text(utterance: Utterance, parts: list[tuple[float, str]]) -> str:
    return " ".join(text for _, text in parts if text)


def joined_recognition(count: int, utterance: Utterance, parts: list[tuple[float, Recognition]]) -> Recognition:
    """With the ``count`` best ways to choose one sentence from each window."""
    spans = [
        Span(word, round(offset + start, 6), round(offset + end, 6))
        for offset, each in parts
        for word, start, end in each.timing.words
    ]
    confidences = [sure for _, each in parts for sure in each.confidences]
    timing = Timing(spans, [], utterance.shape()[1], confidences=confidences, **place_of(utterance))
    best: list[tuple[float, Any]] = [(0.0, None)]  # Each score, with a linked list of its sentences, last first.
    for sentences in filter(None, (each.nbest for _, each in parts)):
        longer = ((total + score, (words, link)) for total, link in best for words, score in sentences)
        best = heapq.nlargest(count, longer, key=lambda each: each[0])
    nbest = [Hypothesis(_unlinked(link), total) for total, link in best if link]
    lattices = [(offset, each.lattice) for offset, each in parts if each.lattice]
    lattice = in_sequence(lattices) if lattices else None
    return Recognition(tuple(span.label for span in spans), confidences, nbest, timing, lattice)


def _unlinked(link: Any) -> tuple[str, ...]:
    sentences = []
    while link:
        words, link = link
        sentences.append(words)
    return tuple(chain.from_iterable(reversed(sentences)))


def _allows_any_order(language: WordAutomaton) -> bool:
    return bool(((language.backoff >= 0) | (np.diff(language.first_arc) == len(language.words))).all())
