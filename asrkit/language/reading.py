"""Reading text aloud with a lexicon: each token's words, and a pronunciation for every one that can have one."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, islice, product
from pathlib import Path

import numpy as np

from asrkit.chain import ChainLike
from asrkit.corpus import Corpus
from asrkit.errors import AsrkitError, listing
from asrkit.language.g2p.guessing import Guesser
from asrkit.language.g2p.letters import GRAPHEMES, graphemic_lexicon
from asrkit.language.lexicon import Lexicon
from asrkit.language.lexicon_file import read_lexicon
from asrkit.language.lookup import MOST_WAYS, Lookup, Words, in_turn, is_mark, is_written_in_letters, plain_words, tidy
from asrkit.runtime.cache import Cache
from asrkit.text.chains import parse_steps
from asrkit.text.characters import fold
from asrkit.text.step import through

_log = logging.getLogger(__name__)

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
        return list(self._variants(token)) if self._is_changed(token) else self.words.pronunciations(token)

    def _is_changed(self, token: str) -> bool:
        return token in self.ways and self.ways[token] != [(token,)]

    def _variants(self, token: str) -> dict[tuple[str, ...], list[int]]:
        """Each with the places where its later words begin."""
        ways = (product(*map(self.words.pronunciations, way)) for way in self.ways[token] if way)
        variants = (each for way in ways for each in islice(way, MOST_WAYS))
        return {tuple(chain.from_iterable(each)): list(accumulate(map(len, each[:-1]))) for each in variants}

    def lexicon(self, tokens: Iterable[str] | None = None) -> Lexicon:
        """``words``, with an entry for each token as it is written, or for just those ``tokens``."""
        new = filter(self._is_changed, self.ways if tokens is None else tokens)
        variants = {token: self._variants(token) for token in new}
        entries = Lexicon.from_entries((token, phones) for token, own in variants.items() for phones in own)
        breaks = {token: {" ".join(each): at for each, at in own.items() if at} for token, own in variants.items()}
        entries = replace(entries, breaks={token: own for token, own in breaks.items() if own})
        replaced = set(entries.words).intersection(self.words.words)
        kept = (
            self.words.only(np.array([word not in replaced for word in self.words.words])) if replaced else self.words
        )
        return kept.joined(entries)

    def why_unknown(self) -> str:
        """The reason that some words have no pronunciation, as a clause."""
        reason = self.lookup.guesser.why_not(list(self.unknown))
        if any(map(str.isdigit, "".join(self.unknown))) and not self.lookup.language:
            reason += ", and its words for numbers do not show a language in which to read numerals"
        return reason

    def report(self, what: str) -> None:
        """Both :meth:`report_guesses` and :meth:`report_unknown`."""
        self.report_guesses(what)
        self.report_unknown()

    def report_unknown(self) -> None:
        """Name the words that have no pronunciation, and say why."""
        if self.unknown:
            _log.warning(f"{listing(self.unknown)} cannot be guessed, as {self.why_unknown()}")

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
        if share > _FOREIGN and self.counts.total() > max(100, len(self.counts)):
            message += f". They are {share:.0%} of the text: check that the lexicon is for its language"
        _log.warning(message)


def lexicon_for(source: Path | str, tokens: Iterable[str], cache: Cache | None = None) -> Lexicon:
    """The lexicon in a file; or, for "graphemes", one that spells out the words of ``tokens``."""
    if source != GRAPHEMES:
        return (cache or Cache()).fetch("lexicon", Path(source), lambda: read_lexicon(source))
    words = (word for token in set(tokens) if not is_mark(token) for word in plain_words(tidy(token)))
    lexicon = graphemic_lexicon(filter(is_written_in_letters, words))
    if not lexicon.words:
        raise AsrkitError("the text has no letters to make a graphemic lexicon of")
    return lexicon


def read_aloud(
    lexicon: Lexicon,
    tokens: Iterable[str],
    cache: Cache | None = None,
    *,
    variants: int | None = None,
    normalise: ChainLike | None = None,
) -> Reading:
    """Look up ``tokens``, and guess the words that the lexicon lacks, each with ``variants`` or else the likely ones.

    The text steps of ``normalise`` are first applied to each token alone.

    >>> digits = Lexicon.from_entries([("one", "W AH N"), ("two", "T UW"), ("three", "TH R IY")])
    >>> reading = read_aloud(digits, ["“One-two,", "—", "31"])
    >>> [reading.spoken(token) for token in reading.counts]
    [('One', 'two'), (), ('three', 'one')]
    """
    counts, guesser = Counter(tokens), Guesser(lexicon, cache or Cache())
    lookup, steps = Lookup(guesser), parse_steps(normalise)
    ways = {token: lookup.readings(token) for token in counts if token not in lexicon}
    for token in counts if steps else ():
        if fold(text := through(steps, token)).split() != [fold(token)]:
            ways[token] = in_turn(map(lookup.readings, text.split()))
    wanted = lexicon.missing(word for each in ways.values() for way in each for word in way)
    guessed = guesser.guess(sorted(wanted), variants)
    lacking = guessed.missing(wanted).keys()
    ways = {token: [way for way in each if lacking.isdisjoint(way)] or each[:1] for token, each in ways.items()}
    unknown = Counter({word: count for word, count in _word_counts(counts, ways).items() if word in lacking})
    return Reading(ways, lexicon.joined(guessed), guessed, unknown, counts, lookup)


def pronounced(lexicon: Lexicon, corpus: Corpus, normalise: ChainLike | None = None) -> tuple[Lexicon, Corpus]:
    """For alignment: a lexicon that has the corpus's tokens as they are written, and the corpus without lone marks."""
    reading = read_aloud(lexicon, (token for each in corpus for token in each.words or ()), normalise=normalise)
    reading.report("the transcripts")
    return reading.lexicon(), respelt(corpus, {token: () for token in reading.ways if not reading.spoken(token)})


def normalised(corpus: Corpus, steps: ChainLike | None) -> Corpus:
    """``corpus`` with each whole transcript passed through text ``steps``."""
    if not (chosen := parse_steps(steps)):
        return corpus
    return corpus.with_utterances(
        replace(each, words=each.words and tuple(through(chosen, " ".join(each.words)).split())) for each in corpus
    )


def in_words_of(lexicon: Lexicon, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
    """``sentences`` with each token that the lexicon lacks in its likeliest reading. Nothing is guessed."""
    lookup = Lookup(Guesser(lexicon))
    changes = {token: lookup.spoken(token) for token in lexicon.missing(chain.from_iterable(sentences))}
    return [list(changed(sentence, changes)) for sentence in sentences]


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
