import numba
import numpy as np
import pytest

from asrkit.neural.vectors import LANES, load, repeated, store


@numba.njit
def arithmetic(rows):
    first, second = load(rows, 0), load(rows, 1)
    store(rows, 2, (first + repeated(3)) * second - first / second)


def test_vectors_compute_as_rows_of_an_array_do():
    rows = np.random.default_rng(0).uniform(1, 2, (4, LANES)).astype(np.float32)
    first, second, _, last = rows.copy()
    arithmetic(rows)
    assert rows == pytest.approx(np.array([first, second, (first + 3) * second - first / second, last]), rel=1e-6)


def test_an_array_of_another_type_is_refused():
    with pytest.raises(numba.TypingError):
        arithmetic(np.ones((4, LANES)))
