"""The text form of a chain. It is parsed with ``ast`` and never evaluated."""

import ast
import dataclasses
import itertools
import math
import warnings
from pathlib import Path
from typing import Any

from asrkit.chain.stage import Chain, Stage, stage_class
from asrkit.errors import AsrkitError, unknown

ChainLike = str | Stage | Chain[Any]

MAX_CHARACTERS = 2000
MAX_STAGES = 64
MAX_SWEEP = 1000


def parse[S: Stage](
    chain: ChainLike | None, family: type[S], folder: Path | None = None, *, built_in: bool = False
) -> Chain[S]:
    """A chain of one family's stages, from text or from stages. File options are taken relative to ``folder``.

    ``built_in`` is for asrkit's own chains, in which a user's stage of the same name must not take a place.
    """
    if isinstance(chain, str):
        stages = [_build(call, family.family, chain, built_in) for call in _calls(chain)]
    else:
        stages = [] if chain is None else list(Chain() | chain)
    located = []
    for stage in stages:
        if not isinstance(stage, family):
            raise AsrkitError(
                f"'{stage.name}' is a {stage.family} stage, and cannot be part of a {family.family} chain"
            )
        located.append(stage.located(folder or Path.cwd()))
    return Chain(tuple(located))


def sweep(text: str, family: type[Stage]) -> list[tuple[dict[str, Any], str]]:
    """Every combination of the lists in a chain, as (the swept options' values, the chain with those values).

    An option swept in two stages is keyed ``stage.option``.
    """
    calls = _calls(text)
    axes = [
        (_name(call), option, argument)
        for call in calls
        for option, argument in _arguments(call, stage_class(family.family, _name(call))).items()
        if isinstance(argument.value, ast.List)
    ]
    if not axes:
        return [({}, text)]
    lists = [argument.value.elts for _, _, argument in axes if isinstance(argument.value, ast.List)]
    count = math.prod(map(len, lists))
    if not 0 < count <= MAX_SWEEP:
        raise AsrkitError(f'"{text}" sweeps {count} settings; a sweep needs 1 to {MAX_SWEEP}')
    keys = [option for _, option, _ in axes]
    if len(set(keys)) < len(keys):
        keys = [f"{stage}.{option}" for stage, option, _ in axes]
        keys = [key + "'" * keys[:index].count(key) for index, key in enumerate(keys)]
    settings = []
    for values in itertools.product(*lists):
        for (_, _, argument), value in zip(axes, values, strict=True):
            argument.value = value
        labels = {key: _literal(value, text) for key, value in zip(keys, values, strict=True)}
        settings.append((labels, " | ".join(map(ast.unparse, calls))))
    return settings


def _calls(text: str) -> list[ast.Call]:
    if len(text) > MAX_CHARACTERS:
        raise AsrkitError(f"a chain is at most {MAX_CHARACTERS} characters long, and this one has {len(text)}")
    if not text.strip():
        return []
    usage = f"cannot read the chain \"{text}\". Write it like: mfcc | cms(scope='speaker') | deltas"
    try:
        # A backslash in a Windows path is a backslash, not an escape.
        with warnings.catch_warnings(action="ignore"):
            node = ast.parse("({}\n)".format(text.replace("\\", "/")), mode="eval").body
    except SyntaxError, ValueError, RecursionError, MemoryError:
        raise AsrkitError(usage) from None
    terms = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        terms.append(node.right)
        node = node.left
    calls = [ast.Call(term, [], []) if isinstance(term, ast.Name) else term for term in [node, *reversed(terms)]]
    valid = [call for call in calls if isinstance(call, ast.Call) and isinstance(call.func, ast.Name)]
    if len(valid) < len(calls):
        raise AsrkitError(usage)
    if len(valid) > MAX_STAGES:
        raise AsrkitError(f"a chain has at most {MAX_STAGES} stages, and this one has {len(valid)}")
    return valid


def _name(call: ast.Call) -> str:
    return ast.unparse(call.func)


def _arguments(call: ast.Call, cls: type[Stage]) -> dict[str, ast.keyword]:
    """A call's arguments by option. Positional ones are rewritten in the call as keywords."""
    options = list(cls.option_types())
    if len(call.args) > len(options):
        raise AsrkitError(f"{cls.name} takes at most {len(options)} options: {', '.join(options) or '(none)'}")
    call.keywords[:0] = map(ast.keyword, options, call.args, strict=False)
    call.args = []
    arguments = {}
    for keyword in call.keywords:
        if keyword.arg is None or keyword.arg not in options:
            raise unknown(f"{cls.name} option", keyword.arg or "**", options)
        if keyword.arg in arguments:
            raise AsrkitError(f"{cls.name}: {keyword.arg} is given twice")
        arguments[keyword.arg] = keyword
    return arguments


def _literal(node: ast.expr, text: str) -> Any:
    if isinstance(node, ast.List):
        raise AsrkitError(f'"{text}": a list sweeps, which only a study can do. For one value, write a tuple: (a, b)')
    if isinstance(node, ast.Name) and node.id in ("true", "false"):
        return node.id == "true"
    try:
        return ast.literal_eval(node)
    except ValueError, TypeError, RecursionError:
        found = ast.get_source_segment(f"({text}\n)", node)
        raise AsrkitError(f"\"{text}\": {found} is not a number, tuple or quoted text such as 'white'") from None


def _build(call: ast.Call, family: str, text: str, built_in: bool) -> Stage:
    cls = stage_class(family, _name(call), built_in or None)
    values = {option: _literal(argument.value, text) for option, argument in _arguments(call, cls).items()}
    for field in dataclasses.fields(cls):
        if field.name not in values and field.default is field.default_factory is dataclasses.MISSING:
            raise AsrkitError(f"{cls.name} needs a value for {field.name}: write {cls.name}({field.name}=...)")
    return cls(**values)
