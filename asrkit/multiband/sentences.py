"""A language that is small enough to be listed."""

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.language import WordAutomaton

MOST_SENTENCES = 2000

Sentences = dict[tuple[str, ...], float]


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
