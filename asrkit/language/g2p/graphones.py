"""Cutting a lexicon's entries into graphones: one letter each, with the phones that it stands for, which may be none.

An entry's cuttings are the paths through a grid of (letters read, phones said). Expectation-maximisation finds the
graphone probabilities p(q) that maximise the product over entries of (sum over paths of the product of p(q)), and each
entry then takes its best path.
"""

from dataclasses import dataclass

import numpy as np

from asrkit.runtime.jit import kernel

LONGEST = 100
"""The most letters or phones in an entry that is learned from, and the most letters in a word that is pronounced."""

_ITERATIONS = 10
_MOST_PHONES = 6  # for one letter


@dataclass(frozen=True, eq=False)
class Graphones:
    """The different graphones in the order of their letters, and the entries that could be cut, as their numbers."""

    letter: np.ndarray  # (graphones,)
    phones: np.ndarray  # (graphones, most phones), padded with -1
    sequence: np.ndarray  # (the entries' letters,)
    lengths: np.ndarray  # (entries,)


def cut(letters: np.ndarray, first_letter: np.ndarray, phones: np.ndarray, first_phone: np.ndarray) -> Graphones:
    """Entry e is ``letters[first_letter[e]:first_letter[e + 1]]``, and likewise for its phones."""
    written, spoken = np.diff(first_letter), np.diff(first_phone)
    # Two phones suffice for a letter of an alphabet, apart from abbreviations. A syllable's sign needs more.
    most = int(np.clip(np.ceil(np.quantile(spoken / np.maximum(written, 1), 0.99)), 2, _MOST_PHONES))
    entries = np.flatnonzero((spoken <= most * written) & (np.maximum(written, spoken) <= LONGEST))
    runs, run_at = _runs(phones, most)
    grid = written[entries], spoken[entries], first_letter[entries], first_phone[entries]
    first_arc, source, target, graphone, keys = _arcs(*grid, letters.astype(np.int64) * len(runs), run_at)
    arcs = first_arc, source, target, graphone
    probability = np.where((runs[keys % len(runs)] >= 0).sum(axis=1) == 1, 1.0, 0.1)
    for _ in range(_ITERATIONS):
        counts = _expected_counts(*arcs, probability)
        # Every path has the same letters, so p(phones | letter) ranks them alike, and does not underflow.
        probability = np.maximum(counts / np.bincount(keys // len(runs), counts)[keys // len(runs)], 1e-30)
    # Whole numbers add exactly, so a tie, as between the two halves of "ll", goes the same way in every word.
    costs = np.rint(-1000 * np.log(probability)).astype(np.int64)
    used, sequence = np.unique(keys[_best_paths(*arcs, costs, written[entries])], return_inverse=True)
    return Graphones((used // len(runs)).astype(np.int32), runs[used % len(runs)], sequence, written[entries])


def _runs(phones: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The different runs of up to ``most`` phones, and at [position, length] the number of the run that is there."""
    padded = np.r_[phones, np.zeros(most, phones.dtype)].astype(np.int64)
    width, runs = int(padded.max()) + 1, np.full((1, most), -1, np.int32)
    run_at = np.zeros((len(phones) + 1, most + 1), np.int32)
    for length in range(most):
        keys = run_at[:, length].astype(np.int64) * width + padded[length : length + len(run_at)]
        keys, inverse = np.unique(keys, return_inverse=True)
        longer = runs[keys // width]
        longer[:, length] = keys % width
        run_at[:, length + 1] = len(runs) + inverse
        runs = np.concatenate([runs, longer])
    return runs, run_at


@kernel
def _arcs(
    written: np.ndarray,
    spoken: np.ndarray,
    first_letter: np.ndarray,
    first_phone: np.ndarray,
    letter_key: np.ndarray,
    run_at: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each entry's arcs that lie on a whole path, by ascending source; and the key of each graphone that they have."""
    most = run_at.shape[1] - 1
    room = (written.astype(np.int64) * (spoken + 1)).sum() * (most + 1)  # Only the pages that are written are real.
    source, target, graphone = np.empty(room, np.int16), np.empty(room, np.int16), np.empty(room, np.int32)
    first_arc, arc = np.zeros(len(written) + 1, np.int64), 0
    numbers = {np.int64(-1): -1}
    keys = np.empty(room, np.int64)
    for entry in range(len(written)):
        letters, phones = written[entry], spoken[entry]
        for i in range(letters):
            for j in range(max(0, phones - most * (letters - i)), min(phones, most * i) + 1):
                for k in range(max(0, phones - j - most * (letters - i - 1)), min(most, phones - j) + 1):
                    key = letter_key[first_letter[entry] + i] + run_at[first_phone[entry] + j, k]
                    if key not in numbers:
                        keys[len(numbers) - 1] = key
                        numbers[key] = len(numbers) - 1
                    source[arc], target[arc] = i * (phones + 1) + j, (i + 1) * (phones + 1) + j + k
                    graphone[arc] = numbers[key]
                    arc += 1
        first_arc[entry + 1] = arc
    return first_arc, source[:arc], target[:arc], graphone[:arc], keys[: len(numbers) - 1]


@kernel
def _expected_counts(
    first_arc: np.ndarray, source: np.ndarray, target: np.ndarray, graphone: np.ndarray, probability: np.ndarray
) -> np.ndarray:
    counts = np.full(len(probability), 1e-30)
    forward, backward = np.empty((LONGEST + 1) ** 2), np.empty((LONGEST + 1) ** 2)
    for entry in range(len(first_arc) - 1):
        first, last = first_arc[entry], first_arc[entry + 1] - 1
        end = target[last]
        for node in range(end + 1):
            forward[node] = backward[node] = 0.0
        forward[0] = 1.0
        for arc in range(first, last + 1):
            forward[target[arc]] += forward[source[arc]] * probability[graphone[arc]]
        if forward[end] < 1e-290:
            continue
        backward[end] = 1 / forward[end]
        for arc in range(last, first - 1, -1):
            onward = probability[graphone[arc]] * backward[target[arc]]
            backward[source[arc]] += onward
            counts[graphone[arc]] += forward[source[arc]] * onward
    return counts


@kernel
def _best_paths(
    first_arc: np.ndarray,
    source: np.ndarray,
    target: np.ndarray,
    graphone: np.ndarray,
    costs: np.ndarray,
    written: np.ndarray,
) -> np.ndarray:
    path, done = np.empty(written.sum(), np.int32), 0
    best, came_by = np.empty((LONGEST + 1) ** 2, np.int64), np.empty((LONGEST + 1) ** 2, np.int64)
    for entry in range(len(written)):
        node = np.int64(target[first_arc[entry + 1] - 1])
        for each in range(node + 1):
            best[each] = 2**60 if each else 0
        for arc in range(first_arc[entry], first_arc[entry + 1]):
            cost = best[source[arc]] + costs[graphone[arc]]
            if cost < best[target[arc]]:
                best[target[arc]], came_by[target[arc]] = cost, arc
        done += written[entry]
        for step in range(written[entry]):
            path[done - 1 - step] = graphone[came_by[node]]
            node = np.int64(source[came_by[node]])
    return path
