"""Power spectral subtraction: |X̂|² = max(|Y|² - α N, β N), with N tracked by :mod:`.noise_tracking`.

Subtracting too much removes the noise's peaks, and the floor β N masks those that remain. α falls in a straight line
with the frame's SNR, from -5 dB, through α₀ at 0 dB, to 1 at 20 dB.

Berouti, Schwartz and Makhoul, "Enhancement of speech corrupted by acoustic noise", 1979.
"""

from dataclasses import dataclass

import numpy as np

from asrkit.frontends.enhancement.gain_rule import GainRule
from asrkit.frontends.enhancement.noise_tracking import track_noise
from asrkit.frontends.features import Features


@dataclass(frozen=True)
class SpectralSubtraction(GainRule):
    """Subtract the noise's power, while tracking it over about ``memory`` seconds.

    ``factor`` is α₀, and β is ``floor`` dB under 1.
    """

    factor: float = 4.0
    floor: float = 20.0
    memory: float = 0.072

    def check(self) -> None:
        self.require(1 <= self.factor <= 100, "factor must be 1 to 100")
        self.require(0 <= self.floor <= 100, "floor must be 0 to 100 dB")
        self.require(0.01 <= self.memory <= 1000, "memory must be 0.01 to 1000 seconds")

    def noise_power(self, power: np.ndarray, features: Features) -> np.ndarray:
        return track_noise(power, features.layout, self.memory)

    def gains(self, power: np.ndarray, features: Features) -> np.ndarray:
        noise = self.noise_power(power, features)
        snr = np.clip(10 * np.log10(power.sum(axis=1) / noise.sum(axis=1)), -5, 20)[:, None]
        factor, share = self.factor - (self.factor - 1) * snr / 20, np.divide(noise, power, out=noise)
        squared = np.maximum(1 - factor * share, 10 ** (-self.floor / 10) * share, out=power)
        return np.sqrt(np.minimum(squared, 1, out=squared), out=squared)
