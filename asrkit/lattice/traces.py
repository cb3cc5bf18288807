"""What tokens have said, as traces: a word after an earlier trace, or a fork between a winner's trace and that of a
close loser with other words. Traces only point backward, so they form a lattice in which every path is exact.
"""

import numpy as np

from asrkit.runtime.jit import kernel

FORK = -1  # a trace's word
TRACE = np.dtype(
    [("words", "u8"), ("word", "i4"), ("before", "i4"), ("loser", "i4"), ("score", "f4"), ("language", "f8")]
)
"""``words`` hashes the winning sequence. ``score`` and ``language`` are a loser's, less the winner's."""


@kernel
def collect(traces: np.ndarray, tokens: np.ndarray, beam: float) -> int:
    """Move to the front the traces that are within ``beam`` of a token's best path, and return how many they are."""
    cost = np.empty(len(traces))
    for index in range(len(traces)):
        cost[index] = np.inf if index else 0
    for token in tokens:
        cost[token.trace] = 0
    for index in range(len(traces) - 1, 0, -1):
        trace = traces[index]
        if cost[index] <= beam:
            cost[trace.before] = min(cost[trace.before], cost[index])
            if trace.word == FORK:
                cost[trace.loser] = min(cost[trace.loser], cost[index] - trace.score)
    moved = np.zeros(len(traces), np.int32)
    count = 1
    for index in range(1, len(traces)):
        trace = traces[index]
        if cost[index] > beam:
            continue
        if trace.word == FORK and cost[index] - trace.score > beam:
            moved[index] = moved[trace.before]
            continue
        trace.before, trace.loser = moved[trace.before], moved[trace.loser] if trace.word == FORK else 0
        traces[count] = trace
        moved[index] = count
        count += 1
    for token in tokens:
        token.trace = moved[token.trace]
    return count


@kernel
def best_words(traces: np.ndarray, end: int, lm_weight: float, word_penalty: float) -> np.ndarray:
    """The words, last first, of the best path once the weights are *changed by* these amounts."""
    value = np.zeros(len(traces))
    choice = np.zeros(len(traces), np.int32)
    for index in range(1, end + 1):
        trace = traces[index]
        value[index], choice[index] = value[trace.before], trace.before
        if trace.word != FORK:
            value[index] += word_penalty
            continue
        other = value[trace.loser] + trace.score + lm_weight * trace.language
        if other > value[index]:
            value[index], choice[index] = other, trace.loser
    words = np.empty(len(traces), np.int32)
    count, last = 0, np.int32(end)
    while last:
        words[count] = traces[last].word
        count += traces[last].word != FORK
        last = choice[last]
    return words[:count]
