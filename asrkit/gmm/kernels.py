"""Compiled Gaussian scoring and statistics, as float32 matrix products over rows ``[1, z, z²]``.

``z`` is a frame after centring and scaling. A Gaussian's row is ``[constant, μ/σ², -1/(2σ²)]`` in the same units.
"""

from typing import NamedTuple

import numpy as np
import scipy.linalg.cython_blas  # noqa: F401 (the kernels' BLAS must be loaded before its threads can be limited)
from numpy import float32

from asrkit.runtime.jit import inlined, kernel, subroutine

_TILE = 256
_FEW = 6  # With no more Gaussians than this, BLAS spends longer packing the frames than a loop takes.


class Packed(NamedTuple):
    """The mixtures of every stream, as kernels take them."""

    rows: np.ndarray  # (gaussians, 1 + 2 * the widest stream)
    first: np.ndarray  # (streams, states + 1): each state's rows
    columns: np.ndarray  # (streams + 1,): each stream's feature columns
    centre: np.ndarray  # (columns,)
    gain: np.ndarray  # (columns,)


@subroutine
def _exp(x: float32) -> float32:
    """exp(x) for x ≤ 0, to 3e-6 and never under 1e-8, in arithmetic that vectorises as libm's does not."""
    r = max(x, float32(-19)) * float32(1 / 32)
    y = float32(1) + r * (
        float32(1) + r * (float32(1 / 2) + r * (float32(1 / 6) + r * (float32(1 / 24) + r * float32(1 / 120))))
    )
    y *= y
    y *= y
    y *= y
    y *= y
    return y * y


@subroutine
def _log(x: float32) -> float32:
    """log(x) for 1 ≤ x ≤ 4096, from the series for atanh."""
    root = np.sqrt(np.sqrt(np.sqrt(x)))
    z = (root - float32(1)) / (root + float32(1))
    s = z * z
    return z * (
        float32(16) + s * (float32(16 / 3) + s * (float32(16 / 5) + s * (float32(16 / 7) + s * float32(16 / 9))))
    )


@subroutine
def _expand(frames: np.ndarray, chosen: np.ndarray, packed: Packed, stream: int, design: np.ndarray) -> None:
    """Fill a row of ``design`` for each of the ``chosen`` frames."""

    # Unsigned indices spare the check for negative ones, which would stop the loops from vectorising.
    start, width = np.uint64(packed.columns[stream]), np.uint64(packed.columns[stream + 1] - packed.columns[stream])
    one, centre, gain = np.uint64(1), packed.centre, packed.gain
    for row in range(len(chosen)):
        frame = np.uint64(chosen[row])
        design[row, 0] = 1
        for d in range(width):
            design[row, one + d] = (frames[frame, start + d] - centre[start + d]) * gain[start + d]
    for row in range(len(chosen)):
        for d in range(width):
            design[row, one + width + d] = design[row, one + d] * design[row, one + d]


@subroutine
def _scores(rows: np.ndarray, design: np.ndarray) -> np.ndarray:
    """``rows @ design.T``"""
    if len(rows) > _FEW:
        return np.dot(rows, design.T)
    scores = np.empty((len(rows), len(design)), float32)
    for g in range(0, len(rows), 2):
        h = min(g + 1, len(rows) - 1)
        for t in range(len(design)):
            first = second = float32(0)
            for k in range(design.shape[1]):
                first += rows[g, k] * design[t, k]
                second += rows[h, k] * design[t, k]
            scores[g, t], scores[h, t] = first, second
    return scores


@subroutine
def _sums(posteriors: np.ndarray, design: np.ndarray) -> np.ndarray:
    """``posteriors @ design``"""
    if len(posteriors) > _FEW:
        return np.dot(posteriors, design)
    sums, fours = np.zeros((len(posteriors), design.shape[1]), float32), len(design) // 4 * 4
    for g in range(len(posteriors)):
        for t in range(0, fours, 4):
            a, b, c, d = posteriors[g, t], posteriors[g, t + 1], posteriors[g, t + 2], posteriors[g, t + 3]
            for k in range(design.shape[1]):
                sums[g, k] += a * design[t, k] + b * design[t + 1, k] + c * design[t + 2, k] + d * design[t + 3, k]
        for t in range(fours, len(design)):
            for k in range(design.shape[1]):
                sums[g, k] += posteriors[g, t] * design[t, k]
    return sums


@inlined
def _mix(scores: np.ndarray, start: int, stop: int, peak: np.ndarray, total: np.ndarray) -> None:
    """Turn rows ``start:stop`` into exp(score - peak) and ``total`` into their sum; add its log to ``peak``."""
    count = scores.shape[1]
    for t in range(count):
        peak[t] = scores[start, t]
        total[t] = 0
    for g in range(start + 1, stop):
        for t in range(count):
            peak[t] = max(peak[t], scores[g, t])
    for g in range(start, stop):
        for t in range(count):
            scores[g, t] = _exp(scores[g, t] - peak[t])
            total[t] += scores[g, t]
    for t in range(count):
        peak[t] += _log(total[t])


@kernel
def score_states(frames: np.ndarray, packed: Packed, weights: np.ndarray, states: np.ndarray, out: np.ndarray) -> None:
    """``out[t, i]`` = Σ over streams of weight · log p(frames[t] | states[i])."""
    count, begun = len(frames), False
    peak, total, every = np.empty(count, float32), np.empty(count, float32), np.empty(count, np.int32)
    for t in range(count):
        every[t] = t
    for stream in range(len(weights)):
        if weights[stream] == 0 and (begun or stream < len(weights) - 1):
            continue
        size = 1 + 2 * (packed.columns[stream + 1] - packed.columns[stream])
        design = np.empty((count, size), float32)
        _expand(frames, every, packed, stream, design)
        done = 0
        while done < len(states):
            stop, gaussians = done, 0
            while stop < len(states) and gaussians < _TILE:
                gaussians += packed.first[stream, states[stop] + 1] - packed.first[stream, states[stop]]
                stop += 1
            rows = np.empty((gaussians, size), float32)
            row = 0
            for i in range(done, stop):
                for g in range(packed.first[stream, states[i]], packed.first[stream, states[i] + 1]):
                    for k in range(size):
                        rows[row, k] = packed.rows[g, k]
                    row += 1
            scores = _scores(rows, design)
            row = 0
            for i in range(done, stop):
                end = row + packed.first[stream, states[i] + 1] - packed.first[stream, states[i]]
                _mix(scores, row, end, peak, total)
                for t in range(count):
                    out[t, i] = weights[stream] * peak[t] + (out[t, i] if begun else float32(0))
                row = end
            done = stop
        begun = True


@kernel
def gather_moments(
    frames: np.ndarray,
    packed: Packed,
    frame: np.ndarray,
    state: np.ndarray,
    weight: np.ndarray,
    moments: np.ndarray,
    expected: np.ndarray,
) -> np.ndarray:
    """Share each (frame, state, weight) among the state's Gaussians, and return each one's log p(frame | state).

    Adds γ·[1, z, z²] to ``moments`` (gaussians, size) and γ·row to ``expected`` (frames, size), unless it is empty.
    If both are, ``weight`` may be too.
    """
    states, size = packed.first.shape[1] - 1, packed.rows.shape[1]
    ends = np.zeros(states + 1, np.int64)
    for i in range(len(state)):
        ends[state[i] + 1] += 1
    for s in range(states):
        ends[s + 1] += ends[s]
    order, scores = np.empty(len(state), np.uint32), np.empty(len(state), float32)
    for i in range(len(state)):
        order[ends[state[i]]] = i
        ends[state[i]] += 1

    tile, chosen = np.empty((_TILE, size), float32), np.empty(_TILE, np.int32)
    peak, total = np.empty(_TILE, float32), np.empty(_TILE, float32)
    done = 0
    for s in range(states):
        first = packed.first[0, s]
        rows = packed.rows[first : packed.first[0, s + 1]]
        while done < ends[s]:
            count = min(_TILE, ends[s] - done)
            design, entries = tile[:count], order[done : done + count]
            done += count
            for t in range(count):
                chosen[t] = frame[entries[t]]
            _expand(frames, chosen[:count], packed, 0, design)
            posteriors = _scores(rows, design)
            _mix(posteriors, 0, len(rows), peak, total)
            for t in range(count):
                scores[entries[t]] = peak[t]
            if not len(weight):
                continue
            for t in range(count):
                total[t] = weight[entries[t]] / total[t]
            for g in range(len(rows)):
                for t in range(count):
                    posteriors[g, t] *= total[t]
            if len(moments):
                sums = _sums(posteriors, design)
                for g in range(len(rows)):
                    for k in range(size):
                        moments[first + g, k] += sums[g, k]
            if len(expected):
                sums = np.dot(posteriors.T, rows)
                for t in range(count):
                    target = chosen[t]
                    for k in range(size):
                        expected[target, k] += sums[t, k]
    return scores
