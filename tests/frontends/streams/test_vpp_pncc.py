import numpy as np
import pytest

import asrkit
from asrkit import AsrkitError
from asrkit.conditions import degrade
from asrkit.frontends import Frontend, fit_frontend, stream_weights

STREAMS = "logmel | vpp | floor(depth=15) | dct | cms | deltas", "pncc(filters=30, low=100) | cmvn | deltas"


def test_it_gives_both_chains_features_with_equal_weights(digits):
    audio = degrade(digits.test[:1], "noise(snr=5)")[0].load()
    both, *alone = (
        fit_frontend(Frontend.plan(chain, audio.rate), digits.train[:6])(audio)
        for chain in ("vpp_pncc(depth=15) | deltas", *STREAMS)
    )
    np.testing.assert_array_equal(both.values, np.hstack([each.values for each in alone]))
    assert stream_weights("", both).tolist() == [0.5, 0.5]


def test_a_saved_model_of_clean_speech_beats_plain_cepstra_in_noise(digits, tmp_path):
    noisy = degrade(digits.test, "noise(snr=5)")
    asrkit.train(digits.train, "vpp_pncc | deltas", mixtures=1).save(tmp_path / "model")
    robust, plain = (
        asrkit.score(noisy, each.decode(noisy)).errors
        for each in (asrkit.load(tmp_path / "model"), asrkit.train(digits.train, mixtures=1))
    )
    assert robust < plain / 2


def test_a_wrong_place_or_depth_is_refused():
    with pytest.raises(AsrkitError, match="takes audio"):
        Frontend.plan("mfcc | vpp_pncc", 16000)
    with pytest.raises(AsrkitError, match="depth must be"):
        Frontend.plan("vpp_pncc(depth=-1)", 16000)
