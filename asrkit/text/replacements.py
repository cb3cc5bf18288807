"""The user's own replacements of words and phrases."""

import re
from dataclasses import dataclass
from functools import cached_property

from asrkit.errors import AsrkitError
from asrkit.runtime.files import read_text
from asrkit.text.characters import fold, straight, visible
from asrkit.text.step import FileStep

Phrase = tuple[str, ...]

_AROUND = re.compile(r"(\W*)(.*?)(\W*)")
_LONGEST = 200  # characters, of a token whose punctuation is looked under


@dataclass(frozen=True)
class Replace(FileStep):
    """Replace whole words and phrases, in any letter case, by a file with lines such as: Dr. => doctor

    The longest phrase wins, and what was put in is not replaced again.
    """

    def apply(self, text: str) -> str:
        tokens, done, start = text.split(), [], 0
        while start < len(tokens):
            found = (self._replaced(tokens[start : start + size], size) for size in self._sizes)
            size, new = next(filter(None, found), (1, tokens[start]))
            done.append(new)
            start += size
        return " ".join(done)

    def _replaced(self, tokens: list[str], size: int) -> tuple[int, str] | None:
        """The punctuation around a phrase stays, apart from what its rule names."""
        text = " ".join(tokens)
        if len(tokens) < size or not (parts := _AROUND.fullmatch(text if len(text) < _LONGEST * size else "")):
            return None
        for start in range(len(parts[1]) + 1):
            for stop in range(len(text), len(text) - len(parts[3]) - 1, -1):
                if (new := self._rules.get(_key(text[start:stop]))) is not None:
                    return size, text[:start] + new + text[stop:]
        return None

    @cached_property
    def _sizes(self) -> list[int]:
        return sorted(set(map(len, self._rules)), reverse=True)

    @cached_property
    def _rules(self) -> dict[Phrase, str]:
        rules: dict[Phrase, str] = {}
        for number, line in enumerate(visible(read_text(self.file)).split("\n"), 1):
            if not line.strip() or line.lstrip().startswith("# "):
                continue
            old, arrow, new = line.partition("=>")
            if not arrow or not _key(old) or "=>" in new:
                raise AsrkitError(f"{self.file}, line {number}: write one rule on each line, as in: Dr. => doctor")
            if rules.setdefault(_key(old), new := " ".join(new.split())) != new:
                raise AsrkitError(f"{self.file}, line {number}: '{old.strip()}' already has another replacement")
        if not rules:
            raise AsrkitError(f"{self.file} has no rules. Write one on each line, as in: Dr. => doctor")
        return rules


def _key(phrase: str) -> Phrase:
    return tuple(fold(phrase if phrase.isascii() else straight(visible(phrase))).split())
