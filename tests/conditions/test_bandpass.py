import numpy as np
import pytest

from asrkit import AsrkitError
from asrkit.conditions import degrade
from asrkit.conditions.bandpass import Bandpass


def tone(hertz):
    return np.sin(2 * np.pi * hertz * np.arange(8000) / 8000), 8000


@pytest.mark.parametrize(("hertz", "gain"), [(200, 0), (300, 0.5), (400, 1), (3300, 1), (3500, 0)])
def test_it_passes_its_band_with_no_delay(hertz, gain):
    heard = degrade(tone(hertz), Bandpass())[0].load().samples
    np.testing.assert_allclose(heard[500:-500], gain * tone(hertz)[0][500:-500], atol=0.02)


def test_an_empty_band_is_refused():
    with pytest.raises(AsrkitError, match="at least 100 apart"):
        Bandpass(3400, 300)
    with pytest.raises(AsrkitError, match="nothing above 4000 Hz"):
        degrade(tone(100), Bandpass(5000, 6000))[0].load()
