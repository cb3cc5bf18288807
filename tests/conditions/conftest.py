import numpy as np
import pytest

from asrkit.conditions import degrade
from asrkit.corpus import Utterance


@pytest.fixture
def signal():
    """A second at 16 kHz of two tones whose level swells."""
    time = np.arange(16000) / 16000
    tones = np.sin(2 * np.pi * 440 * time) + 0.3 * np.sin(2 * np.pi * 2300 * time)
    return (0.2 * tones * (1 + 0.5 * np.sin(2 * np.pi * 3 * time))).astype(np.float32)


@pytest.fixture
def hear(signal):
    """The audio that a chain makes of some samples."""

    def run(chain, samples=signal, rate=16000, id="u", **options):
        return degrade(Utterance.from_array(id, samples, rate), chain, **options)[0].load()

    return run
