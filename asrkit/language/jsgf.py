"""The syntax of the JSpeech Grammar Format (W3C Note, 5 June 2000), parsed into rules."""

import functools
import math
import re
from dataclasses import dataclass
from typing import Any

import lark

from asrkit.errors import AsrkitError

_SYNTAX = r"""
start: _HEADER? declaration? _statement*
declaration: "grammar" WORD ";"
_statement: definition | import_
import_: "import" NAME ";"
definition: [PUBLIC] NAME "=" choice ";"
choice: option ("|" option)*
option: [WEIGHT] _item+
_item: word | quoted | reference | "(" choice ")" | optional | star | plus | _item _TAG
word: WORD
quoted: QUOTED
reference: NAME
optional: "[" choice "]"
star: _item "*"
plus: _item "+"

PUBLIC: "public"
_HEADER: /#JSGF[^;\n]*;?/i
NAME: /<[^<>\s]+>/
WORD: /[^\s;=|*+<>()\[\]{}\/"]+/
QUOTED: /"[^"\\\n]*(\\.[^"\\\n]*)*+"/
WEIGHT: /\/ *(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?f? *\//i
_TAG: /\{[^}\\]*(\\.[^}\\]*)*+\}/s
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*.*?\*\//s
"""


@dataclass(frozen=True, eq=False, slots=True)
class Reference:
    name: str
    line: int


@dataclass(frozen=True, eq=False, slots=True)
class Choice:
    """One of ``options``, each with its log probability."""

    options: list[tuple[float, Expansion]]


@dataclass(frozen=True, eq=False, slots=True)
class Repeat:
    """``body`` once or more."""

    body: Expansion


# A string is a word, and a list is a sequence.
Expansion = str | list["Expansion"] | Reference | Choice | Repeat
HALF = math.log(0.5)


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    line: int
    is_public: bool
    body: Expansion


class LineError(AsrkitError):
    """A mistake whose line is known, but not its file."""

    def __init__(self, line: int | None, message: str) -> None:
        super().__init__(f"line {line}: {message}")


@dataclass(frozen=True, eq=False)
class Grammar:
    """One file. An import is a reference to ``package.grammar.rule`` or ``package.grammar.*``."""

    name: str
    imports: list[Reference]
    rules: dict[str, Rule]


def parse(text: str) -> Grammar:
    """The name is empty if the file declares none."""
    try:
        statements = _parser().parse(text).children
    except lark.UnexpectedInput as error:
        at_end = isinstance(error, lark.UnexpectedToken) and error.token.type == "$END"
        found = "the end of the file" if at_end else repr(text[error.pos_in_stream :][:30].split("\n")[0])
        hint = "A JSGF rule reads 'public <name> = one | two [three];'. Check the brackets and the ';' before here"
        raise LineError(error.line, f"did not expect {found}. {hint}") from None
    rules: dict[str, Rule] = {}
    for rule in statements:
        if isinstance(rule, Rule):
            if rule.name in rules or rule.name in ("NULL", "VOID"):
                raise LineError(rule.line, f"the rule <{rule.name}> is already defined. Rename or remove this one")
            rules[rule.name] = rule
    name = next((each for each in statements if isinstance(each, str)), "")
    return Grammar(name, [each for each in statements if isinstance(each, Reference)], rules)


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_SYNTAX, parser="lalr", transformer=_Builder())


class _Builder(lark.Transformer):
    """Runs as the parser reduces, so deep nesting needs no recursion."""

    def declaration(self, children: list[lark.Token]) -> str:
        return str(children[0])

    def import_(self, children: list[Any]) -> Reference:
        return Reference(children[0][1:-1], children[0].line)

    def definition(self, children: list[Any]) -> Rule:
        public, name, body = children
        return Rule(name[1:-1], name.line, public is not None, body)

    def choice(self, options: list[tuple[lark.Token | None, Expansion]]) -> Choice:
        written = [weight for weight, _ in options if weight is not None]
        weights = [float(weight.strip("/ fF")) for weight in written] or [1.0] * len(options)
        if len(weights) < len(options):
            raise LineError(written[0].line, "only some of these alternatives have a weight. Weight all or none")
        if not 0 < sum(weights) < math.inf:
            raise LineError(written[0].line, "these weights must be finite, and at least one must be above zero")
        total = math.log(sum(weights))
        return Choice([(math.log(w) - total, body) for w, (_, body) in zip(weights, options, strict=True) if w > 0])

    def option(self, children: list[Any]) -> tuple[lark.Token | None, Expansion]:
        return children[0], children[1] if len(children) == 2 else children[1:]

    def word(self, children: list[lark.Token]) -> str:
        return str(children[0])

    def quoted(self, children: list[lark.Token]) -> Expansion:
        return [*re.sub(r'\\(["\\])', r"\1", children[0][1:-1]).split()]

    def reference(self, children: list[Any]) -> Expansion:
        special: dict[str, Expansion] = {"<NULL>": [], "<VOID>": Choice([])}
        return special.get(children[0], Reference(children[0][1:-1], children[0].line))

    def optional(self, children: list[Expansion]) -> Choice:
        return Choice([(HALF, children[0]), (HALF, [])])

    def star(self, children: list[Expansion]) -> Choice:
        return self.optional([Repeat(children[0])])

    def plus(self, children: list[Expansion]) -> Repeat:
        return Repeat(children[0])
