"""What any way of decoding gives."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from asrkit.hmm import Emissions


class Hypothesis(NamedTuple):
    """A word sequence and its total log score."""

    words: tuple[str, ...]
    score: float


class Hypotheses(Protocol):
    """The word sequences that were found for one utterance."""

    def best(self) -> tuple[str, ...]:
        """The best words."""

    def nbest(self, count: int) -> list[Hypothesis]:
        """Up to ``count`` different word sequences, best first."""

    def confidences(self) -> list[float]:
        """For each of the best words, how sure it is, from 0 to 1."""


class Search(Protocol):
    """A way of decoding. A ``first_pass`` only feeds adaptation, so it may be quicker and rougher."""

    def __call__(self, utterances: Sequence[Emissions], first_pass: bool = False) -> Sequence[Hypotheses | None]:
        """Each utterance's hypotheses, or ``None`` if it has no path."""
