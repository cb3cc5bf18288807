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


def test_a_scope_of_one_utterance_gives_each_the_channel_that_it_has_alone(digits):
    audio = [each.load() for each in degrade(digits.test[:3], "channel(tilt=(-6, 6))")]
    pooled, apart = (
        fit_frontend(Frontend.plan(f"logmel | vpp(components=8, scope='{scope}')", 16000), digits.train[::4])
        for scope in ("speaker", "utterance")
    )
    alone = [pooled(each).notes["channel"] for each in audio]
    np.testing.assert_allclose([each.notes["channel"] for each in apart.apply_speaker(audio)], alone, atol=1e-4)
    first, second, _ = (each.notes["channel"] for each in pooled.apply_speaker(audio))
    assert np.array_equal(first, second) and not np.allclose(first, alone[0], atol=0.01)
