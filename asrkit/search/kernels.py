"""Token passing, compiled. A token is a network node and a language state; two that meet keep the better score.

A token's score includes the best language weight of the words still ahead of it. Once none of those follows its
history explicitly, it backs off at once, which is exact and lets tokens of many histories meet early.
Within a frame, a token's score also includes its state's acoustic outlook, if there is one.
"""

from typing import Any, NamedTuple

import numpy as np

from asrkit.lattice.traces import BEGUN, FORK
from asrkit.runtime.jit import bare_kernel, inlined, subroutine
from asrkit.search.outlook import ONWARD, OUTLOOK

START, END = 0, 1  # nodes
FINAL = -2  # END's scope
JUNCTION = -1  # The state of a node that takes no frame. One at a word's edge has BEGUN or ENDED instead.
NODE, STATE, SCOPE, FIRST_ARC, LAST_ARC = range(5)  # of an arc's target

TOKEN = np.dtype(
    [
        ("score", "f8"),
        ("language", "f4"),
        ("ahead", "f4"),
        ("node", "i4"),
        ("first_arc", "i4"),
        ("last_arc", "i4"),
        ("state", "i4"),
        ("history", "i4"),
        ("trace", "i4"),
    ]
)
"""``language`` is the unscaled part of the score that the language gave in this word; ``ahead`` is its look-ahead."""
LOOKUP = np.dtype([("key", "i8"), ("paid", "f4"), ("ahead", "f4"), ("history", "i8")])

TOKENS, TRACES, STAMP, FULL, BEAM = range(5)
"""A workspace's counts. FULL says which of the first two ran out; BEAM is what ``max_active`` amounts to, or 0."""
_SLACK = 6  # How far the next frame's beam may open.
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
    emission: np.ndarray  # (states + 1,): this frame's scores
    stack: np.ndarray  # TOKEN: the junctions being passed. ``first_arc`` is where to go on after each.
    histogram: np.ndarray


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
def _load_frame(scores: np.ndarray, outlook: np.ndarray, t: int, emission: np.ndarray) -> float:
    """Fill ``emission`` with frame t's scores, and return the highest. Past the last frame, only END has one."""
    states = scores.shape[1]
    if t == len(scores):
        for state in range(states):
            emission[state] = -np.inf
        emission[states] = 0
        return 0.0
    emission[states] = ceiling = -np.inf
    for state in range(states):
        emission[state] = np.float64(scores[t, state]) + (outlook[t, OUTLOOK, state] if len(outlook) else 0)
        ceiling = emission[state] if emission[state] > ceiling else ceiling
    return ceiling


@inlined
def _cached_look_up(lookups: np.ndarray, language: Language, history: int, scope: int) -> Any:
    key = (np.int64(history) << 32) + scope + 1
    lookup = lookups[(np.int64(np.uint64(history) * _MIX >> np.uint64(40)) + scope) & (len(lookups) - 1)]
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
def _narrowed(fresh: np.ndarray, best: float, beam: float, most: float, histogram: np.ndarray) -> float:
    """The beam that keeps about ``most`` of the tokens, or infinity if ``beam`` keeps no more."""
    if len(fresh) <= most:
        return np.inf
    worst, bins = best, len(histogram) - 1
    for token in fresh:
        worst = min(worst, token.score)
    step, kept = max(min(beam, best - worst), 1e-6) / bins, 0
    for index in range(bins + 1):
        histogram[index] = 0
    for token in fresh:
        histogram[int(min((best - token.score) / step, bins))] += 1
    for index in range(bins):
        kept += histogram[index]
        if kept > most:
            return step * (index + 1)
    return np.inf


@subroutine
def _keep(fresh: np.ndarray, floor: float, outlook: np.ndarray, t: int, tokens: np.ndarray) -> int:
    kept = 0
    for place in range(len(fresh)):
        tokens[kept] = fresh[place]
        if t < len(outlook):
            tokens[kept].score -= outlook[t, OUTLOOK, fresh[place].state]
        kept += fresh[place].score >= floor
    return kept


@bare_kernel
def advance(
    scores: np.ndarray,
    outlook: np.ndarray,
    first: int,
    closing: bool,
    arcs: np.ndarray,
    transitions: np.ndarray,
    language: Language,
    options: tuple[float, float, float, float, float],
    work: Workspace,
) -> int:
    """Pass tokens through the rows of ``scores`` and return how many were done: fewer if the workspace is full.

    The first row is frame ``first``. The last state is that of START and END.
    ``outlook`` has the same rows, or none. ``closing`` adds a frame that only END can take.
    """
    lm_weight, word_penalty, full_beam, most, lattice_beam = options
    tokens, fresh, slots, traces, lookups, counts, emission, stack, histogram = work
    for t in range(len(scores) + closing):
        ending = t == len(scores)
        ceiling, best = _load_frame(scores, outlook, t, emission), -np.inf
        beam = np.inf if ending else min(full_beam, counts[BEAM] or np.inf)
        for token in tokens[: counts[TOKENS]]:
            best = max(best, token.score + transitions[token.state, 0] + emission[token.state])
        floor = best - beam
        counts[STAMP] += 1
        stamp, count, traced = counts[STAMP] << 32, 0, counts[TRACES]

        for source in range(counts[TOKENS]):
            token = tokens[source]
            depth, arc, last_arc = 0, token.first_arc - 1, token.last_arc
            origin, leaving, looping = token, transitions[token.state, 1], True
            bound = outlook[t, ONWARD, token.state] if t < len(outlook) and token.node != START else ceiling
            if not token.score + leaving + bound + max(word_penalty, 0) > floor:
                last_arc = token.first_arc
            while True:
                if looping:
                    node, state, scope, begin, end = token.node, token.state, -1, token.first_arc, token.last_arc
                    score = token.score + transitions[state, 0]
                elif arc < last_arc:
                    node, state, scope = arcs[arc, NODE], arcs[arc, STATE], arcs[arc, SCOPE]
                    begin, end = arcs[arc, FIRST_ARC], arcs[arc, LAST_ARC]
                    score = origin.score + leaving
                elif depth:
                    depth -= 1
                    arc = stack[depth].first_arc
                    origin, leaving = (
                        (stack[depth - 1], np.float32(0)) if depth else (token, transitions[token.state, 1])
                    )
                    last_arc = origin.last_arc
                    continue
                else:
                    break
                looping = False
                arc += 1
                acoustic = emission[state] if state >= 0 else bound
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
                    origin.first_arc, origin.last_arc, origin.history, origin.trace = arc, end, history, trace
                    depth, arc, last_arc = depth + 1, begin, end
                    continue

                score += acoustic
                if score > best:
                    best, floor = score, score - beam
                if ending:
                    history = np.int32(0)
                slot = _find_slot(slots, fresh, stamp, node, history)
                if slots[slot] < stamp:
                    slots[slot] = stamp + count
                    target = fresh[count]
                    target.score, target.language, target.ahead = score, total, ahead
                    target.node, target.state, target.history, target.trace = node, state, history, trace
                    target.first_arc, target.last_arc = begin, end
                    count += 1
                else:
                    traced += _recombine(fresh[slots[slot] - stamp], score, total, trace, traces, traced, lattice_beam)

        narrow = _narrowed(fresh[:count], best, beam, np.inf if closing and t + 1 >= len(scores) else most, histogram)
        counts[BEAM] = narrow + _SLACK if narrow < full_beam else 0
        counts[TOKENS], counts[TRACES] = _keep(fresh[:count], max(floor, best - narrow), outlook, t, tokens), traced
    return len(scores) + closing
