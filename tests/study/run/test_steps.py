"""A change recomputes what depends on it, and nothing else."""

import shutil
from collections import Counter

import numpy as np
import pytest
import soundfile

from asrkit import run_study
from asrkit.runtime import housekeeping
from asrkit.runtime.cache import Cache

PLUGIN = """
from dataclasses import dataclass
from asrkit.frontends import FeatureStage

@dataclass(frozen=True)
class Squash(FeatureStage):
    def apply(self, features):
        return features.values.clip(-30, 30)

@dataclass(frozen=True)
class Nudge(FeatureStage):
    test_only = True
    by: float = 1.0

    def apply(self, features):
        return features.values + self.by
"""
GRID = """
[systems]
mfcc = "mfcc | deltas"
own = { frontend = "mfcc | squash | deltas", mixtures = 1 }
shared = "mfcc | nudge(by=2) | deltas"

[conditions]
clean = ""
hum = "noise('hum.wav', snr=5)"
"""


def replace_text(name, old, new):
    def change(folder):
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new, 1))

    return change


def quieten(pattern):
    def change(folder):
        samples, rate = soundfile.read(path := min(folder.glob(pattern)))
        soundfile.write(path, samples / 2, rate)

    return change


def touch_everything(folder):
    for path in [*folder.glob("*/*.wav"), folder / "own.py", folder / "study.toml"]:
        path.write_bytes(path.read_bytes())


def outcome(results):
    return {key: (cell.hypotheses, results.score(*key[:2]).errors) for key, cell in results.cells.items()}


@pytest.fixture(scope="module")
def first_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("first")


@pytest.mark.parametrize(
    ("change", "features", "models", "cells"),
    [
        (touch_everything, 0, 0, 0),
        (replace_text("study.toml", "own =", "renamed ="), 0, 0, 0),
        (replace_text("test/text", " one", " two"), 0, 0, 0),
        (replace_text("study.toml", "snr=5", "snr=6"), 0, 0, 3),
        (quieten("hum.wav"), 0, 0, 3),
        (quieten("test/*.wav"), 0, 0, 6),
        (replace_text("study.toml", "by=2", "by=3"), 0, 0, 2),
        (replace_text("study.toml", "mixtures = 1", "mixtures = 2"), 0, 1, 2),
        (replace_text("own.py", "-30, 30", "-20, 20"), 1, 1, 4),
        (replace_text("train/text", " one", " two"), 0, 2, 6),
        (quieten("train/*.wav"), 2, 2, 6),
    ],
)
def test_a_change_recomputes_just_what_depends_on_it(study, tmp_path, first_cache, change, features, models, cells):
    (tmp_path / "own.py").write_text(PLUGIN)
    soundfile.write(tmp_path / "hum.wav", np.random.default_rng(0).normal(0, 0.1, 16000), 8000)
    path = study(GRID, 'plugins = ["own.py"]')
    run_study(path, cache=Cache(first_cache))
    folder = shutil.copytree(first_cache, tmp_path / "cache")
    before = {entry.path for entry in housekeeping.entries(folder)}
    assert sum(path.parent.name == "acoustics" for path in before) == 2

    change(tmp_path)
    results = run_study(path)
    made = Counter(entry.kind for entry in housekeeping.entries(folder) if entry.path not in before)
    assert (made["features"], made["acoustics"], made["hypotheses"]) == (features, models, cells)
    assert outcome(results) == outcome(run_study(path, cache=Cache(None)))


def test_an_unchanged_study_loads_no_model(study, monkeypatch):
    path = study()
    first = outcome(run_study(path))
    monkeypatch.setattr("asrkit.recogniser.train", None)
    assert outcome(run_study(path)) == first


def test_damaged_entries_of_any_kind_are_rebuilt(study, tmp_path):
    path = study()
    first = outcome(run_study(path))
    for kinds in (
        {"hypotheses"},
        {"hypotheses", "acoustics"},
        {"training", "acoustics", "checkpoint", "features", "fit"},
    ):
        damaged = [entry.path for entry in housekeeping.entries(tmp_path / "cache") if entry.kind in kinds]
        for entry in damaged:
            entry.write_bytes(entry.read_bytes()[:100])
        assert outcome(run_study(path)) == first
        assert damaged and all(entry.stat().st_size > 100 for entry in damaged)
