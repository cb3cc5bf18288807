"""Recognising speech with a language model that expects its transcript.

The model is an n-gram of the transcript alone. Where the speech follows the text, the search follows it too, wherever
in the text that is. Where the speech clearly differs, other words or a filler win.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import NamedTuple, Self

import numpy as np

from asrkit.adaptation.pipeline import Pipeline
from asrkit.corpus import Corpus
from asrkit.hmm import Emissions, Pronunciations
from asrkit.hmm.fillers import UNKNOWN_PHONES, ForcedPath, WithFillers, force, with_fillers
from asrkit.language import Lexicon, estimate_ngrams
from asrkit.language.spelling import MARKERS
from asrkit.search import BeamSearch, SearchOptions, build_network

FILLER = "<speech>"
"""The word that is heard for speech or sound that is no word of the text."""

_SEARCH = SearchOptions(lm_weight=10, word_penalty=0, beam=120, max_active=500)
_FILLER_COST = 3.0  # For each frame, so that it wins only where no word will do.
_RIVALS = 200  # So many of the corpus's commonest words may be heard even where the transcript lacks them.
_LEAST_SPEECH = 0.35
_ADAPTATION_FRAMES = 5000  # As much speech as a first pass needs to decode.


class Heard(NamedTuple):
    """A word's frames; those of the pauses around it, which end at any other sound; and the share that fit it."""

    word: str
    start: int
    stop: int
    earliest: int
    latest: int
    fit: float


@dataclass(frozen=True, eq=False)
class Listener:
    """Hears utterances whose words are spelt as by :meth:`spelt`."""

    pipeline: Pipeline
    lexicon: Lexicon  # Of just the words that may be heard.
    spellings: dict[str, str]
    rivals: tuple[str, ...]

    @classmethod
    def of(cls, pipeline: Pipeline, lexicon: Lexicon, words: Counter[str]) -> Self:
        """For a corpus that has each of ``words`` so many times. Those that sound alike are heard as the commonest."""
        variants = Pronunciations(lexicon, pipeline.model.hmm).variants(list(words))
        by_sound: dict[frozenset[tuple[int, ...]], str] = {}
        spellings = {
            word: by_sound.setdefault(frozenset(variants[word]), word)
            for word, _ in words.most_common()
            if variants[word] and word in lexicon and word.lower() not in MARKERS
        }
        entries = [(word, phones) for word in by_sound.values() for phones in lexicon.pronunciations(word)]
        heard = replace(Lexicon.from_entries([*entries, (FILLER, UNKNOWN_PHONES)]), breaks=lexicon.breaks)
        return cls(pipeline, heard, spellings, tuple(by_sound.values())[:_RIVALS])

    def spelt(self, words: Sequence[str]) -> tuple[str, ...]:
        """``words`` as they would be heard. One that cannot be pronounced is the filler."""
        return tuple(self.spellings.get(word, FILLER) for word in words)

    def hear(self, speakers: list[Corpus]) -> list[tuple[str, list[Heard]]]:
        """Each utterance's id and words, after adaptation to its speaker.

        One with few words may be music, which would have misled the adaptation. Each such is heard again apart.
        """
        rows: dict[str, list[Heard]] = {}
        for speaker in speakers:
            found = self._together(speaker)
            odd = [index for index, words in enumerate(found.values()) if _spoken_share(words) < _LEAST_SPEECH]
            groups = [[index] for index in odd]
            if len(odd) >= len(speaker) / 5:
                groups.append(sorted(set(range(len(speaker))) - set(odd)))
            for group in groups:
                if 0 < len(group) < len(speaker):
                    again = self._together(speaker.subset(group))
                    found |= {name: max(found[name], words, key=_spoken_share) for name, words in again.items()}
            rows |= found
        return list(rows.items())

    def _together(self, speaker: Corpus) -> dict[str, list[Heard]]:
        texts, found = list(speaker.transcripts().values()), {}
        emissions = self.pipeline.emissions([each.load() for each in speaker], partial(self._states, texts, {}))
        for utterance, text, own in zip(speaker, texts, emissions, strict=True):
            words = self._decoded(text, own)
            found[utterance.id] = _heard(words, path) if (path := force(own, words, self.lexicon, decoded=True)) else []
        return found

    def _decoded(self, text: tuple[str, ...], emissions: Emissions) -> tuple[str, ...]:
        found = _search(self, text)([WithFillers(emissions.loaded(), _FILLER_COST)])[0]
        return found.best() if found else (FILLER,)

    def _states(
        self, texts: list[tuple[str, ...]], decoded: dict[int, tuple[str, ...]], utterances: Sequence[Emissions]
    ) -> list[np.ndarray]:
        """A first pass over enough of the utterances. Later ones align the words that it left in ``decoded``."""
        found, speech = [np.full(len(each), -1, np.int32) for each in utterances], 0
        for index in sorted(range(len(texts)), key=lambda index: index % 4):
            if speech < _ADAPTATION_FRAMES:
                if index not in decoded:
                    decoded[index] = self._decoded(texts[index], utterances[index])
                if path := force(utterances[index], decoded[index], self.lexicon, decoded=True):
                    found[index], speech = path.states, speech + int((path.phones > 0).sum())
        return found


@lru_cache(maxsize=8)
def _search(listener: Listener, text: tuple[str, ...]) -> BeamSearch:
    """The fewer the different words, the longer a history must be to tell its place in the text."""
    vocabulary = {FILLER, *listener.rivals, *text}
    order = 2 + math.ceil(math.log(len(text) + 1, len(vocabulary) + 1))
    language = estimate_ngrams([text or [FILLER]], order, vocabulary).automaton()
    pronunciations = Pronunciations(listener.lexicon, with_fillers(listener.pipeline.model.hmm))
    return BeamSearch(build_network(pronunciations, language), _SEARCH)


def _spoken_share(words: list[Heard]) -> float:
    """Of the frames that are not silence, those that fit a word."""
    fitting = sum((each.stop - each.start) * each.fit for each in words if each.word != FILLER)
    return fitting / sum(each.stop - each.start for each in words) if words else 0.0


def _heard(words: Sequence[str], path: ForcedPath) -> list[Heard]:
    """The words on ``path``, with a filler also for any speech that it leaves between them."""
    keys = np.where(path.untranscribed, len(words), path.words)
    cuts = np.flatnonzero(np.diff(keys, prepend=-2, append=-2))
    starts, stops = (each[keys[cuts[:-1]] >= 0].tolist() for each in (cuts[:-1], cuts[1:]))
    names, rows = [*words, FILLER], zip(starts, stops, [0, *stops], [*starts[1:], len(keys)], strict=False)
    return [Heard(names[keys[row[0]]], *row, float(path.fitting[row[0] : row[1]].mean())) for row in rows]
