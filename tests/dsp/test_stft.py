import numpy as np
import pytest
import scipy.signal

from asrkit.dsp.stft import Stft


@pytest.mark.parametrize("length", [0, 1, 127, 128, 129, 40_000])
@pytest.mark.parametrize(
    "stft",
    [
        Stft.of(8000),
        Stft.of(11025, 0.008, overlap=4),
        Stft(8000, 0.024, 0.008, "hamming", size=256),
        Stft(16000, 0.02, 0.01, size=512, lead=240, padding="constant"),
    ],
)
def test_the_inverse_gives_the_signal_back(stft, length):
    samples = np.random.default_rng(0).standard_normal(length).astype(np.float32)
    for spectra in stft.transform(samples), stft.spectra(samples):
        np.testing.assert_allclose(stft.inverse(spectra, length), samples, atol=1e-5)


def test_spectra_are_scipys():
    samples, stft = np.random.default_rng(0).standard_normal(40_000), Stft.of(8000)
    peer = scipy.signal.ShortTimeFFT(scipy.signal.windows.cosine(256), 128, 8000, phase_shift=None)
    wanted = peer.stft(samples).T
    np.testing.assert_allclose(stft.transform(samples)[1:-2], wanted[1:-2], atol=1e-3)
    np.testing.assert_allclose(stft.power(samples)[1:-2], abs(wanted[1:-2]) ** 2, rtol=1e-3, atol=1e-3)
