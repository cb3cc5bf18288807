import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import asrkit
from asrkit.corpus import Audio
from asrkit.errors import AsrkitError
from asrkit.frontends import Frontend
from asrkit.pretrained import checkpoint, encoder
from asrkit.pretrained.running import RecentArrays, by_windows
from asrkit.runtime.cache import fingerprint

NOISE = np.random.default_rng(0).normal(0, 0.1, 16080).astype(np.float32)


def ssl(folder, layer=1, rate=16000):
    return Frontend.plan(f"ssl({str(folder)!r}, {layer})", rate)


@pytest.mark.parametrize(
    ("kind", "options"),
    [("Wav2Vec2ForCTC", {}), ("HubertModel", {"do_stable_layer_norm": True}), ("WavLMModel", {})],
)
def test_each_layer_gives_the_models_own_hidden_states(transformers, save_model, tmp_path, kind, options):
    import torch

    network = transformers.AutoModel.from_pretrained(save_model(tmp_path, kind, **options))
    with torch.no_grad():
        output = network(torch.tensor((NOISE - NOISE.mean()) / NOISE.std())[None], output_hidden_states=True)
    for layer, expected in enumerate([*output.hidden_states[:2], output.last_hidden_state]):
        features = ssl(tmp_path, layer)(Audio(NOISE, 16000))
        assert (features.layout.shift, features.layout.width) == (0.02, 16)
        np.testing.assert_allclose(features.values, expected[0], atol=1e-3)


def test_audio_is_resampled_to_the_models_rate_and_may_be_very_short(tiny):
    narrow = Audio(NOISE[:8000], 8000)
    np.testing.assert_array_equal(ssl(tiny, rate=8000)(narrow).values, ssl(tiny)(narrow.resampled(16000)).values)
    assert [ssl(tiny)(Audio(NOISE[:size], 16000)).values.shape for size in (0, 100, 330)] == [(0, 16), (0, 16), (1, 16)]


@pytest.mark.parametrize("seconds", [0.5, 30, 30.02, 54.01, 3600.3])
def test_windows_are_bounded_and_put_every_frame_in_its_place(seconds):
    samples, given = np.arange(round(seconds * 100)), []

    def network(window):
        given.append(len(window))
        return window[: len(window) // 2 * 2 : 2]

    np.testing.assert_array_equal(by_windows(network, samples, 100, 2), samples[: len(samples) // 2 * 2 : 2])
    assert max(given) <= 3000
    assert sum(given) <= 1.25 * len(samples) + 10


def test_a_long_recording_goes_through_one_loaded_model(save_model, tmp_path, monkeypatch):
    frontend, loads, load = ssl(save_model(tmp_path)), [], checkpoint.Checkpoint.load_network
    monkeypatch.setattr(checkpoint.Checkpoint, "load_network", lambda *given: loads.append(1) or load(*given))
    values = frontend(Audio(np.tile(NOISE[:16000], 65), 16000)).values
    assert (values.shape, loads) == ((3250, 16), [1])
    np.testing.assert_allclose(values[1175:1225], values[175:225], atol=0.02)  # Across the first join.


def test_the_same_audio_is_encoded_once_while_there_is_room(tiny, monkeypatch):
    calls, states = [], encoder._states
    monkeypatch.setattr(encoder, "_states", lambda *given: calls.append(1) or states(*given))
    monkeypatch.setattr(encoder, "_recent", RecentArrays(2 * 50 * 16 * 4))
    first = ssl(tiny)(Audio(NOISE, 16000)).values
    expected, first[:] = first.copy(), 0
    np.testing.assert_array_equal(ssl(tiny)(Audio(NOISE.copy(), 16000)).values, expected)
    assert len(calls) == 1
    for layer, samples in (2, NOISE), (1, NOISE[::-1]), (1, NOISE):
        ssl(tiny, layer)(Audio(samples, 16000))
    assert len(calls) == 4


def test_a_model_file_names_its_encoder_and_refuses_other_weights(save_model, digits, tmp_path, monkeypatch):
    folder, test = save_model(tmp_path / "encoder", intermediate_size=2000), digits.test[:5]
    chain = f"ssl({str(folder)!r}, 1) | pca(8)"
    trained = asrkit.train(digits.train[::4], chain, states=3, mixtures=1, iterations=2, jobs=1)
    trained.save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < (folder / "model.safetensors").stat().st_size / 10
    assert asrkit.load(tmp_path / "model").decode(test) == trained.decode(test)

    before = fingerprint(ssl(folder))
    save_model(folder, intermediate_size=2000, seed=1)
    assert fingerprint(ssl(folder)) != before
    encoder._encoder.cache_clear()  # As in another process.
    monkeypatch.setattr(encoder, "_recent", RecentArrays(0))
    with pytest.raises(AsrkitError, match="has changed: its revision is"):
        asrkit.load(tmp_path / "model").decode(test)


@pytest.mark.parametrize("acoustic", ["gmm", "tdnn(layers=1, width=64, epochs=8)"])
def test_either_acoustic_model_learns_from_an_encoder_at_its_frame_rate(spectral, digits, acoustic):
    chain = f"ssl({str(spectral)!r}, 0) | pca(12) | cmvn | deltas"
    trained = asrkit.train(digits.train, chain, acoustic=acoustic, states=6, mixtures=1, iterations=5, jobs=1)
    test, frames = digits.test[:20], round(digits.test[0].load().seconds * 50)
    assert asrkit.score(test, trained.decode(test)).error_rate < 0.4
    assert len(trained.state_scores(test[:1])[test[0].id]) == pytest.approx(frames, abs=1)
    assert trained.align(test[:1], min_fit=0)[test[0].id].words[0].end > 0.6 * frames / 50


def test_mistakes_are_named(tiny, tmp_path):
    for folder, layer, message in [
        (tiny, 3, "has layers 0 to 2, not 3"),
        (tmp_path, 1, "has no config.json"),
        (tmp_path / "absent", 1, "is not a folder"),
    ]:
        with pytest.raises(AsrkitError, match=message):
            ssl(folder, layer)


def test_a_models_own_code_is_never_run(tiny, tmp_path):
    import torch

    folder, mark = shutil.copytree(tiny, tmp_path / "model"), tmp_path / "ran"
    config = json.loads((folder / "config.json").read_text())
    (folder / "own.py").write_text(f"open({str(mark)!r}, 'w').close()")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(config | own))
    with pytest.raises(AsrkitError, match="its own code"):
        ssl(folder)
    with pytest.raises(AsrkitError, match="its own code"):
        checkpoint.Checkpoint.find("model", None, tmp_path).load_network("AutoModel")

    class Marking:
        def __reduce__(self):
            return os.mkdir, (str(mark),)

    (folder / "config.json").write_text(json.dumps(config))
    (folder / "model.safetensors").unlink()
    torch.save({"weights": Marking()}, folder / "pytorch_model.bin")
    with pytest.raises(AsrkitError, match="hold more than numbers"):
        ssl(folder)(Audio(NOISE, 16000))
    assert not mark.exists()


def test_a_model_that_cannot_be_downloaded_is_named(transformers, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(AsrkitError, match=r"cannot download config\.json of the model absent/model"):
        ssl("absent/model")


def test_the_core_works_without_the_extra_and_says_how_to_install_it():
    code = """
import sys
sys.modules.update(torch=None, transformers=None, huggingface_hub=None)
import asrkit.cli, asrkit.study.study, asrkit.frontends
try:
    asrkit.frontends.Frontend.plan("ssl('facebook/wav2vec2-base-960h', 8)", 16000)
except asrkit.AsrkitError as error:
    print(error)
asrkit.cli.main(["list"])
"""
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "pip install '.[neural]'" in printed
    assert "ssl(model, layer, revision=None)" in printed
