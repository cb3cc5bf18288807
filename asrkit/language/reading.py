"""Reading text aloud with a lexicon: each token's words, and a pronunciation for every one that can have one."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice, product

from asrkit.corpus import Corpus
from asrkit.errors import listing
from asrkit.language.g2p.guessing import Guesser
from asrkit.language.lexicon import Lexicon
from asrkit.language.lookup import Lookup, Words
from asrkit.runtime.cache import Cache

_log = logging.getLogger(__name__)

_MOST_VARIANTS = 8  # of one reading of several words
_FOREIGN = 0.3  # A lexicon that lacks so many of a long text's running words may be for another language.


@dataclass(frozen=True, eq=False)
class Reading:
    """Made by :func:`read_aloud`."""

    ways: dict[str, list[Words]]  # to say each token that the lexicon lacked, likeliest first
    words: Lexicon  # the lexicon, and the guessed words
    guessed: Lexicon
    unknown: Counter[str]  # the words that still have no pronunciation
    counts: Counter[str]  # of the tokens
    lookup: Lookup

    def spoken(self, token: str) -> Words:
        """The words of ``token`` in its likeliest reading. Punctuation has none."""
        return self.ways[token][0] if token in self.ways else (token,)

    def pronunciations(self, token: str) -> list[tuple[str, ...]]:
        """The phones of all the ways to say ``token``."""
        ways = (product(*map(self.words.pronunciations, way)) for way in self.ways.get(token, [(token,)]) if way)
        return list(dict.fromkeys(tuple(chain(*each)) for way in ways for each in islice(way, _MOST_VARIANTS)))

    def lexicon(self, tokens: Iterable[str] | None = None) -> Lexicon:
        """``words``, with an entry for each token as it is written, or for just those ``tokens``."""
        new = [token for token in (self.ways if tokens is None else tokens) if token not in self.words]
        return self.words.joined(Lexicon.from_entries((one, each) for one in new for each in self.pronunciations(one)))

    def why_unknown(self) -> str:
        """The reason that some words have no pronunciation, as a clause."""
        reason = self.lookup.guesser.why_not(list(self.unknown))
        if any(map(str.isdigit, "".join(self.unknown))) and not self.lookup.language:
            reason += ", and its words for numbers do not show a language in which to read numerals"
        return reason

    def report_guesses(self, what: str) -> None:
        """List the numerals of ``what``, such as "the transcripts", and the words whose phones were guessed."""
        if (numerals := [token for token in self.ways if any(map(str.isdigit, token))]) and self.lookup.language:
            said = listing((f"{token} ({' '.join(self.spoken(token))})" for token in numerals), 5)
            _log.warning(f"the numerals of {what} are read in the language '{self.lookup.language}': {said}")
        if not self.guessed.words or self.lookup.guesser.is_graphemic:
            return
        counts = _word_counts(self.counts, self.ways)
        words = sorted(self.guessed.words, key=lambda word: -counts[word])
        shown = [f"{word} ({' '.join(self.guessed.pronunciations(word)[0])})" for word in words[:10]]
        message = f"{len(words):,} words of {what} are not in the lexicon, and their pronunciations were guessed: "
        message += f"{listing(shown + words[10:])}. 'asrkit g2p LEXICON TEXT --missing' prints them all"
        share = sum(counts[word] for word in words) / counts.total()
        if share > _FOREIGN and counts.total() > max(100, len(counts)):
            message += f". They are {share:.0%} of the text: check that the lexicon is for its language"
        _log.warning(message)


def read_aloud(
    lexicon: Lexicon, tokens: Iterable[str], cache: Cache | None = None, variants: int | None = None
) -> Reading:
    """Look up ``tokens``, and guess the words that the lexicon lacks, each with ``variants`` or else the likely ones.

    >>> digits = Lexicon.from_entries([("one", "W AH N"), ("two", "T UW"), ("three", "TH R IY")])
    >>> reading = read_aloud(digits, ["“One-two,", "—", "31"])
    >>> [reading.spoken(token) for token in reading.counts]
    [('One', 'two'), (), ('three', 'one')]
    """
    counts, guesser = Counter(tokens), Guesser(lexicon, cache or Cache())
    lookup = Lookup(guesser)
    ways = {token: lookup.readings(token) for token in counts if token not in lexicon}
    wanted = lexicon.missing(word for each in ways.values() for way in each for word in way)
    guessed = guesser.guess(sorted(wanted), variants)
    lacking = guessed.missing(wanted).keys()
    ways = {token: [way for way in each if lacking.isdisjoint(way)] or each[:1] for token, each in ways.items()}
    unknown = Counter({word: count for word, count in _word_counts(counts, ways).items() if word in lacking})
    return Reading(ways, lexicon.joined(guessed), guessed, unknown, counts, lookup)


def pronounced(lexicon: Lexicon, corpus: Corpus, cache: Cache | None = None) -> tuple[Lexicon, Corpus]:
    """For alignment: a lexicon that has the corpus's tokens as they are written, and the corpus without lone marks."""
    reading = read_aloud(lexicon, (token for each in corpus for token in each.words or ()), cache)
    reading.report_guesses("the transcripts")
    if reading.unknown:
        _log.warning(f"{listing(reading.unknown)} cannot be guessed, as {reading.why_unknown()}")
    return reading.lexicon(), respelt(corpus, {token: () for token in reading.ways if not reading.spoken(token)})


def respelt(corpus: Corpus, changes: Mapping[str, Words]) -> Corpus:
    """``corpus`` with other words in the place of some tokens."""
    if all(words == (token,) for token, words in changes.items()):
        return corpus
    return corpus.with_utterances(replace(each, words=each.words and changed(each.words, changes)) for each in corpus)


def changed(tokens: Iterable[str], changes: Mapping[str, Words]) -> Words:
    """One transcript, as :func:`respelt` leaves it."""
    return tuple(word for token in tokens for word in changes.get(token, (token,)))


def _word_counts(tokens: Counter[str], ways: dict[str, list[Words]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for token, count in tokens.items():
        for word in ways[token][0] if token in ways else (token,):
            counts[word] += count
    return counts
