"""The lexicon and the language that settings and training transcripts amount to."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from asrkit import language
from asrkit.corpus import consistency
from asrkit.errors import AsrkitError, listing
from asrkit.hmm import Hmm, Pronunciations
from asrkit.language import Lexicon, WordAutomaton
from asrkit.recogniser.settings import Settings
from asrkit.runtime.cache import Cache, fingerprint

_log = logging.getLogger(__name__)

MOST_UNKNOWN = 0.05
"""The share of the training transcripts' running words that the lexicon may lack."""


def training_lexicon(settings: Settings, transcripts: Sequence[tuple[str, ...]], cache: Cache) -> Lexicon:
    """A lexicon for the training words. With whole-word units, each word is its own single phone."""
    spoken = [word for words in transcripts for word in words]
    if not spoken:
        raise AsrkitError("the training transcripts have no words")
    consistency.require_mostly_transcribed(transcripts, "the training corpus")
    if settings.training.units == "word" or (path := settings.lexicon) is None:
        _require_sound_words(spoken, transcripts)
        return Lexicon.from_entries((word, [word]) for word in distinct_words(spoken))
    lexicon = cache.fetch("lexicon", path, lambda: language.read_lexicon(path))
    if missing := lexicon.missing(spoken):
        if marked := [repr(word) for word in missing if not lexicon.missing([consistency.bare(word)])]:
            raise AsrkitError(
                f"{path} has these words only without their punctuation or invisible characters: {listing(marked)}. "
                "Remove those from the training transcripts"
            )
        counts = listing((f"{word} ({count})" for word, count in missing.most_common()), 30)
        share = missing.total() / len(spoken)
        message = f"{path} lacks {len(missing)} words, {share:.1%} of the training transcripts: {counts}"
        if share > MOST_UNKNOWN:
            raise AsrkitError(f"{message}. Add them to it")
        _log.warning(f"{message}. They are trained as spoken noise, and cannot be recognised")
        return lexicon.with_unknown()
    return lexicon


def _require_sound_words(spoken: list[str], transcripts: Sequence[tuple[str, ...]]) -> None:
    """Each spelling gets a model, so a slip in a transcript makes a competitor of the word that was meant."""
    consistency.require_one_spelling(spoken, "the training transcripts")
    if rare := consistency.rare_words(transcripts):
        counts = listing((f"{word} ({count})" for word, count in rare.items()), 30)
        raise AsrkitError(
            f"these training words are too rare for models of their own: {counts}. If they come from misnamed files "
            "or typing errors, correct those. If not, add examples, leave them out, or train phones with a lexicon"
        )


def distinct_words(words: Iterable[str]) -> list[str]:
    """One spelling of each word, in order. Spellings that differ only in letter case or Unicode form are one word."""
    return sorted({consistency.fold(word): word for word in sorted(set(words), reverse=True)}.values())


def read_language(lm: Path | None, grammar: Path | str | None, words: list[str], cache: Cache) -> WordAutomaton:
    """An ARPA model, a JSGF grammar, or the grammar "isolated" or "loop" over ``words``."""
    if lm:
        return language.read_arpa(lm, cache)
    if isinstance(grammar, Path):
        return language.read_grammar(grammar)
    return language.isolated_words(words) if grammar == "isolated" else language.word_loop(words)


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
    known = set(map(consistency.fold, words))
    larger = distinct_words([*words, *(word for word in new.words if consistency.fold(word) not in known)])
    for task in language.isolated_words, language.word_loop:
        if len(automaton.words) == len(words) and fingerprint(task(words)) == fingerprint(automaton):
            return larger, task(larger)
    return larger, automaton


def default_grammar(transcripts: Sequence[tuple[str, ...]]) -> str:
    """One word if that is what every transcript is, or else any words."""
    return "isolated" if all(len(words) == 1 for words in transcripts) else "loop"
