"""What tells the stages vts and vpp apart."""

import numpy as np
import pytest

from asrkit.conditions import degrade
from asrkit.frontends import Frontend, fit_frontend


@pytest.mark.parametrize(("stage", "spread"), [("vts", 0), ("vpp", 1)])
def test_vts_subtracts_the_mismatch_at_the_mean_and_vpp_its_expectation(digits, stage, spread):
    chain = f"logmel | {stage}(components=1, order=0, smooth=False, channel=False)"
    frontend = fit_frontend(Frontend.plan(chain, 16000), digits.train[::4])
    audio, prior = degrade(digits.test[:1], "noise(snr=5)")[0].load(), frontend.streams[0][-1].learned
    cleaned = frontend(audio)
    mean = cleaned.notes["noise_mean"] - prior.means[0]
    deviation = spread * np.sqrt(cleaned.notes["noise_variance"] + prior.variances[0])
    points, weights = np.polynomial.hermite_e.hermegauss(100)
    expected = weights @ np.logaddexp(0, mean + np.outer(points, deviation)) / weights.sum()
    subtracted = frontend.for_training()(audio).values - cleaned.values
    np.testing.assert_allclose(np.median(subtracted, axis=0), expected, atol=0.06)
