"""Confusion networks and minimum-risk decoding (Xu, Povey, Mangu and Zhu, 2011).

    risk(R) = Σ over paths W of P(W | audio) · edit distance(R, W)

The edit distance recursion runs over the lattice, averaging at each node, with a gap between the words of R. Its
backward pass gives the posterior of each word in each place. Putting the likeliest in each place lowers the risk.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from asrkit.lattice.lattice import Lattice
from asrkit.lattice.paths import NO_WORD, forward_backward
from asrkit.runtime.jit import inlined, kernel

_PIECE = 1000  # Frames. The work grows as the square of a piece's length.
_ROUNDS = 20
_LEAST = 1e-12
_RELUCTANCE = 1e-5  # To skip a word, so that it takes a gap if it can.
_MATCHED, _INSERTED, _DELETED = range(3)


class Choice(NamedTuple):
    """A word, its posterior, and its times in seconds."""

    word: str
    posterior: float
    start: float
    end: float


@dataclass(frozen=True, eq=False)
class ConfusionNetwork:
    """The words that compete for each place, likeliest first. What their posteriors lack of 1 is that of no word."""

    slots: list[list[Choice]]
    chosen: list[Choice | None]  # in each slot
    risk: float  # The expected number of errors.

    def words(self) -> list[Choice]:
        """The chosen words, with times that do not overlap."""
        words: list[Choice] = []
        for word in filter(None, self.chosen):
            if words and word.start < (last := words[-1]).end:
                end = max(last.end, word.end)
                edge = (word.start + last.end) / 2
                edge = edge if last.start < edge < word.end else (last.start + end) / 2
                words[-1], word = last._replace(end=edge), word._replace(start=edge, end=end)
            words.append(word)
        return words


class _Aligned(NamedTuple):
    """Each word that a place has, by place and then falling posterior, with its likeliest arc there."""

    said: np.ndarray
    risk: float
    place: np.ndarray
    word: np.ndarray
    posterior: np.ndarray
    arc: np.ndarray


def minimum_risk(lattice: Lattice) -> tuple[str, ...]:
    """The words with the fewest expected errors."""
    return lattice.spell([word for piece in lattice.pieces(_PIECE) for word in _aligned(piece, _ROUNDS).said.tolist()])


def confusion_network(lattice: Lattice, *, minimise: bool = True) -> ConfusionNetwork:
    """The lattice aligned with its minimum-risk words, or else with those of its best path."""
    slots: list[list[Choice]] = []
    chosen: list[Choice | None] = []
    total = 0.0
    for piece in lattice.pieces(_PIECE):
        said, risk, place, word, posterior, arc = _aligned(piece, _ROUNDS if minimise else 0)
        arcs, total, last = piece.arcs[arc], total + risk, -1
        times = (np.round(frames * piece.shift, 6) for frames in (piece.frames[arcs["source"]], arcs["end"]))
        columns = place, word, word == said[place], np.minimum(posterior, 1), *times
        for at, number, is_said, *values in zip(*(column.tolist() for column in columns), strict=True):
            if at != last:
                slots.append([])
                chosen.append(None)
            slots[-1].append(Choice(lattice.vocabulary[number], *values))
            chosen[-1], last = slots[-1][-1] if is_said else chosen[-1], at
    return ConfusionNetwork(slots, chosen, total)


def _aligned(lattice: Lattice, rounds: int) -> _Aligned:
    arcs, scores = lattice.arcs, lattice.scale * lattice.scores()
    before = forward_backward(arcs, scores, len(lattice.frames), True)[0]
    shares = np.exp(before[arcs["source"]] + scores - before[arcs["target"]])
    words = arcs["word"][lattice.best_arcs()]
    for left in range(rounds, -1, -1):
        words = words[words != NO_WORD]
        said = np.full(2 * len(words) + 1, NO_WORD, np.int32)
        said[1::2] = words
        risk, matches = _matches(arcs, shares, len(lattice.frames), said)
        matches = matches[np.argsort(-matches[:, 2], kind="stable")]
        place, arc = matches[:, :2].T.astype(np.int64)
        _, first, inverse = np.unique(place << 32 | arcs["word"][arc], return_index=True, return_inverse=True)
        posterior = np.bincount(inverse, matches[:, 2])
        order = np.lexsort((-posterior, place[first]))
        place, arc, posterior = place[first][order], arc[first][order], posterior[order]

        places, top = np.unique(place, return_index=True)
        wins = posterior[top] > 1 - np.bincount(place, posterior)[places]
        words = np.full_like(said, NO_WORD)
        words[places[wins]] = arcs["word"][arc[top[wins]]]
        if not left or (words == said).all():
            break
    return _Aligned(said, risk, place, arcs["word"][arc], posterior, arc)


@inlined
def _extend(before: np.ndarray, word: int, said: np.ndarray, after: np.ndarray, moves: np.ndarray) -> None:
    """The distances to each prefix of ``said`` after one more word, and the moves that give them."""
    skip = 0.0 if word == NO_WORD else 1 + _RELUCTANCE
    after[0], moves[0] = before[0] + skip, _INSERTED
    for place in range(len(said)):
        best, move = before[place] + (word != said[place]), _MATCHED
        if before[place + 1] + skip < best:
            best, move = before[place + 1] + skip, _INSERTED
        if after[place] + (said[place] != NO_WORD) < best:
            best, move = after[place] + (said[place] != NO_WORD), _DELETED
        after[place + 1], moves[place + 1] = best, move


@kernel
def _matches(arcs: np.ndarray, shares: np.ndarray, nodes: int, said: np.ndarray) -> tuple[float, np.ndarray]:
    """The risk of ``said``, and rows of (place, arc, posterior). An arc has a share of the paths to its target."""
    size = len(said) + 1
    distance, mass = np.zeros((nodes, size)), np.zeros((nodes, size))
    after, moves = np.empty(size), np.empty((len(arcs), size), np.int8)
    for place in range(len(said)):
        distance[0, place + 1] = distance[0, place] + (said[place] != NO_WORD)
    for index in range(len(arcs)):
        arc = arcs[index]
        _extend(distance[arc.source], arc.word, said, after, moves[index])
        for place in range(size):
            distance[arc.target, place] += shares[index] * after[place]

    mass[nodes - 1, size - 1] = 1
    found = [(0, 0, 0.0)]
    for index in range(len(arcs) - 1, -1, -1):
        arc, carried = arcs[index], 0.0
        for place in range(size - 1, -1, -1):
            carried += shares[index] * mass[arc.target, place]
            if carried == 0 or moves[index, place] == _DELETED:
                continue
            matched = moves[index, place] == _MATCHED
            mass[arc.source, place - matched] += carried
            if matched and arc.word != NO_WORD and (carried > _LEAST or arc.word == said[place - 1]):
                found.append((place - 1, index, carried))
            carried = 0.0
    rows = np.empty((len(found) - 1, 3))
    for row in range(len(rows)):
        rows[row, 0], rows[row, 1], rows[row, 2] = found[row + 1]
    return distance[nodes - 1, size - 1], rows
