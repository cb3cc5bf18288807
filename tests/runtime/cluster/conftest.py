import pytest

from benchmarks.scaling import LoopbackCluster


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """A scheduler with no workers yet."""
    pytest.importorskip("distributed", reason="needs the cluster extra")
    with LoopbackCluster(tmp_path_factory.mktemp("dask")) as started:
        yield started
