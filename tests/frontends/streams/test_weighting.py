import numpy as np
import pytest

from asrkit import AsrkitError
from asrkit.conditions import degrade
from asrkit.corpus import Audio
from asrkit.frontends import EstimatedSnr, Frontend, OracleSnr, Wth, fit_frontend, stream_weights

BANDS = Frontend.plan("subbands(full=False) | mfcc", 16000)
WITH_FULL = Frontend.plan("subbands | mfcc", 16000)
BLIND = ["wth", "estimated_snr"]


def bursts(snr):
    """Stationary noise, and white 'speech' in a tenth of it, with a mean power ``snr`` dB higher."""
    rng = np.random.default_rng(0)
    noise, speech = (0.001 * rng.standard_normal((2, 80000))).astype(np.float32)
    return Audio(noise + speech * (np.arange(80000) < 8000) * 10 ** (snr / 20 + 0.5), 8000, noise=noise)


def test_the_wth_rate_is_the_share_over_donohos_threshold():
    band = Audio(np.random.default_rng(0).standard_t(2, 1001), 2000)
    magnitudes = np.abs(band.samples)
    expected = np.mean(magnitudes > np.median(magnitudes) / 0.6745 * np.sqrt(2 * np.log(1001)))
    assert Wth().reliability(band) == pytest.approx(expected) and expected > 0.02


@pytest.mark.parametrize(("snr", "expected"), [(-10, 0), (6, 6), (25, 25), (90, 60)])
def test_snrs_are_decibels_from_0_to_60(snr, expected):
    assert OracleSnr().reliability(bursts(snr)) == pytest.approx(expected, abs=0.2)
    assert EstimatedSnr().reliability(bursts(snr)) == pytest.approx(expected, abs=1)


def test_neither_digital_silence_nor_an_offset_is_taken_for_the_noise():
    for samples in np.pad(bursts(10).samples, 80000), bursts(10).samples + 0.1:
        assert EstimatedSnr().reliability(Audio(samples, 8000)) == pytest.approx(10, abs=1)


@pytest.mark.parametrize("weights", [*BLIND, "oracle_snr"])
@pytest.mark.parametrize(("stream", "band"), [(1, (200, 600)), (2, (1300, 1700)), (3, (2800, 3200))])
def test_the_noisy_band_and_the_full_band_lose_their_weight(digits, weights, stream, band):
    heard = degrade(digits.test[:5], f"pad(0.2) | noise(snr=-5, band={band})")
    mean = np.mean([stream_weights(weights, WITH_FULL(each.load())) for each in heard], axis=0)
    assert max(mean[0], mean[stream]) < 0.1 * mean.max()


@pytest.mark.parametrize("usual", ["", "noise(snr=0, band=(5000, 7000))", "resample(8000) | noise(snr=30)"])
def test_the_full_band_leads_on_speech_like_the_training_audio(digits, usual):
    frontend = fit_frontend(WITH_FULL, degrade(digits.train, usual))
    weights = [stream_weights(None, frontend(each.load()))[0] for each in degrade(digits.test[::4], usual)]
    assert np.median(weights) > 0.95


def test_weights_multiply_and_have_a_fixed_sum():
    features = WITH_FULL(bursts(10))
    np.testing.assert_allclose(stream_weights([7, 0, 0, 0, 0], features), [1, 0, 0, 0, 0])
    np.testing.assert_allclose(
        stream_weights("fixed((0, 1, 3, 1, 0)) | fixed((1, 1, 1, 0, 1))", features), [0, 0.5, 1.5, 0, 0]
    )
    assert stream_weights(None, Frontend.plan("mfcc", 8000)(bursts(10))) is None


@pytest.mark.parametrize("weights", [*BLIND, "oracle_snr", "fixed((0, 0, 0, 0))"])
@pytest.mark.parametrize("count", [0, 3, 8000])
def test_silence_and_all_zero_weights_fall_back_to_equal(weights, count):
    features = BANDS(Audio(np.zeros(count), 16000, noise=np.zeros(count, np.float32)))
    np.testing.assert_array_equal(stream_weights(weights, features), stream_weights("equal", features))


@pytest.mark.parametrize("weights", BLIND)
def test_weights_do_not_depend_on_the_level_and_a_silent_band_has_none(digits, weights):
    audio = digits.test[0].load()
    loud, quiet = (stream_weights(weights, BANDS(audio.with_samples(gain * audio.samples))) for gain in (1024, 2**-10))
    np.testing.assert_allclose(loud, quiet, rtol=1e-5)
    # Haar's high band of repeated samples is exactly 0.
    haar = Frontend.plan("subbands(levels=1, wavelet='haar') | mfcc", 16000)(Audio(audio.samples.repeat(2), 16000))
    assert (stream_weights(weights, haar) > 0).tolist() == [False, True, False]


def test_the_oracle_refuses_unknown_noise(digits):
    with pytest.raises(AsrkitError, match=f"the noise in {digits.test[0].id} is unknown.*estimated_snr"):
        stream_weights("oracle_snr", BANDS(digits.test[0].load()))


@pytest.mark.parametrize(
    "result", [[1, 1], [1, 1, 1, -1], [1, 1, 1, np.nan], [np.inf] * 4, None, "abcd", 1.0, [1, [1, 2], 1, 1]]
)
def test_a_function_that_gives_no_weights_is_named(result):
    with pytest.raises(AsrkitError, match=r"the weights function: it gave .* must give 4 numbers of 0 or more"):
        stream_weights(lambda streams: result, BANDS(bursts(10)))
