import logging
import threading
import time
from functools import partial

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from asrkit import AsrkitError
from asrkit.runtime import parallel, progress


def nest(depth, item):
    return [item] if depth == 0 else parallel.total(partial(nest, depth - 1), range(4 * item, 4 * item + 4))


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_nested_maps_keep_their_order(jobs):
    with parallel.using(jobs):
        assert nest(4, 0) == list(range(256))


def test_a_sum_has_the_same_bits_on_any_number_of_threads():
    values = np.random.default_rng(0).lognormal(0, 20, (37, 50))
    sums = []
    for jobs in 1, 2, 3:
        with parallel.using(jobs):
            sums.append(parallel.total(np.copy, values).tobytes())
    assert len(set(sums)) == 1
    np.testing.assert_allclose(np.frombuffer(sums[0]), values.sum(axis=0))


class Bracketed(str):
    def __add__(self, other):
        return Bracketed(f"({self} {other})")


@pytest.mark.parametrize("length", [2, 4, 16])
def test_runs_of_a_power_of_two_can_be_summed_apart(length):
    for count in range(1, 70):
        values = list(map(Bracketed, range(count)))
        runs = [parallel.add_up(values[start : start + length]) for start in range(0, count, length)]
        assert parallel.add_up(runs) == parallel.add_up(values)


def test_chunks_cover_the_items_in_order():
    random = np.random.default_rng(1)
    for count in 0, 1, 2, 50, 3000:
        sizes = random.exponential(5, count)
        runs = parallel.chunks(sizes, 20, 200)
        assert [index for run in runs for index in run] == list(range(count))
        assert all(0 < sizes[run].sum() < 300 + sizes.max() for run in runs)


def test_an_inner_map_uses_an_idle_thread():
    both = threading.Barrier(2, timeout=20)

    def outer(item):
        return sorted(parallel.each(lambda _: both.wait(), range(2))) if item else None

    with parallel.using(2):
        assert list(parallel.each(outer, [0, 1])) == [None, [0, 1]]


def test_an_error_stops_the_other_items_before_it_is_raised():
    begun, done = threading.Event(), []

    def outer(item):
        if item == 0:
            begun.wait(20)
            raise AsrkitError("bad")
        begun.set()
        return list(parallel.each(lambda inner: (time.sleep(0.005), done.append(inner)), range(2000)))

    with parallel.using(2), pytest.raises(AsrkitError, match="bad"):
        list(parallel.each(outer, [0, 1]))
    count = len(done)
    time.sleep(0.05)
    assert len(done) == count < 2000


def test_results_are_not_computed_far_ahead_of_their_use():
    begun = []
    with parallel.using(2):
        results = parallel.each(begun.append, range(1000))
        next(results)
        results.close()
    assert len(begun) < 10


def test_blas_has_one_thread_only_inside():
    def counts(_=None):
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    if not counts():
        pytest.skip("this BLAS does not say how many threads it has")
    with threadpool_limits(2, "blas"):
        with parallel.using(2):
            assert list(parallel.each(counts, range(2))) == [{1}, {1}]
        assert counts() == {2}


def test_each_item_holds_its_own_warnings(caplog):
    def outer(item):
        with progress.held_warnings() as held:
            list(parallel.each(partial(logging.getLogger("asrkit.any").warning, "%d.%d", item), range(3)))
        return sorted(held)

    with parallel.using(3):
        assert list(parallel.each(outer, range(5))) == [[f"{n}.{k}" for k in range(3)] for n in range(5)]
    assert not caplog.records


def test_no_jobs_is_refused():
    with pytest.raises(AsrkitError, match="1 or more"), parallel.using(0):
        pass
