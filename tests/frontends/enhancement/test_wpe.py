import numpy as np
from scipy.signal import fftconvolve

from asrkit.corpus import Audio
from asrkit.frontends import Features, Layout, Wpe


def applied(samples):
    audio = Audio(samples, 16000)
    return Wpe().apply(Features(audio.samples, Layout("audio", 16000), audio))


def test_it_solves_the_weighted_least_squares_of_its_paper():
    heard = np.random.default_rng(0).normal(size=(3, 80, 2)) @ [1, 1j]
    ours = Wpe(delay=2, iterations=3, context=0).dereverberated(heard, taps=5, floor=1e-3)
    for result, y in zip(ours, heard, strict=True):
        past, x = np.array([[y[t - k] if t >= k else 0 for k in range(2, 7)] for t in range(80)]), y
        for _ in range(3):
            weights = (np.abs(x) ** 2 + 1e-3) ** -0.5
            x = y - past @ np.linalg.lstsq(past * weights[:, None], y * weights)[0]
        np.testing.assert_allclose(result, x, atol=1e-5)


def test_it_removes_late_reverberation():
    rng = np.random.default_rng(0)
    dry = rng.normal(0, 0.1, 64000) * np.repeat(rng.random(80) < 0.4, 800)
    room = np.zeros(4000)
    room[[0, 900, 1500, 2300]] = 1, 0.4, -0.3, 0.2
    wet = fftconvolve(dry, room)[: len(dry)]
    assert np.square(applied(wet) - dry).sum() < 0.8 * np.square(wet - dry).sum()


def test_a_short_clip_is_not_cancelled():
    for length in 800, 2400:
        samples = np.random.default_rng(0).normal(0, 0.1, length)
        assert applied(samples).std() > 0.08
