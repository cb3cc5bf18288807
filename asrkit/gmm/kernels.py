"""Compiled Gaussian scoring and statistics, as float32 matrix products over rows ``[1, z, z²]``.

``z`` is a frame after centring and scaling. A Gaussian's row is ``[constant, μ/σ², -1/(2σ²)]`` in the same units.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy.linalg.cython_blas  # noqa: F401 (the kernels' BLAS must be loaded before its threads can be limited)
from numpy import float32

from asrkit.gmm import lanes
from asrkit.runtime.jit import inlined, kernel, subroutine

_TILE = 256  # Frames whose statistics are gathered at once.
_GAUSSIANS = 1024  # As many as stay in the processor's cache while the frames go by.
_FEW = 6  # With no more Gaussians than this, BLAS spends longer packing the frames than a loop takes.


class Packed(NamedTuple):
    """The mixtures of every stream, as kernels take them."""

    rows: np.ndarray  # (gaussians, 1 + 2 * the widest stream)
    first: np.ndarray  # (streams, states + 1): each state's rows
    columns: np.ndarray  # (streams + 1,): each stream's feature columns
    centre: np.ndarray  # (columns,)
    gain: np.ndarray  # (columns,)


@inlined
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


@inlined
def _log(x: float32) -> float32:
    """log(x) for 1 ≤ x ≤ 4096, from the series for atanh."""
    root = math.sqrt(math.sqrt(math.sqrt(x)))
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


@inlined
def _expand_across(frames: np.ndarray, start: int, packed: Packed, stream: int, design: np.ndarray) -> None:
    """Fill ``design`` (size, lanes) with a column for each frame from ``start`` on. The last frame may repeat."""
    column, width = np.uint64(packed.columns[stream]), np.uint64(len(design) // 2)
    for t in range(np.uint64(lanes.WIDTH)):
        frame = np.uint64(min(start + np.int64(t), len(frames) - 1))  # type: ignore[arg-type]
        for d in range(width):
            design[np.uint64(1) + d, t] = frames[frame, column + d]
    lanes.store(design, 0, lanes.copies(1))
    for d in range(width):
        z = (lanes.load(design, 1 + d) - packed.centre[column + d]) * packed.gain[column + d]
        lanes.store(design, 1 + d, z)
        lanes.store(design, 1 + width + d, z * z)


@inlined
def _score_across(rows: np.ndarray, picked: np.ndarray, design: np.ndarray, scores: np.ndarray) -> None:
    """``scores = rows[picked] @ design``, four rows at a time, so that the sums stay in registers."""
    for i in range(0, len(picked), 4):
        g, h, m, n = picked[i], picked[i + 1], picked[i + 2], picked[i + 3]
        a = b = c = d = lanes.copies(0)
        for k in range(np.uint64(len(design))):
            z = lanes.load(design, k)
            a, b, c, d = a + rows[g, k] * z, b + rows[h, k] * z, c + rows[m, k] * z, d + rows[n, k] * z
        lanes.store(scores, i, a)
        lanes.store(scores, i + 1, b)
        lanes.store(scores, i + 2, c)
        lanes.store(scores, i + 3, d)


@inlined
def _log_sum_across(scores: np.ndarray, start: int, stop: int, weight: float32) -> None:
    """Row ``start`` becomes weight · log Σ exp of the rows ``start:stop``."""
    peak, total = lanes.load(scores, start), lanes.copies(0)
    if stop > start + 1:
        for g in range(start + 1, stop):
            peak = max(peak, lanes.load(scores, g))
        for g in range(start, stop):
            total += _exp(lanes.load(scores, g) - peak)
        peak += _log(total)
    lanes.store(scores, start, weight * peak)


@kernel
def score_states(frames: np.ndarray, packed: Packed, weights: np.ndarray, states: np.ndarray, out: np.ndarray) -> None:
    """``out[t, i]`` = Σ over streams of weight · log p(frames[t] | states[i])."""
    begun = False
    for stream in range(len(weights)):
        if weights[stream] == 0 and (begun or stream < len(weights) - 1):
            continue
        first, size = packed.first[stream], 1 + 2 * (packed.columns[stream + 1] - packed.columns[stream])
        design, done = np.empty((size, lanes.WIDTH), float32), 0
        while done < len(states):
            stop, gaussians = done, 0
            while stop < len(states) and gaussians < _GAUSSIANS:
                gaussians += first[states[stop] + 1] - first[states[stop]]
                stop += 1
            picked, row = np.zeros((gaussians + 3) // 4 * 4, np.uint32), 0
            for state in states[done:stop]:
                for g in range(first[state], first[state + 1]):
                    picked[row] = g
                    row += 1
            scores = np.empty((len(picked), lanes.WIDTH), float32)
            for start in range(0, len(frames), lanes.WIDTH):
                _expand_across(frames, start, packed, stream, design)
                _score_across(packed.rows, picked, design, scores)
                row = 0
                for i in range(done, stop):
                    end = row + first[states[i] + 1] - first[states[i]]
                    _log_sum_across(scores, row, end, weights[stream])
                    for t in range(np.uint64(min(lanes.WIDTH, len(frames) - start))):
                        place = np.uint64(start) + t, np.uint64(i)
                        out[place] = scores[np.uint64(row), t] + (out[place] if begun else float32(0))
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
