"""NIST's global mapping (GLM) files, with rules ``A => B`` and ``A => B / C __ D``, as SCTK's csrfilt applies them.

A cursor moves through the text. The first rule of the file whose A is at the cursor, with C before it and D after it,
gives its B and moves the cursor past A. The strings are characters, not words, so ``[ ]`` marks a word's edge.
"""

import re
import string
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from asrkit.errors import AsrkitError
from asrkit.runtime.files import PathLike, read_text
from asrkit.text.characters import visible
from asrkit.text.step import FileStep

_UPPER = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)
_SECTION = re.compile(r';;\s+INPUT_DEPENDENT_APPLICATION\s*=\s*"([^"]*)"')
_SETTING = re.compile(r"""\*.*?\b(copy_no_hit|case_sensitive)\b[^"']*["']\s*(\w)""", re.IGNORECASE)
_FIELD = r"""\[[^\[\]]*\]|"[^"]*"|[^/\[\]]*?"""
_CONTEXT = re.compile(rf"/\s*({_FIELD})\s*_\w*\s*({_FIELD})$")
_LONGEST_LINE = 2000


class Rule(NamedTuple):
    line: int
    new: str
    before: str
    after: str


@dataclass(frozen=True, eq=False)
class Rules:
    """Made by :func:`read_glm`."""

    rules: dict[str, list[Rule]]  # by what they replace
    copies: bool  # what no rule matches
    folds: bool  # the case of the text, to match it

    def apply(self, text: str) -> str:
        """The result may have NIST's notation: ``{ a / b }`` for alternatives and ``(a)`` for an optional word."""
        text = f"  {' '.join(text.split())}  ".replace("(", "( ").replace(")", " )")
        key, done, at = text.translate(_UPPER) if self.folds else text, [], 0
        while at < len(text):
            lengths = self._lengths.get(key[at : at + 2]) or self._lengths.get(key[at], set())
            hits = [
                (rule, length)
                for length in lengths
                for rule in self.rules.get(key[at : at + length], ())
                if at + length <= len(key) and key.endswith(rule.before, 0, at)
                if key.startswith(rule.after, at + length)
            ]
            rule, length = min(hits) if hits else (None, 1)
            done.append(rule.new if rule else text[at] * self.copies)
            at += length
        return " ".join(re.sub(r"\( ([^()]*) \)", _each_optional, "".join(done)).split())

    @cached_property
    def _lengths(self) -> dict[str, set[int]]:
        """Of the rules that may match at two characters, or at one."""
        lengths: dict[str, set[int]] = defaultdict(set)
        for old in self.rules:
            lengths[old[:2]] |= {len(old), 1} if old[0] in self.rules else {len(old)}
        return lengths


def read_glm(path: PathLike, kinds: Sequence[str] = ("txt",), case_sensitive: bool = False) -> Rules:
    """The rules for text of those ``kinds``: its format (trn, stm, ctm or txt), and "ref" or "hyp"."""
    lines = re.sub(r"[^\S\n]", " ", visible(read_text(path))).split("\n")
    # The first token of a file is its mark for comments.
    comment = next((line.split()[0] for line in lines[:1] if line.strip() and not line[0].isalnum()), ";;")
    comment = ";;" if comment.startswith((";;", "*", "[")) else comment
    settings, found, applies = {"copy_no_hit": True, "case_sensitive": True}, [], True
    for number, line in enumerate(lines, 1):
        place = f"{path}, line {number}"
        if section := _SECTION.match(line):
            applies = _is_for(section[1], kinds, place)
        line = line.partition(comment)[0].strip()
        if line.startswith("*"):
            if setting := _SETTING.match(line):
                settings[setting[1].lower()] = setting[2].upper() in "TY"
        elif line:
            found.append((applies, *_rule(line, number, place)))
    if not found:
        raise AsrkitError(f"{path} has no rules. A GLM rule reads: OK => OKAY / [ ] __ [ ]")
    rules, table = defaultdict(list), {} if settings["case_sensitive"] else _UPPER
    for _, old, rule in (each for each in found if each[0]):
        before, after = rule.before.translate(table), rule.after.translate(table)
        rules[old.translate(table)].append(rule._replace(before=before, after=after))
    return Rules(dict(rules), settings["copy_no_hit"], not (case_sensitive and settings["case_sensitive"]))


def _is_for(pattern: str, kinds: Sequence[str], place: str) -> bool:
    try:
        return any(re.search(pattern.lower(), kind) for kind in kinds)
    except re.error:
        raise AsrkitError(f'{place}: "{pattern}" is not a regular expression, such as "ctm|hyp"') from None


def _rule(line: str, number: int, place: str) -> tuple[str, Rule]:
    old, arrow, new = (part.strip() for part in line.partition("=>"))
    if not arrow or not _unwrapped(old) or len(line) > _LONGEST_LINE:
        raise AsrkitError(f"{place}: this is not a GLM rule, which reads: OK => OKAY / [ ] __ [ ]")
    if context := _CONTEXT.search(new):
        new = new[: context.start()].strip()
    if "__" in new:
        raise AsrkitError(f"{place}: write the context as: / [before] __ [after]")
    before, after = context.groups() if context else ("", "")
    return _unwrapped(old), Rule(number, *map(_unwrapped, (new, before, after)))


def _unwrapped(field: str) -> str:
    if field.startswith("[{") and field.endswith("}"):  # One rule of NIST's en20090415.glm is not closed.
        return field[1:]
    return field[1:-1] if field[:1] + field[1:][-1:] in ("[]", '""') else field


def _each_optional(words: re.Match[str]) -> str:
    return re.sub(r"[^\s{}/@]+", r" (\g<0>) ", words[1])


@dataclass(frozen=True)
class Glm(FileStep):
    """Apply the rules of a NIST global mapping file, and take the first of any alternatives."""

    def apply(self, text: str) -> str:
        text, count = self._rules.apply(text), 1
        while count:
            text, count = re.subn(r"\{([^{}/]*)[^{}]*\}", lambda choice: f" {choice[1].replace('@', '')} ", text)
        return text

    @cached_property
    def _rules(self) -> Rules:
        return read_glm(self.file)
