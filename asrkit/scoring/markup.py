"""NIST's notation for what may be said in several ways: ``{ um / uh / @ }``, with ``@`` for nothing, and ``(uh)``."""

import operator
import re
from collections.abc import Callable

from asrkit.errors import AsrkitError

MOST_NESTING = 20


class Omissible(str):
    """A reference token that counts as correct when the hypothesis leaves it out."""


# Tokens, and tuples of the branches of a choice.
Items = list["str | tuple[Items, ...]"]


def has_markup(text: str) -> bool:
    """Whether ``text`` might be more than plain words."""
    return "{" in text or "}" in text or "(" in text or "@" in text


def parse(text: str, tokens: Callable[[str], list[str]], place: str, optional_words: bool = True) -> Items:
    """Split marked-up ``text`` with ``tokens``. ``place`` is for messages.

    >>> parse("a { b c / @ } and/or", str.split, "")
    ['a', (['b', 'c'], []), 'and/or']
    """
    choices: list[list[Items]] = [[[]]]
    for piece in re.split(r"([{}])", text):
        if piece == "{":
            if len(choices) > MOST_NESTING:
                raise AsrkitError(f"{place}: braces nest more than {MOST_NESTING} deep. Close them, or flatten them")
            choices.append([[]])
        elif piece == "}":
            if len(choices) == 1:
                raise AsrkitError(f"{place}: a '}}' has no '{{'. Write alternatives as {{ um / uh }}")
            branches = choices.pop()
            choices[-1][-1].append(tuple(sorted(branches, key=operator.not_)))  # In a tie, words come before nothing.
        else:
            first, *others = piece.split("/") if len(choices) > 1 else [piece]
            choices[-1][-1] += _words(first, tokens, optional_words)
            choices[-1] += [_words(other, tokens, optional_words) for other in others]
    if len(choices) > 1:
        raise AsrkitError(f"{place}: a '{{' is never closed. Write alternatives as {{ um / uh }}")
    return choices[0][0]


def _words(text: str, tokens: Callable[[str], list[str]], optional_words: bool) -> Items:
    if not has_markup(text):
        return [*tokens(text)]
    if not optional_words:
        return [*tokens(re.sub(r"(?<!\S)@(?!\S)", "", text))]
    items: Items = []
    for index, piece in enumerate(re.split(r"(?<!\S)(?:@|\(([^\s()]+)\))(?!\S)", text)):
        items += map(Omissible, tokens(piece or "")) if index % 2 else tokens(piece)
    return items
