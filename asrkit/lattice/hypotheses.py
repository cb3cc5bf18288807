"""What any way of decoding gives."""

from collections.abc import Sequence
from typing import Protocol

from asrkit.hmm import Emissions
from asrkit.lattice.lattice import Lattice


class Hypotheses(Protocol):
    """The word sequences that were found for one utterance."""

    def best(self) -> tuple[str, ...]:
        """The best words."""

    def lattice(self) -> Lattice:
        """All of them, with their times."""


class Search(Protocol):
    """A way of decoding. A ``first_pass`` only feeds adaptation, so it may be quicker and rougher."""

    def __call__(self, utterances: Sequence[Emissions], first_pass: bool = False) -> Sequence[Hypotheses | None]:
        """Each utterance's hypotheses, or ``None`` if it has no path."""
