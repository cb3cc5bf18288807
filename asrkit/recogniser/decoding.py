"""Decoding a corpus: each speaker's first passes, if there is adaptation, and the final search."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from asrkit.adaptation.pipeline import Pipeline, speaker_batches
from asrkit.adaptation.stage import Guesser
from asrkit.corpus import Audio, Corpus, Utterance
from asrkit.errors import listing
from asrkit.hmm import Emissions, Pronunciations, best_states, build_graphs
from asrkit.language import Lexicon
from asrkit.lattice import Hypotheses, Search
from asrkit.recogniser.bandwidth import lacks_band
from asrkit.runtime import parallel

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Decoding:
    """All that decoding needs. ``upper_band`` is the training audio's level, in dB.

    In a ``large`` task, first passes are made as cheap as adaptation allows.
    """

    pipeline: Pipeline
    lexicon: Lexicon
    search: Search
    upper_band: float
    large: bool = False

    def run[T](self, corpus: Corpus, read: Callable[[Utterance, Hypotheses | None], T]) -> dict[str, T]:
        """``read`` of each utterance and its hypotheses, which are ``None`` if there is no path."""
        rows = (
            parallel.total(partial(_decode_speakers, self, read), speaker_batches(corpus), "decoding") if corpus else []
        )
        if narrow := [name for name, _, _, lacking in rows if lacking]:
            _log.warning(
                f"{len(narrow)} of {len(corpus)} utterances lack the bandwidth of the model's "
                f"{self.pipeline.frontend.source.rate} Hz audio, so expect errors: {listing(narrow, 5)}. "
                "Train on audio like theirs, or extend them with fe_bwe"
            )
        report_failures([name for name, _, failed, _ in rows if failed], len(corpus))
        found = {name: result for name, result, _, _ in rows}
        return {utterance.id: found[utterance.id] for utterance in corpus}

    def audio(self, speaker: Corpus) -> tuple[list[Audio], list[bool]]:
        """Each utterance as the front end takes it, and whether it lacks the model's bandwidth."""
        given, frontend = [utterance.load() for utterance in speaker], self.pipeline.frontend
        if frontend.any_rate:
            return given, [False] * len(given)
        audio = [each.resampled(frontend.source.rate) for each in given]
        return audio, [lacks_band(each, own.rate, self.upper_band) for each, own in zip(audio, given, strict=True)]

    def emissions(self, speaker: Sequence[Audio]) -> Sequence[Emissions]:
        """After adaptation to the words of the first passes."""
        return self.pipeline.emissions(speaker, (_Thrifty if self.large else _FirstPass)(self.search, self.lexicon))


@dataclass(frozen=True, eq=False)
class _FirstPass(Guesser):
    search: Search
    lexicon: Lexicon

    def __call__(self, utterances: Sequence[Emissions]) -> list[np.ndarray]:
        return list(map(self._states, utterances, self.search(utterances, first_pass=True), strict=True))

    def _states(self, emissions: Emissions, found: Hypotheses | None) -> np.ndarray:
        if not found:
            return np.full(len(emissions), -1, np.int32)
        return best_states(emissions, build_graphs([found.best()], Pronunciations(self.lexicon, emissions.hmm)))


class _Thrifty(_FirstPass):
    """Searches only evenly spaced utterances, if they are enough."""

    def roughly(self, utterances: Sequence[Emissions], frames: float = np.inf) -> list[np.ndarray]:
        chosen = range(0, len(utterances), max(round(sum(map(len, utterances)) / frames), 1))
        guesses = self.search([utterances[index] for index in chosen], first_pass=True)
        found = dict(zip(chosen, guesses, strict=True))
        return [self._states(each, found.get(index)) for index, each in enumerate(utterances)]


def report_failures(failed: list[str], count: int) -> None:
    """Name the utterances, of ``count`` in all, that have no path."""
    if failed:
        _log.warning(
            f"{len(failed)} of {count} utterances have no words, as they are shorter than any that the "
            f"language allows or no path survived the search: {listing(failed)}"
        )


def _decode_speakers[T](
    decoding: Decoding, read: Callable[[Utterance, Hypotheses | None], T], speakers: list[Corpus]
) -> list[tuple[str, T, bool, bool]]:
    rows = []
    for speaker in speakers:
        audio, narrow = decoding.audio(speaker)
        found = zip(speaker, decoding.search(decoding.emissions(audio)), narrow, strict=True)
        rows += [(utterance.id, read(utterance, each), each is None, lacking) for utterance, each, lacking in found]
    return rows
