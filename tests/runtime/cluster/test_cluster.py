"""Against a real scheduler and two workers. Workers cannot import this file, so their functions are local ones."""

import logging
import os
import shutil
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest

import asrkit
from asrkit import AsrkitError
from asrkit.corpus import Corpus, Utterance, load_corpus
from asrkit.frontends import FeatureStage
from asrkit.runtime import parallel
from asrkit.runtime.cache import Cache, fingerprint
from asrkit.study.demo import DEMO_STUDY

DIGITS = DEMO_STUDY.parent
PLUGIN = """
import logging, os
from asrkit.frontends import FeatureStage

class Clip(FeatureStage):
    def apply(self, features):
        logging.getLogger("asrkit.clip").warning("process %d", os.getpid())
        return features.values.clip(-LIMIT, LIMIT)
"""


@pytest.fixture(scope="module")
def pids(dask):
    return {worker.pid for worker in dask.start_workers(2)}


@pytest.fixture
def cluster(dask, pids):
    with asrkit.on_cluster(dask.address) as cluster:
        yield cluster


@pytest.mark.parametrize("count", [2, 7, 15, 37])
def test_sums_have_the_bits_that_threads_give(dask, pids, count, monkeypatch):
    monkeypatch.setattr("asrkit.runtime.cluster.client._MERGED_HERE", 2)
    values = np.random.default_rng(count).lognormal(0, 20, (count, 5000))
    with asrkit.on_cluster(dask.address):
        remote = parallel.total(np.copy, values)
    assert remote.tobytes() == parallel.total(np.copy, values).tobytes()


def test_the_map_that_is_sent_is_the_outermost_that_fills_the_workers(cluster, pids, monkeypatch):
    def outer(_):
        return os.getpid(), set(parallel.each(lambda _: os.getpid(), range(3)))

    assert all(own in pids and inner == {own} for own, inner in parallel.each(outer, range(3), nested=True))
    monkeypatch.setattr(cluster, "threads", lambda: 4)
    assert all(own == os.getpid() and inner <= pids for own, inner in parallel.each(outer, range(3), nested=True))


def test_large_arguments_are_not_sent_with_each_task(cluster):
    model, blocks = np.arange(500_000.0), [np.full(100_000, float(n)) for n in range(8)]
    for _ in range(3):
        results = list(parallel.each(partial(lambda model, block: (model[-1] + block[0], block), model), blocks))
        assert [(first, block[-1]) for first, block in results] == [(499_999 + n, n) for n in range(8)]
    assert cluster.traffic.stored == model.nbytes + 8 * blocks[0].nbytes
    assert cluster.traffic.sent + cluster.traffic.received < 100_000


def test_warnings_and_errors_come_back(cluster, caplog):
    def work(error, item):
        logging.getLogger("asrkit.any").warning("careful")
        if item == 3:
            raise error

    assert list(parallel.each(partial(work, None), range(3))) == [None] * 3
    assert caplog.messages == ["careful"]
    for error in AsrkitError("a user's mistake"), TimeoutError("a plugin's own"), OSError("another"):
        with pytest.raises(type(error), match=str(error)):
            list(parallel.each(partial(work, error), range(5)))


def test_one_thread_two_threads_and_two_workers_train_and_decode_alike(dask, pids, tmp_path):
    train, test = load_corpus(DIGITS / "train")[:200], load_corpus(DIGITS / "dev")[:60]

    def run(name):
        recogniser = asrkit.train(train, adapt="fmllr", grammar="loop", lda=True, iterations=4, cache=Cache(None))
        recogniser.save(tmp_path / name)
        return (tmp_path / name).read_bytes(), recogniser.decode(test)

    with parallel.using(1):
        alone = run("one")
    with parallel.using(2):
        assert run("two") == alone
    with asrkit.on_cluster(dask.address) as cluster:
        assert run("workers") == alone
    assert cluster.traffic.received > 0


@pytest.mark.parametrize("in_helper", [False, True])
def test_a_study_runs_its_plugin_on_the_workers_as_last_edited(dask, pids, tmp_path, in_helper):
    (study := tmp_path / "study.toml").write_text(f"""
        plugins = ["clip.py"]
        data = {{ train = '{DIGITS / "dev"}', test = '{DIGITS / "test"}' }}
        recogniser = {{ iterations = 3 }}
        systems = {{ plain = "mfcc", own = "mfcc | clip" }}
        conditions = {{ white = "noise(snr=[30, 20])" }}
    """)
    errors = []
    for limit in 1, 30:
        (tmp_path / "clip_limit.py").write_text(f"LIMIT = {limit}")
        (tmp_path / "clip.py").write_text(
            ("from clip_limit import LIMIT" if in_helper else f"LIMIT = {limit}") + PLUGIN
        )
        with asrkit.on_cluster(dask.address):
            remote = asrkit.run_study(study)
        assert {int(warning.split()[-1]) for warning in remote.warnings if "process" in warning} & pids
        errors.append(remote.score("own").errors)
    assert errors[0] > errors[1] == asrkit.run_study(study, cache=Cache(None)).score("own").errors


def test_the_decode_command_takes_a_scheduler(dask, pids, cli, tmp_path):
    asrkit.train(DIGITS / "dev", iterations=3).save(model := tmp_path / "model")
    remote = cli("decode", model, DIGITS / "test", "--scheduler", dask.address)
    assert remote.status == 0 and remote.out == cli("decode", model, DIGITS / "test").out


def test_a_scripts_stage_is_not_cached_under_the_workers_own_script(cluster):
    stage = dataclass(frozen=True)(type("Scripted", (FeatureStage,), {"__module__": "__main__"}))()
    assert list(parallel.each(fingerprint, [stage, stage])) == [None, None]


def test_storage_that_workers_lack_is_named(dask, pids, tmp_path):
    corpus = Corpus(Utterance.from_file(name, tmp_path / f"{name}.wav") for name in "ab")
    with asrkit.on_cluster(dask.address, folder=tmp_path / "shared"):
        with pytest.raises(AsrkitError, match=r"a\.wav.*at the same paths"):
            list(parallel.each(Utterance.load, corpus))
        shutil.rmtree(tmp_path / "shared")
        with pytest.raises(AsrkitError, match=r"cannot see .*shared\. Set ASRKIT_CACHE"):
            list(parallel.each(abs, [1, 2]))


def test_workers_with_other_code_are_refused(dask, pids, monkeypatch):
    monkeypatch.setattr("asrkit.runtime.cluster.client.code_digest", lambda: "another")
    with pytest.raises(AsrkitError, match="another version of asrkit"), asrkit.on_cluster(dask.address):
        pass
