"""Faults that show only across a corpus: a word or a speaker spelt in two ways, blank transcripts, and stray words."""

import re
import statistics
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from asrkit.errors import AsrkitError
from asrkit.text.characters import bare, fold, visible

MOST_BLANK = 0.1
"""The share of transcripts that may be empty."""

RARE = 2
"""A word is stray if it has at most this many examples, and the usual word has ten times as many."""


def person(speaker: str) -> str:
    """A speaker's name without letter case, accents, punctuation or leading zeros.

    >>> {person(name) for name in ("Théo_01", "theo-1", "THEO1.")}
    {'theo1'}
    """
    name = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", visible(fold(speaker))))
    name = re.sub(r"(?<!\d)0+(?=\d)|(?<=\d)\.0$", "", name)
    return re.sub(r"(?<!\d)[\s_.,'’-]|[\s_.,'’-](?!\d)", "", name) or speaker


def speaker_spellings(speakers: Iterable[str]) -> list[str]:
    """Each set of names that may be one person's, as in ``Theo and theo``."""
    return _alike(speakers, person)


def word_spellings(words: Iterable[str]) -> list[str]:
    """Each set of words that differ only in punctuation or invisible characters, as in ``'one' and 'one.'``."""
    return _alike({fold(word) for word in set(words)}, bare, repr)


def require_mostly_transcribed(transcripts: Sequence[tuple[str, ...] | None], name: str) -> None:
    """An empty transcript says that nothing is spoken. Many of them are more likely to be unfinished work."""
    if (blank := transcripts.count(())) > max(1, MOST_BLANK * len(transcripts)):
        raise AsrkitError(
            f"{name}: {blank:,} of {len(transcripts):,} transcripts are blank, which says that nothing is spoken. "
            f"Add their words, or leave out enough to bring them to {MOST_BLANK:.0%}"
        )


def rare_words(transcripts: Iterable[tuple[str, ...] | None]) -> dict[str, int]:
    """The counts of stray words in a small vocabulary, such as misnamed files and typing errors make."""
    said = [words for words in transcripts if words]
    counts: Counter[str] = Counter()
    for word, count in Counter(word for words in said for word in words).items():
        counts[fold(word)] += count
    if not counts:
        return {}
    if all(len(words) == 1 for words in said):
        usual = statistics.median(counts[fold(words[0])] for words in said)
    else:  # Sentences have rare words by nature, so only a gap below all the others marks a word as stray.
        common = [count for count in counts.values() if count > RARE]
        usual = min(common) if 2 * len(common) > len(counts) else 0
    return {word: count for word, count in sorted(counts.items()) if count <= RARE and 10 * count <= usual}


def _alike(names: Iterable[str], key: Callable[[str], str], show: Callable[[str], str] = str) -> list[str]:
    groups = defaultdict(list)
    for name in sorted(set(names)):
        groups[key(name)].append(show(name))
    return [" and ".join(group) for group in groups.values() if len(group) > 1]
