"""What holds for every one of the known features and normalisers: odd audio, refusals, training and saving."""

import numpy as np
import pytest

import asrkit
from asrkit.corpus import Audio
from asrkit.errors import AsrkitError
from asrkit.frontends import Frontend, fit_frontend

FEATURES = ["plp", "plp(rasta=True)", "pncc", "gfcc"]
CHAINS = [*FEATURES, "mfcc | heq", "mfcc | heq(reference='gaussian')", "mfcc | arma", "mfcc | pca(whiten=True)"]


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize("chain", [*CHAINS, "mfcc | vtln", *(f"subbands | {each}" for each in CHAINS)])
@pytest.mark.filterwarnings("error")
def test_odd_audio_gives_finite_features_at_the_usual_frame_rate(digits, chain, rate):
    frontend = fit_frontend(Frontend.plan(chain, rate), digits.train.subset(range(20)))
    word = digits.test[0].load().resampled(rate).samples
    noise = np.random.default_rng(0).normal(0, word.std() * 10**0.5, len(word))
    odd = [np.zeros(0), np.zeros(rate), np.ones(rate), word[: rate // 20], np.clip(100 * word, -1, 1), word + noise]
    audio = [Audio(samples, rate) for samples in odd]
    for features, samples in zip([*map(frontend, audio), *frontend.apply_speaker(audio)], odd * 2, strict=True):
        assert np.isfinite(features.values).all()
        assert abs(len(features.values) - 100 * len(samples) / rate) < 1
        assert features.values.shape[1] == sum(layout.width for layout in frontend.layouts)


@pytest.mark.parametrize(
    ("chain", "cause"),
    [
        ("pncc(high=8000)", "8000 Hz"),
        ("gfcc(low=5000)", "8000 Hz"),
        ("plp(filters=15, order=16)", "order 16"),
        ("mfcc | pca(dimensions=14)", "13 columns"),
        ("mfcc | deltas | vtln", "before deltas"),
        ("subbands | mfcc | vtln", "sub-bands"),
        ("mfcc | medium_time", "after logmel"),
        ("logmel | root_dct(exponent=0)", "exponent"),
        ("pncc | cepstral_vts", "medium_time"),
        ("plp | cepstral_vts", "all_pole"),
    ],
)
def test_what_cannot_work_is_refused_when_planned(chain, cause):
    with pytest.raises(AsrkitError, match=cause):
        Frontend.plan(chain, 8000)


@pytest.mark.parametrize(
    ("chain", "settings"),
    [
        ("plp | vtln | heq | deltas", {"lda": True}),
        ("pncc | vtln | deltas | cmvn | arma", {"adapt": "fmllr", "rate": 8000}),
        ("gfcc | cms | deltas | pca(dimensions=24)", {"lda": True, "adapt": "fmllr"}),
        ("subbands(levels=1) | plp(rasta=True) | heq | deltas", {"recombine": "frame"}),
    ],
)
def test_they_compose_and_recognise_alike_after_loading(digits, tmp_path, chain, settings):
    recogniser = asrkit.train(digits.train, chain, jobs=1, **settings)
    recogniser.save(tmp_path / "model")
    loaded, audio = asrkit.load(tmp_path / "model"), digits.test[0].load()
    np.testing.assert_array_equal(loaded.frontend(audio).values, recogniser.frontend(audio).values)
    assert asrkit.score(digits.test, loaded.decode(digits.test, jobs=1)).error_rate < 0.15
