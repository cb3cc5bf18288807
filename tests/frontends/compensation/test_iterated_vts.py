import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.stats import multivariate_normal, norm

from asrkit.dsp.filterbank import CosineTransform
from asrkit.frontends.compensation.iterated_vts import Gaussians, infer


def gaussians(mean, variance):
    return Gaussians(*(np.asarray(part, np.float32).reshape(np.shape(part) or (1, 1)) for part in (mean, variance)))


def random_cases(count, seed):
    """A DCT, and y drawn from speech Gaussians that lie both over and under the noise."""
    random, dct = np.random.default_rng(seed), CosineTransform(23, 9)
    speech = gaussians(random.normal(0, 3, (9, count)), random.uniform(0.3, 2, (9, count)))
    noise = gaussians(random.normal(0, 2, (9, 1)), random.uniform(0.1, 0.5, (9, 1)))
    x, n = (random.normal(part.mean, np.sqrt(part.variance), (9, count)) for part in (speech, noise))
    return dct, (n + dct.matrix @ np.logaddexp(0, dct.inverse @ (x - n))).astype(np.float32), speech, noise


@pytest.mark.parametrize("speech_mean", [-4, -1, 0, 1, 4])
@pytest.mark.parametrize("surprise", [-1, 0, 1.5])
@pytest.mark.parametrize("spread", [0.3, 0.03])
def test_one_channel_agrees_with_the_exact_integral(speech_mean, surprise, spread):
    """The model is a Gaussian around the exact mode, so its other errors shrink with the spread."""
    y, ratio = np.logaddexp(speech_mean, 0) + surprise * spread, np.linspace(-10, 10, 20001)
    n = y - np.logaddexp(0, ratio)
    joint = norm.pdf(n + ratio, speech_mean, 1.3 * spread) * norm.pdf(n, 0, spread)

    speech, noise = gaussians(speech_mean, (1.3 * spread) ** 2), gaussians(0, spread**2)
    clean, score = infer(CosineTransform(1, 1), np.full((1, 1), y, np.float32), speech, noise, steps=12)
    assert clean[0, 0] == pytest.approx((n + ratio)[joint.argmax()], abs=0.005)
    assert clean[0, 0] == pytest.approx(np.average(n + ratio, weights=joint), abs=1.2 * spread**2)
    assert score[0] == pytest.approx(np.log(np.trapezoid(joint, ratio)), abs=spread)


def test_it_converges_to_the_mode_that_an_optimiser_finds():
    dct, noisy, speech, noise = random_cases(300, seed=0)  # More cases than the kernel takes at once.
    clean, scores = infer(dct, noisy, speech, noise, steps=25)
    for case in (0, 127, 128, 299):
        variances = np.r_[speech.variance[:, case], noise.variance[:, 0]]

        def errors(ratio, case=case, variances=variances):
            n = noisy[:, case] - dct.matrix @ np.logaddexp(0, dct.inverse @ ratio)
            parts = n + ratio - speech.mean[:, case], n - noise.mean[:, 0]
            return np.concatenate(parts) / np.sqrt(variances)

        best = least_squares(errors, (speech.mean[:, case] - noise.mean[:, 0]).astype(float), xtol=1e-12)
        mode = speech.mean[:, case] + (best.fun * np.sqrt(variances))[:9]
        volume = np.linalg.slogdet(best.jac.T @ best.jac)[1] + np.log(variances).sum() + 9 * np.log(2 * np.pi)
        np.testing.assert_allclose(clean[:, case], mode, atol=2e-3)
        assert scores[case] == pytest.approx(-best.cost - volume / 2, abs=5e-3)


def test_one_step_is_vts_with_a_full_covariance():
    dct, noisy, speech, noise = random_cases(5, seed=1)
    clean, scores = infer(dct, noisy, speech, noise, steps=1)
    for y, mean, variance, found, score in zip(noisy.T, speech.mean.T, speech.variance.T, clean.T, scores, strict=True):
        ratio = dct.inverse @ (mean - noise.mean[:, 0]).astype(float)
        slope = dct.matrix / (1 + np.exp(-ratio)) @ dct.inverse
        rest = np.eye(9) - slope
        centre = noise.mean[:, 0] + dct.matrix @ np.logaddexp(0, ratio)
        covariance = slope * variance @ slope.T + rest * noise.variance[:, 0] @ rest.T
        np.testing.assert_allclose(
            found, mean + variance * (slope.T @ np.linalg.solve(covariance, y - centre)), atol=1e-3
        )
        assert score == pytest.approx(multivariate_normal(centre, covariance).logpdf(y), abs=2e-3)


def test_extreme_ratios_stay_finite():
    dct, noisy, speech, noise = random_cases(64, seed=2)
    noisy[0] += np.linspace(-500, 500, 64)
    assert all(np.isfinite(part).all() for part in infer(dct, noisy, speech, noise, steps=4))
