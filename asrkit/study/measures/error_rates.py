"""The error rates of a study, and scoring words by their phones."""

import functools
from pathlib import Path
from typing import Any

from asrkit import language
from asrkit.language.lexicon import Lexicon
from asrkit.runtime.cache import Cache
from asrkit.scoring import Alignment, Score
from asrkit.scoring.alignment import edit_strings
from asrkit.scoring.alternatives import FEWEST_ERRORS, align_items
from asrkit.scoring.markup import Items

# The unit of scoring that each error rate starts from, its title, and what it counts.
ERROR_RATES = {
    "wer": ("word", "Word error rate", "words"),
    "cer": ("char", "Character error rate", "characters"),
    "mer": ("mixed", "Mixed error rate", "tokens"),
    "per": ("word", "Phone error rate", "phones"),
}


class PhoneScore(Score):
    """A score whose tokens are phones."""

    @property
    def measure(self) -> str:
        return "PER"

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"unit": "phone"}

    def __repr__(self) -> str:
        return super().__repr__().replace("/ words", "/ phones")


def load_lexicon(path: Path, cache: Cache) -> Lexicon:
    """The lexicon in a file, by way of the cache."""
    return cache.fetch("lexicon", path, lambda: language.read_lexicon(path))


def phone_score(words: Score, lexicon: Lexicon) -> PhoneScore:
    """The fewest edits between any pronunciation of each reference and any of its hypothesis.

    ``words`` must keep its letter case, which a lexicon may tell words apart by. A word with no entry is one phone.
    """

    def phones(text: str) -> Items:
        items: Items = []
        for word in text.split():
            variants: list[Items] = [list(each) for each in lexicon.pronunciations(word) or [(word,)]]
            items += [tuple(variants)] if len(variants) > 1 else variants[0]
        return items

    def aligned(each: Alignment) -> Alignment:
        edits = align_items(phones(each.reference), phones(each.hypothesis), FEWEST_ERRORS, f"utterance {each.id}")
        return Alignment(each.id, each.speaker, *edits)

    return PhoneScore(tuple(map(aligned, words.utterances)), words.normalisation, words.missing)


def spelt_score(words: Score, lexicon: Lexicon) -> PhoneScore:
    """As :func:`phone_score`, but many times faster, since each word has only its first pronunciation."""

    @functools.cache
    def phones(word: str) -> tuple[str, ...]:
        return next(iter(lexicon.pronunciations(word)), (word,))

    def spelt(text: str) -> list[str]:
        return [phone for word in text.split() for phone in phones(word)]

    said, heard = ([spelt(getattr(each, side)) for each in words.utterances] for side in ("reference", "hypothesis"))
    rows = zip(words.utterances, map(" ".join, said), map(" ".join, heard), edit_strings(said, heard), strict=True)
    aligned = tuple(Alignment(each.id, each.speaker, *rest) for each, *rest in rows)
    return PhoneScore(aligned, words.normalisation, words.missing)
