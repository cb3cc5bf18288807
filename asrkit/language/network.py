"""Word networks with empty arcs and ambiguity, and their determinisation.

A deterministic state stands for the nodes that some words can reach, each with how far its best path lies behind the
best of all. Where rival loops read the same words at different costs, those gaps grow without end. So a set of nodes
gets only so many states, and then the nearest is reused: the sentences allowed stay exact, their weights do not.
"""

import heapq
import logging
import math
from collections import defaultdict

from asrkit.errors import AsrkitError
from asrkit.language.automaton import WordAutomaton

MAX_STEPS = 1_000_000
MAX_VARIANTS = 32
START, FINAL = 0, 1

Reached = tuple[tuple[int, float], ...]  # Nodes in order, each with a log weight.

logger = logging.getLogger(__name__)


class Network:
    """Paths from ``START`` to ``FINAL``. Weights are log probabilities, and an arc with no word reads nothing."""

    def __init__(self) -> None:
        self.word_arcs: dict[int, list[tuple[str, float, int]]] = defaultdict(list)
        self.empty_arcs: dict[int, list[tuple[str, float, int]]] = defaultdict(list)
        self._sources: dict[int, list[int]] = defaultdict(list)
        self._nodes = 2
        self._steps = 0

    def node(self) -> int:
        self._nodes += 1
        return self._nodes - 1

    def arc(self, source: int, target: int, weight: float, word: str = "") -> None:
        (self.word_arcs if word else self.empty_arcs)[source].append((word, weight, target))
        self._sources[target].append(source)

    def spend(self, steps: int) -> None:
        """Count work, which bounds both time and memory."""
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise AsrkitError(
                f"the grammar is too large or too ambiguous: it needs over {MAX_STEPS:,} steps to compile. "
                "Simplify it, or use an n-gram"
            )

    def automaton(self) -> WordAutomaton:
        """The deterministic automaton in which each sentence has the weight of its best path."""
        self._trim()
        states = _States(self)
        numbers: dict[str, int] = {}
        arcs, final_weights = [], []
        for reached in states.all:
            moves: dict[str, dict[int, float]] = defaultdict(dict)
            for node, behind in reached:
                self.spend(len(self.word_arcs[node]))
                for word, weight, target in self.word_arcs[node]:
                    moves[word][target] = max(behind + weight, moves[word].get(target, -math.inf))
            arcs.append({numbers.setdefault(word, len(numbers)): states.enter(move) for word, move in moves.items()})
            final_weights.append(dict(reached).get(FINAL, -math.inf))
        if not numbers:
            raise AsrkitError("the grammar allows no words. Check for <VOID>, and for recursion that never ends")
        if not states.are_exact:
            logger.warning("the grammar is so ambiguous that some of its sentences' weights are approximate")
        return WordAutomaton.from_arcs(list(numbers), arcs, final_weights)

    def closure(self, entered: Reached) -> Reached:
        """Where empty arcs lead from ``entered`` by their best paths: the nodes that can read a word, or end."""
        best: dict[int, float] = {}
        queue = sorted((-weight, node) for node, weight in entered)
        while queue:
            cost, node = heapq.heappop(queue)
            if node not in best:
                best[node] = -cost
                self.spend(1 + len(self.empty_arcs[node]))
                for _, weight, target in self.empty_arcs[node]:
                    heapq.heappush(queue, (cost - weight, target))
        return tuple(sorted(item for item in best.items() if self.word_arcs[item[0]] or item[0] == FINAL))

    def _trim(self) -> None:
        """Remove the arcs after which no sentence can end."""
        alive, pending = {FINAL}, [FINAL]
        while pending:
            found = set(self._sources.pop(pending.pop(), ())) - alive
            alive |= found
            pending += found
        for arcs in *self.word_arcs.values(), *self.empty_arcs.values():
            arcs[:] = [arc for arc in arcs if arc[2] in alive]


class _States:
    """The deterministic states, numbered as they are found."""

    def __init__(self, network: Network) -> None:
        self.all = [network.closure(((START, 0.0),))]
        self.are_exact = True
        self._network = network
        self._entered: dict[Reached, tuple[float, int]] = {}
        self._variants: dict[tuple[int, ...], dict[Reached, int]] = defaultdict(dict)

    def enter(self, move: dict[int, float]) -> tuple[float, int]:
        """The weight and the target of the arc that enters these nodes with these weights."""
        weight, entered = _behind_best(tuple(sorted(move.items())))
        if entered not in self._entered:
            further, reached = _behind_best(self._network.closure(entered))
            self._entered[entered] = further, self._number(reached)
        further, state = self._entered[entered]
        return weight + further, state

    def _number(self, reached: Reached) -> int:
        variants = self._variants[tuple(node for node, _ in reached)]
        key = tuple((node, round(weight, 6)) for node, weight in reached)
        if key not in variants:
            if len(variants) == MAX_VARIANTS:
                self.are_exact = False
                self._network.spend(len(key))
                weights = [weight for _, weight in key]
                return variants[min(variants, key=lambda other: math.dist(weights, [weight for _, weight in other]))]
            variants[key] = len(self.all)
            self.all.append(reached)
        return variants[key]


def _behind_best(reached: Reached) -> tuple[float, Reached]:
    best = max(weight for _, weight in reached)
    return best, tuple((node, weight - best) for node, weight in reached)
