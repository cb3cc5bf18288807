"""Chains of steps, from their notation. Importing this module defines every built-in step."""

from collections.abc import Callable
from pathlib import Path

from asrkit.chain import Chain, ChainLike, parse
from asrkit.text import glm, replacements, words  # noqa: F401
from asrkit.text.step import TextStep, through


def parse_steps(steps: ChainLike | None, folder: Path | None = None) -> Chain[TextStep]:
    """From text such as ``"numerals('de') | lowercase"``, or from stages. Files are relative to ``folder``."""
    return parse("english_digits" if steps == "english-digits" else steps, TextStep, folder)


def normaliser(steps: ChainLike = "spoken") -> Callable[[str], str]:
    """A function that passes a sentence through ``steps``, and leaves one space between its words.

    >>> normaliser()("Don’t pay $21, it’s worn-out!")
    "don't pay twenty one dollars it's worn out"
    """
    chain = parse_steps(steps)
    return lambda text: " ".join(through(chain, text).split())
