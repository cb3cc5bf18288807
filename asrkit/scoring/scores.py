"""An error rate pooled over utterances, with everything that it was counted from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from asrkit.errors import AsrkitError
from asrkit.scoring.alignment import Alignment
from asrkit.scoring.bootstrap import has_enough_speakers, rate_interval
from asrkit.scoring.normalisation import UNITS, Normalisation
from asrkit.scoring.notebook import score_html


@dataclass(frozen=True, repr=False)
class Score:
    """Rates are fractions. ``missing`` names the utterances that had no hypothesis, and so count as deletions."""

    utterances: tuple[Alignment, ...]
    normalisation: Normalisation
    missing: tuple[str, ...] = ()

    @cached_property
    def _edits(self) -> str:
        return "".join([utterance.edits for utterance in self.utterances])

    @property
    def substitutions(self) -> int:
        return self._edits.count("S")

    @property
    def deletions(self) -> int:
        return self._edits.count("D")

    @property
    def insertions(self) -> int:
        return self._edits.count("I")

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def reference_length(self) -> int:
        return len(self._edits) - self.insertions

    @property
    def error_rate(self) -> float:
        """Errors for each reference token. If every reference is empty it is the number of insertions, as in jiwer."""
        return self.errors / max(self.reference_length, 1)

    @cached_property
    def sentence_errors(self) -> int:
        return sum(1 for utterance in self.utterances if utterance.edits.strip("CO"))

    @property
    def sentence_error_rate(self) -> float:
        return self.sentence_errors / len(self.utterances)

    @cached_property
    def interval(self) -> tuple[float, float]:
        """The error rate's 95% interval."""
        return rate_interval(self.utterances)

    @property
    def resampled(self) -> str:
        """What the interval resamples: ``"speakers"`` or ``"utterances"``."""
        return "speakers" if has_enough_speakers(self.utterances) else "utterances"

    @property
    def measure(self) -> str:
        """``"WER"``, ``"CER"`` or ``"MER"`` (mixed error rate)."""
        return UNITS[self.normalisation.unit][0]

    def by_speaker(self) -> dict[str, Score]:
        """Each speaker's score, in order of name. Utterances with no speaker come under ``"unknown"``."""
        return dict(sorted(self._split(lambda utterance: utterance.speaker or "unknown").items()))

    def by_group(self, groups: Mapping[str, Iterable[str]]) -> dict[str, Score]:
        """The score of each named group of ids that has any of these utterances."""
        names = {utterance: name for name, ids in groups.items() for utterance in ids}
        found = self._split(lambda utterance: names.get(utterance.id, ""))
        return {name: found[name] for name in groups if name in found}

    def _split(self, name_of: Callable[[Alignment], str]) -> dict[str, Score]:
        groups, missing = defaultdict(list), set(self.missing)
        for utterance in self.utterances:
            groups[name_of(utterance)].append(utterance)
        return {
            name: type(self)(tuple(group), self.normalisation, tuple(one.id for one in group if one.id in missing))
            for name, group in groups.items()
        }

    def worst(self, count: int | None = None) -> list[Alignment]:
        """The utterances with errors, most errors first."""
        return sorted((one for one in self.utterances if one.errors), key=lambda one: -one.errors)[:count]

    def confusions(self, correct: bool = False) -> Counter[tuple[str, str]]:
        """Counts of ``(reference token, hypothesis token)``, with ``""`` for the empty side of a deletion or insertion.

        ``correct=True`` adds the tokens that were right: the diagonal of a confusion matrix.
        """
        wanted = "CSDI" if correct else "SDI"
        return Counter(
            (said, heard) for utterance in self.utterances for edit, said, heard in utterance.steps() if edit in wanted
        )

    def to_dict(self) -> dict[str, Any]:
        """The totals, ready for JSON."""
        counts = ("errors", "substitutions", "deletions", "insertions", "reference_length", "error_rate")
        return {name: getattr(self, name) for name in counts} | {
            "interval": list(self.interval),
            "resampled": self.resampled,
            "sentences": len(self.utterances),
            "sentence_errors": self.sentence_errors,
            "sentence_error_rate": self.sentence_error_rate,
            "missing_hypotheses": len(self.missing),
            "unit": self.normalisation.unit,
            "normalisation": str(self.normalisation),
        }

    def __repr__(self) -> str:
        low, high = self.interval
        return (
            f"{self.measure} {self.error_rate:.2%} (95% interval {low:.2%} to {high:.2%}): "
            f"errors {self.errors:,} / {UNITS[self.normalisation.unit][1]} {self.reference_length:,}; "
            f"substitutions {self.substitutions:,}, deletions {self.deletions:,}, insertions {self.insertions:,}"
        )

    def _repr_html_(self) -> str:
        return score_html(repr(self), self.worst())


def pool(scores: Iterable[Score]) -> Score:
    """One score for several folds or seeds. Repeats of an id are resampled together, not as fresh evidence."""
    parts = list(scores)
    if len({part.normalisation for part in parts}) != 1:
        raise AsrkitError("pool needs one or more scores, all with the same unit and normalisation")
    return Score(
        tuple(utterance for part in parts for utterance in part.utterances),
        parts[0].normalisation,
        tuple(name for part in parts for name in part.missing),
    )
