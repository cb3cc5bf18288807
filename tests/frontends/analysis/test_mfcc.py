import numpy as np
import pytest
import scipy.fft

from asrkit.corpus import Audio
from asrkit.frontends import Frontend, Logmel, fit_frontend


def features(chain, samples, rate=16000):
    return Frontend.plan(chain, rate)(Audio(samples, rate)).values


def noise(count):
    return 0.1 * np.random.default_rng(count).normal(size=count)


def naive_frames(samples, rate):
    length, hop = round(0.025 * rate), 0.01 * rate
    padded = np.pad(samples, length, "symmetric")
    starts = np.floor((np.arange(int(len(samples) / hop + 0.5)) + 0.5) * hop - length / 2 + 0.5).astype(int)
    frames = padded[length + starts[:, None] + np.arange(length)]
    return frames - frames.mean(axis=1, keepdims=True)


@pytest.mark.parametrize("rate", [8000, 16000, 22050])
def test_mfcc_equals_the_formula(rate):
    samples = noise(3 * rate + 17)
    frames = naive_frames(samples, rate)
    frames = (frames - 0.97 * np.hstack([frames[:, :1], frames[:, :-1]])) * np.hamming(frames.shape[1])
    size = 2 ** int(np.ceil(np.log2(frames.shape[1])))
    mel = np.log1p(np.fft.rfftfreq(size, 1 / rate) / 700)
    peaks = np.linspace(np.log1p(20 / 700), np.log1p(0.475 * rate / 700), 25)
    filters = np.array([np.interp(mel, peaks[i : i + 3], [0, 1, 0]) for i in range(23)])
    logmel = np.log(np.abs(np.fft.rfft(frames, size)) ** 2 @ filters.T)
    cepstra = scipy.fft.dct(logmel, norm="ortho")[:, :13] * (1 + 11 * np.sin(np.pi * np.arange(13) / 22))
    np.testing.assert_allclose(features("logmel", samples, rate), logmel, atol=1e-3)
    np.testing.assert_allclose(features("mfcc", samples, rate), cepstra, atol=5e-3)


def test_energy_is_each_frames_log_power():
    samples = noise(4000)
    expected = np.log((naive_frames(samples, 16000) ** 2).sum(axis=1))
    np.testing.assert_allclose(features("mfcc(energy=True)", samples)[:, 0], expected, atol=1e-4)
    np.testing.assert_allclose(features("mfcc | energy", samples)[:, 13], expected, atol=1e-4)


@pytest.mark.parametrize("window", [1, 2, 3])
def test_deltas_are_the_slopes_of_fitted_lines(window):
    statics, first, second = np.hsplit(features(f"mfcc | deltas(window={window})", noise(3000)), 3)
    for source, slopes in (statics, first), (first, second):
        padded, steps = np.pad(source, ((window, window), (0, 0)), "edge"), np.arange(2 * window + 1)
        np.testing.assert_allclose(slopes, [np.polyfit(steps, padded[t + steps], 1)[0] for t in range(19)], atol=1e-4)


@pytest.mark.parametrize("count", [0, 1, 100, 8000])
def test_digital_silence_of_any_length_gives_finite_features(count):
    values = features("mfcc | energy | cmvn(scope='utterance') | deltas", np.zeros(count))
    assert values.shape == (round(count / 160), 42)
    assert np.isfinite(values).all()


def test_utterance_normalisation_is_exact():
    values = features("mfcc | cmvn(scope='utterance')", noise(9000))
    np.testing.assert_allclose([values.mean(axis=0), values.std(axis=0)], [[0] * 13, [1] * 13], atol=1e-4)


def test_a_speakers_gain_is_removed_but_a_lone_word_keeps_its_own_mean(digits):
    frontend = fit_frontend(Frontend.plan("mfcc | cms", 16000), digits.train)
    audio = [digits.test[index].load() for index in digits.test.by_speaker()[0]]
    pooled = [each.values for each in frontend.apply_speaker(audio)]
    louder = frontend.apply_speaker([each.with_samples(2 * each.samples) for each in audio])
    assert np.abs(louder[0].values - pooled[0])[:, 0].mean() < 0.25 * np.log(4) * 23**0.5

    lone = np.array([frontend(each).values.mean(axis=0) for each in audio])
    means = np.array([values.mean(axis=0) for values in pooled])
    assert np.corrcoef(lone[:, 1], means[:, 1])[0, 1] > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_utterances_taken_together_have_the_features_that_each_has_alone(seed):
    random = np.random.default_rng(seed)
    lengths = random.permutation([0, 0, 1, 39, 41, 200, 130_000, *random.integers(1000, 9000, 40)])
    utterances = [Audio(random.standard_normal(length), 8000) for length in lengths]
    frontend = Frontend.plan("mfcc | deltas", 8000)
    for audio, together in zip(utterances, frontend.apply_speaker(utterances), strict=True):
        np.testing.assert_array_equal(together.values, frontend(audio).values)


def test_a_subclass_of_a_built_in_stage_has_its_own_apply_run():
    class Louder(Logmel):
        def apply(self, features):
            return super().apply(features) + 1

    utterances = [Audio(np.random.default_rng(0).standard_normal(800), 8000)] * 2
    own, plain = (Frontend.plan(stage, 8000).apply_speaker(utterances)[1].values for stage in (Louder(), Logmel()))
    np.testing.assert_array_equal(own, plain + 1)
