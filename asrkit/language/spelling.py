"""Matching words between files that spell them in different letter cases or Unicode forms."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from asrkit.text.characters import fold

BEGIN, END, UNKNOWN = MARKERS = ("<s>", "</s>", "<unk>")


class WordIndex:
    """Positions in a list of words.

    >>> WordIndex(["us", "US", "them"]).find(["US", "Them", "you"]).tolist()
    [1, 2, -1]
    """

    def __init__(self, words: Sequence[str]) -> None:
        self._words = words
        self._exact = {word: index for index, word in enumerate(words)}

    @cached_property
    def _folded(self) -> dict[str, int]:
        return dict(zip(map(fold, reversed(self._words)), reversed(range(len(self._words))), strict=True))

    def position(self, word: str) -> int:
        """Where ``word`` is; failing that, the first word that differs only in case or form; failing that, -1."""
        return self._exact[word] if word in self._exact else self._folded.get(fold(word), -1)

    def find(self, words: Iterable[str]) -> np.ndarray:
        """The :meth:`position` of each word, as int32."""
        return np.fromiter(map(self.position, words), np.int32)


def distinct_words(words: Iterable[str]) -> list[str]:
    """One spelling of each word, in order. Spellings that differ only in letter case or Unicode form are one word."""
    return sorted({fold(word): word for word in sorted(set(words), reverse=True)}.values())
