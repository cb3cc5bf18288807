"""Ranges, distinct rows and sums by group, without a loop in Python."""

import numpy as np
import scipy.sparse


def spread(first: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every index of the ranges ``first[i]:first[i] + counts[i]``, as (its range i, the index)."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (first - (np.cumsum(counts) - counts))[owner]


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """``np.unique(rows, axis=0, return_inverse=True)`` for a few columns of small counts, many times faster."""
    shape = tuple(rows.max(axis=0, initial=0) + 1)
    keys, inverse = np.unique(np.ravel_multi_index(tuple(rows.T), shape), return_inverse=True)
    return np.stack(np.unravel_index(keys, shape), axis=1).astype(np.int32), inverse


def group_sums(groups: np.ndarray, count: int, values: np.ndarray) -> np.ndarray:
    """The sum of the rows of ``values`` in each of ``count`` groups. Rows in group -1 are left out."""
    ones = np.ones(len(groups), values.dtype)
    members = scipy.sparse.csc_array((ones, groups + 1, np.arange(len(groups) + 1)), shape=(count + 1, len(groups)))
    return (members @ values)[1:]
