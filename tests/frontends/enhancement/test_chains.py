"""Each enhancer in a whole recogniser."""

import numpy as np
import pytest

import asrkit
from asrkit.conditions import degrade
from asrkit.frontends import Frontend, fit_frontend
from asrkit.recogniser.probing import uses_oracle
from tests.awkward import awkward_audio
from tests.builders import LEXICONS

ON_SPECTRA = ["logmmse", "spectral_subtraction", "ideal_mask"]
CHAINS = ["afe", "wpe(taps=8) | mfcc", "mfcc | splice(components=8)", *(f"{stage} | mfcc" for stage in ON_SPECTRA)]


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize("chain", [*CHAINS, "afe(floor=20)", *(f"spectrum | {stage} | mfcc" for stage in ON_SPECTRA)])
def test_awkward_audio_gives_finite_features(digits, chain, rate):
    frontend, plain = fit_frontend(Frontend.plan(chain, rate), digits.train[:10]), Frontend.plan("mfcc", rate)
    for audio in awkward_audio(digits.test[0].load().samples):
        for heard in audio, audio.with_fields(noise=audio.samples), audio.with_fields(clean=audio):
            with np.errstate(divide="raise", invalid="raise", over="raise"):
                values = frontend(heard).values
            assert values.shape == plain(audio).values.shape, audio.id
            assert np.isfinite(values).all(), audio.id


@pytest.mark.parametrize("chain", [chain for chain in CHAINS if "wpe" not in chain])
def test_there_are_fewer_errors_in_noise(digits, chain):
    noisy = degrade(digits.test, "noise('white', snr=5)")

    def errors(frontend):
        found = asrkit.train(digits.train, f"{frontend} | cms | deltas").decode(noisy)
        return sum(found[each.id] != each.words[0] for each in noisy)

    assert errors(chain) < 0.8 * errors("mfcc")


@pytest.mark.parametrize("chain", ["afe | cms | splice(components=8)", "ideal_mask | wpe(taps=3) | logmmse | mfcc"])
def test_a_model_with_lda_and_fmllr_is_saved_and_loaded(digits, tmp_path, chain):
    settings = {"units": "triphone", "adapt": "fmllr", "lexicon": LEXICONS / "digits.dict", "iterations": 4}
    recogniser = asrkit.train(digits.train, f"{chain} | deltas", rate=8000, **settings)
    recogniser.save(tmp_path / "model")
    loaded, test = asrkit.load(tmp_path / "model"), degrade(digits.test[:20], "noise('pink', snr=25)", rate=8000)
    found = loaded.decode(test)
    assert np.array_equal(loaded.frontend(test[0].load()).values, recogniser.frontend(test[0].load()).values)
    assert sum(found[each.id] == each.words[0] for each in test) >= 15
    assert uses_oracle(loaded) == ("ideal_mask" in chain)
