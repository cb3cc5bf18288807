"""The likeliest graphone sequences that spell a word.

A beam search under one n-gram reads the letters in the order given. The sequences that it ends with are scored again
by a second n-gram, which reads them the other way, and the two log probabilities are averaged.
"""

import numpy as np

from asrkit.language.automaton import Arcs
from asrkit.runtime.jit import inlined, kernel, subroutine


@kernel
def best_sequences(
    first: Arcs, second: Arcs, choices: np.ndarray, first_letter: np.ndarray, width: int, beam: float
) -> tuple[np.ndarray, np.ndarray]:
    """Up to ``width`` sequences for each word: (letters, width) graphones, and (words, width) scores or -inf.

    Letter i may be any of the graphones ``choices[i, 0]:choices[i, 1]``.
    """
    sequences = np.zeros((len(choices), width), np.int32)
    totals = np.full((len(first_letter) - 1, width), -np.inf)
    longest = 0
    for word in range(len(totals)):
        longest = max(longest, first_letter[word + 1] - first_letter[word])
    # Each row is the beam after a letter, best first. A path is (state, graphone, its place in the row before).
    scores, paths = np.zeros((longest + 1, width)), np.zeros((longest + 1, width, 3), np.int32)
    seen, turn = np.zeros(first.first_arc[1] + 1, np.int64), 0
    paths[0, 0, 0] = first.start
    for word in range(len(totals)):
        start, length, size = first_letter[word], first_letter[word + 1] - first_letter[word], 1
        for i in range(length):
            lowest, highest = choices[start + i, 0], choices[start + i, 1]
            row, kept, floor = scores[i + 1], 0, -np.inf
            for parent in range(size):
                state, score, turn = paths[i, parent, 0], scores[i, parent], turn + 1
                while state >= 0 and score > floor:
                    arc = _first_from(first, state, lowest)
                    while arc < first.first_arc[state + 1] and first.arc_word[arc] < highest:
                        graphone, total = first.arc_word[arc], score + first.arc_weight[arc]
                        if i == length - 1:
                            total += first.final_weight[first.arc_next[arc]]
                        if seen[graphone] != turn and total > floor:
                            kept = _insert(row, paths[i + 1], kept, total, first.arc_next[arc], graphone, parent)
                            floor = max(row[0] - beam, row[kept - 1] if kept == width else -np.inf)
                        seen[graphone] = turn
                        arc += 1
                    score += first.backoff_weight[state]
                    state = first.backoff[state]
            size = kept
            while size and row[size - 1] < row[0] - beam:
                size -= 1
        for rank in range(size):
            place, state, other = rank, second.start, 0.0
            for i in range(length, 0, -1):
                graphone, place = paths[i, place, 1], paths[i, place, 2]
                sequences[start + i - 1, rank] = graphone
                arc = _first_from(second, state, graphone)
                while arc == second.first_arc[state + 1] or second.arc_word[arc] != graphone:
                    other += second.backoff_weight[state]
                    state = second.backoff[state]
                    arc = _first_from(second, state, graphone)
                other += second.arc_weight[arc]
                state = second.arc_next[arc]
            totals[word, rank] = (scores[length, rank] + other + second.final_weight[state]) / 2
    return sequences, totals


@inlined
def _first_from(model: Arcs, state: int, graphone: int) -> int:
    """The first arc of ``state`` whose graphone is not below that one."""
    low, high = model.first_arc[state], model.first_arc[state + 1]
    while low < high:
        middle = (low + high) >> 1
        if model.arc_word[middle] < graphone:
            low = middle + 1
        else:
            high = middle
    return low


@subroutine
def _insert(scores: np.ndarray, paths: np.ndarray, size: int, score: float, state: int, unit: int, parent: int) -> int:
    """Put a path in its place among the ``size`` best, and return how many there are then."""
    place = min(size, len(scores) - 1)
    while place and scores[place - 1] < score:
        scores[place] = scores[place - 1]
        for column in range(3):
            paths[place, column] = paths[place - 1, column]
        place -= 1
    scores[place], paths[place, 0], paths[place, 1], paths[place, 2] = score, state, unit, parent
    return min(size + 1, len(scores))
