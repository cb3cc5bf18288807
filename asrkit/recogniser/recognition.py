"""What is read from an utterance's lattice: timed words with confidences, and the best sentences."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from asrkit.alignment import Span, Timing
from asrkit.alignment.timing import place_of
from asrkit.corpus import Utterance
from asrkit.corpus.features.source import FeatureSource
from asrkit.lattice import Choice, Hypotheses, Hypothesis, Lattice, confusion_network, minimum_risk
from asrkit.lattice.calibration import Calibration, evidence_of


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
    """Reads the minimum-risk words if ``mbr``, and else the best path's, from the paths within ``reach`` log odds."""

    mbr: bool
    reach: float
    calibration: Calibration
    shift: float
    nbest: int = 0
    keeps_lattice: bool = False

    def beam(self, lm_weight: float) -> float:
        """The lattice beam that the ``reach`` amounts to."""
        return self.reach * max(lm_weight, 1)

    def text(self, found: Hypotheses | None) -> str:
        """Only the words."""
        if not found:
            return ""
        return " ".join(minimum_risk(self._near(found.lattice())) if self.mbr else found.best())

    def words(self, lattice: Lattice) -> tuple[list[Choice], np.ndarray]:
        """The words, and the evidence for each that is to be calibrated."""
        lattice = self._near(lattice)
        words = confusion_network(lattice, minimise=self.mbr).words()
        return words, evidence_of([each.posterior for each in words], min(self.reach, lattice.beam * lattice.scale))

    def _near(self, lattice: Lattice) -> Lattice:
        beam = self.beam(lattice.lm_weight)
        return lattice.pruned(beam) if lattice.beam > beam else lattice

    def __call__(self, utterance: Utterance, found: Hypotheses | None) -> Recognition:
        seconds = utterance.shape()[1]
        if not found:
            return Recognition((), [], [], Timing([], [], seconds, **place_of(utterance)))
        lattice = replace(found.lattice(), shift=self.shift)
        if isinstance(utterance.source, FeatureSource):
            seconds = round(int(lattice.frames[-1]) * self.shift, 6)
        words, evidence = self.words(lattice)
        confidences = self.calibration(evidence).tolist()
        spans = [Span(word, min(start, seconds), min(end, seconds)) for word, _, start, end in words]
        return Recognition(
            tuple(each.word for each in words),
            confidences,
            lattice.nbest(self.nbest),
            Timing(spans, [], seconds, confidences=confidences, **place_of(utterance)),
            lattice if self.keeps_lattice else None,
        )
