"""What keeps a study with pretrained models fair: one normalisation for every system, and notes on what they heard."""

import re
from dataclasses import replace

from asrkit.corpus import Corpus
from asrkit.errors import AsrkitError, listing
from asrkit.frontends import Ssl
from asrkit.pretrained.checkpoint import Checkpoint
from asrkit.pretrained.transcribers import Network
from asrkit.recogniser import Settings
from asrkit.recogniser.vocabulary import reference_steps
from asrkit.runtime.cache import Cache
from asrkit.scoring.normalisation import NORMALISERS
from asrkit.study.run.file import Study
from asrkit.study.run.pretrained import PretrainedSettings, language_code
from asrkit.study.run.splits import Split

_DIGIT = r"(zero|oh|one|two|three|four|five|six|seven|eight|nine|\d)"
_DIGIT_STRING = re.compile(rf"\b{_DIGIT} {_DIGIT}\b", re.IGNORECASE)
_SPELT_WORD = re.compile(r"\b[a-z] [a-z] [a-z]\b", re.IGNORECASE)
_COMMON = 0.05  # Of the utterances. In prose, far fewer have a string of digits or of letters.
_LIBRISPEECH_ID = re.compile(r"\d+-\d+-\d{4}\b")
_LIBRISPEECH_MODEL = re.compile(
    r"(960|100)h|ls960|libri|/(wav2vec2-(base|large)|wavlm-base|data2vec-audio-base)(-plus)?$", re.IGNORECASE
)


def made_fair(study: Study, split: Split) -> Study:
    """The study with its ``normalise`` settled, and with notes on that and on each pretrained model."""
    pretrained = [name for name, each in study.systems.items() if isinstance(each.value, PretrainedSettings)]
    if pretrained and "per" in study.error_rates:
        raise AsrkitError(f"per needs each word's phones, and {listing(pretrained)} may write any word. Use wer or cer")
    train, notes = split.whole.train, []
    if pretrained and not study.language:
        _require_english(train)
    normalise = study.normalise or (_normaliser(study, train) if pretrained else _as_trained(study, split))
    if normalise != "none":
        means = {**NORMALISERS, "punctuation": "the removal of punctuation"}.get(normalise, f"the steps {normalise}")
        notes.append(f"The references and every system's words are scored after {means}.")
    if pretrained and study.error_rates[0] != "cer" and _share(_SPELT_WORD, train) > _COMMON:
        notes.append(
            f"The transcripts spell words letter by letter. Where {listing(pretrained)} writes them as one word, "
            'each counts as a word error. Compare the systems with measures = ["cer"].'
        )
    checkpoints = (found for each in study.systems.values() for found in _checkpoints(each.value))
    notes += [_heard(name, split) for name in dict.fromkeys(each.name for each in checkpoints)]
    return replace(study, normalise=normalise, notes=(*study.notes, *notes))


def _as_trained(study: Study, split: Split) -> str:
    """A reference ``One.`` would count as an error wherever a system that writes ``one`` is right."""
    corpora = [split.whole.train, *split.whole.tests.values()]
    tokens = {word for corpus in corpora for each in corpus for word in each.words or ()}
    systems = [each.value for each in study.systems.values()]
    if len({each.text_steps for each in systems}) > 1:
        raise AsrkitError("the systems have different text_steps. Give normalise at the top, to say how to score")
    kinds = {(each.lexicon, each.training.units): each for each in systems}
    return max(reference_steps(each, tokens, study.language, Cache(None)) for each in kinds.values()) or "none"


def _normaliser(study: Study, train: Corpus) -> str:
    """Whisper's rules make one word of a string of digits, so that a slip in any would count as the whole."""
    if language_code(study.language) != "en":
        return "punctuation"
    return "english-digits" if _share(_DIGIT_STRING, train) > _COMMON else "english"


def _share(pattern: re.Pattern[str], corpus: Corpus) -> float:
    return sum(bool(pattern.search(" ".join(each.words or ()))) for each in corpus) / len(corpus)


def _require_english(train: Corpus) -> None:
    letters = [letter for each in train for letter in "".join(each.words or ()) if letter.isalpha()]
    if sum(not letter.isascii() for letter in letters) > 0.01 * len(letters):
        raise AsrkitError(
            f"a pretrained model must be told the language, and {train.name} does not look English. "
            'Give its code at the top of the file, as in language = "ar"'
        )


def _checkpoints(settings: Settings) -> list[Checkpoint]:
    found = [stage.checkpoint for stage in (*settings.frontend, *settings.test_frontend) if isinstance(stage, Ssl)]
    if isinstance(settings, PretrainedSettings) and isinstance(settings.pretrained, Network):
        found.append(settings.pretrained.checkpoint)
    return found


def _heard(name: str, split: Split) -> str:
    ids = (each.id for corpus in split.whole.tests.values() for each in corpus)
    if _LIBRISPEECH_MODEL.search(name) and any(map(_LIBRISPEECH_ID.search, ids)):
        return (
            f"{name} was trained on LibriSpeech, so it has heard these test utterances unless they come from the "
            "official dev or test sets."
        )
    return f"{name} was trained on other data than this study's, which may include a public test set."
