"""What tokens have said and when, as traces: a word, a word's edge, or a fork between a winner and a close loser.

Traces only point backward, to lower numbers, and trace 0 is the root. Following ``before`` gives the best path to any
trace. Every path that the search saw within the lattice beam is there, so each sentence has many alignments.
"""

import heapq
from typing import Any

import numpy as np

from asrkit.runtime.jit import inlined, kernel

FORK, BEGUN, ENDED, ROOT = -1, -2, -3, -4
"""A trace's ``word`` if it is none. A word has BEGUN, and the one before it ended there unless it ENDED earlier."""
TRACE = np.dtype([("word", "i4"), ("before", "i4"), ("other", "i4"), ("language", "f4"), ("score", "f8")])
"""An edge has its frame as ``other``, its best path's ``score``, and that path's ``language`` since the last BEGUN.
A fork has the loser as ``other``, and the loser's ``score`` and ``language`` less the winner's."""
LINK = np.dtype([("earlier", "i4"), ("later", "i4"), ("end", "i4"), ("language", "f4"), ("cost", "f8")])
"""The best way between two traces. ``cost`` and ``language`` are its forks', and ``end`` is the first edge's frame."""

_SAME_COST = 1e-3


@kernel
def collect(traces: np.ndarray, ends: np.ndarray, beam: float) -> int:
    """Move to the front the traces within ``beam`` of the best path to one of ``ends``, and return how many they are.

    ``ends`` are renumbered.
    """
    cost = np.empty(len(traces), np.float32)
    for index in range(len(traces)):
        cost[index] = np.inf
    for index in ends:
        cost[index] = 0
    alive, count = np.empty(len(traces), np.int32), 0
    for index in range(len(traces) - 1, 0, -1):
        if cost[index] < np.inf:
            trace, alive[count] = traces[index], index
            count += 1
            cost[trace.before] = min(cost[trace.before], cost[index])
            if trace.word == FORK and cost[index] - trace.score <= beam:
                cost[trace.other] = min(cost[trace.other], cost[index] - trace.score)
    moved, kept = np.empty(len(traces), np.int32), 1
    moved[0] = 0
    for place in range(count - 1, -1, -1):
        index = alive[place]
        trace = traces[index]
        if trace.word == FORK:
            if cost[index] - trace.score > beam or moved[trace.other] == moved[trace.before]:
                moved[index] = moved[trace.before]
                continue
            trace.other = moved[trace.other]
        trace.before = moved[trace.before]
        traces[kept], moved[index] = trace, kept
        kept += 1
    for place in range(len(ends)):
        ends[place] = moved[ends[place]]
    return kept


@kernel
def last_shared(traces: np.ndarray, ends: np.ndarray) -> int:
    """The last BEGUN, or else the root, that is on the best paths to all of ``ends``."""
    waiting, count = np.zeros(len(traces), np.bool_), 0
    for index in ends:
        count += not waiting[index]
        waiting[index] = True
    for index in range(len(traces) - 1, 0, -1):
        if waiting[index]:
            if count == 1 and traces[index].word == BEGUN:
                return index
            count -= waiting[traces[index].before]
            waiting[traces[index].before] = True
    return 0


@kernel
def restart(traces: np.ndarray, first: int) -> None:
    """Put the root at the edge ``first``, and disown the paths that avoid it. None may be a token's best."""
    follows = np.zeros(len(traces), np.bool_)
    follows[first] = True
    for index in range(first + 1, len(traces)):
        trace = traces[index]
        follows[index] = follows[trace.before]
        if trace.word == FORK and not follows[trace.other]:
            trace.other = trace.before
    traces[0].other, traces[0].score = traces[first].other, traces[first].score
    traces[first].before, traces[first].language = 0, 0


@inlined
def _reach(ways: np.ndarray, heap: Any, trace: int, later: int, end: int, language: float, cost: float) -> None:
    way = ways[trace]
    if way.cost == np.inf:
        heapq.heappush(heap, -np.int64(trace))
    if cost < way.cost:
        way.later, way.end, way.language, way.cost = later, end, language, cost


@kernel
def best_links(traces: np.ndarray, beam: float, budget: int) -> tuple[np.ndarray, np.ndarray]:
    """Keep only the best alignment of each sentence that ends at the last trace: (each node's trace, their links).

    This is determinisation from the end, with back pointers. A *state* is all the traces at which one ending of a
    sentence can start, with their costs relative to the best. Its members are nodes, and each is linked to the one node
    of the later state that is best for it. States of words and of BEGUN alternate. The
    result is empty if it would take more than ``budget`` steps.
    """
    last, labels = len(traces) - 1, 0
    ways = np.empty(len(traces), LINK)  # Here ``earlier`` chains the traces of one label.
    newest = np.empty(len(traces), np.int32)  # Of the states whose highest trace is this; ``older`` chains them.
    for index in range(len(traces)):
        ways[index].cost, newest[index], labels = np.inf, -1, max(labels, traces[index].word + 1)
    chain = np.empty(labels - ROOT, np.int32)
    for label in range(len(chain)):
        chain[label] = -1
    node_trace, node_cost, first_node, spent, older = [last], [0.0], [0, 1], [0.0], [-1]
    links: list[Any] = [(0, 0, 0, 0.0, 0.0)]
    heap, found, members = [0], [0], [0]
    links.clear()
    heap.clear()
    newest[last] = 0

    for top in range(last, 0, -1):
        state: Any = np.int64(newest[top])
        while state >= 0:
            for node in range(first_node[state], first_node[state + 1]):
                trace = traces[node_trace[node]]
                _reach(ways, heap, trace.before, node, trace.other, 0.0, node_cost[node])
            found.clear()
            while heap:
                index = -heapq.heappop(heap)
                trace, way, budget = traces[index], ways[index], budget - 1
                if trace.word == FORK or trace.word == ENDED:
                    end = trace.other if trace.word == ENDED else way.end
                    _reach(ways, heap, trace.before, way.later, end, way.language, way.cost)
                    if trace.word == FORK:
                        language = way.language + trace.language
                        _reach(ways, heap, trace.other, way.later, end, language, way.cost - trace.score)
                    way.cost = np.inf
                    continue
                if chain[trace.word - ROOT] < 0:
                    found.append(trace.word - ROOT)
                way.earlier, chain[trace.word - ROOT] = chain[trace.word - ROOT], index

            for label in found:
                members.clear()
                index, least, chain[label] = chain[label], np.inf, -1
                while index >= 0:
                    members.append(index)
                    index, least = ways[index].earlier, min(least, ways[index].cost)
                size = 0
                for index in members:
                    if ways[index].cost - least <= beam and spent[state] + least <= beam:
                        members[size] = index
                        size += 1
                    else:
                        ways[index].cost = np.inf
                if not size:
                    continue

                target: Any = np.int64(newest[members[size - 1]])
                while target >= 0:
                    node, same = first_node[target], first_node[target + 1] - first_node[target] == size
                    for place in range(size):
                        if not same:
                            break
                        gap = node_cost[node + place] - (ways[members[place]].cost - least)
                        same = node_trace[node + place] == members[place] and abs(gap) < _SAME_COST
                    if same:
                        break
                    target, budget = older[target], budget - 1
                if target < 0:
                    target = len(spent)
                    for place in range(size):
                        node_trace.append(members[place])
                        node_cost.append(ways[members[place]].cost - least)
                    first_node.append(len(node_trace))
                    spent.append(np.inf)
                    older.append(newest[members[size - 1]])
                    newest[members[size - 1]] = target
                spent[target] = min(spent[target], spent[state] + least)
                for place in range(size):
                    way = ways[members[place]]
                    cost = way.cost - node_cost[way.later]
                    link = first_node[target] + place, np.int64(way.later), np.int64(way.end)
                    links.append((*link, np.float64(way.language), cost))
                    way.cost = np.inf
            if budget < 0:
                return np.empty(0, np.int32), np.empty(0, LINK)
            state = older[state]

    nodes, needed = np.empty(len(node_trace), np.int32), np.empty(len(node_trace), np.bool_)
    for node in range(len(nodes)):
        nodes[node], needed[node] = node_trace[node], node_trace[node] == 0
    kept, count = np.empty(len(links), LINK), 0
    for place in range(len(links) - 1, -1, -1):
        new = kept[count]
        new.earlier, new.later, new.end, new.language, new.cost = links[place]
        if needed[new.earlier]:
            needed[new.later] = True
            count += 1
    return nodes, kept[:count]
