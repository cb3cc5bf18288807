import threading

import numpy as np
import pytest

from asrkit import AsrkitError
from asrkit.runtime.cluster.messages import SharedStore, already_stored, pack

pytest.importorskip("xxhash", reason="needs the cluster extra")


def test_arrays_of_any_layout_come_back_as_writable_copies(tmp_path):
    table = np.random.default_rng(0).normal(size=(5000, 5))
    arrays = [table, table[:, :4], table.T, table[:3], table[:0], np.zeros(9000, [("a", "i4"), ("b", "f4")])]
    with SharedStore(tmp_path).for_map() as keep:
        message = pack(arrays, keep)
    assert message.size < 2000
    for copy, array in zip(message.unpack(tmp_path), arrays, strict=True):
        np.testing.assert_array_equal(copy, array, strict=True)
        assert copy.flags.writeable and copy.flags.aligned and not np.shares_memory(copy, array)


def test_an_array_is_stored_once_unless_it_changes(tmp_path):
    store, array = SharedStore(tmp_path), np.zeros(10_000)
    for step in range(30):
        changing = np.full(10_000, step + 1.0)
        with store.for_map() as keep:
            assert pack((array, changing), keep).unpack(tmp_path)[1][0] == step + 1
    assert store.written == 31 * array.nbytes
    assert len(list(tmp_path.iterdir())) < 10


def test_a_result_brings_back_only_what_is_new(tmp_path):
    with SharedStore(tmp_path).for_map() as keep:
        sent = pack(np.zeros(10_000), keep)
    array = sent.unpack(tmp_path)
    assert pack(array, already_stored([sent])).size < 1000
    array += 1
    assert pack(array, already_stored([sent])).unpack(tmp_path).all()


def test_what_cannot_be_sent_is_named():
    with pytest.raises(AsrkitError, match=r"cannot be sent.*lock"):
        pack(threading.Lock(), lambda _: None)
