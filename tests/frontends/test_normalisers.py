"""Histogram equalisation, ARMA smoothing, principal components and vocal tract length normalisation."""

import numpy as np
import pytest
import scipy.signal
import scipy.stats

from asrkit.corpus import Audio
from asrkit.frontends import Features, Frontend, fit_frontend


def fitted(chain, digits):
    return fit_frontend(Frontend.plan(chain, 16000), digits.train)


def speaker(corpus, number=0):
    return [corpus[index].load() for index in corpus.by_speaker()[number]]


def frames(frontend, utterances):
    return np.concatenate([each.values for each in frontend.apply_speaker(utterances)])


def all_frames(frontend, corpus):
    return np.concatenate([frames(frontend, speaker(corpus, n)) for n in range(len(corpus.by_speaker()))])


def in_noise(utterances):
    rng = np.random.default_rng(0)
    return [Audio(each.samples + 0.02 * rng.normal(size=len(each.samples)), 16000) for each in utterances]


MFCC = Frontend.plan("mfcc", 16000)


@pytest.mark.parametrize("order", [1, 2, 6])
def test_arma_equals_its_difference_equation(digits, order):
    audio = digits.test[0].load()
    x = MFCC(audio).values.astype(float)
    y = x.copy()
    for t in range(order, len(x) - order):
        y[t] = (y[t - order : t].sum(axis=0) + x[t : t + order + 1].sum(axis=0)) / (2 * order + 1)
    np.testing.assert_allclose(Frontend.plan(f"mfcc | arma(order={order})", 16000)(audio).values, y, atol=1e-4)


def test_heq_of_an_utterance_gives_normal_scores_and_equal_frames_stay_equal(digits):
    audio = Audio(np.r_[np.zeros(3200), digits.test[0].load().samples], 16000)
    ranks = scipy.stats.rankdata(MFCC(audio).values, axis=0)
    values = fitted("mfcc | heq(scope='utterance', reference='gaussian')", digits)(audio).values
    np.testing.assert_allclose(values, scipy.stats.norm.ppf((ranks - 0.5) / len(ranks)), atol=1e-5)


def test_heq_gives_a_noisy_speaker_the_training_distribution(digits):
    noisy, training = in_noise(speaker(digits.test) * 8), all_frames(MFCC, digits.train)
    before, after = (
        scipy.stats.ks_2samp(frames(frontend, noisy), training).statistic.max()
        for frontend in (MFCC, fitted("mfcc | heq", digits))
    )
    assert before > 0.4 > 0.1 > after


def test_heq_changes_a_lone_word_less_than_its_own_ranks_would(digits):
    audio = digits.test[0].load()
    drawn, exact = (
        np.abs(fitted(chain, digits)(audio).values - MFCC(audio).values).mean()
        for chain in ("mfcc | heq", "mfcc | heq(scope='utterance')")
    )
    assert drawn < 0.6 * exact


def test_pca_equals_the_singular_value_decomposition(digits):
    data = all_frames(MFCC, digits.train).astype(float)
    left, singular, right = np.linalg.svd(data - data.mean(axis=0), full_matrices=False)
    signs = np.sign([row[np.abs(row).argmax()] for row in right])
    frontend = fitted("mfcc | pca(dimensions=5)", digits)
    np.testing.assert_allclose(all_frames(frontend, digits.train), (left * singular * signs)[:, :5], atol=1e-3)
    assert frontend.layout.width == 5


def test_whitened_components_have_unit_covariance(digits):
    values = all_frames(fitted("mfcc | deltas | pca(whiten=True)", digits), digits.train)
    np.testing.assert_allclose(np.cov(values, rowvar=False), np.eye(39), atol=1e-3)


@pytest.mark.parametrize("chain", ["logmel | vtln | dct", "mfcc | vtln", "plp | vtln", "pncc | vtln"])
def test_vtln_finds_and_undoes_a_scaling_of_the_frequencies(digits, chain):
    """Resampling scales every frequency, and the duration inversely."""
    frontend, plain = fitted(chain, digits), Frontend.plan(chain.replace(" | vtln", ""), 16000)
    low, high = (
        [Audio(scipy.signal.resample_poly(each.samples, up, 20), 16000) for each in speaker(digits.test)]
        for up in (21, 19)
    )
    warps = [{each.notes["warp"] for each in frontend.apply_speaker(voice)} for voice in (low, high)]
    assert list(map(len, warps)) == [1, 1]
    assert warps[1].pop() / warps[0].pop() == pytest.approx(21 / 19, abs=0.035)

    def distance(frontend):
        a, b = ([each.values.mean(axis=0) for each in frontend.apply_speaker(voice)] for voice in (low, high))
        return np.subtract(a, b)[:, 1:].std(axis=0).mean()  # A constant difference is left to cms.

    assert distance(frontend) < 0.7 * distance(plain)


def test_a_warp_equals_filters_moved_along_a_smooth_spectrum(digits):
    frontend, plain = fitted("logmel | vtln", digits), Frontend.plan("logmel", 16000)
    voice = [Audio(scipy.signal.resample_poly(each.samples, 4, 5), 16000) for each in speaker(digits.test)]
    centres = plain.layout.bank.centres

    def spectrum(hertz):
        return np.cos(2.5 * np.log1p(hertz / 700))

    smooth = Features(spectrum(centres)[None].astype(np.float32), plain.layout, voice[0])
    warped = frontend.streams[0][-1].apply_speaker([smooth, *plain.apply_speaker(voice)])[0]
    warp, below_knee = warped.notes["warp"], centres < 4500
    assert warp > 1.05
    np.testing.assert_allclose(warped.values[0, below_knee], spectrum(warp * centres[below_knee]), atol=0.02)
    assert warped.values[0, -1] == pytest.approx(smooth.values[0, -1], abs=1e-4)


def test_vtln_leaves_other_columns_and_a_few_frames_alone(digits):
    frontend, plain = fitted("mfcc | energy | vtln", digits), Frontend.plan("mfcc | energy", 16000)
    voice = speaker(digits.test)
    np.testing.assert_array_equal(frames(frontend, voice)[:, 13], frames(plain, voice)[:, 13])
    clip = Audio(voice[0].samples[3000:3800], 16000)
    np.testing.assert_allclose(frontend(clip).values, plain(clip).values, atol=1e-3)
