import errno
import logging
import os
import subprocess
import sys
import time
import zipfile
from dataclasses import dataclass

import numpy as np
import pytest

from asrkit import AsrkitError
from asrkit.frontends import FeatureStage, Mfcc
from asrkit.runtime import housekeeping, parallel
from asrkit.runtime.cache import Cache, file_digest, fingerprint


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ASRKIT_CACHE", str(tmp_path / "cache"))
    return Cache()


def never():
    raise AssertionError("made again")


def test_fingerprints_tell_values_apart():
    zeros = np.zeros(4, np.float32)
    values = [None, 0, 1, "1", 1.5, [1], [[1]], {"a": 1}, zeros, zeros.reshape(2, 2), zeros.view(np.int32)]
    values += [Mfcc(), Mfcc(cepstra=12)]
    assert len({fingerprint(value) for value in values} - {None}) == len(values)
    assert fingerprint(object()) is None


def test_a_file_counts_by_its_contents(tmp_path, monkeypatch):
    first, second = tmp_path / "a", tmp_path / "b"
    for path in first, second:
        path.write_text("one")
    assert fingerprint(first) == fingerprint(second)
    status = first.stat()
    time.sleep(0.02)
    monkeypatch.setattr(time, "time", lambda: status.st_ctime + 100)
    before = file_digest(first)
    first.write_text("two")
    os.utime(first, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert file_digest(first) != before


def test_a_stage_typed_at_a_prompt_is_never_cached(cache):
    stage = dataclass(frozen=True)(type("Typed", (FeatureStage,), {"__module__": "__main__"}))()
    assert [cache.fetch("fit", stage, lambda n=n: n) for n in (1, 2)] == [1, 2]


def test_a_result_and_its_warnings_come_back(cache, caplog):
    def make():
        logging.getLogger("asrkit.any").warning("careful")
        return {"values": np.arange(3), "pair": (1, None)}

    for maker in make, never:
        caplog.clear()
        result = cache.fetch("thing", 1, maker)
        assert (result["values"].tolist(), result["pair"], caplog.messages) == ([0, 1, 2], (1, None), ["careful"])
    assert cache.fetch("thing", 2, lambda: "other") == "other"


def test_every_kind_of_damage_is_repaired(cache):
    values = np.arange(200)
    cache.fetch("thing", 1, values.copy)
    path, random = cache.path("thing", 1), np.random.default_rng(0)
    whole = path.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :] for at in random.integers(len(whole), size=60)]
    for damaged in b"", whole[:-30], bytes(len(whole)), *flipped:
        path.write_bytes(damaged)
        assert cache.fetch("thing", 1, values.copy).tolist() == cache.fetch("thing", 1, never).tolist() == [*values]


def test_threads_make_a_result_once(cache):
    made = []

    def make():
        time.sleep(0.05)
        made.append(1)
        return len(made)

    with parallel.using(4):
        assert list(parallel.each(lambda _: cache.fetch("thing", 1, make), range(4))) == [1] * 4


def test_a_full_disk_costs_only_the_entry(cache, monkeypatch, caplog):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(zipfile.ZipFile, "writestr", full)
        assert [cache.fetch("thing", key, lambda: "made") for key in (1, 2)] == ["made"] * 2
    assert len(caplog.messages) == 1 and "No space left" in caplog.text
    assert list(cache.folder.rglob("*")) == []


def test_a_folder_that_cannot_be_made_is_reported(tmp_path, caplog):
    (tmp_path / "file").touch()
    assert Cache(tmp_path / "file" / "cache").fetch("thing", 1, lambda: 5) == 5
    assert "set ASRKIT_CACHE" in caplog.text


def test_past_its_limit_large_old_entries_go_and_the_user_is_told(cache, monkeypatch, caplog):
    monkeypatch.setenv("ASRKIT_CACHE_GB", "0.001")
    caplog.set_level(logging.INFO, "asrkit")
    cache.fetch("small", 0, lambda: 1)
    for key in range(6):
        cache.fetch("large", key, lambda: np.zeros(300_000, np.uint8))
        os.utime(cache.path("large", key), (time.time() - 100 + key,) * 2)
    kept = {entry.path for entry in housekeeping.entries(cache.folder)}
    assert kept == {cache.path("small", 0), *(cache.path("large", key) for key in (3, 4, 5))}
    assert caplog.text.count("ASRKIT_CACHE_GB") == 1


@pytest.mark.parametrize("limit", ["0", "-1", "10GB", "nan"])
def test_a_bad_limit_is_refused(cache, monkeypatch, limit):
    monkeypatch.setenv("ASRKIT_CACHE_GB", limit)
    with pytest.raises(AsrkitError, match="number of gigabytes"):
        cache.fetch("thing", 1, lambda: 1)


def test_scratch_is_removed_once_its_process_is_dead(cache):
    script = (
        "from asrkit.runtime.cache import Cache\nwith Cache().scratch() as folder: print(folder, flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        folder = other.stdout.readline().decode().strip()
        housekeeping.clear(cache.folder)
        assert os.listdir(folder) == []  # noqa: PTH208
        other.kill()
    cache.fetch("thing", 1, lambda: 1)
    assert [path.name for path in cache.folder.iterdir()] == ["thing"]


def test_scratch_that_was_made_again_after_its_owner_left_is_removed(cache):
    with cache.scratch() as folder:
        pass
    folder.mkdir()
    housekeeping.remove_leftovers(cache.folder)
    assert list(cache.folder.iterdir()) == []


def test_the_command_shows_and_clears_only_its_own(cache, cli):
    cache.fetch("features", 1, lambda: np.zeros(2_000_000, np.uint8))
    names = [f"features/{'0' * 32}.zip", "features/mine.asrkit.zip", "scratch/notes.txt", "mine.asrkit.lock", "a.wav"]
    for path in (theirs := {cache.folder / name for name in names}):
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    shown = cli("cache").out
    assert str(cache.folder) in shown and "1 entries, 2.0 MB, of at most 10 GB" in shown
    assert "Removed 1 entries" in cli("cache", "--clear").out
    assert {path for path in cache.folder.rglob("*") if path.is_file()} == theirs
