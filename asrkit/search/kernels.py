"""Token passing, compiled. A token is a network node and a language state; two that meet keep the better score.

A token's score includes the best language weight of the words still ahead of it. Once none of those follows its
history explicitly, it backs off at once, which is exact and lets tokens of many histories meet early.
"""

from typing import Any, NamedTuple

import numpy as np

from asrkit.lattice.traces import BEGUN, FORK
from asrkit.runtime.jit import inlined, kernel, subroutine

START, END = 0, 1  # nodes
FINAL = -2  # END's scope
JUNCTION = -1  # The state of a node that takes no frame. One at a word's edge has BEGUN or ENDED instead.
STATE, SCOPE, FIRST_ARC, LAST_ARC = range(4)  # of a node

TOKEN = np.dtype(
    [
        ("score", "f8"),
        ("language", "f4"),
        ("ahead", "f4"),
        ("node", "i4"),
        ("state", "i4"),
        ("history", "i4"),
        ("trace", "i4"),
    ]
)
"""``language`` is the unscaled part of the score that the language gave in this word; ``ahead`` is its look-ahead."""
LOOKUP = np.dtype([("key", "i8"), ("paid", "f4"), ("ahead", "f4"), ("history", "i8")])

TOKENS, TRACES, STAMP, FULL = range(4)  # a workspace's counts; the last says which of the first two ran out
_BINS = 128
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Language(NamedTuple):
    """A word automaton whose arcs are labelled with ranks of pronunciations."""

    first_arc: np.ndarray
    arc_rank: np.ndarray
    arc_weight: np.ndarray
    arc_next: np.ndarray
    backoff: np.ndarray
    backoff_weight: np.ndarray
    final_weight: np.ndarray
    scopes: np.ndarray  # (scopes, 2): ranges of ranks
    best_from_zero: np.ndarray  # (scopes,): state 0's best weight
    word_of: np.ndarray  # (pronunciations,): the word of each rank


class Workspace(NamedTuple):
    tokens: np.ndarray  # (capacity,) TOKEN: the last frame's
    fresh: np.ndarray  # (capacity,) TOKEN: this frame's
    slots: np.ndarray  # a hash table of stamp << 32 | place in ``fresh``, a power of two over twice the capacity
    traces: np.ndarray
    lookups: np.ndarray  # a cache of language look-ups, a power of two long
    counts: np.ndarray


@subroutine
def _look_up(language: Language, history: int, scope: int) -> tuple[int, float, float]:
    """For a word: (next state, its weight, 0). Otherwise (state backed off to, weight paid for that, best ahead)."""
    low, high = language.scopes[scope, 0], language.scopes[scope, 1]
    word = scope < len(language.word_of)
    kept, paid, best, spent = -1, 0.0, -np.inf, 0.0
    while history >= 0:
        here = -np.inf
        if history == 0 and not word:
            here = language.best_from_zero[scope]
            found = True
        else:
            arc, stop = language.first_arc[history], language.first_arc[history + 1]
            last = stop
            while arc < stop:
                middle = (arc + stop) >> 1
                arc, stop = (middle + 1, stop) if language.arc_rank[middle] < low else (arc, middle)
            found = arc < last and language.arc_rank[arc] < high
            if found and word:
                return language.arc_next[arc], spent + language.arc_weight[arc], 0.0
            while arc < last and language.arc_rank[arc] < high:
                here = max(here, language.arc_weight[arc])
                arc += 1
        if found:
            if kept < 0:
                kept, paid = history, spent
            best = max(best, spent + here)
            if high - low == 1:
                break
        spent += language.backoff_weight[history]
        history = language.backoff[history]
    return (kept, paid, best - paid) if best > -np.inf else (0, -np.inf, 0.0)


@subroutine
def _limits(
    tokens: np.ndarray, scores: np.ndarray, transitions: np.ndarray, beam: float, most: int
) -> tuple[float, float, float]:
    """The score that a token needs to go on, the beam that this amounts to, and a first guess at the next best."""
    best, worst, guess = -np.inf, np.inf, -np.inf
    for token in tokens:
        best, worst = max(best, token.score), min(worst, token.score)
        guess = max(guess, token.score + transitions[token.state, 0] + scores[token.state])
    if len(tokens) > most and worst < best:
        step = min(beam, best - worst) / _BINS
        histogram = np.zeros(_BINS + 1, np.int64)
        for token in tokens:
            histogram[int(min((best - token.score) / step, _BINS))] += 1
        kept = 0
        for index in range(_BINS):
            kept += histogram[index]
            if kept > most:
                return best - step * (index + 1), min(beam, step * (index + 1) + 5), guess
    return best - beam, beam, guess


@subroutine
def _load_frame(scores: np.ndarray, t: int, emission: np.ndarray) -> float:
    """Fill ``emission`` with frame t's scores, and return the highest. Past the last frame, only END has one."""
    ending, states = t == len(scores), scores.shape[1]
    emission[states] = ceiling = 0 if ending else -np.inf
    for state in range(states):
        emission[state] = -np.inf if ending else scores[t, state]
        ceiling = max(ceiling, emission[state])
    return ceiling


@inlined
def _cached_look_up(lookups: np.ndarray, language: Language, history: int, scope: int) -> Any:
    key = (np.int64(history) << 32) + scope + 1
    lookup = lookups[np.int64(np.uint64(key) * _MIX >> np.uint64(40)) & (len(lookups) - 1)]
    if lookup.key != key:
        lookup.key = key
        lookup.history, lookup.paid, lookup.ahead = _look_up(language, history, scope)
    return lookup


@inlined
def _find_slot(slots: np.ndarray, fresh: np.ndarray, stamp: int, node: int, history: int) -> np.int64:
    """The slot of this frame's token for ``node`` and ``history``, or else a free one."""
    slot = np.int64((np.uint64(node) + (np.uint64(history) << np.uint64(24))) * _MIX >> np.uint64(36))
    while True:
        slot &= len(slots) - 1
        place = slots[slot] - stamp
        if place < 0 or (fresh[place].node == node and fresh[place].history == history):
            return slot
        slot += 1


@inlined
def _recombine(
    token: Any, score: float, language: float, trace: int, traces: np.ndarray, traced: int, lattice_beam: float
) -> int:
    """Let ``token`` keep the better of two paths. Returns 1 if the other is kept as the fork ``traces[traced]``."""
    if score > token.score:
        score, token.score = token.score, score
        language, token.language = token.language, language
        trace, token.trace = token.trace, trace
    if not (token.score - score < lattice_beam and trace != token.trace):
        return 0
    new = traces[traced]
    new.word, new.before, new.other = FORK, token.trace, trace
    new.score, new.language = score - token.score, language - token.language
    token.trace = traced
    return 1


@subroutine
def _keep(fresh: np.ndarray, floor: float, tokens: np.ndarray) -> int:
    kept = 0
    for place in range(len(fresh)):
        if fresh[place].score >= floor:
            tokens[kept] = fresh[place]
            kept += 1
    return kept


@kernel
def advance(
    scores: np.ndarray,
    first: int,
    closing: bool,
    nodes: np.ndarray,
    arcs: np.ndarray,
    transitions: np.ndarray,
    language: Language,
    options: tuple[float, float, float, float, float],
    work: Workspace,
) -> int:
    """Pass tokens through the rows of ``scores`` and return how many were done: fewer if the workspace is full.

    The first row is frame ``first``. The last state is that of START and END.
    ``closing`` adds a frame that only END can take.
    """
    lm_weight, word_penalty, full_beam, most, lattice_beam = options
    tokens, fresh, slots, traces, lookups, counts = work
    emission = np.empty(scores.shape[1] + 1, np.float32)
    stack = np.empty(8, TOKEN)  # The junctions being passed. ``state`` holds the next arc to take from each.
    for t in range(len(scores) + closing):
        ending = t == len(scores)
        ceiling = _load_frame(scores, t, emission)
        cutoff, beam, best = _limits(
            tokens[: counts[TOKENS]], emission, transitions, np.inf if ending else full_beam, int(most)
        )
        if ending:
            cutoff, beam = -np.inf, np.inf
        floor = best - beam
        counts[STAMP] += 1
        stamp, count, traced = counts[STAMP] << 32, 0, counts[TRACES]

        for source in range(counts[TOKENS]):
            token = tokens[source]
            if token.score < cutoff:
                continue
            depth, arc, last_arc = 0, nodes[token.node, FIRST_ARC] - 1, nodes[token.node, LAST_ARC]
            origin, leaving, looping = token, transitions[token.state, 1], True
            while True:
                if looping:
                    node, state, scope = token.node, token.state, -1
                    score = token.score + transitions[state, 0]
                elif arc < last_arc:
                    node = arcs[arc]
                    state, scope = nodes[node, STATE], nodes[node, SCOPE]
                    score = origin.score + leaving
                elif depth:
                    depth -= 1
                    arc = stack[depth].state
                    origin, leaving = (
                        (stack[depth - 1], np.float32(0)) if depth else (token, transitions[token.state, 1])
                    )
                    last_arc = nodes[origin.node, LAST_ARC]
                    continue
                else:
                    break
                looping = False
                arc += 1
                acoustic = emission[state] if state >= 0 else ceiling
                word = 0 <= scope < len(language.word_of)
                score += word_penalty if word else 0
                if not score + acoustic > floor:
                    continue

                history, trace, ahead, gain = origin.history, origin.trace, origin.ahead, 0.0
                arrived = score
                if scope >= 0:
                    lookup = _cached_look_up(lookups, language, history, scope)
                    history, ahead = np.int32(lookup.history), lookup.ahead
                    gain = np.float64(lookup.paid) + ahead - origin.ahead
                elif scope == FINAL:
                    gain = language.final_weight[history]
                score += lm_weight * gain
                if not score + acoustic > floor:
                    continue
                if count == len(fresh) or traced == len(traces):
                    counts[FULL] = TOKENS if count == len(fresh) else TRACES
                    return t
                total = origin.language + gain

                if state < 0:
                    if word or state != JUNCTION:
                        new = traces[traced]
                        new.word, new.before, new.other = language.word_of[scope] if word else state, trace, first + t
                        new.score, new.language = arrived, origin.language
                        trace, total = np.int32(traced), gain if state == BEGUN else total
                        traced += 1
                    origin, leaving = stack[depth], np.float32(0)
                    origin.score, origin.language, origin.ahead = score, total, ahead
                    origin.node, origin.state, origin.history, origin.trace = node, arc, history, trace
                    depth, arc, last_arc = depth + 1, nodes[node, FIRST_ARC], nodes[node, LAST_ARC]
                    continue

                score += acoustic
                floor = max(floor, score - beam)
                if ending:
                    history = np.int32(0)
                slot = _find_slot(slots, fresh, stamp, node, history)
                if slots[slot] < stamp:
                    slots[slot] = stamp + count
                    target = fresh[count]
                    target.score, target.language, target.ahead = score, total, ahead
                    target.node, target.state, target.history, target.trace = node, state, history, trace
                    count += 1
                else:
                    traced += _recombine(fresh[slots[slot] - stamp], score, total, trace, traces, traced, lattice_beam)

        counts[TOKENS], counts[TRACES] = _keep(fresh[:count], floor, tokens), traced
    return len(scores) + closing
