"""How text becomes the tokens that are compared."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from asrkit.chain import Chain
from asrkit.errors import AsrkitError, unknown
from asrkit.text.chains import parse_steps
from asrkit.text.characters import UNSPACED
from asrkit.text.glm import Glm
from asrkit.text.spelling import Hyphens, Invisible, Lowercase, Punctuation, Unicode
from asrkit.text.step import TextStep, through
from asrkit.text.words import Drop, Spoken

# Each unit's error rate, and what it counts.
UNITS = {"word": ("WER", "words"), "char": ("CER", "characters"), "mixed": ("MER", "tokens")}
UNICODE_FORMS = ("NFC", "NFKC")
# The sets of rules that bring written and spoken forms together, and how a report describes each.
NORMALISERS = {
    "english": "Whisper's English normaliser",
    "english-digits": "Whisper's English normaliser with each digit as a word",
    "spoken": "the spelling out of numerals and the removal of punctuation",
}
_MIXED_TOKEN = f"[^\\s{UNSPACED}]+|\\S"


@dataclass(frozen=True)
class Normalisation:
    """What is done to reference and hypothesis alike.

    >>> Normalisation("mixed", remove_punctuation=True).tokens("我用 Python, don't I?")
    ['我', '用', 'python', "don't", 'i']
    """

    unit: str = "word"
    case_sensitive: bool = False
    remove_punctuation: bool = False
    unicode_form: str = "NFC"
    ignore: tuple[str, ...] = ()
    language: str | None = None
    remove_hyphens: bool = False
    normalise: str | None = None  # a chain of text steps
    glm: str | None = None  # The name of a file whose rules were applied before, to each side as they direct.

    def __post_init__(self) -> None:
        if self.unit not in UNITS:
            raise unknown("unit", self.unit, UNITS)
        if self.unicode_form not in UNICODE_FORMS:
            raise unknown("Unicode form", self.unicode_form, UNICODE_FORMS)
        if self.normalise in NORMALISERS and self.case_sensitive:
            raise AsrkitError(f"the {self.normalise} normalisation folds case. Leave out one of the two options")
        if any(isinstance(step, Glm) for step in self.steps):
            raise AsrkitError("the glm step keeps only the first of its alternatives. To score, use --glm FILE (glm=)")

    @cached_property
    def steps(self) -> Chain[TextStep]:
        """All that the options amount to."""
        case = Lowercase(self.language)
        form = Unicode("NFKC" if self.unicode_form == "NFKC" else "NFC")
        folding = Chain((Invisible(), form, *[case] * (not self.case_sensitive)))
        ignored = [Drop(through(folding, " ".join(self.ignore)))] if self.ignore else []
        own = [Spoken(self.language or "en")] if self.normalise == "spoken" else parse_steps(self.normalise)
        hyphens, punctuation = [Hyphens(join=True)] * self.remove_hyphens, [Punctuation()] * self.remove_punctuation
        recased = [case] * (any(step.files() for step in own) and not self.case_sensitive)  # A file may bring capitals.
        return Chain((*folding, *ignored, *hyphens, *own, *recased, *punctuation))

    def tokens(self, text: str) -> list[str]:
        """The words or characters of ``text``. None of them holds a space."""
        text = through(self.steps, text)
        if self.unit == "word":
            return text.split()
        return list("".join(text.split())) if self.unit == "char" else re.findall(_MIXED_TOKEN, text)

    def __str__(self) -> str:
        steps = [
            f"Unicode {self.unicode_form}",
            "case kept" if self.case_sensitive else "case folded" + (f" for {self.language}" if self.language else ""),
            "punctuation removed" if self.remove_punctuation else "punctuation kept",
        ]
        if self.normalise:
            steps[2 : 3 - self.remove_punctuation] = [NORMALISERS.get(self.normalise, self.normalise)]
        if self.glm:
            steps.insert(0, f"mapped by {self.glm}")
        if self.remove_hyphens:
            steps.append("hyphens removed")
        if self.ignore:
            steps.append(f"without {' '.join(self.ignore)}")
        splitting = {"char": ["spaces ignored"], "mixed": ["scripts without spaces by character"]}
        return ", ".join(steps + splitting.get(self.unit, []))


def has_two_kinds_of_i(texts: Iterable[str]) -> bool:
    """Whether there is a capital I, and also a letter that shows that its small form may be dotless."""
    whole = "".join(texts)
    return "I" in whole and ("ı" in whole or "İ" in whole)
