"""A plugin is neither trusted nor mistreated: oracles, stale results, names and tuning."""

import json
import sys
import zipfile
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

import asrkit
from asrkit import AsrkitError
from asrkit.chain import dependencies, load_plugin, parse, sources, stage, stage_class
from asrkit.conditions import Condition
from asrkit.corpus import load_corpus
from asrkit.frontends import FeatureStage, Frontend, Logmel
from asrkit.recogniser import building
from asrkit.runtime.cache import fingerprint
from asrkit.study import format_results
from tests.builders import connected

HEAD = """
import os
import numpy as np
from dataclasses import replace
from asrkit.conditions import Condition
from asrkit.frontends import FeatureStage, Weighting
from asrkit.adaptation.stage import Adaptation

def gain():
    return float(os.environ["PLUGIN_GAIN"])
"""
SHAPES = """
class OnAudio(FeatureStage):
    takes, test_only = ("audio",), True
    def apply(self, features):
        return features.values + (gain() - 1) * np.sin(np.arange(len(features.values)) ** 2.0)

class OnSpeaker(FeatureStage):
    test_only = True
    def apply_speaker(self, utterances):
        return [each.values * gain() for each in utterances]

class InFit(FeatureStage):
    test_only = True
    def fit(self, data):
        return gain()
    def apply(self, features):
        return features.values * self.learned

class Dithered(FeatureStage):
    test_only = True
    def apply(self, features):
        return features.values * gain() + np.random.default_rng().normal(0, 1e-3, features.values.shape)

class Wild(FeatureStage):
    test_only = True
    def apply(self, features):
        return features.values * gain() + np.random.default_rng().normal(0, 0.3, features.values.shape)

class Hum(Condition):
    def apply(self, audio, draw):
        return audio.with_samples(audio.samples + (gain() - 1) * draw.random.normal(size=len(audio.samples)))

class Tilt(Weighting):
    def weigh(self, streams):
        return [gain() ** (4 * index) * 0.3**index for index in range(len(streams))]

class Shifted(Adaptation):
    def adapt(self, views, acoustics, layout, first_pass):
        return [replace(view, frames=view.frames * np.float32(gain())) for view in views]
"""
SYSTEMS = {
    "audio": {"frontend": "on_audio | mfcc | deltas"},
    "speaker": {"frontend": "mfcc | deltas | on_speaker"},
    "fit": {"frontend": "mfcc | deltas | in_fit"},
    "dither": {"frontend": "mfcc | deltas | dithered"},
    "random": {"frontend": "mfcc | deltas | wild"},
    "weights": {"frontend": "subbands | mfcc | deltas", "weights": "tilt"},
    "adapt": {"frontend": "mfcc | deltas", "adapt": "shifted"},
}
ORACLES = """
class Cheat(FeatureStage):
    takes, test_only = ("audio",), True
    def apply(self, features):
        return (features.audio.clean or features.audio).samples

class Rarely(FeatureStage):
    def apply(self, features):
        noise = features.audio.noise
        return features.values * (0 if noise is not None and noise.std() > 9 else 1)

class Roundabout(FeatureStage):
    def apply(self, features):
        return features.values + (features.audio.resampled(4000).noise is not None)

class Honest(FeatureStage):
    takes = ("audio",)
    def fit(self, data):
        return float(data.copies[0][0].load().noise is None)
    def apply(self, features):
        return replace(features.audio).resampled(16000).resampled(features.audio.rate).samples

class Peek(Weighting):
    def weigh(self, streams):
        return [1 if each.audio.noise is None else 1 / each.audio.noise.var() for each in streams]
"""


@pytest.fixture(autouse=True)
def plugin(tmp_path, monkeypatch):
    """Writes and loads a plugin, whose stages are forgotten after the test."""
    monkeypatch.setattr(stage, "_users", defaultdict(dict))
    monkeypatch.setattr("asrkit.chain.plugins._loaded", {})
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("PLUGIN_GAIN", "1")

    def write(text):
        (tmp_path / "mine.py").write_text(HEAD + text)
        load_plugin(tmp_path / "mine.py")

    return write


def toml(systems):
    rows = (", ".join(f'{key} = "{value}"' for key, value in system.items()) for system in systems.values())
    return "[systems]\n" + "".join(f"{name} = {{ {row} }}\n" for name, row in zip(systems, rows, strict=True))


def quick(corpus, **options):
    return asrkit.train(corpus, iterations=2, states=4, mixtures=1, **options)


def test_whatever_reads_the_noise_while_decoding_is_an_oracle(study, plugin, tmp_path):
    plugin(ORACLES)
    systems = {
        "plain": {"frontend": "mfcc | deltas"},
        "honest": {"frontend": "honest | mfcc | deltas"},
        "trained_so": {"frontend": "mfcc | rarely | deltas", "test_frontend": "mfcc | deltas"},
        "cheat": {"frontend": "cheat | mfcc | deltas"},
        "tested_so": {"frontend": "mfcc | deltas", "test_frontend": "mfcc | rarely | deltas"},
        "roundabout": {"frontend": "mfcc | roundabout | deltas"},
        "peek": {"frontend": "subbands | mfcc | deltas", "weights": "peek"},
    }
    path = study(toml(systems) + "[conditions]\nwhite = \"noise('white', snr=0)\"", 'plugins = ["mine.py"]')
    for _ in "cold", "warm":
        results = asrkit.run_study(path, tmp_path / "out", jobs=1)
        records = json.loads((tmp_path / "out/results.json").read_text())
        assert {each["system"] for each in records if each["oracle"]} == {"cheat", "tested_so", "roundabout", "peek"}
    assert results.score("cheat").error_rate < results.score("plain").error_rate
    latex = (tmp_path / "out/tables/wer.tex").read_text()
    for text in format_results(results, 300), latex, (tmp_path / "out/report.html").read_text():
        assert "cheat (oracle)" in text and "honest (oracle)" not in text
    assert rf"\textbf{{{100 * results.score('cheat').error_rate:.1f}}}" not in latex


def test_no_result_is_stale_when_a_stage_behaves_differently(study, plugin, monkeypatch):
    plugin(SHAPES)
    systems = {"plain": {"frontend": "mfcc | deltas"}, **SYSTEMS}
    path = study(toml(systems) + '[conditions]\nclean = ""\nhum = "hum"', 'plugins = ["mine.py"]')
    before, again = (asrkit.run_study(path, jobs=1) for _ in range(2))
    for key, cell in before.cells.items():
        if key.system != "dither":
            assert (again.cells[key].seconds == cell.seconds) == (key.system != "random")
    monkeypatch.setenv("PLUGIN_GAIN", "9")
    after = asrkit.run_study(path, jobs=1)
    for system, condition in [("plain", "hum"), *((name, "clean") for name in SYSTEMS)]:
        assert after.score(system, condition).error_rate > before.score(system, condition).error_rate, system


def test_a_finished_study_probes_its_plugin_without_building_the_recogniser(study, plugin, monkeypatch):
    plugin(SHAPES)
    path = study(toml({name: SYSTEMS[name] for name in ("audio", "speaker")}), 'plugins = ["mine.py"]')
    first = asrkit.run_study(path, jobs=1)
    monkeypatch.setattr(asrkit.recogniser, "train", None)
    assert asrkit.run_study(path, jobs=1).trainings == first.trainings


@pytest.mark.parametrize("name", sorted(set(SYSTEMS) - {"fit"}))
def test_a_saved_model_notices_that_its_plugin_has_changed(name, few_digits, plugin, tmp_path, monkeypatch):
    plugin(SHAPES)
    quick(few_digits / "train", **SYSTEMS[name]).save(tmp_path / "model")
    monkeypatch.setenv("PLUGIN_GAIN", "1.000001")
    assert asrkit.load(tmp_path / "model").words
    monkeypatch.setenv("PLUGIN_GAIN", "1.5")
    with pytest.raises(AsrkitError, match="behaves differently"):
        asrkit.load(tmp_path / "model")


def test_weights_and_packages_count_even_where_a_probe_shows_nothing(plugin, tmp_path, monkeypatch):
    (site := tmp_path / "site").mkdir()
    monkeypatch.setattr(dependencies, "libraries", lambda: [str(site), ""])
    installed = [*sources.libraries(), str(site)]
    monkeypatch.setattr(sources, "libraries", lambda: installed)
    sys.path.append(str(site))
    (tmp_path / "models").mkdir()
    found = []
    for weight, version in (1, "1"), (1, "1"), (2, "1"), (2, "2.0"):
        if version != "1" or not found:
            (site / "denoiser.py").write_text(f"VERSION = {version}")
        np.save(tmp_path / "models/weights.npy", weight)
        dependencies._package.cache_clear()
        plugin("""
class Late(Condition):
    def apply(self, audio, draw):
        if audio.seconds > 60:
            import denoiser
            np.load(os.path.join(os.path.dirname(__file__), "models", "weights.npy"))
        return audio
""")
        found.append(fingerprint(parse("late", Condition)))
    assert found[0] == found[1] and len({*found, None}) == 4


def named(name):
    return f"class {name}(FeatureStage):\n    def apply(self, features):\n        return features.values[::2]\n"


def as_first_release(path):
    """Remove what asrkit 0.1 did not write."""

    def strip(node):
        return {key: item for key, item in node.items() if "stage" not in node or key not in ("built_in", "probe")}

    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["contents.json"] = json.dumps(json.loads(members["contents.json"], object_hook=strip))
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)


def test_a_users_stage_hides_a_built_in_but_not_in_shorthands_or_models(few_digits, plugin, tmp_path):
    quick(few_digits / "train", frontend="mfcc | rasta").save(tmp_path / "model")
    plugin(named("Logmel") + named("Rasta") + named("Cms"))
    assert not stage_class("frontend", "rasta").built_in()
    assert type(Frontend.plan("mfcc", 8000).streams[0][0]) is Logmel
    assert quick(few_digits / "train").frontend.layout.shift == 0.01
    for _ in "new", "old":
        assert all(each.built_in() for each in asrkit.load(tmp_path / "model").frontend.streams[0])
        as_first_release(tmp_path / "model")


@pytest.mark.parametrize("old", [False, True])
def test_a_model_never_gets_a_later_built_in_for_its_plugin(old, few_digits, plugin, tmp_path, monkeypatch):
    plugin(named("Novel"))
    quick(few_digits / "train", frontend="mfcc | novel").save(tmp_path / "model")
    if old:
        as_first_release(tmp_path / "model")
    monkeypatch.setitem(stage._built_in, "frontend", dict(stage._built_in["frontend"]))
    built_in = type("Novel", (FeatureStage,), {"__module__": "asrkit.frontends.novel"})
    assert stage_class("frontend", "novel") is not built_in
    assert asrkit.load(tmp_path / "model").frontend.layout.shift == 0.02
    stage._users.clear()
    with pytest.raises(AsrkitError, match="novel is a plugin's"):
        asrkit.load(tmp_path / "model")


def test_an_old_model_keeps_features_that_its_true_layout_would_change(few_digits, plugin, tmp_path):
    plugin(named("Novel"))
    model = quick(few_digits / "train", frontend="mfcc | novel | energy")
    unprobed = tuple(each.with_probe(None) for each in model.frontend.streams[0])
    old = replace(model, frontend=replace(model.frontend, streams=(unprobed,)))
    old.save(tmp_path / "model")
    audio = load_corpus(few_digits / "test")[0].load()
    values = asrkit.load(tmp_path / "model").frontend(audio).values
    assert np.array_equal(values, old.frontend(audio).values)
    assert not np.array_equal(values, model.frontend(audio).values)


@pytest.mark.parametrize("setting", ["frontend", "test_frontend"])
def test_weights_are_tuned_on_the_system_that_decodes(setting, digits, plugin, monkeypatch):
    plugin(SHAPES)
    tuned = []
    monkeypatch.setattr(building, "tune", lambda recogniser, *_: tuned.append(recogniser) or {})
    corpus = connected(digits.train[:60])
    shared = {"frontend": "mfcc | deltas", "grammar": "loop", "tune_on": "noise('white', snr=5)"}
    plain = quick(corpus, **shared)
    tuned.clear()
    mine = quick(corpus, **shared | {setting: "mfcc | on_speaker | deltas"})
    assert "on_speaker" in [each.name for each in tuned[0].pipeline.frontend.streams[0]]
    assert fingerprint(plain.model) == fingerprint(mine.model)
