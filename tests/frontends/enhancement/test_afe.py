import numpy as np
import pytest

from asrkit.conditions import degrade
from asrkit.corpus import Audio
from asrkit.errors import AsrkitError
from asrkit.frontends import Afe, Frontend

# What ETSI's reference program (version 1.1.3) gives for `bursts`, with c0 and the log energy blended as its server
# does: the frames in FRAMES, and then the mean of all 194.
FRAMES = [0, 40, 70, 110, 170]
ETSI = {
    8000: [
        [9.33, -33.93, -5.55, -4.86, -2.21, -0.90, -0.42, 1.12, 0.10, 3.20, -0.44, 1.44, 0.21],
        [10.97, -14.90, 1.98, 0.84, -0.54, -2.75, 2.61, 4.95, 3.22, -2.64, -2.78, -1.85, 1.31],
        [20.22, 13.22, -3.18, 3.67, -4.26, 4.44, -0.46, 0.84, 0.19, 1.69, -0.57, 1.74, -0.19],
        [10.29, -30.95, 4.99, 3.52, 0.57, 1.71, -1.14, -0.29, 0.68, -0.85, 2.10, 2.79, -0.87],
        [20.24, 12.48, -1.87, 4.60, -1.16, 4.18, -0.56, 1.63, 0.33, 1.98, -0.04, -0.04, -0.35],
        [14.65, -8.42, -2.62, -0.66, -0.87, 0.32, -0.44, 0.50, -0.27, 0.07, 0.01, 0.12, -0.26],
    ],
    16000: [
        [11.75, -40.39, 0.27, -5.58, 3.39, -5.66, 5.84, -0.09, 0.42, 0.50, 2.63, -0.41, -1.07],
        [13.02, -38.05, -10.66, -1.11, 0.28, -4.90, 2.84, -3.10, 0.35, -4.02, -0.84, 0.60, -0.59],
        [21.99, 16.32, -4.27, 3.61, 0.18, 0.60, 1.37, 0.48, 0.74, 0.77, 1.24, 1.21, -0.45],
        [12.28, -31.05, -9.01, -8.98, 1.15, -2.34, 0.97, -5.80, 1.17, -0.96, 1.11, 1.23, -0.17],
        [22.05, 17.09, 0.29, 3.19, -1.04, 0.55, 1.76, 1.39, 0.64, -0.43, 1.81, 0.08, 0.74],
        [16.63, -11.40, -1.81, -1.99, 0.19, -0.83, 0.81, -0.85, 0.71, -0.73, 0.63, -0.13, -0.07],
    ],
}


def bursts(rate):
    """Two seconds of 16-bit white noise, with a rising buzz from 0.55 to 0.95 s of each."""
    t = np.arange(2 * rate) / rate
    voice = sum(np.sin(2 * np.pi * k * (117 * t + 9 * t**2)) / k for k in range(1, rate // 320))
    samples = 3000 * voice * (np.sin(2 * np.pi * t) < -0.3) + np.random.RandomState(0).normal(0, 300, len(t))
    return np.round(samples).astype(np.float32)


def features(chain, samples, rate):
    return Frontend.plan(chain, rate)(Audio(samples, rate)).values


@pytest.mark.parametrize("rate", ETSI)
def test_it_gives_the_values_of_the_reference_program(rate):
    values = Afe(start="first").analyse(bursts(rate), rate == 16000)[:194]
    np.testing.assert_allclose([*values[FRAMES], values.mean(axis=0)], ETSI[rate], atol=0.02)


@pytest.mark.parametrize("rate", ETSI)
def test_its_frames_line_up_with_those_of_mfcc(rate):
    samples = np.random.default_rng(0).normal(0, 1e-3, rate + 37)
    samples[round(0.505 * rate)] = 0.9
    ours, usual = (features(chain, samples, rate)[:, 0] for chain in ("afe", "mfcc"))
    assert len(ours) == len(usual)
    assert ours[49:52].min() > ours[[48, 52]].max() + 1
    assert ours.argmax() == usual.argmax() == 50


def test_speech_at_the_very_start_is_not_taken_for_noise():
    samples = bursts(8000) / 32768
    expected = features("afe", samples, 8000)[60:90, 0].mean()
    ours, standard = (features(chain, samples[4800:], 8000)[:30, 0].mean() for chain in ("afe", "afe(start='first')"))
    assert abs(ours - expected) < 0.3
    assert standard < expected - 1


def test_digital_silence_does_not_hide_the_noise():
    samples = bursts(8000) / 32768
    padded = features("afe", np.pad(samples, 8000), 8000)[100:300, 0]
    assert abs(padded[110:150].mean() - features("afe", samples, 8000)[110:150, 0].mean()) < 0.5


def test_the_equaliser_removes_a_channel_in_time():
    samples = np.tile(bursts(8000), 4) / 32768
    tilted = np.convolve(samples, [1, -0.6], "same")
    with_it, without = (
        np.abs((features(chain, samples, 8000) - features(chain, tilted, 8000))[-200:, 1:].mean(axis=0)).max()
        for chain in ("afe", "afe(equalise=False)")
    )
    assert with_it < 0.1 * without


def test_a_floor_brings_noisy_features_nearer_to_clean_ones(digits):
    heard = [each.load() for each in degrade(digits.test[:5], "noise('white', snr=20)")]

    def distance(frontend):
        return sum(np.abs(frontend(audio).values - frontend(audio.clean).values).mean() for audio in heard)

    assert distance(Frontend.plan("afe(floor=20)", 16000)) < 0.85 * distance(Frontend.plan("afe", 16000))


@pytest.mark.parametrize(("chain", "rate"), [("afe", 11025), ("afe", 44100), ("subbands | afe", 16000)])
def test_another_rate_is_refused_with_the_remedy(chain, rate):
    with pytest.raises(AsrkitError, match=r"8000 or 16000 Hz, not \d+\. Set rate"):
        Frontend.plan(chain, rate)
