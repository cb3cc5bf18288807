"""A language that is small enough to be listed, and its sentences in order of score."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from asrkit.errors import AsrkitError
from asrkit.language import WordAutomaton
from asrkit.lattice import Hypothesis

MOST_SENTENCES = 2000

Sentences = dict[tuple[str, ...], float]


@dataclass(frozen=True, eq=False)
class Ranking:
    """Every sentence's score for one utterance."""

    sentences: list[tuple[str, ...]]
    scores: np.ndarray
    lm_weight: float

    def best(self) -> tuple[str, ...]:
        return self.sentences[self.scores.argmax()]

    def nbest(self, count: int) -> list[Hypothesis]:
        order = np.argsort(-self.scores, kind="stable")[: min(count, np.isfinite(self.scores).sum())]
        return [Hypothesis(self.sentences[index], float(self.scores[index])) for index in order]

    def confidences(self) -> list[float]:
        """For each of the best words, the posterior of the sentences that have it in the same place."""
        posteriors = softmax(self.scores / max(self.lm_weight, 1))
        return [
            min(float(posteriors @ [words[place : place + 1] == (word,) for words in self.sentences]), 1.0)
            for place, word in enumerate(self.best())
        ]


def list_sentences(language: WordAutomaton) -> Sentences:
    """Every sentence of a small, finite language, with its log probability."""
    found: Sentences = {}
    begun: list[tuple[tuple[str, ...], float, int]] = [((), 0.0, language.start)]
    for _ in range(0 if (language.backoff >= 0).any() else MOST_SENTENCES):
        if not begun:
            return found
        ended = ((words, weight + float(language.final_weight[state])) for words, weight, state in begun)
        found |= {words: weight for words, weight in ended if weight > -np.inf}
        arcs = [range(*language.first_arc[state : state + 2]) for _, _, state in begun]
        if len(found) + sum(map(len, arcs)) > MOST_SENTENCES:
            break
        begun = [
            (
                (*words, language.words[language.arc_word[arc]]),
                weight + language.arc_weight[arc],
                language.arc_next[arc],
            )
            for (words, weight, _), own in zip(begun, arcs, strict=True)
            for arc in own
        ]
    raise AsrkitError(
        f'recombine = "word" scores every sentence in every band, so it needs isolated words or a grammar of at most '
        f'{MOST_SENTENCES} sentences. For connected speech, use recombine = "frame"'
    )
