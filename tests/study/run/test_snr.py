"""The SNR that a model hears is the one that its condition states."""

import numpy as np
import pytest
import soundfile

import asrkit
from asrkit.chain import parse
from asrkit.conditions import Condition
from asrkit.corpus import Utterance, load_corpus
from asrkit.recogniser.rates import noise_rates
from asrkit.study import run_study


@pytest.fixture
def heard(monkeypatch):
    """The rate, SNR and samples of each noisy utterance that reaches a front end, at the front end's rate."""
    seen, load, decode = [], Utterance.load, asrkit.Recogniser.decode
    rates = []

    def loading(self):
        audio = load(self)
        if audio.noise is not None and rates:
            inner = audio.resampled(rates[-1])
            snr = 10 * np.log10(np.var(inner.samples - inner.noise) / np.var(inner.noise))
            seen.append((rates[-1], snr, inner))
        return audio

    def decoding(self, *arguments, **options):
        rates.append(self.frontend.source.rate)
        try:
            return decode(self, *arguments, **options)
        finally:
            rates.pop()

    monkeypatch.setattr(Utterance, "load", loading)
    monkeypatch.setattr(asrkit.Recogniser, "decode", decoding)
    return seen, rates


@pytest.fixture
def studio(study, tmp_path):
    """The study's digits, at 44.1 kHz."""
    for name in "train", "dev", "test":
        for each in load_corpus(tmp_path / name):
            soundfile.write(each.source.recording.path, each.load().resampled(44100).samples, 44100)
    return study


def test_each_system_hears_the_stated_snr_and_corrupt_writes_it(studio, heard, cli, tmp_path):
    tables = """
[systems]
wide = {}
narrow = { rate = 8000 }
phone = { train_on = "telephone" }
[conditions]
white = "noise('white', snr=10)"
"""
    run_study(studio(tables), tmp_path / "out", jobs=1)
    seen, _ = heard
    assert [rate for rate, _, _ in seen].count(8000) == 40 == 2 * [rate for rate, _, _ in seen].count(16000)
    assert [snr for _, snr, _ in seen] == pytest.approx([10] * 60, abs=0.03)
    for rate, options in (16000, []), (8000, ["--rate", 8000]):
        cli("corrupt", tmp_path / "test", tmp_path / str(rate), "--condition", "noise('white', snr=10)", *options)
        written = {each.id: each.load().samples for each in load_corpus(tmp_path / str(rate))}
        assert all(np.allclose(written[audio.id], audio.samples, atol=2**-15) for at, _, audio in seen if at == rate)


@pytest.mark.parametrize(
    ("rate", "options"), [(16000, {}), (8000, {"rate": 8000}), (8000, {"train_on": ["mulaw", "noise(snr=10)"]})]
)
def test_training_and_tuning_hear_the_stated_snr(studio, heard, tmp_path, rate, options):
    seen, rates = heard
    rates.append(rate)
    options = {"train_on": "noise(snr=10)", "tune_on": "noise(snr=10)", "grammar": "loop", "iterations": 2} | options
    recogniser = asrkit.train(tmp_path / "train", dev=tmp_path / "dev", jobs=1, **options)
    assert recogniser.frontend.source.rate == rate
    assert {audio.id for _, _, audio in seen} >= {each.id for each in load_corpus(tmp_path / "dev")}
    assert [snr for _, snr, _ in seen] == pytest.approx([10] * len(seen), abs=0.03)


def test_a_chain_with_its_own_channel_sets_the_snr_before_it():
    corpus = load_corpus((np.zeros(100), 44100))
    chains = [parse(chain, Condition) for chain in ("noise | telephone", "noise")]
    assert noise_rates(asrkit.Settings.from_options({"train_on": "gsm"}), corpus, chains) == [16000, 8000]
    assert noise_rates(asrkit.Settings.from_options({"rate": 8000}), corpus, chains) == [8000, 8000]
