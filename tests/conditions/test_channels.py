import numpy as np
import pytest
import scipy.signal
import soundfile

from asrkit import AsrkitError
from asrkit.conditions import Channel, Microphone, degrade
from asrkit.corpus import Utterance


@pytest.fixture
def gains(hear):
    """A chain's gain in dB at each whole number of hertz."""

    def measure(chain, rate=16000):
        heard = hear(chain, np.eye(1, rate, rate // 2)[0], rate)
        return 20 * np.log10(np.abs(np.fft.rfft(heard.samples)) * rate / heard.rate + 1e-12)

    return measure


@pytest.fixture
def itu(real_data):
    return lambda name: np.fromfile(real_data / "formats" / "g712" / name, "<i2") / 32768


def test_telephone_gives_the_itu_reference_output(hear, itu):
    assert np.abs(hear("telephone", itu("test.src"), 8000).samples - itu("cascg712.ref")).max() < 1.5 / 32768


def test_telephone_from_16_khz_has_the_pass_band_of_the_itu_downsampler(hear, itu):
    signals = hear("telephone", itu("test.src"), 16000).samples, itu("testpcmd.ref")
    (hertz, ours), (_, theirs) = (scipy.signal.welch(each, 8000, nperseg=128) for each in signals)
    assert np.abs(10 * np.log10(ours / theirs))[(hertz >= 375) & (hertz <= 3250)].max() < 1


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_telephone_passes_300_to_3400_hz(gains, rate):
    gain = gains("telephone", rate)
    assert len(gain) == 4001
    assert np.abs(gain[300:3001]).max() < 0.6
    assert gain[3400] > -1 and max(gain[:150].max(), gain[3700:].max()) < -14


def test_lowpass_keeps_the_rate_and_the_timing(gains, hear, signal):
    gain = gains("lowpass(3000)")
    assert np.abs(gain[:2915]).max() < 0.01 and gain[3085:].max() < -75
    assert np.allclose(hear("lowpass(3000)").samples[300:-300], signal[300:-300], atol=1e-4)
    assert np.array_equal(hear("lowpass(8000)").samples, signal)


def test_a_tilt_is_in_decibels_per_octave(gains):
    assert gains("channel(tilt=-3)")[[250, 1000, 2000, 4000]] == pytest.approx([6, 0, -3, -6], abs=0.1)


def test_a_response_is_convolved_without_its_delay(hear, signal, tmp_path):
    taps = np.random.default_rng(0).normal(0, 0.05, 3000) * np.exp(-np.arange(3000) / 500)
    taps[40] = 0.9
    soundfile.write(tmp_path / "room.wav", taps, 16000, "FLOAT")
    expected = np.convolve(signal, taps / np.linalg.norm(taps))[40:16040]
    assert np.allclose(hear("channel('room.wav')", folder=tmp_path).samples, expected, atol=1e-5)


def test_a_response_at_another_rate_keeps_its_gains(gains, tmp_path):
    soundfile.write(tmp_path / "line.wav", [0.8, 0.5, -0.2], 48000, "FLOAT")
    channel = Channel(str(tmp_path / "line.wav"))
    assert np.allclose(gains(channel)[:7000], gains(channel, 48000)[:7000], atol=0.05)


def test_a_silent_or_missing_response_is_refused(hear, tmp_path):
    soundfile.write(tmp_path / "zeros.wav", np.zeros(100), 16000)
    for chain, message in [("channel('zeros.wav')", "is silent"), ("channel('no.wav')", "no.wav"), ("channel", "give")]:
        with pytest.raises(AsrkitError, match=message):
            hear(chain, folder=tmp_path)


def test_the_noise_goes_through_later_filters(hear):
    line = "channel(tilt=2) | lowpass(3000) | telephone"
    noisy = hear(f"noise | {line}")
    assert np.allclose(noisy.samples - noisy.noise, hear(line).samples, atol=1e-5)
    assert (noisy.rate, noisy.clean.rate) == (8000, 16000)


def microphone_gains(depth=6, **options):
    """In dB at 200 even steps of the mel scale, for two utterances by one speaker and one by another."""
    impulse = np.eye(1, 16000, 8000)[0]
    corpus = [Utterance.from_array(name, impulse, 16000, speaker=name[0]) for name in ("a1", "a2", "b1")]
    heard = [each.load() for each in degrade(corpus, Microphone(depth), **options)]
    assert [each.id for each in heard] == [each.clean.id for each in heard] == ["a1", "a2", "b1"]
    hertz = np.round(700 * np.expm1(np.linspace(0, np.log1p(8000 / 700), 200))).astype(int)
    return np.array([20 * np.log10(np.abs(np.fft.rfft(each.samples)))[hertz] for each in heard])


@pytest.mark.parametrize("seed", range(3))
def test_a_microphone_departs_from_flat_by_its_depth(seed):
    gains = microphone_gains(4, seed=seed)
    assert gains.mean(axis=1) == pytest.approx(0, abs=0.1) and gains.std(axis=1) == pytest.approx(4, abs=0.1)


def test_a_microphone_belongs_to_a_speaker_and_training_hears_another():
    (first, second, other), trained = microphone_gains((4, 8)), microphone_gains((4, 8), role="train")[0]
    assert np.array_equal(first, second)
    assert np.std(first - other) > 1 and np.std(first - trained) > 1
