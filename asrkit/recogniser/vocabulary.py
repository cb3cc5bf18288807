"""The lexicon and the language that settings and training transcripts amount to."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from pathlib import Path

import numpy as np

from asrkit import language
from asrkit.corpus import Corpus, consistency
from asrkit.errors import AsrkitError, listing
from asrkit.hmm import Hmm, Pronunciations
from asrkit.language import Lexicon, WordAutomaton
from asrkit.language.g2p.guessing import Guesser
from asrkit.language.lookup import Lookup, Words, is_mark, is_written_in_letters, plain_words, tidy
from asrkit.language.reading import changed, lexicon_for, normalised, read_aloud, respelt
from asrkit.language.spelling import distinct_words
from asrkit.recogniser.settings import Settings
from asrkit.runtime.cache import Cache, fingerprint
from asrkit.text.characters import fold, unpunctuated
from asrkit.text.words import Spoken

_log = logging.getLogger(__name__)

MOST_UNKNOWN = 0.05
"""The share of the training transcripts' running words that may have no pronunciation, even a guessed one."""

_MANY = 1000  # Fewer words are looked up faster than the cache is.


@dataclass(frozen=True, eq=False)
class TrainingText:
    """A corpus's transcripts in the words of a lexicon. A numeral with several readings is a word with several."""

    corpus: Corpus
    lexicon: Lexicon
    transcripts: list[Words]  # with each numeral in its likeliest reading
    say: Callable[[str], Words]

    def reference(self, corpus: Corpus, automaton: WordAutomaton) -> Corpus:
        """``corpus`` with the words that a recogniser of that language should find."""
        tokens = {token for each in corpus for token in each.words or () if automaton.index.position(token) < 0}
        return respelt(corpus, {token: self.say(token) for token in tokens})


def training_text(settings: Settings, corpus: Corpus, cache: Cache) -> TrainingText:
    """The words to train, and their lexicon. With whole-word units, each word is its own single phone."""
    corpus = normalised(corpus, settings.text_steps)
    written = list(corpus.transcripts().values())
    tokens = list(chain.from_iterable(written))
    if not any(map(unpunctuated, tokens)):
        raise AsrkitError("the training transcripts have no words")
    consistency.require_mostly_transcribed(written, "the training corpus")
    if settings.training.units == "word" or (source := settings.lexicon) is None:
        return _whole_words(corpus, tokens)
    reading = read_aloud(lexicon_for(source, tokens, cache), tokens, cache)
    reading.report_guesses("the training transcripts")
    numerals = [token for token, ways in reading.ways.items() if len(ways) > 1]
    lexicon, spoken = reading.lexicon(numerals), {token: ways[0] for token, ways in reading.ways.items()}
    transcripts = [changed(each, spoken) for each in written]
    if unknown := reading.unknown:
        counts = listing((f"{word} ({count})" for word, count in unknown.most_common()), 30)
        share = unknown.total() / sum(map(len, transcripts))
        message = (
            f"{source} lacks {len(unknown)} words, {share:.1%} of the training transcripts: {counts}. "
            f"They cannot be guessed, as {reading.why_unknown()}"
        )
        if share > MOST_UNKNOWN:
            raise AsrkitError(f"{message}. Add them to a lexicon, or write them as they are said")
        _log.warning(f"{message}. They are trained as spoken noise, and cannot be recognised")
        lexicon = lexicon.with_unknown()
    corpus = respelt(corpus, spoken | {token: (token,) for token in numerals})
    return TrainingText(corpus, lexicon, transcripts, reading.lookup.spoken)


def _whole_words(corpus: Corpus, tokens: list[str]) -> TrainingText:
    """Labels are kept as they are, unless punctuation would give one word several models."""
    say = _without_punctuation if consistency.word_spellings(tokens) else _unchanged
    corpus = respelt(corpus, {token: say(token) for token in set(tokens)})
    transcripts = list(corpus.transcripts().values())
    _refuse_rare_words(transcripts)
    lexicon = Lexicon.from_entries((word, [word]) for word in distinct_words(chain.from_iterable(transcripts)))
    return TrainingText(corpus, lexicon, transcripts, say)


def reference_steps(settings: Settings, tokens: set[str], language: str | None, cache: Cache) -> str:
    """The text steps after which ``tokens`` are words that a recogniser of ``settings`` writes. Often none."""
    # A final apostrophe is spelling, as in LibriSpeech's "boys'", and is no reason to score another way.
    odd = [token for token in tokens if not is_mark(token) and plain_words(tidy(token)) != [token.removesuffix("'")]]
    if settings.training.units == "word" or (source := settings.lexicon) is None:
        differ = bool(odd and consistency.word_spellings(tokens))
    elif differ := bool(odd := odd + [token for token in tokens if not is_written_in_letters(token)]):
        lookup = Lookup(Guesser(lexicon_for(source, tokens, cache), cache))
        differ, language = any(lookup.spoken(token) != (token,) for token in odd), language or lookup.language
    return str(settings.text_steps | Spoken(language or "en")) if differ or settings.text_steps else ""


def _without_punctuation(token: str) -> Words:
    return tuple(unpunctuated(token).split())


def _unchanged(token: str) -> Words:
    return (token,)


def _refuse_rare_words(transcripts: Sequence[tuple[str, ...]]) -> None:
    """Each spelling gets a model, so a slip in a transcript makes a competitor of the word that was meant."""
    if rare := consistency.rare_words(transcripts):
        counts = listing((f"{word} ({count})" for word, count in rare.items()), 30)
        raise AsrkitError(
            f"these training words are too rare for models of their own: {counts}. If they come from misnamed files "
            "or typing errors, correct those. If not, add examples, leave them out, or train phones with a lexicon"
        )


def read_language(lm: Path | None, grammar: Path | str | None, words: list[str], cache: Cache) -> WordAutomaton:
    """An ARPA model, a JSGF grammar, or the grammar "isolated" or "loop" over ``words``."""
    if lm:
        return language.read_arpa(lm, cache)
    if isinstance(grammar, Path):
        return language.read_grammar(grammar)
    return language.isolated_words(words) if grammar == "isolated" else language.word_loop(words)


def language_lexicon(lexicon: Lexicon, automaton: WordAutomaton, cache: Cache | None = None) -> Lexicon:
    """``lexicon`` with those words of a language model or grammar that can be read or guessed."""
    absent = list(compress(automaton.words, lexicon.find(automaton.words) < 0))
    if not absent:
        return lexicon
    cache = cache or Cache()

    def new_words() -> Lexicon:
        reading = read_aloud(lexicon, absent, cache)
        reading.report("the language")
        larger = reading.lexicon()
        return larger.only(np.arange(len(larger.words)) >= len(lexicon.words))

    return lexicon.joined(
        cache.fetch("pronunciations", (lexicon, absent), new_words) if absent[_MANY:] else new_words()
    )


def with_words(words: list[str], automaton: WordAutomaton, new: Lexicon, hmm: Hmm) -> tuple[list[str], WordAutomaton]:
    """The vocabulary and language of a recogniser that learns the ``new`` pronunciations."""
    lacking = [phone for phone, number in zip(new.phones, Pronunciations(new, hmm).numbers, strict=True) if number < 0]
    if lacking:
        message = (
            f"the model has no phones {listing(lacking)}, which the lexicon uses. Its own are {listing(hmm.phones, 60)}"
        )
        if not len(Pronunciations(new, hmm).entries(np.arange(len(new.words)))[0]):
            raise AsrkitError(message)
        _log.warning(f"{message}. Those pronunciations cannot be used")
    known = set(map(fold, words))
    larger = distinct_words([*words, *(word for word in new.words if fold(word) not in known)])
    for task in language.isolated_words, language.word_loop:
        if len(automaton.words) == len(words) and fingerprint(task(words)) == fingerprint(automaton):
            return larger, task(larger)
    return larger, automaton


def default_grammar(transcripts: Sequence[tuple[str, ...]]) -> str:
    """One word if that is what every transcript is, or else any words."""
    return "isolated" if all(len(words) == 1 for words in transcripts) else "loop"
