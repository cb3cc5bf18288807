"""Features from elsewhere: exported, trained on, decoded, and set beside other systems under conditions."""

import json
from pathlib import Path

import numpy as np
import pytest

import asrkit
from asrkit import AsrkitError, extract_features, feature_corpus, read_features, write_features
from asrkit.conditions import degrade
from asrkit.corpus import load_corpus, write_kaldi_directory
from asrkit.frontends import Precomputed
from asrkit.runtime.cache import fingerprint

DIGITS = Path(asrkit.__file__).parent / "study/demo_data"
NOISE = "noise('white', snr=0)"
OWN = "precomputed('*/outside.npz')"


def run_outside_program(folder):
    np.savez(folder / "outside.npz", **extract_features(folder, "mfcc"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Kaldi data directories train, test and noisy, each with the features of its audio."""
    root = tmp_path_factory.mktemp("features")
    write_kaldi_directory(load_corpus(DIGITS / "train")[:100], root / "train")
    write_kaldi_directory(load_corpus(DIGITS / "dev")[:20], root / "test")
    write_kaldi_directory(degrade(root / "test", NOISE), root / "noisy")
    for name in ("train", "test", "noisy"):
        run_outside_program(root / name)
    return root


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def same(one, other):
    return one.keys() == other.keys() and all(np.array_equal(one[name], other[name]) for name in one)


@pytest.mark.parametrize("form", ["npy", "kaldi", "htk"])
def test_the_command_writes_a_chains_features_as_a_corpus(cli, tmp_path, form):
    assert not cli("features", "test", tmp_path / "out", "--frontend", "mfcc(shift=0.02)", "--format", form).status
    assert same(read_features(tmp_path / "out"), extract_features("test", "mfcc(shift=0.02)"))
    assert load_corpus(tmp_path / "out").transcripts() == load_corpus("test").transcripts()
    assert all(path.read_bytes()[4:8] == (200_000).to_bytes(4) for path in tmp_path.glob("out/*.htk"))


def test_a_models_features_are_those_of_its_chain_fitted_on_its_corpus(cli, tmp_path):
    asrkit.train("train").save(tmp_path / "model")
    for name, options in {"a": ["--model", tmp_path / "model"], "b": ["--train", "train"], "c": []}.items():
        assert not cli("features", "test", tmp_path / name, *options).status
    stored, fitted, alone = (read_features(tmp_path / name) for name in "abc")
    assert same(stored, fitted) and not same(stored, alone)
    assert "not both" in cli("features", "test", tmp_path / "d", "--model", "m", "--frontend", "mfcc").err


def test_features_with_no_audio_are_trained_on_decoded_and_aligned(cli, tmp_path):
    for name in ("train", "test"):
        cli("features", name, tmp_path / name, "--frontend", "mfcc(shift=0.02)", "--format", "kaldi")
    train, test, model = (tmp_path / name for name in ("train", "test", "model"))
    assert "starts with precomputed" in cli("train", train, model).err
    assert not cli("train", train, model, "--frontend", "precomputed(shift=0.02) | cms | deltas").status
    recogniser = asrkit.load(model)
    assert asrkit.score(test, recogniser.decode(test)).error_rate <= 0.2
    assert recogniser.decode(feature_corpus(read_features(test), speakers=test / "utt2spk")) == recogniser.decode(test)
    assert [each.seconds for each in recogniser.align(test, min_fit=0).values()] == pytest.approx(
        load_corpus("test").durations(), abs=0.03
    )
    with pytest.raises(AsrkitError, match="u has 50 columns, but the model's features have 13"):
        recogniser.decode(feature_corpus({"u": np.zeros((13, 50))}))
    with pytest.raises(AsrkitError, match="is audio, and no features are named"):
        recogniser.decode("test")
    assert recogniser.decode(feature_corpus({"empty": np.zeros((0, 0))})) == {"empty": ""}


def test_each_signal_gets_its_own_features_though_ids_are_shared():
    clean, noisy = read_features("test/outside.npz"), read_features("noisy/outside.npz")
    assert same(extract_features("test", OWN), clean)
    assert same(extract_features("noisy", OWN), noisy)
    assert same(extract_features(degrade("test", NOISE), OWN), noisy)


@pytest.mark.parametrize("chain", ["resample(8000) | gsm", "telephone", "noise('white', snr=-30)"])
def test_audio_is_known_again_after_it_is_saved(tmp_path, chain):
    heard = degrade(load_corpus("test")[:3], chain)
    write_kaldi_directory(heard, tmp_path / "out")
    run_outside_program(tmp_path / "out")
    stage = Precomputed(("test/outside.npz", str(tmp_path / "out/outside.npz")))
    assert same(extract_features(heard, stage), read_features(tmp_path / "out/outside.npz"))


def test_features_of_other_audio_are_never_served(tmp_path):
    write_features(read_features("test/outside.npz"), tmp_path / "loose", corpus=load_corpus("test"))
    loose = Precomputed(str(tmp_path / "loose"))
    assert same(extract_features("test", loose), read_features("test/outside.npz"))
    for corpus, frontend, message in [
        (degrade("test", NOISE), loose, "as heard through noise.*asrkit corrupt"),
        (degrade("test", NOISE, seed=1), OWN, "as heard through noise"),
        (degrade("test", "noise('white', snr=1)"), OWN, "as heard through noise"),
        ("noisy", "precomputed('test/outside.npz')", "sure to be of this corpus"),
        ("train", loose, "has no features for adam.*, only for andrea"),
        ("test", "precomputed('absent/*.ark')", "there are no features at"),
        ("test", f"wiener | {OWN}", "put it first"),
    ]:
        with pytest.raises(AsrkitError, match=message):
            extract_features(corpus, frontend)
    recogniser = asrkit.train("train", Precomputed(("train/outside.npz", loose.path)))
    assert recogniser.decode("test") == recogniser.decode(tmp_path / "loose")
    with pytest.raises(AsrkitError, match="sure to be of this corpus"):
        recogniser.decode("noisy")


def test_a_wrong_shift_is_pointed_out(caplog):
    extract_features("test", "precomputed('test/outside.npz', shift=0.02)")
    assert "set shift" in caplog.text


def test_cache_keys_follow_the_values_and_not_the_path(tmp_path):
    keys = []
    for name, value in [("a", 0), ("b", 0), ("a", 1)]:
        np.savez(tmp_path / name, u=[[value]])
        keys.append(fingerprint(Precomputed(str(tmp_path / f"{name}.npz"))))
    assert keys[0] == keys[1] != keys[2]


def test_a_study_sets_them_beside_an_ordinary_system(cli, folder, tmp_path):
    (folder / "study.toml").write_text(
        f'data = {{ train = "train", test = "test" }}\nconditions = {{ clean = "", white = "{NOISE}" }}\n'
        f'[systems]\nmfcc = "mfcc | deltas"\noutside = "{OWN[:-1]}, c0=true) | deltas"\n'
    )
    result = cli("study", "study.toml", "--out", tmp_path / "out")
    assert not result.status, result.err
    rows = json.loads((tmp_path / "out/results.json").read_text())
    rates = {(row["system"], row["condition"]): row["error_rate"] for row in rows}
    assert rates["outside", "clean"] == rates["mfcc", "clean"] <= 0.3
    assert rates["outside", "white"] == pytest.approx(rates["mfcc", "white"], abs=0.1)
    assert rates["outside", "white"] >= 0.6


def test_systems_with_no_audio_each_get_their_own_features(tmp_path):
    write_features(read_features("test/outside.npz"), tmp_path / "set", corpus=load_corpus("test"))
    other = {name: -values for name, values in read_features("test/outside.npz").items()}
    np.savez(tmp_path / "set/other.npz", **other)
    assert same(extract_features(tmp_path / "set", Precomputed(str(tmp_path / "set/other.npz"))), other)
