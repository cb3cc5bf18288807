import numpy as np
import pytest
import scipy.signal

from asrkit.dsp.filterbank import FilterBank
from asrkit.dsp.stft import Framing

FRAMING = Framing(16000, 0.064)


@pytest.mark.parametrize("kind", ["mel", "linear", "bark", "gammatone"])
def test_energies_are_the_matrix_product(kind):
    bank, samples = FilterBank(FRAMING, 20, 100.0, 7000.0, kind), np.random.default_rng(0).standard_normal(4000)
    wanted = FRAMING.power(samples) @ bank.matrix + bank.floor
    for spectra in FRAMING.transform(samples), FRAMING.power(samples):
        np.testing.assert_allclose(bank.energies(spectra), wanted, rtol=1e-4)


def test_linear_filters_are_triangles():
    bank = FilterBank(FRAMING, 7, 0.0, 8000.0, "linear")
    np.testing.assert_allclose(bank.matrix[:, 2], np.interp(FRAMING.frequencies, (2000, 3000, 4000), (0, 1, 0)))


def test_gammatone_filters_are_scipys_and_evenly_spaced_in_erbs():
    bank = FilterBank(FRAMING, 12, 300.0, 4000.0, "gammatone")
    for centre, weights in zip(bank.centres, bank.matrix.T, strict=True):
        taps = scipy.signal.gammatone(centre, "fir", numtaps=1024, fs=16000)[0]
        power = abs(np.fft.rfft(taps)) ** 2
        np.testing.assert_allclose(weights / weights.max(), power / power.max(), atol=0.01)
    erbs = 21.4 * np.log10(1 + bank.centres / 228.8)
    np.testing.assert_allclose(erbs, np.linspace(7.787, 27.108, 12), atol=0.01)


def test_bark_filters_follow_hermanskys_curve():
    """His equation 4 is convolved with the spectrum, so its argument is the centre less the frequency."""
    bank = FilterBank(FRAMING, 3, 500.0, 4000.0, "bark")
    x = FRAMING.frequencies / 600
    z = 6 * np.log(500 / 600 + np.hypot(500 / 600, 1)) - 6 * np.log(x + np.hypot(x, 1))
    pieces = [z < -1.3, z < -0.5, z < 0.5, z <= 2.5], [0, 10 ** (2.5 * (z + 0.5)), 1, 10 ** (0.5 - z)]
    np.testing.assert_allclose(bank.matrix[:, 0], np.select(*pieces), atol=1e-6)
