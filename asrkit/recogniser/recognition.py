"""What is read from an utterance's lattice: timed words with confidences, and the best sentences."""

from dataclasses import dataclass, field, replace
from typing import Any

from asrkit.alignment import Span, Timing
from asrkit.alignment.timing import place_of
from asrkit.corpus import Utterance
from asrkit.corpus.features.source import FeatureSource
from asrkit.lattice import Hypotheses, Hypothesis, Lattice, confusion_network


@dataclass(frozen=True)
class Recognition:
    """One utterance's words, each with a confidence from 0 to 1, and the best word sequences in order.

    ``timing`` has the words' times, but no phones.
    """

    words: tuple[str, ...]
    confidences: list[float]
    nbest: list[Hypothesis]
    timing: Timing = field(repr=False)
    lattice: Lattice | None = field(default=None, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """As JSON data."""
        return {
            "text": " ".join(self.words),
            "confidences": [round(each, 4) for each in self.confidences],
            "times": [[start, end] for _, start, end in self.timing.words],
            "nbest": [{"text": " ".join(words), "score": round(score, 3)} for words, score in self.nbest],
        }


@dataclass(frozen=True)
class Reader:
    """Makes recognitions. Their confidences come from the paths within ``beam``, however wide the lattice is."""

    shift: float
    beam: float
    nbest: int
    keeps_lattice: bool

    def __call__(self, utterance: Utterance, found: Hypotheses | None) -> Recognition:
        seconds = utterance.shape()[1]
        if not found:
            return Recognition((), [], [], Timing([], [], seconds, **place_of(utterance)))
        lattice = replace(found.lattice(), shift=self.shift)
        if isinstance(utterance.source, FeatureSource):
            seconds = round(int(lattice.frames[-1]) * self.shift, 6)
        words = confusion_network(lattice.pruned(self.beam), minimise=False).words()
        confidences = [each.posterior for each in words]
        spans = [Span(word, min(start, seconds), min(end, seconds)) for word, _, start, end in words]
        return Recognition(
            tuple(each.word for each in words),
            confidences,
            lattice.nbest(self.nbest),
            Timing(spans, [], seconds, confidences=confidences, **place_of(utterance)),
            lattice if self.keeps_lattice else None,
        )
