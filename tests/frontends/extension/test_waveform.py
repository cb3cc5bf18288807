import numpy as np
import pytest
from scipy.signal import butter, sosfiltfilt, welch

from asrkit import AsrkitError
from asrkit.conditions import degrade
from asrkit.corpus import Audio
from asrkit.frontends import Extender, mean_distortion
from asrkit.frontends.extension.envelope import WIDE
from asrkit.frontends.extension.waveform import predictors, synthesise


def band(samples, low, high):
    return sosfiltfilt(butter(8, [low, high], "bandpass", fs=16000, output="sos"), samples)


def vowel(pitch=130, seconds=2):
    """Harmonics in the telephone band alone, at 16 kHz."""
    harmonics = np.arange(300 // pitch + 1, 3400 // pitch)[:, None]
    return (0.01 * np.cos(2 * np.pi * pitch * harmonics * np.arange(16000 * seconds) / 16000).sum(axis=0)).astype("f")


def flat(frames):
    return np.tile(WIDE(Audio(np.random.default_rng(0).normal(0, 0.05, 16000), 16000)).mean(axis=0), (frames, 1))


def test_the_waveform_has_the_estimated_envelope(calls, extender):
    written, estimated = mean_distortion(extender.extend(calls)), mean_distortion(calls, extender.frontend)
    assert written["high"] < estimated["high"] + 1
    assert written["low"] < 0.7 * mean_distortion(calls)["low"]


def test_plain_extension_keeps_the_telephone_band(calls, bwe):
    audio = calls[0].load()
    given, extended = (band(each.resampled(16000).samples, 500, 3000) for each in (audio, bwe(audio)))
    assert np.square(extended - given).sum() < 1e-3 * np.square(given).sum()


def test_the_wiener_filter_removes_noise_from_the_telephone_band(unseen, bwe, fe_bwe):
    noisy = degrade(unseen, "noise('white', snr=5) | telephone")
    assert mean_distortion(fe_bwe.extend(noisy))["narrow"] < 0.6 * mean_distortion(bwe.extend(noisy))["narrow"]


def test_the_low_band_gets_the_missing_pitch_harmonics():
    hertz, power = welch(synthesise(vowel(), flat(200), None), 16000, nperseg=1600)
    level = dict(zip(hertz.round(), power, strict=True))
    assert min(level[130], level[260]) > 30 * max(level[190], level[200])


def test_frame_edges_leave_no_clicks_even_when_the_envelope_jumps():
    envelope = flat(600)  # Longer than a block.
    envelope[::2] += 2 * WIDE.unit
    high = band(synthesise(vowel(pitch=137, seconds=6), envelope, None), 4000, 7500)[1600:-1600]
    by_position = np.square(high).reshape(-1, 40, 8).mean(axis=(0, 2))  # Over two hops, in half milliseconds.
    assert np.abs(10 * np.log10(by_position / np.roll(by_position, 1))).max() < 3  # A switch would give 8.7.


def test_synthesis_filters_are_stable_for_any_envelope():
    random = np.random.default_rng(0)
    wild = WIDE.density((random.normal(size=(100, 19)) * np.geomspace(0.1, 100, 100)[:, None]).astype(np.float32))
    for polynomial in predictors(np.vstack([wild, np.zeros(257), np.eye(257)[[0, 40, 256]]])):
        assert np.abs(np.roots(polynomial)).max() < 1


@pytest.mark.parametrize("length", [0, 1, 39, 40, 81, 799, 8001])
def test_the_duration_is_kept_and_silence_stays_silence(calls, extender, length):
    extended = extender(Audio(np.resize(calls[0].load().samples, length), 8000))
    assert (extended.rate, len(extended.samples)) == (16000, 2 * length) and np.isfinite(extended.samples).all()
    assert not extender(Audio(np.zeros(length), 8000)).samples.any()


def test_near_silence_and_gaps_stay_quiet(calls, extender):
    dither = np.random.default_rng(0).integers(-1, 2, 8000) / 32768
    speech = calls[0].load().samples
    assert extender(Audio(dither, 8000)).samples.std() < 3 / 32768
    assert (
        extender(Audio(np.r_[speech, dither, speech], 8000)).samples[2 * len(speech) + 1600 :][:12000].std() < 3 / 32768
    )


@pytest.mark.parametrize("hertz", [0, 50, 440, 1000, 3300, 3900])
def test_tones_are_not_blown_up(extender, hertz):
    tone = 0.1 * np.cos(2 * np.pi * hertz * np.arange(8000) / 8000)
    assert extender(Audio(tone, 8000)).samples.std() < 0.2


def test_loud_audio_is_turned_down_and_not_clipped(calls, bwe, caplog):
    audio = calls[0].load()
    loud = bwe(Audio(np.clip(audio.samples * 100, -1, 1), 8000, "shout"))
    assert np.abs(loud.samples).max() == pytest.approx(0.99)
    assert "shout was turned down" in caplog.text


def test_wideband_audio_is_refused(unseen, bwe):
    with pytest.raises(AsrkitError, match=f"{unseen[0].id} is already wideband"):
        bwe(unseen[0].load())


def test_a_stored_extender_gives_the_same_audio(calls, fe_bwe, tmp_path):
    fe_bwe.save(tmp_path / "extender")
    audio = calls[0].load()
    np.testing.assert_array_equal(Extender.load(tmp_path / "extender")(audio).samples, fe_bwe(audio).samples)
