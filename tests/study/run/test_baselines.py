import numpy as np
import pytest

from asrkit import AsrkitError, run_study
from asrkit.conditions import degrade
from asrkit.frontends import Frontend, fit_frontend
from asrkit.runtime.cache import Cache
from asrkit.study import format_results
from asrkit.study.run.baselines import BASELINES, SETS
from asrkit.study.run.checks import checked_study
from asrkit.study.run.file import read_study
from asrkit.study.run.splits import load_split


def checked(path):
    study = read_study(path)
    return checked_study(study, load_split(study.data, "test", Cache()), Cache())


@pytest.mark.parametrize("rate", [8000, 16000])
def test_every_baseline_takes_the_shared_settings_but_not_their_front_end(study, rate):
    shared = f'[recogniser]\nrate = {rate}\nmixtures = 3\ntest_frontend = "wiener | mfcc"'
    found = checked(study(shared, 'baselines = "all"'))
    assert list(found.systems) == list(BASELINES) and not found.notes
    settings = [system.value for system in found.systems.values()]
    assert {(each.rate, each.mixtures, len(each.test_frontend)) for each in settings} == {(rate, 3, 0)}
    assert SETS["standard"][0] == "cms" and len(SETS["standard"]) <= 8


@pytest.mark.parametrize("rate", [8000, 16000])
def test_every_baselines_front_end_learns_and_runs(digits, rate):
    audio = degrade(digits.test[:1], "noise(snr=10)", rate=rate)[0].load()
    for name, baseline in BASELINES.items():
        values = fit_frontend(Frontend.plan(baseline.frontend, rate), digits.train[:3])(audio).values
        assert len(values) == pytest.approx(100 * audio.seconds, abs=1) and np.isfinite(values).all(), name


def test_the_users_systems_come_first_and_keep_their_names(study):
    systems = '[systems]\ncmvn = "mfcc | cmvn"\ncms = "mfcc | cms | deltas"'
    found = checked(study(systems, 'baselines = ["cms", "cmvn", "mfcc"]'))
    assert list(found.systems) == ["cmvn", "cms", "cmvn (known)", "mfcc"]
    assert str(found.systems["cmvn"].value.frontend) == "mfcc | cmvn"


def test_a_baseline_that_cannot_suit_is_left_out_of_a_set_and_refused_by_name(study):
    found = checked(study("[recogniser]\nlda = true", 'baselines = "standard"'))
    assert "model_vts" not in found.systems and "Left out the baseline model_vts" in found.notes[0]
    with pytest.raises(AsrkitError, match=r"model_vts: .*lda"):
        checked(study("[recogniser]\nlda = true", 'baselines = ["cms", "model_vts"]'))
    with pytest.raises(AsrkitError, match="did you mean 'standard'"):
        read_study(study(top='baselines = "standrd"'))


def test_adaptations_combine_and_a_default_that_they_turn_off_is_said(study, tmp_path):
    found = checked(study("[recogniser]\nadapt = 'fmllr'", 'baselines = ["model_vts", "fmllr"]'))
    assert [str(each.value.adapt) for each in found.systems.values()] == ["vts | fmllr", "fmllr"]
    (tmp_path / "lexicon.txt").write_text("one W AH N\n")
    found = checked(study("[recogniser]\nunits = 'triphone'\nlexicon = 'lexicon.txt'", 'baselines = ["model_vts"]'))
    said = "The baseline model_vts is trained without {}, which it cannot take."
    assert found.notes == (said.format("lda"), said.format("mmi"))


def test_a_baseline_runs_as_the_same_system_written_out(study, cli):
    tables = '[systems]\nmine = "mfcc | cmvn | deltas"\n[conditions]\nwhite = "noise(snr=5)"'
    results = run_study(study(tables, 'baselines = ["cmvn", "mfcc"]'), jobs=1)
    assert results.score("mine").errors == results.score("cmvn").errors < results.score("mfcc").errors
    assert "difference from mine" in " ".join(format_results(results).split())
    assert BASELINES["model_vts"].frontend in cli("list", "model_vts").out


def test_a_plugin_does_not_take_the_place_of_a_baselines_stage(study, tmp_path):
    (tmp_path / "mine.py").write_text("from asrkit.frontends import FeatureStage\nclass Heq(FeatureStage): ...")
    found = checked(study('[systems]\nheq = "mfcc | heq | deltas"', 'plugins = ["mine.py"]\nbaselines = ["heq"]'))
    assert {name: each.value.has_plugins() for name, each in found.systems.items()} == {
        "heq": True,
        "heq (known)": False,
    }
