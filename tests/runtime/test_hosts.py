"""Places that asrkit must run in: read-only ones, file systems without locks, and shared networks."""

import errno
import re
from pathlib import Path

import pytest

from asrkit.runtime.cache import Cache
from asrkit.runtime.jit import kernel


def test_a_kernel_runs_where_it_cannot_be_cached():
    namespace = {}
    exec("def twice(x):\n    return 2 * x", namespace)  # Numba finds no folder for this, as for a read-only package.
    assert kernel(namespace["twice"])(4) == 8


def test_scratch_space_does_without_the_caches_folder(tmp_path):
    (tmp_path / "file").touch()
    with Cache(tmp_path / "file" / "cache").scratch() as folder:
        assert folder.is_dir()
    assert not folder.exists()


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
@pytest.mark.filterwarnings("ignore")
def test_the_cache_works_where_files_cannot_be_locked(code, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(code, "no locks")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    with (cache := Cache(tmp_path)).scratch() as folder:
        assert [cache.fetch("kind", "key", lambda value=value: value) for value in (1, 2)] == [1, 1]
        assert folder.is_dir()
    assert [path.name for path in tmp_path.iterdir()] == ["kind"]


def test_the_documented_dask_commands_name_loopback_for_every_server():
    commands = re.findall(r"^dask .*", (Path(__file__).parents[2] / "docs/scaling.md").read_text(), re.MULTILINE)
    assert len(commands) == 2
    assert all("--host 127.0.0.1 " in line and "--dashboard-address 127.0.0.1:" in line for line in commands)
