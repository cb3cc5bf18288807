"""The HMM without its emissions."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from asrkit.hmm.tying import SILENCE, Tying
from asrkit.runtime.archive import expect, storable


@storable("hmm", "phones tying self_loops exits heard pause_odds")
@dataclass(frozen=True, eq=False)
class Hmm:
    """Left-to-right phones, whose states are tied. Phone 0 of ``tying`` is silence, and phone i + 1 ``phones[i]``."""

    phones: list[str]
    tying: Tying
    self_loops: np.ndarray  # (states,): probabilities
    exits: np.ndarray | None = (
        None  # (states,): the weight of moving on, in an imported model where the two do not sum to 1
    )
    heard: dict[str, dict[str, int]] = field(default_factory=dict, repr=False)
    """How often training heard each pronunciation of the words that have several: by word, and then by phones."""
    pause_odds: float = 1.0
    """The odds of a pause between two words, up to 1."""

    def __post_init__(self) -> None:
        expect(len(self.tying.roots) == len(self.phones) + 1, "phones and their trees")
        for weights in self.self_loops, self.leaving:
            expect(weights.shape == (self.states,) and 0 < weights.min() <= weights.max() <= 1, "transitions")
        expect(all(count >= 0 for own in self.heard.values() for count in own.values()), "pronunciation counts")
        expect(0 < self.pause_odds <= 1, "odds of a pause")

    @property
    def states(self) -> int:
        """The number of tied states."""
        return self.tying.states

    @property
    def leaving(self) -> np.ndarray:
        return 1 - self.self_loops if self.exits is None else self.exits

    @cached_property
    def transitions(self) -> np.ndarray:
        """Each state's log probabilities of looping and of leaving, then those of a search's start: (states + 1, 2)."""
        return np.vstack([np.log(np.stack([self.self_loops, self.leaving], axis=1)), [-np.inf, 0]]).astype(np.float32)

    def search_transitions(self, lm_weight: float) -> np.ndarray:
        """:attr:`transitions`, where leaving silence also scores ``lm_weight`` · log ``pause_odds``."""
        if self.pause_odds == 1 or not self.tying.lengths[SILENCE]:
            return self.transitions
        [states], transitions = self.tying.lookup(np.array([[SILENCE, 0, 0, 0]])), self.transitions.copy()
        transitions[states[self.tying.lengths[SILENCE] - 1], 1] += lm_weight * np.log(self.pause_odds)
        return transitions
