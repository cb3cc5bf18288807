"""JSGF grammars as word automata."""

import math
from collections import deque
from pathlib import Path

from asrkit.errors import AsrkitError
from asrkit.language.automaton import WordAutomaton
from asrkit.language.jsgf import HALF, Choice, Expansion, Reference, Repeat, Rule
from asrkit.language.jsgf_files import FileError, GrammarFiles
from asrkit.language.network import FINAL, START, Network
from asrkit.language.spelling import MARKERS
from asrkit.runtime.files import PathLike


def read_grammar(path: PathLike) -> WordAutomaton:
    """Compile a JSGF file. A sentence is whatever any of its own public rules allows."""
    files = GrammarFiles(Path(path))
    try:
        return _expand(files).automaton()
    except FileError:
        raise
    except AsrkitError as error:
        raise AsrkitError(f"{path}: {error}") from None


def grammar_files(path: PathLike) -> list[Path]:
    """A JSGF file, and all that it draws on."""
    return GrammarFiles(Path(path)).paths()


def _expand(files: GrammarFiles) -> Network:
    """Lay each expansion between two nodes.

    Uses of a rule that end at the same node share one copy. A rule that ends with itself therefore becomes a loop,
    and one that needs a new copy inside itself recurses in a way that no finite network can hold.
    """
    public = [Reference(rule.name, rule.line) for rule in files.main.rules.values() if rule.is_public]
    if not public:
        raise AsrkitError("the grammar has no public rule. Write 'public' before the rule for a whole sentence")
    network = Network()
    copies: dict[tuple[Rule, int], int] = {}
    pending: deque[tuple[Expansion, int, int, float, tuple[Rule, ...]]] = deque()
    pending += ((reference, START, FINAL, -math.log(len(public)), ()) for reference in public)
    while pending:
        expansion, source, target, weight, inside = pending.popleft()
        queued = len(pending)
        match expansion:
            case str(word):
                network.arc(source, target, weight, "" if word.lower() in MARKERS else word)
            case []:
                network.arc(source, target, weight)
            case [*items]:
                nodes = [source, *(network.node() for _ in items[1:]), target]
                pending += (
                    (item, nodes[i], nodes[i + 1], 0.0 if i else weight, inside) for i, item in enumerate(items)
                )
            case Choice(options):
                pending += ((body, source, target, weight + share, inside) for share, body in options)
            case Repeat(body):
                before, after = network.node(), network.node()
                network.arc(source, before, weight)
                network.arc(after, before, HALF)
                network.arc(after, target, HALF)
                pending.append((body, before, after, 0.0, inside))
            case Reference(name, line):
                rule = files.rule(expansion) if inside else files.main.rules[name]
                if (rule, target) not in copies:
                    if rule in inside:
                        raise files.mistake(inside[-1], line, _unbounded(inside[inside.index(rule) :]))
                    network.spend(2 + len(inside) // 16)
                    copies[rule, target] = network.node()
                    pending.append((rule.body, copies[rule, target], target, 0.0, (*inside, rule)))
                network.arc(source, copies[rule, target], weight)
        network.spend(len(pending) - queued)
    return network


def _unbounded(cycle: tuple[Rule, ...]) -> str:
    route = " -> ".join(f"<{rule.name}>" for rule in (*cycle[:10], cycle[0]))
    return (
        f"the rule <{cycle[0].name}> recurses without bound ({route}). "
        "A rule may refer to itself only as its last item: move the reference there, or repeat with + or *"
    )
