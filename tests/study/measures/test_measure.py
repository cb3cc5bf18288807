import csv
import json
import sys

import pytest

from asrkit import AsrkitError, run_study
from asrkit.corpus import load_corpus

PLUGIN = """
import numpy as np
from asrkit.conditions import Condition
from asrkit.frontends import FeatureStage
from asrkit.study import Measure

class Late(FeatureStage):
    takes, test_only = ("audio",), True
    def apply(self, features):
        return np.pad(features.values, (50, 0))

class Halved(FeatureStage):
    takes, test_only = ("audio",), True
    def apply(self, features):
        return features.values[: len(features.values) // 2]

class Longer(Condition):
    def apply(self, audio, draw):
        return audio.with_samples(np.pad(audio.samples, (400, 0)))

class Residual(Measure):
    higher_is_better = False
    def accepts(self, clean):
        return clean.id not in LEFT_OUT
    def apply(self, clean, output):
        return SCALE * np.std(clean.samples - output.samples) / np.std(clean.samples)

SCALE = 1
LEFT_OUT = []
"""
GRID = """
[systems]
plain = "mfcc | deltas"
wiener = "wiener | mfcc | deltas"
late = "late | mfcc | deltas"
halved = "halved | mfcc | deltas"

[conditions]
white = "noise('white', snr=5)"
lost = "noise('white', snr=5) | longer | noise('white', snr=30)"
"""


def test_audio_stages_are_measured_in_time_and_never_without_the_clean_audio(study, tmp_path):
    ids = [each.id for each in load_corpus(tmp_path / "test")]
    (tmp_path / "mine.py").write_text(f"{PLUGIN}LEFT_OUT = {ids[:2]}")
    path = study(GRID, 'plugins = ["mine.py"]\nmeasures = ["si_sdr", "residual"]')
    results = run_study(path, out := tmp_path / "out", jobs=1)
    values = {system: results.values(system, "white", measure="si_sdr") for system in results.systems}
    assert values["plain"] == values["late"] == {"8kHz": pytest.approx(5, abs=0.2)}
    assert values["wiener"]["8kHz"] > 5.5 and values["halved"] == {}
    assert results.values("plain", "lost", measure="si_sdr") == results.values("plain", measure="si_sdr") == {}
    warnings = "\n".join(results.warnings)
    assert "no aligned clean audio" in warnings and "duration" in warnings and "leaves out 2 of 20" in warnings

    for measure, note in ("si_sdr", "Higher is better"), ("residual", "Lower is better. The means are over 18 of"):
        table = (out / f"tables/{measure}.md").read_text()
        row = next(line for line in table.splitlines() if "8kHz: white" in line).split("|")[2:-1]
        assert ["**" in cell for cell in row] == [False, True, False, False]
        assert note in table and note in (out / f"tables/{measure}.tex").read_text()
    record = json.loads((out / "results.json").read_text())[0]
    assert record["residual"] == {"8kHz": pytest.approx(10**-0.25, rel=0.03)}
    assert (record["residual_utterances"], record["residual_higher_is_better"]) == ({"8kHz": 18}, False)
    assert next(csv.DictReader((out / "results.csv").read_text().splitlines()))["si_sdr_higher_is_better"] == "True"


def test_a_users_measure_is_computed_again_when_it_changes_and_must_be_finite(study, tmp_path):
    def value(scale):
        (tmp_path / "mine.py").write_text(PLUGIN.replace("SCALE = 1", f"SCALE = {scale}"))
        path = study("[conditions]\nwhite = 'noise'", 'plugins = ["mine.py"]\nmeasures = ["residual"]')
        return run_study(path, jobs=1).values("default", measure="residual")["8kHz"]

    assert value(3) == pytest.approx(3 * value(1))
    with pytest.raises(AsrkitError, match=r"residual: it gave .*nan"):
        value("np.nan")


def test_a_missing_extra_is_refused_before_any_work(study, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pesq", None)
    with pytest.raises(AsrkitError, match="pip install pesq"):
        run_study(study(top='measures = ["pesq"]'))
    assert not (tmp_path / "cache").exists()
