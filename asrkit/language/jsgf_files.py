"""A JSGF grammar with those that it imports, and the rule that each name stands for.

A local rule comes before an imported one. Only public rules are seen from outside. ``<grammar.rule>`` tells apart
imported rules of one name, and the full ``<package.grammar.rule>`` needs no import.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from asrkit.errors import AsrkitError, listing, unknown
from asrkit.language.jsgf import Choice, Expansion, Grammar, LineError, Reference, Repeat, Rule, parse
from asrkit.runtime.files import read_text

MAX_CHARACTERS = 1_000_000
_SUFFIXES = ".jsgf", ".gram"


class FileError(AsrkitError):
    """A mistake whose message names its file."""


class GrammarFiles:
    """Reads each file once, so that grammars may import each other."""

    def __init__(self, path: Path) -> None:
        self._read: dict[Path, Grammar] = {}
        self._path: dict[Grammar | Rule, Path] = {}
        self._pending: list[Grammar] = []
        self._meanings: dict[Reference, Rule] = {}
        self._doubtful: dict[Reference, tuple[Grammar, list[str]]] = {}  # with the rules that it could be
        self._characters = 0
        self.main = self._load(path)
        while self._pending:
            self._resolve(self._pending.pop())

    def paths(self) -> list[Path]:
        return [self._path[grammar] for grammar in self._read.values()]

    def rule(self, reference: Reference) -> Rule:
        """A name that stands for nothing is a mistake only here, where it is used."""
        if reference in self._meanings:
            return self._meanings[reference]
        (grammar, rivals), name, line = self._doubtful[reference], reference.name[:80], reference.line
        if rivals:
            raise self.mistake(grammar, line, f"<{name}> is ambiguous. Write {' or '.join(rivals)}")
        raise self.mistake(grammar, line, str(unknown("rule", name, grammar.rules)))

    def mistake(self, within: Grammar | Rule, line: int, message: str) -> FileError:
        return FileError(f"{self._path[within]}, line {line}: {message}")

    def _load(self, path: Path) -> Grammar:
        if (key := path.resolve()) not in self._read:
            text = read_text(path)
            self._characters += len(text)
            with _naming(path):
                if self._characters > MAX_CHARACTERS:
                    raise AsrkitError(f"a grammar may have at most {MAX_CHARACTERS:,} characters. Use an n-gram")
                self._read[key] = grammar = parse(text)
            self._path |= dict.fromkeys([grammar, *grammar.rules.values()], path)
            self._pending.append(grammar)
        return self._read[key]

    def _resolve(self, grammar: Grammar) -> None:
        imported: dict[str, dict[Rule, str]] = {}  # by each name that they may go by: the rules, and their full names
        for statement in grammar.imports:
            source = statement.name.rpartition(".")[0]
            for rule in self._public(grammar, statement):
                for name in _names(source, rule.name):
                    imported.setdefault(name, {})[rule] = f"<{source}.{rule.name}>"
        local = {name: rule for rule in grammar.rules.values() for name in _names(grammar.name, rule.name)}
        for reference in _references(grammar):
            (source, _, name), found = reference.name.rpartition("."), imported.get(reference.name, {})
            if reference.name in local:
                self._meanings[reference] = local[reference.name]
            elif len(found) == 1:
                self._meanings[reference] = next(iter(found))
            elif not found and name != "*" and any(map(os.path.isfile, self._places(grammar, source))):
                self._meanings[reference] = self._public(grammar, reference)[0]
            else:
                self._doubtful[reference] = grammar, list(found.values())

    def _public(self, grammar: Grammar, wanted: Reference) -> list[Rule]:
        """The rules of another grammar that a full name, or one that ends in .*, stands for."""
        source, _, name = wanted.name.rpartition(".")
        if not (places := self._places(grammar, source)):
            raise self.mistake(grammar, wanted.line, "name a grammar and its rule, as in <digits.digit> or <digits.*>")
        if not (path := next(filter(os.path.isfile, places), None)):
            raise self.mistake(grammar, wanted.line, f"no file for the grammar {source}. Tried {listing(places)}")
        public = {name: rule for name, rule in self._load(path).rules.items() if rule.is_public}
        if name != "*" and name not in public:
            raise self.mistake(grammar, wanted.line, f"{path}: {unknown('public rule', name[:80], public)}")
        return list(public.values()) if name == "*" else [public[name]]

    def _places(self, grammar: Grammar, source: str) -> list[Path]:
        """A package is a path of folders, from this file's folder or from the root of its own package."""
        if not all(source.split(".")) or "/" in source or "\\" in source:
            return []
        folder, package = self._path[grammar].absolute().parent, tuple(grammar.name.split(".")[:-1])
        roots = [folder.parents[len(package) - 1]] if package and folder.parts[1:][-len(package) :] == package else []
        stems = [root / source.replace(".", "/") for root in (*roots, folder)]
        stems += folder / source, folder / source.rpartition(".")[2]
        return [Path(f"{stem}{suffix}") for stem in dict.fromkeys(stems) for suffix in _SUFFIXES]


def _names(grammar: str, rule: str) -> list[str]:
    return [rule, f"{grammar}.{rule}", f"{grammar.rpartition('.')[2]}.{rule}"] if grammar else [rule]


def _references(grammar: Grammar) -> Iterator[Reference]:
    pending: list[Expansion] = [rule.body for rule in grammar.rules.values()]
    while pending:
        match pending.pop():
            case Reference() as reference:
                yield reference
            case Choice(options):
                pending += (body for _, body in options)
            case Repeat(body):
                pending.append(body)
            case [*items]:
                pending += items


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except AsrkitError as error:
        raise FileError(f"{path}{',' if isinstance(error, LineError) else ':'} {error}") from None
