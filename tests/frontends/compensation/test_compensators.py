"""The stages vts, vpp, wiener, rasta, sbr and pitch, as users chain them."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.signal

from asrkit import AsrkitError
from asrkit.conditions import degrade
from asrkit.corpus import Audio
from asrkit.frontends import Frontend, Rasta, Sbr, fit_frontend
from tests.awkward import awkward_audio

RATE = 16000


def fitted(chain, digits, rate=RATE):
    return fit_frontend(Frontend.plan(chain, rate), digits.train[::4])


def run(chain, samples, rate=RATE):
    return Frontend.plan(chain, rate)(Audio(samples, rate))


def voice(hertz, rate=RATE, harmonics=range(1, 9)):
    phase = 2 * np.pi * np.cumsum(hertz) / rate
    return 0.1 * sum(np.sin(k * phase) / k for k in harmonics)


@pytest.mark.parametrize(
    "chain",
    [
        "logmel | vts(components=16) | dct | deltas",
        "logmel | vpp(components=16, order=0, smooth=False) | dct | deltas",
        "wiener | mfcc",
        "mfcc | rasta",
        "mfcc | sbr(codewords=8)",
        "mfcc | pitch(voicing=True) | deltas",
        "subbands(levels=4) | wiener | logmel | pitch | vpp(components=8)",
    ],
)
def test_awkward_audio_gives_finite_features(digits, chain):
    frontend, audio = fitted(chain, digits), awkward_audio(digits.test[0].load().samples)
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        results = [*map(frontend, audio), *frontend.apply_speaker(audio)]
    for features in results:
        assert np.isfinite(features.values).all(), features.audio.id
        assert abs(len(features.values) - 100 * features.audio.seconds) <= 1


@pytest.mark.parametrize("stage", ["vts", "vpp"])
@pytest.mark.parametrize(
    ("chain", "cause"),
    [
        ("logmel | cms", "cms"),
        ("logmel | deltas", "deltas"),
        ("logmel | rasta", "rasta"),
        ("mfcc", "mfcc"),
        ("wiener", ""),
    ],
)
def test_a_compensator_out_of_place_is_refused_with_the_right_order(stage, chain, cause):
    with pytest.raises(AsrkitError, match=rf"{cause}\. The order is: logmel \| {stage} \| dct \| cms \| deltas"):
        Frontend.plan(f"{chain} | {stage}", RATE)


@pytest.mark.parametrize(
    "stage",
    ["vts(components=0)", "vpp(order=2)", "vts(iterations=-1)", "rasta(pole=1)", "sbr(codewords=0)", "pitch(low=500)"],
)
def test_bad_options_are_refused(stage):
    with pytest.raises(AsrkitError, match=f"^{stage.partition('(')[0]}: "):
        Frontend.plan(f"logmel | {stage}", RATE)


@pytest.mark.parametrize("chain", ["logmel | vts(components=32)", "logmel | vpp(components=32)", "wiener | logmel"])
def test_enhancers_bring_noisy_features_nearer_to_clean_ones(digits, chain):
    frontend = fitted(chain, digits)
    plain = frontend.for_training()
    assert [stage.name for stage in plain.streams[0]] == ["logmel"]
    noisy = [each.load() for each in degrade(digits.test[:20], "noise(snr=5)")]

    def error(frontend):
        results = frontend.apply_speaker(noisy)
        return np.mean([np.mean((each.values - plain(each.audio.clean).values) ** 2) for each in results])

    assert error(frontend) < error(plain) / 2


def test_the_wiener_filter_with_no_attenuation_gives_back_its_input():
    samples = np.random.default_rng(0).normal(0, 0.1, 17 * 11025)  # Long enough for two noise estimates.
    np.testing.assert_allclose(run("wiener(floor=0) | logmel", samples, 11025).audio.samples, samples, atol=1e-6)


def test_the_wiener_filter_needs_no_lead_in():
    noise = np.random.default_rng(0).normal(0, 0.01, RATE)
    speech = voice(np.full(RATE, 200)) * (np.arange(RATE) < RATE // 2)
    cleaned = run("wiener | logmel", speech + noise).audio.samples
    assert np.std(cleaned[10_000:]) < 0.003 and np.std((cleaned - speech)[1000:7000]) < 0.008


def test_rasta_is_the_published_filter_and_ignores_a_channel(digits):
    features = Frontend.plan("mfcc", RATE)(digits.test[0].load())
    padded = np.pad(features.values, ((2, 2), (0, 0)), "edge")
    slopes = scipy.signal.lfilter([0.2, 0.1, 0, -0.1, -0.2], 1, padded, axis=0)[4:]
    expected = scipy.signal.lfilter([1], [1, -0.94], slopes, axis=0)
    for offset in 0, 7:
        np.testing.assert_allclose(
            Rasta(0.94).apply(replace(features, values=features.values + offset)), expected, atol=1e-3
        )


def test_sbr_with_one_codeword_is_mean_subtraction_plus_a_constant(digits):
    audio = [each.load() for each in digits.test[:3]]
    ours = fitted("mfcc | sbr(codewords=1, scope='utterance')", digits).apply_speaker(audio)
    theirs = fitted("mfcc | cms(scope='utterance')", digits).apply_speaker(audio)
    assert np.ptp(np.concatenate([a.values - b.values for a, b in zip(ours, theirs, strict=True)]), axis=0).max() < 1e-3


def test_sbr_finds_a_bias_that_the_mean_would_miss(digits):
    codebook, bias = np.array([[-5, 0], [0, 6], [5, -6]], np.float32), np.array([3, -2], np.float32)
    stage = Sbr(learned={"mean": np.zeros(2, np.float32), "codebook": codebook, "scale": np.ones(2, np.float32)})
    features = replace(run("mfcc", np.zeros(100)), values=codebook[[0, 0, 0, 1, 2]] + bias)
    np.testing.assert_allclose(stage.apply_speaker([features])[0].notes["bias"], bias, atol=1e-5)


@pytest.mark.parametrize(("rate", "harmonics"), [(16000, range(1, 9)), (8000, range(3, 9))], ids=["wide", "telephone"])
def test_pitch_follows_a_glide_in_noise(rate, harmonics):
    hertz = np.geomspace(90, 320, 2 * rate)
    samples = voice(hertz, rate, harmonics)
    samples += np.random.default_rng(0).normal(0, 0.3 * samples.std(), len(samples))
    features = run("mfcc | pitch", samples, rate)
    truth = np.interp(features.times * rate, np.arange(len(hertz)), hertz)
    assert features.values.shape == (200, 14) and features.notes["voiced"][3:-3].all()
    np.testing.assert_allclose(features.notes["pitch"][3:-3], truth[3:-3], rtol=0.025)
    np.testing.assert_allclose(features.values[3:-3, 13], np.log(truth / np.median(truth))[3:-3], atol=0.03)


def test_pitch_is_interpolated_through_noise():
    noise = np.random.default_rng(0).normal(0, 0.05, RATE // 2)
    notes = run("mfcc | pitch", np.hstack([voice(np.full(8000, 120)), noise, voice(np.full(8000, 180))])).notes
    assert not notes["voiced"][55:95].any() and (np.diff(notes["pitch"][55:95]) > 0).all()
