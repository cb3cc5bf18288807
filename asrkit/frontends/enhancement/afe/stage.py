"""The advanced front end: c = equalise(C log(W |sharpen(H₂ H₁ y)|²)), for two Wiener filters H₁ and H₂.

The first column is the standard's blend of c0 and the log energy, 0.6 c0 / 23 + 0.4 ln E, and c1 to c12 follow.

ETSI ES 202 050; Macho and others, "Evaluation of a noise-robust DSR front-end on Aurora databases", ICSLP 2002.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from asrkit.frontends.compensation.environment import quiet_frames
from asrkit.frontends.enhancement.afe import cepstra, wideband
from asrkit.frontends.enhancement.afe.analysis import LENGTH, RATE, SHIFT, Route, coarse_power, floored_log
from asrkit.frontends.enhancement.afe.noise_reduction import EARLY, reduce_noise
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage

_LEAD = 30  # Frames.
_TAIL = 6  # Frames past the end, on which the last ones' filters depend.
_OPENING = 1000  # The frames among which the lead-in is sought.


@dataclass(frozen=True)
class Afe(FeatureStage):
    """ETSI's advanced front end: 13 noise-reduced cepstra, at 8 or 16 kHz.

    Its noise estimates ``start`` from the 'quietest' frames, or as in the standard from the 'first', which must then be
    free of speech. ``equalise`` is the standard's running estimate of the channel. A ``floor`` is not in the standard:
    like the stage of that name, it masks what is so many dB under each filter's mean.
    """

    takes = ("audio",)

    start: Literal["quietest", "first"] = "quietest"
    equalise: bool = True
    floor: float | None = None

    def check(self) -> None:
        self.require(0 <= (self.floor or 0) <= 200, "floor must be 0 to 200 dB")

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        self.require(
            layout.rate in (RATE, 2 * RATE),
            f"the standard takes audio at 8000 or 16000 Hz, not {layout.rate}. Set rate to one of those"
            + ", and do not split the audio into sub-bands" * bool(layout.band),
        )
        return Layout("cepstral", layout.rate, altered_by=(self.name,), band=layout.band, width=13)

    def apply(self, features: Features) -> np.ndarray:
        samples, factor = features.values, features.layout.rate // RATE
        count = int(len(samples) / (factor * SHIFT) + 0.5)
        if not count:
            return np.empty((0, 13), np.float32)
        # Mirrored ends centre frame t on (t + ½) shifts, as in every other analysis.
        before = factor * (LENGTH - SHIFT) // 2 - (factor - 1) * wideband.DELAY
        after = factor * SHIFT * (count + _TAIL) - before - len(samples)
        return self.analyse(np.pad(samples * np.float32(32768), (before, after), "symmetric"), factor == 2)[:count]

    def analyse(self, samples: np.ndarray, wide: bool) -> np.ndarray:
        """A row for each 10 ms of samples with full scale 32768, in the standard's framing: the first starts at 0."""
        low, high = wideband.split(samples) if wide else (samples, None)
        noisy = coarse_power(low, EARLY)
        route = self._route(noisy.sum(axis=1))
        energy, filtered, upper = cepstra.band_powers(reduce_noise(low, noisy, route))
        energies = floored_log(filtered)
        if high is not None:
            energies, more = wideband.widened(energies, high, noisy, upper, route)
            energy = energy + more
        values = cepstra.cosine_transform(self._masked(energies))
        log_energy = self._masked(np.log(np.maximum(energy, np.exp(-50))))
        values[:, 0] = 0.6 * values[:, 0] / cepstra.FILTERS + 0.4 * log_energy
        if self.equalise:
            values[:, 1:] = cepstra.equalised(values[:, 1:].copy(), log_energy)
        return values

    def _masked(self, logs: np.ndarray) -> np.ndarray:
        if self.floor is None:
            return logs
        power = np.exp(logs)
        return np.log(power + 10 ** (-self.floor / 10) * power.mean(axis=0))

    def _route(self, loudness: np.ndarray) -> Route:
        """A lead-in of quiet frames, and then all but digital silence, from which the estimates would never recover."""
        heard = np.flatnonzero(loudness)
        opening = heard[heard < len(loudness) - _TAIL][:_OPENING]
        if self.start == "first" or not len(opening):
            return Route(np.arange(len(loudness)), np.arange(len(loudness)))
        quiet = np.sort(quiet_frames(opening, loudness[opening]))
        lead = quiet[np.arange(_LEAD) * max(len(quiet), _LEAD) // _LEAD % len(quiet)]
        return Route(np.append(lead, heard), _LEAD - 1 + np.cumsum(loudness > 0))
